package sql_test

import (
	"fmt"
	"testing"
)

const readingColumns = "k STRING, d DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"

func reading(key string, d float64, second int) string {
	return fmt.Sprintf(`{"k":%q,"d":%g,"ts":"2024-05-01 12:00:%02d"}`, key, d, second)
}

func TestCorrectedOutliersLeaveNoTraceInALaterStage(t *testing.T) {
	f := newFixture(t, readingColumns, table("totals", "s BIGINT, total DOUBLE, spread DOUBLE")+`
		INSERT INTO totals SELECT SECOND(window_start), SUM(least_d), VAR_POP(least_d)
		FROM (SELECT window_start, window_end, MIN(d) AS least_d`+tumbling+`GROUP BY window_start, window_end, k)
		GROUP BY window_start, window_end`)
	f.run(reading("a", 1.5, 1), reading("b", 3.4e38, 1), reading("c", 1.1e37, 1), reading("a", 1.7e308, 11), reading("b", 1.7e308, 11))
	f.Expect("SELECT total FROM totals WHERE s = 10", "Infinity")
	f.run(reading("b", 1.5, 2), reading("c", 4.5, 2), reading("a", 1, 12), reading("b", 2, 12))
	f.Expect("TABLE totals", "0|7.5|2", "10|3|0.25")
}

func TestDistinctOutliersStayInTheirOwnWindows(t *testing.T) {
	f := newFixture(t, readingColumns, table("totals", "s BIGINT, total DOUBLE, spread DOUBLE")+`
		INSERT INTO totals SELECT SECOND(window_start), SUM(DISTINCT d), VAR_POP(DISTINCT d)
		FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '30' SECOND) GROUP BY window_start, window_end`)
	f.run(reading("a", 3.4e38, 15), reading("a", 1.1e37, 15), reading("a", 1.5, 35), reading("a", 4.5, 35))
	f.Expect("SELECT * FROM totals WHERE s IN (20, 30)", "20|6|2.25", "30|6|2.25")
	f.run(reading("a", 2.2e37, 5), reading("a", 7.7e38, 5), reading("a", 3, 25))
	f.Expect("SELECT * FROM totals WHERE s IN (20, 30)", "20|9|1.5", "30|6|2.25")
}
