// Package aggregate declares each aggregate function once: its partial
// columns, how an event updates them, how two partials merge, and its result.
package aggregate

import (
	"fmt"
	"maps"
	"slices"

	"pgweir/internal/sql/value"
)

// NoFilter is the Filter of a call without a FILTER clause.
const NoFilter = -1

// Call is one use of an aggregate function in a query.
type Call struct {
	Function string // in upper case
	Name     string // a short, unique, lower-case name for state columns, such as sum_total_amount
	Args     []int  // positions in the input; none for COUNT(*), several for COUNT(DISTINCT a, b) and holistic calls
	Distinct bool
	Filter   int // the position of a BOOLEAN in the input, or NoFilter
	Type     value.Type
	Options  Options
}

// ViewName names the call in a view of open windows, which counts a holistic call's values.
func (c *Call) ViewName() string {
	if IsHolistic(c.Function) {
		return "values_in_" + c.Name
	}
	return c.Name
}

// function is the declaration of an aggregate function.
type function struct {
	// result gives the result's type, and false if the argument's won't do.
	result func(arg value.Type) (value.Type, bool)
	// build lays out the partials of one call.
	build      func(b *builder, arg, result value.Type) accumulator
	duplicates bool // repeating a value changes the result, so DISTINCT matters
}

var functions = map[string]function{
	"COUNT":       {result: countType, build: newCount, duplicates: true},
	"SUM":         {result: sumType, build: newSum, duplicates: true},
	"AVG":         {result: meanType, build: newAverage, duplicates: true},
	"MIN":         {result: sameType, build: newExtreme(-1)},
	"MAX":         {result: sameType, build: newExtreme(1)},
	"FIRST_VALUE": {result: sameType, build: newFirstOrLast(-1)},
	"LAST_VALUE":  {result: sameType, build: newFirstOrLast(1)},
	"VAR_POP":     {result: meanType, build: newSpread(population, variance), duplicates: true},
	"VAR_SAMP":    {result: meanType, build: newSpread(sample, variance), duplicates: true},
	"VARIANCE":    {result: meanType, build: newSpread(sample, variance), duplicates: true},
	"STDDEV_POP":  {result: meanType, build: newSpread(population, deviation), duplicates: true},
	"STDDEV_SAMP": {result: meanType, build: newSpread(sample, deviation), duplicates: true},
	"STDDEV":      {result: meanType, build: newSpread(sample, deviation), duplicates: true},
}

// Names lists the aggregate functions.
func Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(functions)), maps.Keys(holisticFunctions))
	slices.Sort(names)
	return names
}

// Exists reports whether name, in upper case, is an aggregate function.
func Exists(name string) bool {
	_, ok := functions[name]
	return ok || IsHolistic(name)
}

// ResultType checks the arguments of a call that isn't holistic, and returns the type of its result.
func ResultType(name string, args []value.Type, distinct bool) (value.Type, error) {
	if name == "COUNT" && len(args) == 0 {
		return value.BigIntType, nil
	}
	if len(args) != 1 && (name != "COUNT" || !distinct) {
		return value.Type{}, fmt.Errorf("%s takes one argument, not %d", name, len(args))
	}
	var result value.Type
	for _, arg := range args {
		var ok bool
		result, ok = functions[name].result(arg)
		if !ok {
			return value.Type{}, fmt.Errorf("%s can't take a value of type %s; CAST it, or pick a field of it", name, arg)
		}
	}
	return result, nil
}

func countType(value.Type) (value.Type, bool) { return value.BigIntType, true }

func sameType(arg value.Type) (value.Type, bool) { return arg, true }

// sumType widens integers, since a sum is exact past its argument's type.
func sumType(arg value.Type) (value.Type, bool) {
	switch {
	case arg.IsInteger():
		return value.BigIntType, true
	case arg.Kind == value.KindDecimal:
		return value.DecimalType(value.MaxPrecision, arg.Scale), true
	default:
		return arg, arg.IsFloat()
	}
}

func meanType(arg value.Type) (value.Type, bool) {
	const minScale = 6
	if arg.Kind == value.KindDecimal {
		return value.DecimalType(value.MaxPrecision, max(arg.Scale, minScale)), true
	}
	return arg, arg.IsNumeric()
}
