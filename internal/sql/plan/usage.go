package plan

import (
	"slices"
	"time"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// usage says how much of a value a job reads: all, or some fields of a ROW.
// What it doesn't read is not decoded, so a bad value there harms nothing.
type usage struct {
	whole      bool
	fields     map[string]*usage
	epochUnits []time.Duration // what TO_TIMESTAMP_LTZ takes the value to count
}

// use notes what expressions read of the source's columns.
func (r *sourceDraft) use(exprs ...*expr.Expr) {
	for _, e := range exprs {
		r.noteEpoch(e)
		if u := r.usageOf(e); u != nil {
			u.whole = true
		} else {
			r.use(e.Args...)
		}
	}
}

// noteEpoch notes the unit of an integer column that e turns into a time.
func (r *sourceDraft) noteEpoch(e *expr.Expr) {
	unit, ok := e.EpochUnit()
	if !ok || e.Args[0].Op != expr.OpColumn {
		return
	}
	if u := r.usageOf(e.Args[0]); !slices.Contains(u.epochUnits, unit) {
		u.epochUnits = append(u.epochUnits, unit)
	}
}

// usageOf returns the entry for a column or a field of one, and nil for any other expression.
func (r *sourceDraft) usageOf(e *expr.Expr) *usage {
	if e.Op == expr.OpColumn {
		return usageIn(r.used, e.Index)
	}
	if e.Op != "FIELD" {
		return nil
	}
	parent := r.usageOf(e.Args[0])
	if parent == nil {
		return nil
	}
	return usageIn(parent.fields, e.Args[1].Value.Text())
}

func usageIn[K comparable](entries map[K]*usage, key K) *usage {
	if entries[key] == nil {
		entries[key] = &usage{fields: map[string]*usage{}}
	}
	return entries[key]
}

// prune gives the fields that are not read the type of NULL, which decoders skip.
func (u *usage) prune(t value.Type) value.Type {
	switch {
	case u == nil:
		return value.NullType
	case u.whole:
		return t
	}
	t.Fields = slices.Clone(t.Fields)
	for i, field := range t.Fields {
		t.Fields[i].Type = u.fields[field.Name].prune(field.Type)
	}
	return t
}

// layOut gives the Source the columns that are used, and returns the ids of its row.
func (r *sourceDraft) layOut() []int {
	var row []int
	for i, c := range r.stored {
		if u := r.used[r.firstID+i]; u != nil {
			c.Type = u.prune(c.Type)
			if len(u.epochUnits) == 1 {
				c.EpochUnit = u.epochUnits[0]
			}
			r.Schema.Columns = append(r.Schema.Columns, c)
			row = append(row, r.firstID+i)
		}
	}
	if r.time != nil {
		r.Time = renumber(r.time, row)
		row = append(row, r.timeID())
	}
	return row
}
