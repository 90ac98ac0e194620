package sql_test

import (
	"testing"

	"pgweir/e2e/harness"
)

// A HOP whose aggregate needs the window's columns keeps its state for good, so only the
// TUMBLE over it knows that an event is late.
func TestEventIsLateForTheWindowOverAWindowlessGroup(t *testing.T) {
	const hops = `SELECT window_time AS wt, COUNT(*) FILTER (WHERE ts >= window_end - INTERVAL '10' SECOND) AS n
		FROM TABLE(HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '20' SECOND)) GROUP BY window_start, window_end, window_time`
	const totals = `SELECT window_start, SUM(n) FROM TABLE(TUMBLE(TABLE hops, DESCRIPTOR(wt), INTERVAL '1' MINUTE)) GROUP BY window_start, window_end`
	const daily = `SELECT window_start, COUNT(*) FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' DAY)) GROUP BY window_start, window_end`
	for name, query := range map[string]string{"alone": totals, "in a union": totals + " UNION ALL " + daily} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, eventColumns, "SET 'pgweir.state-retention' = '1 ms';"+table("totals", "ws TIMESTAMP(3), n BIGINT")+
				"CREATE VIEW hops AS "+hops+"; INSERT INTO totals "+query)
			f.run(event("a", 1, 5), event("a", 1, 600))
			harness.Eventually(t, "the first minute to expire", func() bool {
				f.RunToEnd()
				return f.Value("SELECT count(*) FROM pgweir.stages WHERE expired @> timestamp '2024-05-01 12:00:06'") != "0"
			})
			before := f.Query("TABLE totals")
			f.run(event("a", 1, 6))
			f.Expect("SELECT record_offset FROM pgweir.late_events", "2")
			f.Expect("SELECT counted, late FROM pgweir.jobs", "2|1")
			f.Expect("TABLE totals", before...)
		})
	}
}

func TestEventLateForOneSideOfAUnionIsInLateEvents(t *testing.T) {
	f := newFixture(t, eventColumns, "SET 'pgweir.allowed-lateness' = '0 s';"+table("totals", "size STRING, n BIGINT")+`
		INSERT INTO totals SELECT 'short', COUNT(*)`+tumbling+`GROUP BY window_start, window_end
		UNION ALL SELECT 'long', COUNT(*) FROM events GROUP BY TUMBLE(ts, INTERVAL '1' HOUR)`)
	f.run(event("a", 1, 5), event("a", 1, 15), event("a", 1, 6))
	f.Expect("TABLE totals", "short|1", "short|1", "long|3")
	f.Expect("SELECT record_offset FROM pgweir.late_events", "2")
}

func TestNewLateRowIsPublishedAndChangedRowIsCorrected(t *testing.T) {
	for name, by := range map[string]string{"on close": "window_start, window_end, k", "on update": "window_start, k"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, eventColumns, table("totals", "ws TIMESTAMP(3), k STRING, n BIGINT, PRIMARY KEY (ws, k) NOT ENFORCED")+
				"INSERT INTO totals SELECT window_start, k, COUNT(*)"+tumbling+"GROUP BY "+by)
			f.run(event("a", 1, 5), event("a", 1, 15))
			f.run(event("b", 1, 6))
			f.Expect("SELECT published, corrected FROM pgweir.jobs", "3|0")
			f.run(event("a", 1, 7))
			f.Expect("SELECT published, corrected FROM pgweir.jobs", "3|1")
		})
	}
}
