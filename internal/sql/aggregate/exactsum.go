package aggregate

import (
	"fmt"
	"math"
	"math/big"

	"pgweir/internal/sql/value"
)

// exactSum is a 128-bit sum. One with a carry may pass 128 bits and come back, as it does when
// the row that was too large is corrected. Any other stays overflowed, stored as NULL.
type exactSum struct {
	place
	scale int
	carry *counter // how many times carryUnit is left out of the sum; 0 whenever the whole fits
}

const overflowed = math.MinInt64

var carryUnit = new(big.Int).Exp(big.NewInt(10), big.NewInt(value.MaxPrecision), nil)

// exactSum lays out a sum of numbers with at most so many digits.
func (b *builder) exactSum(suffix string, digits, scale int) exactSum {
	const safeDigits = 19 // no BIGINT count of such numbers overflows
	sum := exactSum{place: b.place(suffix, value.DecimalType(value.MaxPrecision, scale), 2), scale: scale}
	register(b, sum)
	if b.exact && digits > safeDigits {
		carry := b.counter(suffix + "_carry")
		sum.carry = &carry
	}
	return sum
}

// stored returns the sum without its carry, and false if it has overflowed for good.
func (c exactSum) stored(s *State) (value.Int128, bool) {
	return value.Int128{Hi: s.Words[c.at], Lo: uint64(s.Words[c.at+1])}, s.Words[c.at] != overflowed
}

// of returns the sum, if it fits.
func (c exactSum) of(s *State) (value.Int128, bool) {
	n, ok := c.stored(s)
	return n, ok && (c.carry == nil || c.carry.of(s) == 0)
}

func (c exactSum) put(s *State, n value.Int128, ok bool) {
	if !ok {
		n.Hi = overflowed
	}
	s.Words[c.at] = n.Hi
	s.Words[c.at+1] = int64(n.Lo)
}

func (c exactSum) get(s *State) value.Value {
	if n, ok := c.stored(s); ok {
		return value.Wide(n)
	}
	return value.Null
}

func (c exactSum) set(s *State, v value.Value) { c.put(s, v.Wide(), !v.IsNull()) }

func (c exactSum) add(s *State, n value.Int128, ok bool) {
	before, notOverflowed := c.stored(s)
	total, fits := before.Add(n)
	ok = ok && notOverflowed
	if c.carry != nil && ok && (!fits || total.Hi == overflowed || c.carry.of(s) != 0) {
		c.addWithCarry(s, before, n)
		return
	}
	c.put(s, total, ok && fits)
}

func (c exactSum) addWithCarry(s *State, before, n value.Int128) {
	whole := big.NewInt(c.carry.of(s))
	whole.Mul(whole, carryUnit).Add(whole, before.Big()).Add(whole, n.Big())
	total, fits := value.Int128FromBig(whole)
	var carry big.Int
	if !fits || total.Hi == overflowed {
		carry.QuoRem(whole, carryUnit, whole)
		total, _ = value.Int128FromBig(whole)
	}
	c.put(s, total, true)
	c.carry.set(s, value.Int(carry.Int64()))
}

func (c exactSum) merge(into, from *State) {
	if c.carry != nil {
		c.carry.merge(into, from)
	}
	n, ok := c.stored(from)
	c.add(into, n, ok)
}

// total is the SQL that adds the sum up over stored rows.
func (c exactSum) total() string {
	if c.carry == nil {
		return c.place.total()
	}
	return fmt.Sprintf("(%s + coalesce(%s, 0) * 1e%d)", c.place.total(), c.carry.total(), value.MaxPrecision-c.scale)
}
