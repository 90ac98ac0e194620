//go:build unix

package failures

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

var summing = edit(counting, "COUNT(*)", "SUM(v)")

func TestEditedJobMeetsOldState(t *testing.T) {
	f := setUp(t, summing, 1)
	f.send(0, event("a", 2, "00:10"), event("a", 3, "00:20"))
	f.RunToEnd()

	before := f.dump()
	for _, other := range []string{
		edit(summing, "SUM(v)", "MAX(v)"),
		edit(summing, "'1' MINUTE", "'5' MINUTE"),
		edit(summing, "${TOPIC}", testenv.Topic(t, 1)),
		edit(summing, "window_end, k", "window_end, k, v"),
	} {
		f.Write(other)
		f.Start("--accept-change").Exits(1, "--rebuild", "--name", "pgweir reset job")
		require.Equal(t, before, f.dump())
	}

	f.Write("-- The same job.\n" + edit(summing, "SELECT", "select\n\t", "SUM(v)", "sum( v ) AS total", "kafka:9092", "elsewhere:9092"))
	f.send(0, event("a", 4, "00:30"))
	require.NotContains(t, f.RunToEnd().Log(), "edited")
	f.Expect(counts, "00:00|a|9")
}

func TestEditAfterTheGroupByRepublishes(t *testing.T) {
	t.Parallel()
	for name, sql := range map[string]string{"keyless": summing, "keyed": keyed(summing)} {
		t.Run(name, func(t *testing.T) {
			f := setUpFake(t, sql, 1)
			f.send(0, event("a", 2, "00:10"), event("b", 5, "00:20"), event("a", 7, "01:10"))
			old := f.Start()
			f.Await(counts, "00:00|a|2", "00:00|b|5", "01:00|a|7")

			f.Write(edit(sql, "SUM(v)", "SUM(v) * 10", "window_end, k;", "window_end, k HAVING SUM(v) > 2;"))
			f.Start()
			old.Exits(1, "edited version")
			f.Await(counts, "00:00|b|50", "01:00|a|70")
			f.send(0, event("a", 1, "00:30"))
			f.Await(counts, "00:00|a|30", "00:00|b|50", "01:00|a|70")
		})
	}
}

func TestEditBeforeTheGroupByNeedsAccepting(t *testing.T) {
	f := setUp(t, summing, 1)
	f.send(0, event("a", 1, "00:10"))
	f.RunToEnd()
	f.Write(edit(summing, "GROUP BY", "WHERE v > 5 GROUP BY"))
	f.send(0, event("a", 2, "00:20"), event("a", 10, "00:30"))
	before := f.dump()
	f.Start().Exits(1, "--accept-change")
	require.Equal(t, before, f.dump())

	f.RunToEnd("--accept-change")
	f.RunToEnd()
	f.Expect(counts, "00:00|a|11")
}

func TestReset(t *testing.T) {
	f := setUpFake(t, counting, 1)
	f.send(0, at("00:10"), "broken")
	owner, standby := f.Start(), f.Start()
	f.Await(counts, "00:00|a|1")
	f.Await(`SELECT instances FROM pgweir.status`, "2")
	f.Command("reset", "jbo").Exits(1, "no job named", "job")
	f.Expect(records, "2")

	f.Command("reset", harness.Name).Exits(0)
	owner.Exits(1, "has been reset")
	standby.Exits(1, "has been reset")
	f.Expect(counts)
	require.NotContains(t, f.dump(), "job")

	f.RunToEnd()
	f.Expect(counts, "00:00|a|1")
	f.Expect(rejected, "1")
	f.RunToEnd("--name=second")
	f.Command("reset", harness.Name, "--truncate").Exits(1, `also written by job "second"`)
	f.Command("reset", harness.Name, "--keep-rows").Exits(0, "has no primary key")
	f.Expect(counts, "00:00|a|1", "00:00|a|1")
}

func TestTableThatTakesNoRowIsRefusedAtStart(t *testing.T) {
	f := setUp(t, counting, 1)
	f.Query(`CREATE TABLE counts (window_start timestamp, k text, n bigint, region text NOT NULL)`)
	f.Start().Exits(1, "region", "ALTER TABLE")
	f.Expect(`SELECT name FROM pgweir.jobs`)
}

// Whatever keeps a table from taking rows stalls the job, which says why, and loses
// nothing by the time it is mended.
func TestTableBreaksWhileRunning(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ harm, named, repair string }{
		"NOT NULL column": {
			`ALTER TABLE @ ADD region text NOT NULL DEFAULT ''; ALTER TABLE @ ALTER region DROP DEFAULT`, "region",
			`ALTER TABLE @ ALTER region DROP NOT NULL`,
		},
		"renamed":        {`ALTER TABLE @ RENAME TO elsewhere`, "@", `ALTER TABLE elsewhere RENAME TO @`},
		"column renamed": {`ALTER TABLE @ RENAME k TO other`, "no column", `ALTER TABLE @ RENAME other TO k`},
		"dropped":        {`CREATE TABLE backup AS TABLE @; DROP TABLE @`, "@", `CREATE TABLE @ AS TABLE backup`},
	} {
		for table, job := range map[string]struct{ sql, total string }{
			"counts": {counting, `SELECT count(*), sum(n) FROM counts`},
			"copies": {copying, `SELECT count(DISTINCT k), count(*) FROM copies`},
		} {
			t.Run(name+" in "+table, func(t *testing.T) {
				on := func(text string) string { return strings.ReplaceAll(text, "@", table) }
				f := setUp(t, job.sql, 1)
				f.send(0, at("00:10"))
				running := f.Start(withPage)
				f.Await(job.total, "1|1")
				f.Query(on(c.harm))
				f.send(0, at("00:20"), event("b", 1, "00:30"))
				f.Await(`SELECT state, waiting_for ~ '`+on(c.named)+`' FROM pgweir.status`, "stalled|t")
				f.awaitHealth(running, http.StatusServiceUnavailable, on(c.named))
				f.Query(on(c.repair))
				f.Await(job.total, "2|3")
				f.Await(`SELECT state, rejected, refused FROM pgweir.status`, "running|0|0")
				f.awaitHealth(running, http.StatusOK, "ok")
				require.Equal(t, 1, strings.Count(running.Log(), "can't commit"))
			})
		}
	}
}
