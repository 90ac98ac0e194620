package batch

import (
	"slices"

	"pgweir/internal/decode"
	"pgweir/internal/plan"
)

// Column is a column of a source table.
type Column struct {
	Source, Name string
}

// ColumnUse says which source columns had values in a batch.
type ColumnUse struct {
	Filled []Column // columns that had their first value
}

// columnWatch finds the columns that have their first value, so that status can name
// those that never do.
type columnWatch struct {
	source *plan.Source
	unseen []int // columns that have only been NULL
	filled []Column
}

func newColumnWatch(table *plan.Source) columnWatch {
	w := columnWatch{source: table}
	for i := range table.Schema.Columns {
		w.unseen = append(w.unseen, i)
	}
	return w
}

// observe looks at some decoded rows. It changes nothing shared.
func (w *columnWatch) observe(rows *decode.Rows) {
	w.unseen = slices.DeleteFunc(w.unseen, func(column int) bool {
		for i := range rows.Len() {
			if !rows.Row(i)[column].IsNull() {
				w.filled = append(w.filled, Column{w.source.Name, w.source.Schema.Columns[column].Name})
				return true
			}
		}
		return false
	})
}

// report adds what observe has found to a batch, under the collector's lock.
func (w *columnWatch) report(use *ColumnUse) {
	use.Filled = append(use.Filled, w.filled...)
	w.filled = nil
}
