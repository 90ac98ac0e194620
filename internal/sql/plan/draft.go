package plan

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// flowDraft is a Flow in the making. Its expressions refer to columns by ids that
// are unique in the job, so that steps can come and go and unused columns be
// left out before any has a position.
type flowDraft struct {
	source  *sourceDraft // where the flow starts, or else
	stage   *stageDraft
	steps   []stepDraft
	columns []*expr.Expr // nil where not needed
	window  *rowWindow   // the last window that the rows were put in; nil if none
	pinned  bool         // see sortByDefinition
}

// stepDraft is a Step with the columns that it appends. In a draft even a *Project appends,
// where that of a finished Flow replaces the row.
type stepDraft struct {
	Step
	adds []*expr.Expr
}

// rowWindow is the window that each row of a draft belongs to.
type rowWindow struct {
	pos       syntax.Pos
	spec      windows.Spec
	proctime  bool
	columns   [operator.WindowColumns]*expr.Expr // nil where unknown
	expand    *Expand                            // the step that adds them; nil if a stage does
	partition []*expr.Expr                       // the PARTITION BY of a SESSION that no stage has formed yet
}

// columnIndex returns which of the WindowColumns has an id, or -1.
func (w *rowWindow) columnIndex(id int) int {
	if w == nil {
		return -1
	}
	return slices.IndexFunc(w.columns[:], func(c *expr.Expr) bool { return c != nil && c.Index == id })
}

// usedBy reports whether an expression needs the window's columns.
func (w *rowWindow) usedBy(e *expr.Expr) bool {
	return refersTo(e, func(id int) bool { return w.columnIndex(id) >= 0 })
}

// determines reports whether an expression is the same for all rows of a window.
func (w *rowWindow) determines(e *expr.Expr) bool {
	return !e.Volatile() && !refersTo(e, func(id int) bool { return w.columnIndex(id) < 0 })
}

// newIDs reserves n column ids, and returns the first.
func (p *planner) newIDs(n int) int {
	p.nextID += n
	return p.nextID - n
}

func (p *planner) newColumns(fields []value.Field) []*expr.Expr {
	return each(fields, func(f value.Field) *expr.Expr { return expr.Column(p.newIDs(1), f.Name, f.Type) })
}

// addStep adds a step that appends columns, and returns them.
func (p *planner) addStep(f *flowDraft, s Step, fields []value.Field) []*expr.Expr {
	added := p.newColumns(fields)
	f.steps = append(f.steps, stepDraft{s, added})
	return added
}

func (p *planner) inlineAll(exprs []*expr.Expr, f *flowDraft) ([]*expr.Expr, error) {
	return tryEach(exprs, func(e *expr.Expr) (*expr.Expr, error) { return p.inline(e, f.columns) })
}

// expressions lists what a step computes.
func (s stepDraft) expressions() []*expr.Expr {
	switch s := s.Step.(type) {
	case *Filter:
		return []*expr.Expr{s.Condition}
	case *Project:
		return s.Columns
	case *Expand:
		return []*expr.Expr{s.Time}
	case *Repeat:
		return []*expr.Expr{expr.Column(s.Count, "copies", value.BigIntType)}
	case *Unnest:
		return s.Expressions()
	case *Lookup:
		if s.Condition != nil {
			return append(slices.Clone(s.Probes), s.Condition)
		}
		return s.Probes
	default:
		return nil
	}
}

// expressions lists all that a finished draft computes.
func (f *flowDraft) expressions() []*expr.Expr {
	return append(slices.Concat(each(f.steps, stepDraft.expressions)...), f.columns...)
}
