package plan

import (
	"slices"

	"pgweir/internal/operator/join"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// A subquery that aggregates without GROUP BY has a row even for an outer row that matches
// nothing: its COUNT is 0. So only its aggregates are computed before the join, which is a left
// join, and its select list and HAVING after it.

// aggregateRow is the one row of such a subquery, in terms of the joined rows.
type aggregateRow struct {
	items  []*syntax.Expr
	names  []column
	exists *syntax.Expr // whether it passes HAVING and LIMIT; never NULL
}

// joinAggregates joins a subquery that is a global aggregate.
func (j *subqueryJoiner) joinAggregates(q *syntax.Query) (*aggregateRow, error) {
	written, _, err := j.findCorrelation(j.rows.columns, q, j.names)
	if err != nil {
		return nil, err
	}
	q = unwrap(q)
	clauses := laterClauses(q.Select)
	if anySyntax(clauses, hasOver) || q.Offset != nil {
		return nil, q.Errorf("a subquery that aggregates all its rows can't have OVER or OFFSET")
	}
	// The first stands in if HAVING alone makes it an aggregate.
	calls := []*syntax.Expr{{Pos: q.Pos, Kind: syntax.Call, Text: "COUNT"}}
	anySyntax(clauses, func(e *syntax.Expr) bool {
		if isAggregate(e) {
			calls = append(calls, e)
		}
		return false
	})
	if len(calls) > 1 {
		calls = calls[1:]
	}
	inner := *q.Select
	inner.Distinct = false
	inner.Items = each(calls, func(call *syntax.Expr) syntax.Item { return syntax.Item{Expr: call} })
	inner.Having = nil
	sub, err := j.decorrelate(j.rows, &syntax.Query{Pos: q.Pos, With: q.With, Select: &inner}, j.names, true)
	if err != nil {
		return nil, err
	}
	if err := j.join(q.Pos, join.Left, sub.rows, sub.conditions); err != nil {
		return nil, err
	}
	afterJoin := func(e *syntax.Expr) *syntax.Expr {
		return j.replaceSubqueries(rewriteSyntax(e, func(part *syntax.Expr) *syntax.Expr {
			if i := slices.Index(calls, part); i >= 0 {
				return ofNoRows(part, sub.items[i])
			}
			return nil
		}))
	}
	row := &aggregateRow{names: written.columns, exists: constantAt(q.Pos, value.Bool(true), value.BooleanType)}
	row.items = each(clauses[:len(q.Select.Items)], afterJoin)
	if q.Select.Having != nil {
		having := rewriteSyntax(q.Select.Having, func(e *syntax.Expr) *syntax.Expr {
			return j.scope(nil, "HAVING").aliasedOutsideAggregates(e, q.Select.Items)
		})
		row.exists = syntaxCall("IS TRUE", afterJoin(having))
	}
	if q.Limit != nil {
		row.exists = syntaxCall("AND", row.exists, syntaxCall("<>", q.Limit, constantAt(q.Pos, value.Int(0), value.IntType)))
	}
	return row, j.err
}

func (s *scope) aliasedOutsideAggregates(e *syntax.Expr, items []syntax.Item) *syntax.Expr {
	if isAggregate(e) {
		return e
	}
	return s.aliased(e, items)
}

// ofNoRows gives an aggregate's column, which is NULL without a match, the aggregate's value for no rows.
func ofNoRows(call, column *syntax.Expr) *syntax.Expr {
	if call.Text != "COUNT" {
		return column
	}
	return syntaxCall("COALESCE", column, constantAt(call.Pos, value.Int(0), value.BigIntType))
}

// valueOfAggregate joins a subquery that is a global aggregate, and returns its value.
func (j *subqueryJoiner) valueOfAggregate(e *syntax.Expr) (*syntax.Expr, error) {
	row, err := j.joinAggregates(e.Query)
	if err != nil {
		return nil, err
	}
	if e.Text != "SCALAR" {
		tests, err := comparisons(e, row.items)
		return syntaxConjunction(append([]*syntax.Expr{row.exists}, tests...)), err
	}
	if len(row.items) != 1 {
		return nil, errNotOneColumn(e, len(row.items))
	}
	return nullUnless(row.exists, row.items[0]), nil
}

func nullUnless(condition, e *syntax.Expr) *syntax.Expr {
	if condition.Kind == syntax.Constant && condition.Value.Bool() {
		return e
	}
	return syntaxCall("CASE", condition, e, constantAt(e.Pos, value.Null, value.NullType))
}
