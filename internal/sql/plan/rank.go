package plan

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/operator/ranking"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// rankNode is a ranking function, or an ORDER BY with a LIMIT: its input's row, then the number.
type rankNode struct {
	pos        syntax.Pos
	input      node
	columns    []column // of the input
	function   ranking.Function
	partition  []*expr.Expr
	orderBy    []*expr.Expr
	directions []syntax.Order
	call       *syntax.Expr // nil for an ORDER BY

	// The numbers that are kept are above offset and at most limit. A WHERE around the node sets
	// them, and leaves the conditions that say no more than that to the node.
	offset, limit int64
	conditions    []*expr.Expr
}

const noLimit = math.MaxInt64

// rankingFunctions has the name of each ranking.Function.
var rankingFunctions = [...]string{ranking.RowNumber: "ROW_NUMBER", ranking.Rank: "RANK", ranking.DenseRank: "DENSE_RANK"}

// ranking binds a call of a ranking function. A SELECT's first can make a Top-N, and any other
// is computed for all rows, as an aggregate with OVER is.
func (s *scope) ranking(e *syntax.Expr) (*expr.Expr, error) {
	sel := s.selection
	switch {
	case e.Over == nil || len(e.Args) > 0 || e.Distinct || e.Filter != nil:
		return nil, e.Errorf("write %s() OVER (PARTITION BY ... ORDER BY ...)", e.Text)
	case sel == nil:
		return nil, e.Errorf("%s can't stand in %s; select it in a subquery, and filter outside that", e.Text, s.clause)
	case sel.inRank:
		return nil, e.Errorf("%s can't stand in the OVER of another; select it in a subquery", e.Text)
	}
	rank, err := s.bindRank(e)
	if err != nil {
		return nil, err
	}
	if sel.rank == nil {
		sel.rank = rank
	}
	if !sel.rank.sameAs(rank) {
		return s.overCall(e)
	}
	return expr.Column(rankColumn, "row_number", value.BigIntType), nil
}

func (s *scope) bindRank(e *syntax.Expr) (*rankNode, error) {
	s.selection.inRank = true
	defer func() { s.selection.inRank = false }()
	partition, err := tryEach(e.Over.Partition, s.bind)
	if err != nil {
		return nil, err
	}
	orderBy, err := tryEach(e.Over.Order, func(o syntax.Order) (*expr.Expr, error) { return s.bind(o.Expr) })
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(slices.Concat(partition, orderBy), func(e *expr.Expr) bool { return !storable(e.Type) }) {
		return nil, e.Errorf("%s can't partition or order by an interval or a bare NULL; CAST it", e.Text)
	}
	function := ranking.Function(slices.Index(rankingFunctions[:], e.Text))
	if function != ranking.RowNumber && len(orderBy) == 0 {
		return nil, e.Errorf("%s needs an ORDER BY in its OVER", e.Text)
	}
	return &rankNode{pos: e.Pos, call: e, function: function, partition: partition, orderBy: orderBy, directions: e.Over.Order, limit: noLimit}, nil
}

// sameAs reports whether two calls give each row the same number. It compares them as written,
// since an aggregate is a new column each time that it is bound.
func (n *rankNode) sameAs(other *rankNode) bool {
	sameItem := func(a, b syntax.Order) bool {
		return sameSyntax(a.Expr, b.Expr) && a.Descending == b.Descending && a.NullsFirst == b.NullsFirst
	}
	return n.function == other.function && slices.EqualFunc(n.call.Over.Partition, other.call.Over.Partition, sameSyntax) &&
		slices.EqualFunc(n.directions, other.directions, sameItem)
}

// attach puts the node on top of its rows, and points expressions at its column.
func (n *rankNode) attach(rows *relation, lists ...[]*expr.Expr) *relation {
	n.input = rows.node
	n.columns = rows.columns
	columns := append(slices.Clone(rows.columns), column{name: "row_number", typ: value.BigIntType})
	for i := range columns {
		columns[i].rank = nil
	}
	last := len(rows.columns)
	columns[last].rank = n
	for _, list := range lists {
		for i, e := range list {
			list[i] = substitute(e, func(c *expr.Expr) *expr.Expr {
				if c.Index != rankColumn {
					return nil
				}
				return columns[last].reference(last)
			})
		}
	}
	return &relation{n, columns}
}

// references refers to some columns of the input.
func (n *rankNode) references(positions []int) []*expr.Expr {
	return each(positions, func(i int) *expr.Expr { return n.columns[i].reference(i) })
}

func (n *rankNode) errNoLimit() error {
	return n.pos.Errorf("%s needs a limit of 1 or more that is a constant; select it in a subquery, and add a condition such as WHERE row_num <= 10", n.function)
}

func (n *rankNode) lower(p *planner, need columnSet, _ bool) ([]*flowDraft, error) {
	switch {
	case n.limit == noLimit:
		return n.lowerUnlimited(p, need)
	case n.limit < 1 && len(n.conditions) > 0:
		return nil, n.errNoLimit()
	}
	inputs := need.below(len(n.columns)).add(n.partition...).add(n.orderBy...)
	flows, err := p.lower(n.input, maps.Clone(inputs))
	if err != nil {
		return nil, err
	}
	partition, err := p.terms(n.partition, flows)
	if err != nil {
		return nil, err
	}
	if groupedWindowColumns(partition, flows) == [operator.WindowColumns]bool{} {
		return n.lowerTopN(p, flows, need)
	}
	// The rows of a Top-N within windows must come from stages.
	if slices.ContainsFunc(flows, func(f *flowDraft) bool { return f.window != nil && f.window.expand != nil }) {
		flows, err = p.keepRows(n.pos, n.input, n.columns, inputs, nil)
		if err != nil {
			return nil, err
		}
	}
	return n.lowerInWindows(p, flows, need)
}

// describeRank says which rows of a partition are kept.
func describeRank(function ranking.Function, order []groupstore.OrderBy, limit int64, values []value.Field) string {
	if function != ranking.RowNumber {
		return fmt.Sprintf("a %s of at most %d by %s", function, limit, describeOrder(order, values))
	}
	return fmt.Sprintf("the first %d by %s", limit, describeOrder(order, values))
}

func describeOrder(order []groupstore.OrderBy, values []value.Field) string {
	items := each(order, func(item groupstore.OrderBy) string {
		text := values[item.Value].Name
		if item.Descending {
			text += " DESC"
		}
		if item.NullsFirst && item.Descending {
			text += " NULLS FIRST"
		} else if !item.NullsFirst && !item.Descending {
			text += " NULLS LAST"
		}
		return text
	})
	return strings.Join(items, ", ")
}
