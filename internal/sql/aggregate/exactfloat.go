package aggregate

import (
	"math/big"

	"pgweir/internal/sql/value"
)

// finiteSum adds up finite floating-point numbers, of either sign.
type finiteSum interface {
	add(s *State, n doubleDouble)
	merge(into, from *State)
	of(s *State) doubleDouble
	// total is the SQL that adds the sum up over stored rows.
	total() string
}

func (b *builder) finiteSum(suffix string) finiteSum {
	if b.exact {
		return exactFloatSum{b.float(suffix), b.scalar(suffix+"_exact", value.StringType)}
	}
	return b.doubleDoubleSum(suffix)
}

// exactFloatSum never rounds, so numbers that are added and taken out again leave no trace,
// however large they were. It costs an allocation for each number.
type exactFloatSum struct {
	rounded floatPartial   // for views
	digits  *scalarPartial // as in 0x.cp+2; NULL for zero
}

// exactBits spans all DOUBLEs, from 2^-1074 to 2^1024, with room for 2^64 of them.
const exactBits = 1074 + 1024 + 64

func (c exactFloatSum) read(s *State) *big.Float {
	sum := new(big.Float).SetPrec(exactBits)
	if digits := c.digits.get(s); !digits.IsNull() {
		sum.SetString(digits.Text())
	}
	return sum
}

func (c exactFloatSum) write(s *State, sum *big.Float) {
	if sum.Sign() == 0 {
		c.rounded.put(s, 0)
		c.digits.set(s, value.Null)
		return
	}
	rounded, _ := sum.Float64()
	c.rounded.put(s, rounded)
	c.digits.set(s, value.Bytes(sum.Append(nil, 'p', 0)))
}

func (c exactFloatSum) add(s *State, n doubleDouble) {
	sum := c.read(s)
	sum.Add(sum, big.NewFloat(n.hi))
	sum.Add(sum, big.NewFloat(n.lo))
	c.write(s, sum)
}

func (c exactFloatSum) merge(into, from *State) {
	sum := c.read(into)
	c.write(into, sum.Add(sum, c.read(from)))
}

func (c exactFloatSum) of(s *State) doubleDouble {
	hi := c.rounded.of(s)
	if !isFinite(hi) {
		return doubleDouble{hi: hi}
	}
	rest := c.read(s)
	lo, _ := rest.Sub(rest, big.NewFloat(hi)).Float64()
	return doubleDouble{hi, lo}
}

func (c exactFloatSum) total() string { return c.rounded.total() }
