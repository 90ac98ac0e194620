package plan

import (
	"slices"

	"pgweir/internal/sql/syntax"
)

// anySyntax reports whether any part of some expressions, which may be nil, passes a test. It
// doesn't look into a subquery's query, or into an OVER clause.
func anySyntax(exprs []*syntax.Expr, test func(*syntax.Expr) bool) bool {
	return slices.ContainsFunc(exprs, func(e *syntax.Expr) bool {
		return e != nil && (test(e) || anySyntax(e.Args, test) || anySyntax([]*syntax.Expr{e.Filter}, test))
	})
}

// rewriteSyntax replaces the outermost of those parts for which replace returns something. It
// changes no expression, and copies only those that hold a replacement.
func rewriteSyntax(e *syntax.Expr, replace func(*syntax.Expr) *syntax.Expr) *syntax.Expr {
	if e == nil {
		return nil
	}
	if replacement := replace(e); replacement != nil {
		return replacement
	}
	changed := *e
	changed.Args = each(e.Args, func(arg *syntax.Expr) *syntax.Expr { return rewriteSyntax(arg, replace) })
	changed.Filter = rewriteSyntax(e.Filter, replace)
	if slices.Equal(changed.Args, e.Args) && changed.Filter == e.Filter {
		return e
	}
	return &changed
}

// syntaxConjuncts splits a condition, which may be nil, at its ANDs.
func syntaxConjuncts(e *syntax.Expr) []*syntax.Expr {
	switch {
	case e == nil:
		return nil
	case e.Kind == syntax.Call && e.Text == "AND":
		return slices.Concat(each(e.Args, syntaxConjuncts)...)
	default:
		return []*syntax.Expr{e}
	}
}

// syntaxConjunction joins conditions with AND; it is nil if there are none.
func syntaxConjunction(conditions []*syntax.Expr) (all *syntax.Expr) {
	for _, condition := range conditions {
		if all == nil {
			all = condition
		} else {
			all = syntaxCall("AND", all, condition)
		}
	}
	return all
}

// syntaxCall makes a call that stands where its first argument does.
func syntaxCall(name string, args ...*syntax.Expr) *syntax.Expr {
	return &syntax.Expr{Pos: args[0].Pos, Kind: syntax.Call, Text: name, Args: args}
}
