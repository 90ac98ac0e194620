package plan

import (
	"math"
	"slices"

	"pgweir/internal/operator/join"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// joinInterval is how a join's conditions bound the time of one side by that of the other.
type joinInterval struct {
	times    [2]int // the positions of the two time attributes, among the columns of both sides
	proctime bool
	// lower and upper bound the right time less the left one, in microseconds.
	lower, upper int64
}

// longestOffset is the furthest that a bound may lie. One beyond it would free no state.
const longestOffset = 100 * 366 * value.Day

// passes reports whether a column is one of the two that are bounded.
func (v *joinInterval) passes(position int) bool {
	return v != nil && slices.Contains(v.times[:], position)
}

// bounds returns the interval in whole milliseconds, widened where it has to be.
func (v *joinInterval) bounds() *join.Bounds {
	return &join.Bounds{Lower: value.FloorDiv(v.lower, value.Millisecond), Upper: -value.FloorDiv(-v.upper, value.Millisecond)}
}

// findInterval returns the first pair of time attributes that some conditions bound from both
// sides, or nil if there is none.
func findInterval(conditions []*expr.Expr, columns []column, leftWidth int) *joinInterval {
	var found []joinInterval
	for _, pair := range slices.Concat(each(conditions, orderedPairs)...) {
		early, isEarlyTime := shiftedTimeOf(pair[0], columns)
		late, isLateTime := shiftedTimeOf(pair[1], columns)
		if !isEarlyTime || !isLateTime || (early.column < leftWidth) == (late.column < leftWidth) {
			continue
		}
		attribute := columns[early.column].timeAttribute
		if attribute != columns[late.column].timeAttribute {
			continue
		}
		times := [2]int{min(early.column, late.column), max(early.column, late.column)}
		at := slices.IndexFunc(found, func(v joinInterval) bool { return v.times == times })
		if at < 0 {
			at = len(found)
			found = append(found, joinInterval{times: times, proctime: attribute == processingTime, lower: math.MinInt64, upper: math.MaxInt64})
		}
		if early.column < leftWidth {
			found[at].lower = max(found[at].lower, early.offset-late.offset)
		} else {
			found[at].upper = min(found[at].upper, late.offset-early.offset)
		}
	}
	for _, v := range found {
		if max(v.lower, v.upper) <= longestOffset && min(v.lower, v.upper) >= -longestOffset {
			return &v
		}
	}
	return nil
}

// orderedPairs returns the pairs of values of which a condition says that the first is at most the second.
func orderedPairs(condition *expr.Expr) [][2]*expr.Expr {
	args := condition.Args
	switch condition.Op {
	case "<", "<=":
		return [][2]*expr.Expr{{args[0], args[1]}}
	case ">", ">=":
		return [][2]*expr.Expr{{args[1], args[0]}}
	case "=":
		return [][2]*expr.Expr{{args[0], args[1]}, {args[1], args[0]}}
	case "BETWEEN":
		return [][2]*expr.Expr{{args[1], args[0]}, {args[0], args[2]}}
	default:
		return nil
	}
}

// shiftedTime is a time attribute plus a constant, in microseconds.
type shiftedTime struct {
	column int
	offset int64
}

// fixedUnits has the units of TIMESTAMPADD that always have one length.
var fixedUnits = map[string]int64{
	"WEEK": 7 * value.Day, "DAY": value.Day, "HOUR": value.Hour, "MINUTE": value.Minute,
	"SECOND": value.Second, "MILLISECOND": value.Millisecond, "MICROSECOND": 1,
}

// shiftedTimeOf reads an expression as a shiftedTime, and reports whether it is one.
func shiftedTimeOf(e *expr.Expr, columns []column) (shiftedTime, bool) {
	if e.Op == expr.OpColumn {
		return shiftedTime{column: e.Index}, columns[e.Index].timeAttribute != noTimeAttribute
	}
	isConstant := func(arg *expr.Expr) bool { return arg.Op == expr.OpLiteral && !arg.Value.IsNull() }
	var (
		time        *expr.Expr
		count, unit int64
	)
	switch {
	case e.Op == "CAST":
		time = e.Args[0]
		unit = 1
	case (e.Op == "+" || e.Op == "-") && len(e.Args) == 2 && isConstant(e.Args[1]) && e.Args[1].Type.Kind == value.KindInterval:
		time = e.Args[0]
		count = e.Args[1].Value.Int()
		unit = 1
	case e.Op == "TIMESTAMPADD" && isConstant(e.Args[1]):
		time = e.Args[2]
		count = e.Args[1].Value.Int()
		unit = fixedUnits[e.Args[0].Value.Text()]
	}
	if unit == 0 || count > longestOffset/unit || count < -longestOffset/unit {
		return shiftedTime{}, false
	}
	if time.Type.Kind != e.Type.Kind || time.Type.Precision > e.Type.Precision {
		return shiftedTime{}, false // the time is converted or cut
	}
	if e.Op == "-" {
		count = -count
	}
	shifted, ok := shiftedTimeOf(time, columns)
	shifted.offset += count * unit
	return shifted, ok
}
