package plan

import (
	"slices"

	"pgweir/internal/sql/expr"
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
// Unchanged parts and replacements are not copied, since planner.computed knows them by their pointers.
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

// substitute replaces the columns for which replace returns something.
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
	if len(conditions) == 0 {
		return nil, nil
	}
	all = conditions[0]
	for _, condition := range conditions[1:] {
		all, err = p.callFunction(p.insertPos, "AND", all, condition)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}
