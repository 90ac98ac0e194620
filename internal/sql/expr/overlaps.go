package expr

import (
	"slices"

	"pgweir/internal/sql/value"
)

// OVERLAPS takes two periods, each a start and then an end or an interval.
var periodFunctions = []declaration{
	declare("OVERLAPS", derives(overlapsType, temporalOrText, periodEnd, temporalOrText, periodEnd), typed(overlaps)),
}

var periodEnd = param{name: "its end or an INTERVAL", accept: func(arg *Expr) (*Expr, error) {
	if length, err := interval.accept(arg); err == nil {
		return length, nil
	}
	return temporalOrText.accept(arg)
}}

// overlapsType turns each interval into the end of its period, and gives the four times one type.
func overlapsType(args []*Expr) (value.Type, error) {
	for period := range slices.Chunk(args, 2) {
		if !isTemporal(period[1].Type) {
			end := &Expr{Op: "+", Args: slices.Clone(period), compile: shift(1)}
			end.Type, _ = shiftedType(end.Args) // which takes any time and interval
			period[1] = end
		}
	}
	_, err := unify(args)
	return value.BooleanType, err
}

// overlaps includes both ends of a period, which may be in either order.
func overlaps(_ *Env, _ *Expr, args []value.Value) (value.Value, error) {
	latestStart := max(min(args[0].Int(), args[1].Int()), min(args[2].Int(), args[3].Int()))
	earliestEnd := min(max(args[0].Int(), args[1].Int()), max(args[2].Int(), args[3].Int()))
	return value.Bool(latestStart <= earliestEnd), nil
}
