package aggregate

import "math"

// doubleDouble is a number as the unrounded sum of two floats, about 32 digits.
type doubleDouble struct{ hi, lo float64 }

// twoSum adds two floats and keeps what rounding would lose.
func twoSum(a, b float64) doubleDouble {
	hi := a + b
	if !isFinite(hi) {
		return doubleDouble{hi: hi}
	}
	part := hi - a
	return doubleDouble{hi, (a - (hi - part)) + (b - part)}
}

func (a doubleDouble) plus(b doubleDouble) doubleDouble {
	high, low := twoSum(a.hi, b.hi), twoSum(a.lo, b.lo)
	high = twoSum(high.hi, high.lo+low.hi)
	return twoSum(high.hi, high.lo+low.lo)
}

func (a doubleDouble) times(b doubleDouble) doubleDouble {
	// The conversion stops the compiler from fusing this product with a later sum.
	hi := float64(a.hi * b.hi)
	return twoSum(hi, math.FMA(a.hi, b.hi, -hi)+a.hi*b.lo+a.lo*b.hi)
}

// doubleDoubleSum is a doubleDouble sum in two partials.
type doubleDoubleSum struct{ hi, lo floatPartial }

func (b *builder) doubleDoubleSum(suffix string) doubleDoubleSum {
	return doubleDoubleSum{b.float(suffix), b.float(suffix + "_rest")}
}

func (c doubleDoubleSum) of(s *State) doubleDouble { return doubleDouble{c.hi.of(s), c.lo.of(s)} }

func (c doubleDoubleSum) add(s *State, n doubleDouble) {
	sum := c.of(s).plus(n)
	c.hi.put(s, sum.hi)
	c.lo.put(s, sum.lo)
}

func (c doubleDoubleSum) merge(into, from *State) { c.add(into, c.of(from)) }
func (c doubleDoubleSum) total() string           { return c.hi.total() }
