package ingest

import (
	"pgweir/internal/format/decode"
	"pgweir/internal/sql/plan"
)

// ColumnUse says where a batch's rows had NULLs: for each source table that had rows,
// in each of its columns.
type ColumnUse map[string][]Nulls

// Nulls describes the runs of NULLs in one column of some consecutive rows. It is made
// from the first and last value of each portion, so that a column which has values costs
// nothing for each row. A run between those two is not seen.
type Nulls struct {
	Rows     int64
	Values   int64 // at least so many rows had one; 0 only if none had
	Leading  int64 // the rows before the first value; 0 without one
	Longest  int64 // the longest run between two values
	Trailing int64 // the rows after the last value, or all without one
}

// append extends n by the rows that follow it.
func (n *Nulls) append(next Nulls) {
	switch {
	case next.Values == 0:
		n.Trailing += next.Rows
	case n.Values == 0:
		n.Leading = n.Trailing + next.Leading
		n.Trailing = next.Trailing
	default:
		n.Longest = max(n.Longest, n.Trailing+next.Leading)
		n.Trailing = next.Trailing
	}
	n.Rows += next.Rows
	n.Values += next.Values
}

// columnWatch finds the NULLs of a source's columns, so that status can name a column
// that never has values, or has stopped having any.
type columnWatch struct {
	source  *plan.Source
	portion []Nulls // for each column
}

func newColumnWatch(table *plan.Source) columnWatch {
	return columnWatch{source: table, portion: make([]Nulls, len(table.Schema.Columns))}
}

// observe looks at some decoded rows. It changes nothing shared.
func (w *columnWatch) observe(rows *decode.Rows) {
	for column := range w.portion {
		w.portion[column] = findNulls(rows, column)
	}
	// A field that can't be read is there all the same, so its name is not what is wrong.
	for _, fault := range rows.Faults {
		if nulls := &w.portion[fault.Column]; nulls.Values == 0 {
			*nulls = Nulls{Rows: nulls.Rows, Values: 1}
		}
	}
}

func findNulls(rows *decode.Rows, column int) Nulls {
	count := rows.Len()
	first := 0
	for first < count && rows.Row(first)[column].IsNull() {
		first++
	}
	if first == count {
		return Nulls{Rows: int64(count), Trailing: int64(count)}
	}
	last := count - 1
	for rows.Row(last)[column].IsNull() {
		last--
	}
	nulls := Nulls{Rows: int64(count), Values: 1, Leading: int64(first), Trailing: int64(count - 1 - last)}
	if last > first {
		nulls.Values++
	}
	return nulls
}

// report adds what observe has found to a batch, under the collector's lock.
func (w *columnWatch) report(use *ColumnUse) {
	if *use == nil {
		*use = ColumnUse{}
	}
	columns := (*use)[w.source.Name]
	if columns == nil {
		columns = make([]Nulls, len(w.portion))
		(*use)[w.source.Name] = columns
	}
	for column, nulls := range w.portion {
		columns[column].append(nulls)
	}
}
