package plan

import (
	"slices"
	"strings"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// columnSet holds positions in a node's row, or ids in a draft.
type columnSet map[int]bool

func allColumns(width int) columnSet {
	set := columnSet{}
	for i := range width {
		set[i] = true
	}
	return set
}

// add puts in the columns that expressions refer to, and returns the set.
func (s columnSet) add(exprs ...*expr.Expr) columnSet {
	for _, e := range exprs {
		if e.Op == expr.OpColumn {
			s[e.Index] = true
		}
		s.add(e.Args...)
	}
	return s
}

// below returns a copy with the positions that lie within a width.
func (s columnSet) below(width int) columnSet {
	set := columnSet{}
	for i := range s {
		if i < width {
			set[i] = true
		}
	}
	return set
}

// contains reports whether an expression or any part of it passes a test.
func contains(e *expr.Expr, test func(*expr.Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return contains(arg, test) })
}

// refersTo reports whether an expression uses a column whose index passes a test.
func refersTo(e *expr.Expr, test func(index int) bool) bool {
	return contains(e, func(part *expr.Expr) bool { return part.Op == expr.OpColumn && test(part.Index) })
}

// rewrite replaces the outermost parts for which replace returns something.
// What it leaves alone or puts in keeps its address, by which computed columns are known.
func rewrite(e *expr.Expr, replace func(*expr.Expr) *expr.Expr) *expr.Expr {
	if replacement := replace(e); replacement != nil {
		return replacement
	}
	args := each(e.Args, func(arg *expr.Expr) *expr.Expr { return rewrite(arg, replace) })
	if slices.Equal(args, e.Args) {
		return e
	}
	changed := *e
	changed.Args = args
	return &changed
}

func substitute(e *expr.Expr, replace func(column *expr.Expr) *expr.Expr) *expr.Expr {
	return rewrite(e, func(part *expr.Expr) *expr.Expr {
		if part.Op != expr.OpColumn {
			return nil
		}
		return replace(part)
	})
}

// inline writes the columns' values into an expression.
func (p *planner) inline(e *expr.Expr, columns []*expr.Expr) (*expr.Expr, error) {
	e = substitute(e, func(c *expr.Expr) *expr.Expr { return columns[c.Index] })
	return e, p.spendExpr(e, 0)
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

// renumber turns ids into positions in a row of ids.
func renumber(e *expr.Expr, row []int) *expr.Expr {
	return substitute(e, func(c *expr.Expr) *expr.Expr { return expr.Column(slices.Index(row, c.Index), c.Name, c.Type) })
}

// conjuncts splits a condition at its ANDs.
func conjuncts(e *expr.Expr) []*expr.Expr {
	if e.Op != "AND" {
		return []*expr.Expr{e}
	}
	return slices.Concat(each(e.Args, conjuncts)...)
}

// conjunction joins conditions with AND; it is nil if there are none.
func (p *planner) conjunction(conditions []*expr.Expr) (all *expr.Expr, err error) {
	for i, condition := range conditions {
		if i == 0 {
			all = condition
		} else if all, err = p.apply(p.at, "AND", all, condition); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// text spells an expression out, without what came from the environment.
func (p *planner) text(e *expr.Expr) string {
	return rewrite(e, func(part *expr.Expr) *expr.Expr {
		if shown := p.hiddenAs(part); shown != "" {
			return expr.Literal(value.String(shown), value.StringType)
		}
		return nil
	}).String()
}

// outline is text with computed columns by name, as a job's identity has them.
func (p *planner) outline(e *expr.Expr) string {
	return p.text(rewrite(e, func(part *expr.Expr) *expr.Expr {
		if name, ok := p.computed[part]; ok {
			return expr.Column(0, name, part.Type)
		}
		return nil
	}))
}

func (p *planner) texts(exprs []*expr.Expr) string { return strings.Join(each(exprs, p.text), ", ") }
