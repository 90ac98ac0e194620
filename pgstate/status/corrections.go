package status

import (
	"slices"
	"time"

	"pgweir/pgstate/db"
)

// A result table has no mark on a corrected row, but Postgres knows which transaction wrote each
// row. And a slice knows the transaction that first corrected it, with the windows that had
// been published by then. A job's commits take turns, so a row of such a window that is no older
// than that transaction was written after the window was published.

// rowVersion is the window of a result row, and how many transactions ago the row was written.
type rowVersion struct {
	window *time.Time // the value of the layout's windowEnd
	age    int32
}

// correction is a slice's first correction.
type correction struct {
	publishedTo time.Time
	age         int32
}

// findCorrected reports which rows were written after their window was published. It can tell
// for as long as the window has its state.
func findCorrected(tx *db.Tx, job string, layout layout, rows []rowVersion) ([]bool, error) {
	corrected := make([]bool, len(rows))
	endOf := func(row rowVersion) time.Time {
		return row.window.Add(time.Duration(layout.endAfter) * time.Millisecond)
	}
	var ends []time.Time
	for _, row := range rows {
		if row.window != nil {
			ends = append(ends, endOf(row))
		}
	}
	if len(ends) == 0 {
		return corrected, nil
	}

	size := max(time.Duration(layout.stage.Window.Size)*time.Millisecond, time.Second)
	first := slices.MinFunc(ends, time.Time.Compare).Add(-size)
	last := slices.MaxFunc(ends, time.Time.Compare).Add(size)
	var found correction
	err := tx.Query(readCorrectionsSQL, []any{job, layout.stage.Number, first, last}, []any{&found.publishedTo, &found.age}, func() {
		for i, row := range rows {
			if row.window != nil && row.age <= found.age && !endOf(row).After(found.publishedTo) {
				corrected[i] = true
			}
		}
	})
	return corrected, err
}
