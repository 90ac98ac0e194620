package aggregate

import "math"

// twofold is a number as the unrounded sum of two floats, about 32 digits.
type twofold struct{ hi, lo float64 }

// exactSum adds two floats and keeps what rounding would lose.
func exactSum(a, b float64) twofold {
	hi := a + b
	if !isFinite(hi) {
		return twofold{hi: hi}
	}
	part := hi - a
	return twofold{hi, (a - (hi - part)) + (b - part)}
}

func (a twofold) plus(b twofold) twofold {
	high, low := exactSum(a.hi, b.hi), exactSum(a.lo, b.lo)
	high = exactSum(high.hi, high.lo+low.hi)
	return exactSum(high.hi, high.lo+low.lo)
}

func (a twofold) times(b twofold) twofold {
	// The conversion stops the compiler from fusing this product with a later sum.
	hi := float64(a.hi * b.hi)
	return exactSum(hi, math.FMA(a.hi, b.hi, -hi)+a.hi*b.lo+a.lo*b.hi)
}

// precise is a twofold sum in two cells.
type precise struct{ hi, lo floating }

func (b *builder) precise(suffix string) precise {
	return precise{b.floating(suffix), b.floating(suffix + "_rest")}
}

func (c precise) of(s *State) twofold { return twofold{c.hi.of(s), c.lo.of(s)} }

func (c precise) add(s *State, n twofold) {
	sum := c.of(s).plus(n)
	c.hi.put(s, sum.hi)
	c.lo.put(s, sum.lo)
}
