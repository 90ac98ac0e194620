package plan

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/operator/join"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// A query that aggregates without GROUP BY has a row even if its input has none, but its stage
// then emits nothing. So only its aggregates are joined, by an outer join. Its select list, its
// HAVING and the join's conditions are computed afterwards.

// globalAggregateBelow returns the aggregate of all rows that some steps follow, or nil.
func globalAggregateBelow(rows *relation) *groupNode {
	g, isGroup := belowSteps(rows.node).(*groupNode)
	if !isGroup || len(g.keys) > 0 || g.window != nil {
		return nil
	}
	return g
}

// hasOneRowSide reports whether the join is an inner one with such a query on a side, or a left
// one with it on the right.
func (n *joinNode) hasOneRowSide() bool {
	left, right := globalAggregateBelow(n.sides[join.LeftSide]) != nil, globalAggregateBelow(n.sides[join.RightSide]) != nil
	return n.kind == join.Inner && (left || right) || n.kind == join.Left && right
}

// joinedSide is a side's row, in terms of the joined row.
type joinedSide struct {
	values     []*expr.Expr
	conditions []*expr.Expr // what it takes for the row to exist
}

// finishOneRowJoin is finishJoin for a join that hasOneRowSide.
func (p *planner) finishOneRowJoin(written *joinNode, conditions []*expr.Expr) (*relation, error) {
	outer := *written
	outer.kind = join.Full
	for side, rows := range written.sides {
		if g := globalAggregateBelow(rows); g != nil {
			outer.sides[side] = &relation{g, g.columns(nil)}
		} else {
			outer.kind = [...]join.Kind{join.LeftSide: join.Left, join.RightSide: join.Right}[side]
		}
	}
	rows, err := p.finishJoin(&outer, nil)
	if err != nil {
		return nil, err
	}
	joined := references(rows.columns)
	left, err := p.sideAfterJoin(written.sides[join.LeftSide], joined[:outer.leftWidth()])
	if err != nil {
		return nil, err
	}
	right, err := p.sideAfterJoin(written.sides[join.RightSide], joined[outer.leftWidth():])
	if err != nil {
		return nil, err
	}
	values := slices.Concat(left.values, right.values)
	conditions, err = p.inlineEach(conditions, values)
	if err != nil {
		return nil, err
	}
	matches := slices.Concat(right.conditions, conditions)
	if written.kind == join.Inner {
		rows = filter(rows, slices.Concat(left.conditions, matches))
	} else {
		rows = filter(rows, left.conditions)
		err = p.nullUnlessAll(written.pos, matches, values[len(left.values):])
	}
	written.deriveColumns()
	return project(rows, written.columns, values), err
}

// sideAfterJoin computes a side's row from the columns that have been joined for it.
func (p *planner) sideAfterJoin(side *relation, joined []*expr.Expr) (_ joinedSide, err error) {
	g := globalAggregateBelow(side)
	if g == nil {
		return joinedSide{values: joined}, nil
	}
	aggregates := joined[operator.WindowColumns:]
	for i, call := range g.aggregates {
		if call.function == "COUNT" && err == nil {
			aggregates[i], err = p.callFunction(call.pos, "COALESCE", aggregates[i], expr.Literal(value.Int(0), value.BigIntType))
		}
	}
	if err != nil {
		return joinedSide{}, err
	}
	return p.inlineSteps(side.node, joined)
}

// inlineSteps computes what some filters and select lists make of the row that is below them.
func (p *planner) inlineSteps(top node, below []*expr.Expr) (row joinedSide, err error) {
	switch step := top.(type) {
	case *filterNode:
		row, err = p.inlineSteps(step.input, below)
		if err != nil {
			return row, err
		}
		conditions, err := p.inlineEach(step.conditions, row.values)
		return joinedSide{row.values, append(row.conditions, conditions...)}, err
	case *projectNode:
		row, err = p.inlineSteps(step.input, below)
		if err == nil {
			row.values, err = p.inlineEach(step.columns, row.values)
		}
		return row, err
	default:
		return joinedSide{values: below}, nil
	}
}

func (p *planner) inlineEach(list, columns []*expr.Expr) ([]*expr.Expr, error) {
	return tryEach(list, func(e *expr.Expr) (*expr.Expr, error) { return p.inline(e, columns) })
}

// nullUnlessAll makes some values NULL wherever one of some conditions fails.
func (p *planner) nullUnlessAll(pos syntax.Pos, conditions, values []*expr.Expr) error {
	if len(conditions) == 0 {
		return nil
	}
	holds, err := p.conjunction(conditions)
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = p.callFunction(pos, "CASE", holds, values[i], expr.Literal(value.Null, values[i].Type))
	}
	return err
}
