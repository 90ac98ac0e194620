package sql_test

import (
	"fmt"
	"strings"
	"testing"
)

const notedColumns = "k STRING, note STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"

// longNote is an event whose note is 5,000 bytes that all notes share, and then its own ending.
func longNote(k, ending string, seconds int) string {
	return fmt.Sprintf(`{"k":%q,"note":"%s%s","ts":"2024-05-01 12:00:%02d"}`, k, strings.Repeat("n", 5000), ending, seconds)
}

func TestDeduplicationKeepsALongRow(t *testing.T) {
	f := newFixture(t, notedColumns, table("latest", "k STRING, note STRING")+`INSERT INTO latest SELECT k, note FROM (
		SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, k ORDER BY ts DESC) AS place`+tumbling+`) WHERE place = 1`)
	const rows = "SELECT k, length(note), right(note, 1) FROM latest"
	f.run(longNote("a", "1", 1), longNote("a", "3", 3), longNote("b", "2", 2))
	f.Expect(rows, "a|5001|3", "b|5001|2")
	f.run(longNote("a", "2", 2), longNote("b", "4", 4))
	f.Expect(rows, "a|5001|3", "b|5001|4")
	f.Expect(deadLetters)
}

func TestTopNIsOrderedByTheWholeOfALongString(t *testing.T) {
	f := newFixture(t, notedColumns, table("top", "place BIGINT, k STRING, note STRING")+`INSERT INTO top SELECT place, k, note FROM (
		SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY note DESC) AS place`+tumbling+`) WHERE place <= 2`)
	const rows = "SELECT place, k, right(note, 1) FROM top"
	f.run(longNote("a", "5", 1), longNote("b", "1", 2), longNote("c", "3", 3), longNote("d", "7", 4))
	f.Expect(rows, "1|d|7", "2|a|5")
	f.run(longNote("e", "6", 5), longNote("f", "2", 6))
	f.Expect(rows, "1|d|7", "2|e|6")
	f.Expect(deadLetters)
}
