package plan

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
)

// Unaffected says what the flows' rows can still tell if some columns of the source row are
// unknown, but are known not to have changed. It returns the columns that are then as they were,
// or false if some other column, or whether there is a row at all, depends on the unknown ones.
func (t *ChangeTable) Unaffected(unknown []int) (kept []int, ok bool) {
	for i, f := range t.Flows {
		own, ok := f.unaffected(unknown)
		if !ok || i > 0 && len(own)+len(kept) > 0 {
			return nil, false
		}
		kept = own
	}
	return kept, true
}

// dependence is what a value is computed from.
type dependence uint8

const (
	onUnknown dependence = 1 << iota
	onKnown
)

// unaffected is Unaffected for one flow. It follows what each column depends on through the steps.
func (f *Flow) unaffected(unknown []int) (kept []int, ok bool) {
	row := slices.Repeat([]dependence{onKnown}, len(f.Source.Schema.Columns))
	for _, column := range unknown {
		row[column] = onUnknown
	}
	dependenceOf := func(list ...*expr.Expr) (found dependence) {
		for _, e := range list {
			if e == nil {
				continue
			}
			if e.Volatile() {
				found |= onKnown
			}
			e.Walk(func(e *expr.Expr) {
				if e.Op == expr.OpColumn {
					found |= row[e.Index]
				}
			})
		}
		return found
	}
	addKnown := func(columns int) { row = append(row, slices.Repeat([]dependence{onKnown}, columns)...) }
	deciding := dependenceOf(f.Source.Time)
	if f.Source.Time != nil {
		addKnown(1)
	}
	for _, step := range f.Steps {
		switch step := step.(type) {
		case *Filter:
			deciding |= dependenceOf(step.Condition)
		case *Expand:
			deciding |= dependenceOf(step.Time)
			addKnown(operator.WindowColumns)
		case *Unnest:
			addKnown(len(step.Columns))
			deciding |= dependenceOf(step.Expressions()...)
		case *Call:
			addKnown(step.NewSlots)
			row = append(row, dependenceOf(step.Value))
		case *Lookup:
			addKnown(len(step.Columns))
			deciding |= dependenceOf(step.Probes...) | dependenceOf(step.Condition)
		case *Project:
			row = each(step.Columns, func(e *expr.Expr) dependence { return dependenceOf(e) })
		}
	}
	for column, found := range row {
		if found == onUnknown {
			kept = append(kept, column)
		}
	}
	return kept, deciding&onUnknown == 0 && !slices.Contains(row, onUnknown|onKnown)
}
