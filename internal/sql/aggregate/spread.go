package aggregate

import (
	"fmt"
	"math"
	"strconv"

	"pgweir/internal/sql/value"
)

// The variance forms keep a count, a sum and a sum of squares, which merge and
// retract by addition. Exact or double-double sums keep that from losing precision.

// What a variance form takes from the count before it divides.
const (
	population = 0
	sample     = 1
)

// Whether a variance form takes the square root.
const (
	variance  = false
	deviation = true
)

func newSpread(correction int64, root bool) func(*builder, value.Type, value.Type) accumulator {
	return func(b *builder, arg, result value.Type) accumulator {
		common := spread{b.counter("_n"), correction, root, result}
		if arg.IsInteger() {
			return &integerSpread{common, b.exactSum("_sum", 0, 0), b.exactSum("_squares", squareDigits(arg), 0)}
		}
		return &floatSpread{common, b.reversibleSum("_sum"), b.finiteSum("_squares"), arg}
	}
}

// squareDigits is the most digits that the square of an integer has.
func squareDigits(t value.Type) int {
	const ofAnInt = 19
	if t.Kind == value.KindBigInt {
		return value.MaxPrecision
	}
	return ofAnInt
}

// spread is what the variances and standard deviations have in common.
type spread struct {
	n          counter
	correction int64 // population or sample: what to take from the count before dividing
	root       bool  // the result is a standard deviation
	t          value.Type
}

func (a *spread) sqlOf(sum, squares string) string {
	n := a.n.total()
	sql := fmt.Sprintf("greatest(%s - %s ^ 2 / nullif(%s, 0), 0) / nullif(greatest(%[3]s - %d, 0), 0)", squares, sum, n, a.correction)
	if a.root {
		return "sqrt(" + sql + ")"
	}
	return sql
}

// integerSpread cuts after each division, as Flink does.
type integerSpread struct {
	spread
	sum, squares exactSum
}

func (a *integerSpread) add(s *State, v value.Value, e *Event) {
	square, ok := v.Wide().Mul(v.Wide())
	a.n.add(s, e.Weight)
	a.sum.add(s, weighted(v.Wide(), e), true)
	a.squares.add(s, weighted(square, e), ok)
}

func (a *integerSpread) merge(into, from *State) {
	a.n.merge(into, from)
	a.sum.merge(into, from)
	a.squares.merge(into, from)
}

func (a *integerSpread) result(s *State) (value.Value, error) {
	n := a.n.of(s)
	if n <= a.correction {
		return value.Null, nil
	}
	sum, sumOK := a.sum.of(s)
	squares, squaresOK := a.squares.of(s)
	if !sumOK || !squaresOK {
		return value.Null, errOverflow
	}
	result := squares.Big()
	squared := sum.Big()
	squared.Mul(squared, squared).Quo(squared, value.Int128Of(n).Big())
	result.Sub(result, squared).Quo(result, value.Int128Of(n-a.correction).Big())
	if a.root && result.Sign() > 0 {
		result.Sqrt(result)
	}
	whole, ok := value.Int128FromBig(result)
	if !ok || !whole.IsInt64() || !value.IntFits(a.t.Kind, int64(whole.Lo)) {
		return value.Null, fmt.Errorf("a variance of %q is too large for %s; CAST the argument to DOUBLE", result.String(), a.t)
	}
	return value.Wide(whole), nil
}

func (a *integerSpread) sql() string {
	return "trunc(" + a.sqlOf(a.sum.total(), a.squares.total()) + ")"
}

type floatSpread struct {
	spread
	sum     *reversibleSum
	squares finiteSum
	arg     value.Type
}

func (a *floatSpread) add(s *State, v value.Value, e *Event) {
	f := v.Float()
	if a.arg.IsExact() {
		f = v.Wide().Float(a.arg.Scale)
	}
	a.n.add(s, e.Weight)
	if !isFinite(f * f) {
		a.sum.add(s, math.NaN(), e.Weight)
		return
	}
	a.sum.add(s, f, e.Weight)
	a.squares.add(s, doubleDouble{hi: f}.times(doubleDouble{hi: f * float64(e.Weight)}))
}

func (a *floatSpread) merge(into, from *State) {
	a.n.merge(into, from)
	a.sum.merge(into, from)
	a.squares.merge(into, from)
}

func (a *floatSpread) result(s *State) (value.Value, error) {
	// Less than this fraction of the squares is rounding, so equal values give 0.
	const noise = 0x1p-90
	n := a.n.of(s)
	if n <= a.correction {
		return value.Null, nil
	}
	sum := a.sum.of(s)
	squares := a.squares.of(s).times(doubleDouble{hi: float64(n)})
	f := squares.plus(sum.times(doubleDouble{-sum.hi, -sum.lo})).hi
	if f < squares.hi*noise {
		f = 0
	}
	f /= float64(n) * float64(n-a.correction)
	if a.root {
		f = math.Sqrt(f)
	}
	if a.t.IsFloat() {
		return floatOf(a.t, f), nil
	}
	v, ok := value.ParseDecimal(strconv.FormatFloat(f, 'f', -1, 64), a.t.Precision, a.t.Scale)
	if !ok {
		return value.Null, errOverflow
	}
	return v, nil
}

func (a *floatSpread) sql() string { return a.sqlOf(a.sum.sql(), a.squares.total()) }
