package plan

import (
	"math"
	"slices"

	"pgweir/internal/sql/expr"
)

// rankBounds is a condition that lets only some of a ranking's numbers pass.
type rankBounds struct {
	subject       *expr.Expr // the column that has the number
	offset, limit int64      // the numbers that pass are above the one and at most the other
	exact         bool       // the condition says nothing else
}

// limitRank takes the N of a Top-N from a condition such as rank <= 3. The condition must still be applied.
func limitRank(condition *expr.Expr, columns []column) {
	if bounds, ok := findRankBounds(condition, columns); ok {
		rank := columns[bounds.subject.Index].rank
		rank.limit = min(rank.limit, bounds.limit)
	}
}

// moveIntoRank hands a condition on a ranking's number to the ranking itself, if only filters and
// select lists lie between. The number then needn't be computed unless something else uses it.
// It reports whether the condition is taken care of.
func moveIntoRank(condition *expr.Expr, rows *relation) bool {
	bounds, ok := findRankBounds(condition, rows.columns)
	if !ok || !bounds.exact {
		return false
	}
	rank := rows.columns[bounds.subject.Index].rank
	if belowSteps(rows.node) != node(rank) {
		return false
	}
	rank.offset = max(rank.offset, bounds.offset)
	rank.conditions = append(rank.conditions, condition)
	return true
}

// belowSteps returns the first node, from one down, that is no filter or select list.
func belowSteps(n node) node {
	switch step := n.(type) {
	case *filterNode:
		return belowSteps(step.input)
	case *projectNode:
		return belowSteps(step.input)
	default:
		return n
	}
}

// findRankBounds reads a condition that compares a ranking's number with a constant.
func findRankBounds(condition *expr.Expr, columns []column) (rankBounds, bool) {
	if condition.Op == "IN" {
		return findListedRanks(condition, columns)
	}
	if !slices.Contains([]string{"<", "<=", "=", ">", ">=", "BETWEEN"}, condition.Op) {
		return rankBounds{}, false
	}
	subject, bound := condition.Args[0], condition.Args[len(condition.Args)-1]
	if condition.Op == ">" || condition.Op == ">=" || condition.Op == "=" && bound.Op == expr.OpColumn {
		subject, bound = bound, subject
	}
	limit, isConstant := integerConstant(bound)
	if !isConstant || subject.Op != expr.OpColumn || columns[subject.Index].rank == nil {
		return rankBounds{}, false
	}
	bounds := rankBounds{subject: subject, limit: limit, exact: true}
	switch condition.Op {
	case "<", ">":
		bounds.limit = max(limit-1, 0)
	case "=":
		bounds.offset = max(limit-1, 0)
	case "BETWEEN":
		lowest, isConstant := integerConstant(condition.Args[1])
		bounds.offset = max(lowest-1, 0)
		bounds.exact = isConstant
	}
	return bounds, true
}

// findListedRanks is findRankBounds for a condition such as rank IN (1, 3).
func findListedRanks(condition *expr.Expr, columns []column) (rankBounds, bool) {
	bounds := rankBounds{subject: condition.Args[0]}
	for _, listed := range condition.Args[1:] {
		number, isConstant := integerConstant(listed)
		if !isConstant {
			return rankBounds{}, false
		}
		bounds.limit = max(bounds.limit, number)
	}
	return bounds, bounds.subject.Op == expr.OpColumn && columns[bounds.subject.Index].rank != nil
}

// integerConstant returns the value of a constant, within the range that a limit can have.
func integerConstant(e *expr.Expr) (int64, bool) {
	if e.Op == "CAST" {
		e = e.Args[0]
	}
	if e.Op != expr.OpLiteral || !e.Type.IsInteger() || e.Value.IsNull() {
		return 0, false
	}
	return min(max(e.Value.Int(), 0), math.MaxInt32), true
}
