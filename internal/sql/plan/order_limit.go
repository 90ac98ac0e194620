package plan

import (
	"math"
	"slices"
	"strconv"

	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
)

// orderAndLimit binds a query that has an ORDER BY, a LIMIT or an OFFSET. With a limit it is a
// Top-N of one partition.
func (p *planner) orderAndLimit(q *syntax.Query, n *names) (*relation, error) {
	body, hidden := selectOrderItems(q)
	rows, err := p.queryBody(body, n)
	if err != nil {
		return nil, err
	}
	width := len(rows.columns) - len(hidden)
	rank := &rankNode{pos: q.Pos, directions: q.OrderBy}
	s := p.scope(rows.columns[:width], "ORDER BY")
	for i, item := range q.OrderBy {
		var key *expr.Expr
		if at := slices.Index(hidden, i); at >= 0 {
			key = rows.columns[width+at].reference(width + at)
		} else if key, err = s.orderKey(item.Expr); err != nil {
			return nil, err
		}
		if !storable(key.Type) {
			return nil, item.Expr.Errorf("rows can't be ordered by a value of type %s; CAST it", key.Type)
		}
		rank.orderBy = append(rank.orderBy, key)
	}
	ranked := rank.attach(rows)
	if q.Limit == nil {
		ranked, err = p.orderWithoutLimit(q, rank, rows)
	} else {
		err = p.bindLimit(q, rank)
	}
	if err != nil {
		return nil, err
	}
	values := make([]*expr.Expr, width)
	for i := range values {
		values[i] = ranked.columns[i].reference(i)
	}
	return project(ranked, slices.Clone(ranked.columns[:width]), values), nil
}

// selectOrderItems returns a query whose select list ends in those items of its ORDER BY that are
// not among its columns, and the positions of those items.
func selectOrderItems(q *syntax.Query) (body *syntax.Query, hidden []int) {
	sel := soleSelect(q)
	if sel == nil {
		return q, nil
	}
	extended := *sel
	extended.Items = slices.Clone(sel.Items)
	for i, item := range q.OrderBy {
		e := item.Expr
		isSelected := slices.ContainsFunc(sel.Items, func(selected syntax.Item) bool { return sameSyntax(selected.Expr, e) })
		// A further column would change which rows are distinct.
		if e.Kind == syntax.Number || sel.Distinct && !isSelected {
			continue
		}
		extended.Items = append(extended.Items, syntax.Item{Expr: expandAliases(e, sel.Items)})
		hidden = append(hidden, i)
	}
	return &syntax.Query{Pos: q.Pos, Select: &extended}, hidden
}

// soleSelect returns the SELECT that is a query's whole body, or nil.
func soleSelect(q *syntax.Query) *syntax.Select {
	if len(q.Union) == 1 && !hasOwnClauses(q.Union[0]) {
		return soleSelect(q.Union[0])
	}
	return q.Select
}

// hasOwnClauses reports whether a query has a WITH, an ORDER BY or a limit around its body.
func hasOwnClauses(q *syntax.Query) bool {
	return q.With != nil || q.OrderBy != nil || q.Limit != nil || q.Offset != nil
}

// sameSyntax reports whether two expressions are the same column, or the same plain call of the same.
func sameSyntax(a, b *syntax.Expr) bool {
	if a == b {
		return true
	}
	if a.Kind != b.Kind || a.Over != nil || a.Filter != nil || a.Query != nil || b.Over != nil || b.Filter != nil {
		return false
	}
	sameConstant := a.Kind != syntax.Constant || a.Value.Int() == b.Value.Int()
	return a.Text == b.Text && a.Path.String() == b.Path.String() && a.Distinct == b.Distinct && a.Type.Type.Equal(b.Type.Type) &&
		sameConstant && slices.EqualFunc(a.Args, b.Args, sameSyntax)
}

// expandAliases replaces the names of a select list's columns by what they stand for. In ORDER BY
// they hide the input's columns, but not inside an aggregate.
func expandAliases(e *syntax.Expr, items []syntax.Item) *syntax.Expr {
	if e.Kind == syntax.Reference && len(e.Path) == 1 {
		at := slices.IndexFunc(items, func(item syntax.Item) bool {
			isColumn := item.Alias == "" && item.Expr.Kind == syntax.Reference
			return item.Alias == e.Path[0].Text || isColumn && item.Expr.Path.Last().Text == e.Path[0].Text
		})
		if at >= 0 {
			return items[at].Expr
		}
	}
	if e.Kind == syntax.Call && aggregate.Exists(e.Text) {
		return e
	}
	expanded := *e
	expanded.Args = each(e.Args, func(arg *syntax.Expr) *syntax.Expr { return expandAliases(arg, items) })
	return &expanded
}

// orderKey binds an item of ORDER BY over a query's own columns. A number counts those from 1.
func (s *scope) orderKey(e *syntax.Expr) (*expr.Expr, error) {
	if e.Kind != syntax.Number {
		return s.bind(e)
	}
	position, err := strconv.Atoi(e.Text)
	if err != nil || position < 1 || position > len(s.columns) {
		return nil, e.Errorf("a number in ORDER BY is a column's position, from 1 to %d", len(s.columns))
	}
	return s.columns[position-1].reference(position - 1), nil
}

func (p *planner) bindLimit(q *syntax.Query, rank *rankNode) error {
	count, err := p.rowCount(q.Limit, "LIMIT")
	if err != nil {
		return err
	}
	if q.Offset != nil {
		rank.offset, err = p.rowCount(q.Offset, "OFFSET")
	}
	rank.limit = rank.offset + count
	return err
}

func (p *planner) rowCount(e *syntax.Expr, clause string) (int64, error) {
	bound, err := p.scope(nil, clause).bind(e)
	if err != nil {
		return 0, err
	}
	if _, isConstant := integerConstant(bound); !isConstant || bound.Value.Int() < 0 {
		return 0, e.Errorf("%s takes a whole number of rows, such as 10", clause)
	}
	return min(bound.Value.Int(), math.MaxInt64/4), nil
}

// orderWithoutLimit returns the rows of a query that has no LIMIT. They come in the order of
// processing time anyway, and a subquery's have no order.
func (p *planner) orderWithoutLimit(q *syntax.Query, order *rankNode, rows *relation) (*relation, error) {
	if q.Offset != nil {
		return nil, q.Offset.Errorf("OFFSET needs a LIMIT or a FETCH")
	}
	first := q.OrderBy[0]
	isOutermost := p.depth == 1
	switch by := order.orderedBy(0); {
	case by == eventTime && !first.Descending:
		return &relation{&sortNode{order: order}, rows.columns}, nil
	case isOutermost && (by == noTimeAttribute || first.Descending):
		return nil, first.Expr.Errorf("a stream has no end, so it can be ordered only by a time attribute, ascending; add a LIMIT, or remove ORDER BY")
	default:
		return rows, nil
	}
}
