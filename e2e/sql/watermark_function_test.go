package sql_test

import (
	"testing"
)

func TestCurrentWatermarkFindsLateEvents(t *testing.T) {
	f := newFixture(t, eventColumns, table("marks", "k STRING, mark TIMESTAMP(3)")+`
		INSERT INTO marks SELECT k, CURRENT_WATERMARK(ts) FROM events WHERE CURRENT_WATERMARK(ts) IS NULL OR ts < CURRENT_WATERMARK(ts)`)
	f.run(event("first", 0, 10), event("in time", 0, 20), event("late", 0, 15))
	f.run(event("later", 0, 5))
	f.Expect("SELECT k, coalesce(to_char(mark, 'MI:SS.MS'), 'none') FROM marks", "first|none", "late|00:20.000", "later|00:20.000")
}
