package sink

import (
	"fmt"
	"io"

	"pgweir/internal/display"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
)

// printRecords writes a line for each record's value. Like Flink's print connector it doesn't
// wait for the commit, so one that fails and is made again prints its rows twice.
func printRecords(console *plan.Console, records []pgwire.Tuple) error {
	if console.Out == io.Discard {
		return nil
	}
	var lines []byte
	for _, record := range records {
		_, rest := record.Cut(1)
		for _, text := range rest.Fields() {
			lines = append(lines, display.Line(console.Prefix+string(text))...)
			lines = append(lines, '\n')
		}
	}
	if _, err := console.Out.Write(lines); err != nil {
		return &db.Stop{Err: fmt.Errorf("print rows: %w", err)}
	}
	return nil
}
