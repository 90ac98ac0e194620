package plan

import (
	"slices"

	"pgweir/internal/operator/join"
	"pgweir/internal/sql/expr"
)

// A join stores its inputs, so each condition is applied as early as it can be: to the one side
// that it concerns, or else in the join, where it may be a key or bound the times.

// pushOn filters a side by a condition of the join, and reports whether that does all that the
// condition would.
func (n *joinNode) pushOn(condition *expr.Expr) bool {
	if condition.Op == expr.OpLiteral && condition.Value.Bool() {
		return true
	}
	for side := range n.sides {
		if !n.uses(condition, 1-side) && !n.kind.KeepsUnmatched(side) {
			n.sides[side] = filter(n.sides[side], []*expr.Expr{n.overSide(condition, side)})
			return true
		}
	}
	return false
}

// pushIntoJoins gives the joins that some rows come from the conditions that they can take, and
// returns the others.
func pushIntoJoins(rows *relation, conditions []*expr.Expr) (*relation, []*expr.Expr) {
	top := rows.node
	if !isOverJoin(top) {
		return rows, conditions
	}
	var rest []*expr.Expr
	for _, condition := range conditions {
		isForeign := func(i int) bool { return i < 0 || i >= len(rows.columns) }
		taken := false
		if !condition.Volatile() && !refersTo(condition, isForeign) {
			top, taken = pushDown(top, condition)
		}
		if !taken {
			rest = append(rest, condition)
		}
	}
	// A condition may have bounded a join's times, which then pass through it.
	columns := slices.Clone(rows.columns)
	for i := range columns {
		if joined := joinedColumn(top, i); joined != nil {
			columns[i].timeAttribute = joined.timeAttribute
			columns[i].isWindowTime = joined.isWindowTime
		}
	}
	return &relation{top, columns}, rest
}

// isOverJoin reports whether a node is a join, or stands over one with only nodes between that
// pushDown can pass.
func isOverJoin(top node) bool {
	switch n := top.(type) {
	case *joinNode:
		return true
	case *filterNode:
		return isOverJoin(n.input)
	case *projectNode:
		return isOverJoin(n.input)
	case *lookupNode:
		return isOverJoin(n.input)
	default:
		return false
	}
}

// pushDown offers a condition to the join below a node. It returns a copy of the node with what the
// join has made of the condition, and whether the condition is then met.
func pushDown(top node, condition *expr.Expr) (_ node, taken bool) {
	switch n := top.(type) {
	case *joinNode:
		changed := *n
		taken = changed.takeWhere(condition)
		changed.deriveColumns()
		return &changed, taken
	case *filterNode:
		changed := *n
		changed.input, taken = pushDown(n.input, condition)
		return &changed, taken
	case *projectNode:
		if !refersTo(condition, func(i int) bool { return n.columns[i].Op != expr.OpColumn }) {
			changed := *n
			changed.input, taken = pushDown(n.input, substitute(condition, func(c *expr.Expr) *expr.Expr { return n.columns[c.Index] }))
			return &changed, taken
		}
	case *lookupNode:
		if !refersTo(condition, func(i int) bool { return i >= n.width }) {
			changed := *n
			changed.input, taken = pushDown(n.input, condition)
			return &changed, taken
		}
	}
	return top, false
}

// joinedColumn follows one of a node's columns down the way of pushDown, to the join that gives it.
// It returns nil if none does.
func joinedColumn(top node, i int) *column {
	switch n := top.(type) {
	case *joinNode:
		return &n.columns[i]
	case *filterNode:
		return joinedColumn(n.input, i)
	case *projectNode:
		if n.columns[i].Op == expr.OpColumn {
			return joinedColumn(n.input, n.columns[i].Index)
		}
	case *lookupNode:
		if i < n.width {
			return joinedColumn(n.input, i)
		}
	}
	return nil
}

// takeWhere uses a condition on the join's rows, and reports whether all its rows then meet it.
func (n *joinNode) takeWhere(condition *expr.Expr) bool {
	for side := range n.sides {
		if n.pads(side) && n.rejectsPadding(condition, side) {
			n.dropPadding(side)
		}
	}
	for side := range n.sides {
		// What follows the left row of a mark join is the mark, which is neither side's.
		isInRow := side == join.LeftSide || n.kind.GivesPairs()
		if isInRow && !n.uses(condition, 1-side) && !n.pads(side) {
			n.sides[side] = filter(n.sides[side], []*expr.Expr{n.overSide(condition, side)})
			return true
		}
	}
	if n.kind != join.Inner {
		return false
	}
	n.conditions = append(slices.Clip(n.conditions), condition)
	return true
}

// dropPadding makes the join one that gives no rows in which a side is missing.
func (n *joinNode) dropPadding(side int) {
	switch {
	case n.kind != join.Full:
		n.kind = join.Inner
	case side == join.RightSide:
		n.kind = join.Right
	default:
		n.kind = join.Left
	}
	n.conditions = slices.DeleteFunc(slices.Clone(n.conditions), n.pushOn)
}

// nullPassing lists operations that give NULL if any argument is NULL.
var nullPassing = []string{"=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "CAST", "NOT"}

// rejectsPadding reports whether a condition is known not to hold where a side's columns are all NULL.
func (n *joinNode) rejectsPadding(condition *expr.Expr, side int) bool {
	switch condition.Op {
	case "IS NOT NULL", "IN":
		return n.isNullIfPadded(condition.Args[0], side)
	case "BETWEEN":
		return slices.ContainsFunc(condition.Args, func(arg *expr.Expr) bool { return n.isNullIfPadded(arg, side) })
	default:
		return n.isNullIfPadded(condition, side)
	}
}

func (n *joinNode) isNullIfPadded(e *expr.Expr, side int) bool {
	if e.Op == expr.OpColumn {
		return n.uses(e, side)
	}
	return slices.Contains(nullPassing, e.Op) && slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return n.isNullIfPadded(arg, side) })
}
