package plan

import (
	"slices"
	"strconv"

	"pgweir/internal/sql/syntax"
)

// unwrap returns a query without the parentheses around it, as far as they mean nothing.
func unwrap(q *syntax.Query) *syntax.Query {
	for len(q.Union) == 1 {
		inner := *q.Union[0]
		if isOrdered(q) {
			if isOrdered(&inner) {
				break
			}
			inner.OrderBy = q.OrderBy
			inner.Limit = q.Limit
			inner.Offset = q.Offset
		}
		inner.With = slices.Concat(q.With, inner.With)
		q = &inner
	}
	return q
}

func isOrdered(q *syntax.Query) bool { return q.OrderBy != nil || q.Limit != nil || q.Offset != nil }

// isPlainSelect reports whether each row of a query is made of one row of its FROM, whatever the others.
func isPlainSelect(q *syntax.Query) bool {
	s := q.Select
	return s != nil && q.Limit == nil && !s.Distinct && !isAggregated(s) && !anySyntax(laterClauses(s), hasOver)
}

// isGlobalAggregate reports whether a SELECT gives one row even of no rows.
func isGlobalAggregate(s *syntax.Select) bool {
	return s != nil && s.GroupBy == nil && s.GroupingSets == nil && isAggregated(s)
}

// bindWidened binds a query that selects some keys too, and does for each value of those what it
// did for all its rows. prepare may change a copy of each of its SELECTs.
func (p *planner) bindWidened(q *syntax.Query, keys *liftedItems, n *names, prepare func(*syntax.Select)) (*relation, error) {
	exprs := each(keys.items, func(item syntax.Item) *syntax.Expr { return item.Expr })
	widened, err := widen(q, exprs, prepare)
	if err != nil {
		return nil, err
	}
	return p.query(widened, n)
}

func widen(q *syntax.Query, keys []*syntax.Expr, prepare func(*syntax.Select)) (widened *syntax.Query, err error) {
	widenPart := func(part *syntax.Query) (*syntax.Query, error) {
		if part = unwrap(part); isGlobalAggregate(part.Select) {
			return nil, part.Errorf("in a correlated subquery, a side of a set operation can't aggregate without GROUP BY; make it a subquery of its own")
		}
		return widen(part, keys, prepare)
	}
	widened = &syntax.Query{Pos: q.Pos, With: q.With}
	switch {
	case q.Select != nil:
		widened.Select, err = widenSelect(q, keys, prepare)
	case q.Limit != nil || q.Values != nil:
		err = q.Errorf("a correlated subquery can't be a VALUES, or a set operation with a LIMIT; select from it in a further subquery")
	case q.Set != nil:
		set := *q.Set
		widened.Set = &set
		set.Left, err = widenPart(set.Left)
		if err == nil {
			set.Right, err = widenPart(set.Right)
		}
	default:
		widened.Union, err = tryEach(q.Union, widenPart)
	}
	return widened, err
}

func widenSelect(q *syntax.Query, keys []*syntax.Expr, prepare func(*syntax.Select)) (*syntax.Select, error) {
	partitioned := func(over *syntax.Over) *syntax.Over {
		if over.Base != nil {
			return over // the named window gets the keys
		}
		wider := *over
		wider.Partition = slices.Concat(keys, over.Partition)
		return &wider
	}
	s := rewriteLaterClauses(q.Select, func(e *syntax.Expr) *syntax.Expr {
		if e.Over == nil {
			return nil
		}
		call := *e
		call.Over = partitioned(e.Over)
		return &call
	})
	s.Windows = each(s.Windows, func(w syntax.NamedWindow) syntax.NamedWindow {
		return syntax.NamedWindow{Name: w.Name, Over: partitioned(w.Over)}
	})
	prepare(s)
	if isAggregated(s) {
		groupByToo(s, keys)
	}
	if q.Limit != nil {
		if err := limitEachKey(s, q, keys); err != nil {
			return nil, err
		}
	}
	for _, key := range keys {
		s.Items = append(s.Items, syntax.Item{Expr: key, Alias: hiddenTable})
	}
	return s, nil
}

// groupByToo adds keys to a SELECT's GROUP BY, and to each of its grouping sets.
func groupByToo(s *syntax.Select, keys []*syntax.Expr) {
	var added []int
	for i := range keys {
		added = append(added, len(s.GroupBy)+i)
	}
	s.GroupBy = slices.Concat(s.GroupBy, keys)
	if s.GroupingSets != nil {
		s.GroupingSets = each(s.GroupingSets, func(set []int) []int { return slices.Concat(set, added) })
	}
}

// limitEachKey makes a query's ORDER BY and LIMIT a Top-N of its SELECT.
func limitEachKey(s *syntax.Select, q *syntax.Query, keys []*syntax.Expr) error {
	if s.Distinct || anySyntax(laterClauses(s), hasOver) {
		return q.Limit.Errorf("a correlated subquery can't have LIMIT beside DISTINCT or OVER; put those in a further subquery")
	}
	over := &syntax.Over{Pos: q.Limit.Pos, Partition: keys}
	for _, order := range q.OrderBy {
		position, err := strconv.Atoi(order.Expr.Text)
		if order.Expr.Kind == syntax.Number && err == nil && position >= 1 && position <= len(s.Items) {
			order.Expr = s.Items[position-1].Expr
		} else {
			order.Expr = expandAliases(order.Expr, s.Items)
		}
		over.Order = append(over.Order, order)
	}
	if over.Order == nil {
		// Any rows will do, and ties go by their values.
		over.Order = []syntax.Order{{Expr: &syntax.Expr{Pos: over.Pos, Kind: syntax.Number, Text: "0"}}}
	}
	number := &syntax.Expr{Pos: over.Pos, Kind: syntax.Call, Text: "ROW_NUMBER", Over: over}
	s.Qualify = syntaxCall("<=", number, q.Limit)
	if q.Offset != nil {
		s.Qualify = syntaxCall("AND", syntaxCall("<=", number, syntaxCall("+", q.Limit, q.Offset)), syntaxCall(">", number, q.Offset))
	}
	return nil
}
