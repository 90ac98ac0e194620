package plan

import (
	"pgweir/internal/operator/join"
	"pgweir/internal/sql/expr"
)

// joinKey is a value of each side that a match needs to be equal. The two have one type.
type joinKey struct {
	values     [2]*expr.Expr // each over its own side
	nullsMatch bool
}

// splitConditions returns the join's keys, and the conditions that equal keys don't settle.
func (n *joinNode) splitConditions() (keys []joinKey, rest []*expr.Expr) {
	for _, condition := range n.conditions {
		key, isKey, settles := n.keyOf(condition)
		if isKey {
			keys = append(keys, key)
		}
		if !settles {
			rest = append(rest, condition)
		}
	}
	return keys, rest
}

// isKey reports whether equal keys settle a condition.
func (n *joinNode) isKey(condition *expr.Expr) bool {
	_, _, settles := n.keyOf(condition)
	return settles
}

// keyOf takes a key from a condition. It reports whether there is one, and whether rows with equal
// keys always meet the condition.
func (n *joinNode) keyOf(condition *expr.Expr) (key joinKey, isKey, settles bool) {
	operands, nullsMatch := equalOperands(condition)
	if operands == nil {
		return key, false, false
	}
	left, right := operands[0], operands[1]
	if n.uses(left, join.RightSide) {
		left, right = right, left
	}
	isSplit := n.uses(left, join.LeftSide) && !n.uses(left, join.RightSide) && n.uses(right, join.RightSide) && !n.uses(right, join.LeftSide)
	common, hasCommon := expr.CommonType(left.Type, right.Type)
	if !isSplit || !hasCommon {
		return key, false, false
	}
	key.nullsMatch = nullsMatch
	for side, operand := range []*expr.Expr{left, right} {
		converted, err := expr.Cast(n.overSide(operand, side), common)
		if err != nil {
			return key, false, false
		}
		key.values[side] = converted
	}
	isRounded := common.Scale < max(left.Type.Scale, right.Type.Scale)
	return key, true, !isRounded
}

// equalOperands returns the two values that a condition says are equal, or nil. It reports whether
// two NULLs meet the condition too.
func equalOperands(condition *expr.Expr) (operands []*expr.Expr, nullsMatch bool) {
	switch condition.Op {
	case "=":
		return condition.Args, false
	case "IS NOT DISTINCT FROM":
		return condition.Args, true
	case "NOT":
		if negated := condition.Args[0]; negated.Op == "IS DISTINCT FROM" {
			return negated.Args, true
		}
	}
	return nil, false
}
