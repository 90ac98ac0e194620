package aggregate

import (
	"errors"
	"math"

	"pgweir/internal/sql/value"
)

var errOverflow = errors.New("an aggregate needs more than 38 digits; CAST its argument to DOUBLE")

type count struct{ n counter }

func newCount(b *builder, _, _ value.Type) accumulator { return count{b.counter("")} }

func (a count) add(s *State, _ value.Value, e *Event) { a.n.add(s, e.Weight) }
func (a count) merge(into, from *State)               { a.n.merge(into, from) }
func (a count) result(s *State) (value.Value, error)  { return a.n.get(s), nil }
func (a count) sql() string                           { return a.n.total() + "::bigint" }

// allRows is COUNT(*), which reads the count that the layout keeps anyway.
type allRows struct{ count }

func (allRows) merge(_, _ *State) {}

func newSum(b *builder, arg, result value.Type) accumulator { return newTotal(b, arg, result, false) }

func newAverage(b *builder, arg, result value.Type) accumulator {
	return newTotal(b, arg, result, true)
}

func newTotal(b *builder, arg, result value.Type, mean bool) accumulator {
	common := total{b.counter("_n"), result, mean}
	switch {
	case arg.IsExact():
		return &exactTotal{common, b.exactSum("", arg.Precision, arg.Scale), arg.Scale}
	case b.retracts:
		return &reversibleTotal{common, b.reversibleSum("")}
	default:
		return &floatTotal{common, b.float("")}
	}
}

// total is what SUM and AVG share over all types.
type total struct {
	n    counter
	t    value.Type
	mean bool
}

func (a *total) sqlOf(sum string) string {
	values := "nullif(" + a.n.total() + ", 0)"
	switch {
	case !a.mean:
		return "CASE WHEN " + values + " > 0 THEN " + sum + " END"
	case a.t.IsInteger():
		return "div(" + sum + ", " + values + ")"
	default:
		return sum + " / " + values
	}
}

func (a *total) floatResult(s *State, sum float64) (value.Value, error) {
	n := a.n.of(s)
	if n <= 0 {
		return value.Null, nil
	}
	if a.mean {
		sum /= float64(n)
	}
	return floatOf(a.t, sum), nil
}

func floatOf(t value.Type, f float64) value.Value {
	if t.Kind == value.KindFloat {
		f = float64(float32(f))
	}
	return value.Float(f)
}

type exactTotal struct {
	total
	sum   exactSum
	scale int
}

func (a *exactTotal) add(s *State, v value.Value, e *Event) {
	a.n.add(s, e.Weight)
	a.sum.add(s, weighted(v.Wide(), e), true)
}

func weighted(n value.Int128, e *Event) value.Int128 {
	if e.Weight < 0 {
		return n.Neg()
	}
	return n
}

func (a *exactTotal) merge(into, from *State) {
	a.n.merge(into, from)
	a.sum.merge(into, from)
}

func (a *exactTotal) result(s *State) (value.Value, error) {
	n := a.n.of(s)
	if n <= 0 {
		return value.Null, nil
	}
	sum, ok := a.sum.of(s)
	switch {
	case !ok || !a.mean:
	case a.t.IsInteger():
		sum = quotient(sum, n)
	default:
		sum, ok = value.Divide(sum, a.scale, value.Int128Of(n), 0, a.t.Scale)
	}
	if !ok || !sum.Fits(value.MaxPrecision) {
		return value.Null, errOverflow
	}
	return value.Wide(sum), nil
}

func (a *exactTotal) sql() string { return a.sqlOf(a.sum.total()) }

// quotient divides by a positive n, cutting towards zero.
func quotient(sum value.Int128, n int64) value.Int128 {
	magnitude, _ := sum.QuoRem64(uint64(n))
	if sum.Sign() < 0 {
		return magnitude.Neg()
	}
	return magnitude
}

type floatTotal struct {
	total
	sum floatPartial
}

func (a *floatTotal) add(s *State, v value.Value, _ *Event) {
	a.n.add(s, 1)
	a.sum.put(s, a.sum.of(s)+v.Float())
}

func (a *floatTotal) merge(into, from *State) {
	a.n.merge(into, from)
	a.sum.put(into, a.sum.of(into)+a.sum.of(from))
}

func (a *floatTotal) result(s *State) (value.Value, error) { return a.floatResult(s, a.sum.of(s)) }
func (a *floatTotal) sql() string                          { return a.sqlOf(a.sum.total()) }

type reversibleTotal struct {
	total
	sum *reversibleSum
}

func (a *reversibleTotal) add(s *State, v value.Value, e *Event) {
	a.n.add(s, e.Weight)
	a.sum.add(s, v.Float(), e.Weight)
}

func (a *reversibleTotal) merge(into, from *State) {
	a.n.merge(into, from)
	a.sum.merge(into, from)
}

func (a *reversibleTotal) result(s *State) (value.Value, error) {
	return a.floatResult(s, a.sum.of(s).hi)
}

func (a *reversibleTotal) sql() string { return a.sqlOf(a.sum.sql()) }

// reversibleSum is a floating-point sum from which values can be taken out again.
// It has at least twice a DOUBLE's precision, so a large value that comes and goes
// leaves the small ones, and it counts infinities apart, so they leave no NaN behind.
type reversibleSum struct {
	finite                                 finiteSum
	positiveInfinities, negativeInfinities counter // NaN counts as both
}

func (b *builder) reversibleSum(suffix string) *reversibleSum {
	return &reversibleSum{b.finiteSum(suffix), b.counter(suffix + "_pos_inf"), b.counter(suffix + "_neg_inf")}
}

func (c *reversibleSum) add(s *State, f float64, weight int64) {
	if isFinite(f) {
		c.finite.add(s, doubleDouble{hi: f * float64(weight)})
		return
	}
	if !math.IsInf(f, -1) {
		c.positiveInfinities.add(s, weight)
	}
	if !math.IsInf(f, 1) {
		c.negativeInfinities.add(s, weight)
	}
}

func (c *reversibleSum) merge(into, from *State) {
	c.finite.merge(into, from)
	c.positiveInfinities.merge(into, from)
	c.negativeInfinities.merge(into, from)
}

func (c *reversibleSum) of(s *State) doubleDouble {
	sum := c.finite.of(s)
	if c.positiveInfinities.of(s) > 0 {
		sum.hi += math.Inf(1)
	}
	if c.negativeInfinities.of(s) > 0 {
		sum.hi += math.Inf(-1)
	}
	return sum
}

func (c *reversibleSum) sql() string {
	infinity := func(n counter, name string) string {
		return " + CASE WHEN " + n.total() + " > 0 THEN '" + name + "'::float8 ELSE 0 END"
	}
	return "(" + c.finite.total() + infinity(c.positiveInfinities, "Infinity") + infinity(c.negativeInfinities, "-Infinity") + ")"
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }
