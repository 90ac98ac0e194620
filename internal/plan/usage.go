package plan

import (
	"slices"

	"pgweir/internal/expr"
	"pgweir/internal/value"
)

// usage says how much of a value a job reads: all, or some fields of a ROW.
// What it doesn't read is not decoded, so a bad value there harms nothing.
type usage struct {
	whole  bool
	fields map[string]*usage
}

// use notes what expressions read of the source's columns.
func (r *reader) use(exprs ...*expr.Expr) {
	for _, e := range exprs {
		if u := r.usageOf(e); u != nil {
			u.whole = true
		} else {
			r.use(e.Args...)
		}
	}
}

// usageOf returns the entry for a column or a field of one, and nil for any other expression.
func (r *reader) usageOf(e *expr.Expr) *usage {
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
func (r *reader) layOut() []int {
	var row []int
	for i, c := range r.stored {
		if u := r.used[r.first+i]; u != nil {
			c.Type = u.prune(c.Type)
			r.Schema.Columns, row = append(r.Schema.Columns, c), append(row, r.first+i)
		}
	}
	if r.time != nil {
		r.Time, row = renumber(r.time, row), append(row, r.timeID())
	}
	return row
}
