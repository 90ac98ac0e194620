//go:build unix

package failures

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestQuietPartitionHoldsWindowsOnlyUntilIdle(t *testing.T) {
	f := setUp(t, counting, 2)
	f.send(0, at("00:10"), at("00:20"), at("01:05"))
	patient := f.Start("--set=table.exec.source.idle-timeout=1 h")
	f.awaitRecords(3)
	f.Expect(`SELECT held_by FROM pgweir.status`, "partition 1 of "+f.topic)
	patient.Stop()
	f.Expect(counts)

	f.Start()
	f.Await(counts, "00:00|a|2", "01:00|a|1")
}

func TestLastWindowAppears(t *testing.T) {
	f := setUp(t, counting, 1)
	f.send(0, at("00:10"), at("00:20"))
	f.Start()
	f.Await(counts, "00:00|a|2")
	f.send(0, at("00:30"))
	f.Await(counts, "00:00|a|3")
	f.Expect(late)
}

func TestBacklogIsNotIdleness(t *testing.T) {
	f := setUpFake(t, counting, 2)
	f.send(0, at("00:10"), at("01:05"))
	f.send(1, at("00:20"))
	stall := f.broker.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: f.topic, Partitions: []int32{1}, Err: kerr.KafkaStorageError, Count: -1})
	// The stall is logged after a second, which is more than three timeouts.
	f.Start("--set=table.exec.source.idle-timeout=200 ms").AwaitLog("partition 1 is unavailable")
	f.Await(`SELECT partition, idle FROM pgweir.offsets`, "0|t", "1|f")
	f.Expect(`SELECT watermark FROM pgweir.jobs`, "NULL")
	f.Expect(counts)
	stall.Remove()
	f.Await(counts, "00:00|a|2", "01:00|a|1")
}

func TestFastClockDropsNoHonestRow(t *testing.T) {
	f := setUp(t, counting, 1)
	now := time.Now().UTC()
	f.send(0, dated(now), dated(now.AddDate(0, 0, 3)))
	f.RunToEnd()
	f.send(0, times(10, dated(now))...)
	f.RunToEnd("--set=pgweir.max-clock-skew=1 d")
	f.Expect(`SELECT n FROM counts`, "11")
	f.Expect(rejected, "1")
	f.Expect(`SELECT watermark FROM pgweir.jobs`, now.Format(time.DateTime))
}

func TestAnswerDoesNotDependOnSpeed(t *testing.T) {
	t.Parallel()
	start := time.Now().AddDate(0, 0, -7).Truncate(time.Minute)
	var week []string
	for i := range 500 {
		week = append(week, dated(start.Add(time.Duration(i*37%60)*time.Second)))
	}
	const short = "--set=table.exec.source.idle-timeout=1 ms"
	t.Run("all at once", func(t *testing.T) {
		f := setUp(t, counting, 1)
		f.send(0, week...)
		f.Start(short)
		f.Await(`SELECT n FROM counts`, "500")
	})
	t.Run("one by one, with pauses", func(t *testing.T) {
		f := setUp(t, counting, 1)
		f.Start(short)
		for i, message := range week {
			if f.send(0, message); i < 3 || i%200 == 0 {
				f.Await(`SELECT n FROM counts`, fmt.Sprint(i+1))
			}
		}
		f.Await(`SELECT n FROM counts`, "500")
	})
}

func TestFilteredEventClosesAWindow(t *testing.T) {
	f := setUp(t, edit(counting, "GROUP BY", "WHERE v > 0 GROUP BY"), 1)
	f.send(0, at("00:10"), event("a", 0, "01:05"))
	f.Start(neverIdle)
	f.Await(counts, "00:00|a|1")
}

func TestDaysFollowTheJobsZone(t *testing.T) {
	t.Parallel()
	daily := `SET 'table.local-time-zone' = 'America/Los_Angeles';` + edit(counting, "'1' MINUTE", "'1' DAY",
		"ts TIMESTAMP(3), W", "ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), W")
	for process, server := range map[string]string{"UTC": "Pacific/Kiritimati", "Asia/Tokyo": "America/New_York"} {
		t.Run(strings.ReplaceAll(process, "/", " "), func(t *testing.T) {
			f := setUp(t, daily, 1)
			f.Query(fmt.Sprintf(`ALTER DATABASE %s SET timezone = '%s'`, f.Value(`SELECT current_database()`), server))
			midnight := time.Date(2021, 3, 13, 8, 0, 0, 0, time.UTC)
			var hourly []string
			for hour := range time.Duration(24 + 23 + 24) {
				hourly = append(hourly, fmt.Sprintf(`{"k":"a","ms":%d}`, midnight.Add(hour*time.Hour).UnixMilli()))
			}
			f.send(0, hourly...)
			f.With("TZ=" + process).RunToEnd()
			f.Expect(`SELECT window_start, n FROM counts`, "2021-03-13 00:00:00|24", "2021-03-14 00:00:00|23", "2021-03-15 00:00:00|24")
		})
	}
}

func TestSecondsReadAsMilliseconds(t *testing.T) {
	f := setUp(t, edit(counting, "ts TIMESTAMP(3), W", "x BIGINT, ts AS TO_TIMESTAMP_LTZ(x, 3), W"), 1)
	f.send(0, `{"k":"a","x":1704067200}`)
	for _, said := range []string{f.RunToEnd().Log(), f.Value(`SELECT warnings FROM pgweir.status`)} {
		require.Contains(t, said, "January 1970")
		require.Contains(t, said, "seconds")
	}
}

func TestSessionsDoNotDependOnOrder(t *testing.T) {
	sessions := edit(counting, tumble, `SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '10' SECOND)`,
		"k STRING, n BIGINT", "window_end TIMESTAMP(3), k STRING, n BIGINT", "SELECT window_start,", "SELECT window_start, window_end,")
	clocks, orders := []string{"00:00", "00:16", "00:08"}, []string{"012", "021", "102", "120", "201", "210"}
	t.Parallel()
	for name, sql := range map[string]string{"keyless": sessions, "keyed": keyed(sessions)} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, sql, 1)
			for step := range clocks {
				for _, order := range orders { // each order is a key
					f.send(0, event(order, 1, clocks[order[step]-'0']))
				}
				f.RunToEnd()
			}
			var want []string
			for _, order := range orders {
				want = append(want, order+"|00:00|00:26|3")
			}
			f.Expect(`SELECT k, to_char(window_start, 'MI:SS'), to_char(window_end, 'MI:SS'), n FROM counts`, want...)
		})
	}
}

// With final rows, an event is judged by its own partition's watermark, so neither a
// partition that is ahead nor the number of instances makes it late.
func TestStrictLateness(t *testing.T) {
	t.Parallel()
	for _, instances := range []int{1, 3} {
		t.Run(fmt.Sprint(instances, " instances"), func(t *testing.T) {
			f := setUpFake(t, counting, 3)
			for range instances {
				f.Start("--set=pgweir.allowed-lateness=0 s", neverIdle)
			}
			f.Await(owners, fmt.Sprint(instances))
			f.send(0, at("00:10"), at("05:00"), at("00:20"))
			f.awaitRecords(3)
			f.send(1, at("00:30"), at("01:10"), at("00:40"))
			f.send(2, at("00:50"), at("00:15"))
			f.awaitRecords(8)
			f.Expect(counts)
			f.send(2, at("02:00"))
			f.Await(counts, "00:00|a|4")
			f.send(1, at("01:20"), at("03:00"))
			f.send(2, at("01:30"))
			f.awaitRecords(12)
			f.Expect(counts, "00:00|a|4", "01:00|a|2")
			f.Expect(late, "0|2", "1|2", "2|3")
			f.Await(`SELECT to_char(slice_start, 'MI:SS') FROM pgweir.slices`, "02:00", "03:00", "05:00")
		})
	}
}
