//go:build unix

package failures

import (
	"testing"
	"time"
)

const (
	briefRetention = "--set=pgweir.state-retention=1 s"
	slicesLeft     = `SELECT count(*) FROM pgweir.slices WHERE slice_start < '2024-01-01 00:10'`
)

func TestLateEventNeverRestartsACount(t *testing.T) {
	f := setUp(t, counting, 1)
	f.send(0, append(times(5, at("00:10")), at("30:00"))...)
	f.RunToEnd()
	f.send(0, at("00:30"))
	f.RunToEnd()
	f.Expect(counts, "00:00|a|6", "30:00|a|1")

	expiring := f.Start(briefRetention)
	f.Await(slicesLeft, "0")
	expiring.Kill()
	f.send(0, at("00:30"))
	f.RunToEnd()
	f.Expect(counts, "00:00|a|6", "30:00|a|1")
	f.Expect(late, "0|7")
}

func TestRetentionInEveryKindOfWindow(t *testing.T) {
	t.Parallel()
	for kind, window := range map[string]string{
		"TUMBLE":   tumble,
		"HOP":      `HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '1' MINUTE)`,
		"CUMULATE": `CUMULATE(TABLE events, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '1' MINUTE)`,
		"SESSION":  `SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '30' SECOND)`,
	} {
		t.Run(kind, func(t *testing.T) {
			f := setUp(t, edit(counting, tumble, window, "COUNT(*)", "COUNT(DISTINCT v)"), 1)
			f.send(0, event("a", 1, "02:10"), event("a", 2, "02:30"), event("b", 3, "02:50"), at("30:00"))
			f.RunToEnd()
			published := f.Query(counts)
			f.Start(briefRetention)
			f.Await(slicesLeft, "0")
			// Nothing is left of those windows, in any table of the job's.
			for _, table := range f.Query(`SELECT tablename FROM pg_tables WHERE schemaname = 'pgweir' AND tablename LIKE 'job\_%'`) {
				f.Expect(`SELECT t::text FROM pgweir.` + table + ` AS t WHERE t::text ~ '2024-01-01 00:0'`)
			}

			f.send(0, event("a", 7, "02:20"), event("c", 8, "02:55"))
			f.Await(late, "0|4", "0|5")
			f.Expect(counts, published...)

			f.send(0, event("d", 9, "15:00")) // behind the watermark, but never deleted
			f.Await(`SELECT DISTINCT n FROM counts WHERE k = 'd'`, "1")
		})
	}
}

func TestBackfill(t *testing.T) {
	t.Parallel()
	t.Run("after a stop longer than retention", func(t *testing.T) {
		f := setUp(t, edit(counting, "'1' MINUTE", "'30' DAY(2)"), 1)
		f.send(0, at("00:10"), at("00:20"))
		first := f.Start(neverIdle)
		f.awaitRecords(2)
		first.Stop()
		f.Query(`UPDATE pgweir.slices SET touched_at = touched_at - interval '20 days'`)
		f.RunToEnd()
		f.send(0, at("00:30"), dated(time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC)), at("00:40"))
		f.RunToEnd()
		f.Expect(`SELECT n FROM counts`, "4", "1")
		f.Expect(late)
	})
	t.Run("of old history into a live job", func(t *testing.T) {
		f := setUp(t, counting, 1)
		now := time.Now()
		f.send(0, dated(now.Add(-time.Hour)), dated(now.Add(-10*time.Minute)))
		expiring := f.Start(briefRetention)
		f.Await(`SELECT expiries > 0 FROM pgweir.stages`, "t")
		// With brief retention, the old window could expire between two of its events.
		expiring.Stop()
		f.Start()
		f.send(0, times(3, dated(now.AddDate(-1, 0, 0)))...)
		f.Await(`SELECT n FROM counts`, "1", "1", "3")
		f.Expect(late)
	})
}
