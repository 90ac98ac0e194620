package plan

import (
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// The limits of a job.
const (
	maxNameLength = 200
	maxInserts    = 200
	maxStages     = 200
	maxTables     = 2000 // and views
	maxColumns    = 2000
	maxSteps      = 2000 // of one flow, with each condition of a WHERE as one
	maxWindows    = 100_000
	// maxWork bounds time and memory. It counts columns and the parts of
	// expressions, again each time that a view or a column is written out.
	maxWork = 400_000
)

// spend counts work against the limit.
func (p *planner) spend(work int) error {
	p.work += work
	if p.work > maxWork {
		return p.insertPos.Errorf("the job is too large once its views, WITH queries and columns are written out where they are used; " +
			"use each fewer times, or split the job")
	}
	return nil
}

// spendExpr counts an expression as a tree, however many of its parts are shared.
func (p *planner) spendExpr(e *expr.Expr, depth int) error {
	const bytesPerUnit = 32
	size := len(e.Name)
	if e.Op == expr.OpLiteral && e.Type.IsText() {
		size = len(e.Value.Text())
	}
	if depth > 2*syntax.MaxHeight {
		size = (maxWork + 1) * bytesPerUnit
	}
	if err := p.spend(1 + size/bytesPerUnit); err != nil {
		return err
	}
	for _, arg := range e.Args {
		if err := p.spendExpr(arg, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// spendType counts a type's parts, which ROW(a, a) doubles in each of a chain of views.
func (p *planner) spendType(t value.Type) error {
	for _, field := range t.Fields {
		if err := p.spend(1); err != nil {
			return err
		}
		if err := p.spendType(field.Type); err != nil {
			return err
		}
	}
	return nil
}
