package value

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// Int128 is a signed integer in two's complement. Operations that can overflow
// also return whether the result is right.
type Int128 struct {
	Hi int64
	Lo uint64
}

// maxWordDigits is the greatest power of ten that a uint64 holds.
const maxWordDigits = 19

var powersOfTen = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = Int128Of(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].Mul(Int128Of(10))
	}
	return powers
}()

// Int128Of widens n.
func Int128Of(n int64) Int128 { return Int128{Hi: n >> 63, Lo: uint64(n)} }

// Int128FromBig narrows n, if it fits.
func Int128FromBig(n *big.Int) (Int128, bool) {
	if n.BitLen() > 128 {
		return Int128{}, false
	}
	var b [16]byte
	n.FillBytes(b[:])
	return signed(Int128{Hi: int64(binary.BigEndian.Uint64(b[:])), Lo: binary.BigEndian.Uint64(b[8:])}, n.Sign() < 0)
}

// signed gives an unsigned magnitude its sign, if it fits.
func signed(magnitude Int128, negative bool) (Int128, bool) {
	if negative {
		n := magnitude.Neg()
		return n, n.Sign() <= 0
	}
	return magnitude, magnitude.Hi >= 0
}

// magnitude is the absolute value, to be read as unsigned.
func (a Int128) magnitude() Int128 {
	if a.Hi < 0 {
		return a.Neg()
	}
	return a
}

// Add returns a + b.
func (a Int128) Add(b Int128) (Int128, bool) {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi := a.Hi + b.Hi + int64(carry)
	return Int128{Hi: hi, Lo: lo}, (a.Hi^hi)&(b.Hi^hi) >= 0
}

// Sub returns a - b.
func (a Int128) Sub(b Int128) (Int128, bool) {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	hi := a.Hi - b.Hi - int64(borrow)
	return Int128{Hi: hi, Lo: lo}, (a.Hi^b.Hi)&(a.Hi^hi) >= 0
}

// Mul returns a * b.
func (a Int128) Mul(b Int128) (Int128, bool) {
	x, y := a.magnitude(), b.magnitude()
	if y.Hi != 0 {
		x, y = y, x
	}
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	over, middle := bits.Mul64(uint64(x.Hi), y.Lo)
	hi, carry := bits.Add64(hi, middle, 0)
	if y.Hi != 0 || over|carry != 0 {
		return Int128{}, false
	}
	return signed(Int128{Hi: int64(hi), Lo: lo}, a.Hi^b.Hi < 0)
}

// Neg returns -a. The least Int128 is its own negative.
func (a Int128) Neg() Int128 {
	lo, borrow := bits.Sub64(0, a.Lo, 0)
	return Int128{Hi: -a.Hi - int64(borrow), Lo: lo}
}

// Cmp returns -1, 0 or 1 as a is less than, equal to or greater than b.
func (a Int128) Cmp(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Sign returns -1, 0 or 1.
func (a Int128) Sign() int { return a.Cmp(Int128{}) }

// IsInt64 reports whether a fits in 64 bits.
func (a Int128) IsInt64() bool { return a.Hi == int64(a.Lo)>>63 }

// Fits reports whether a has at most precision digits.
func (a Int128) Fits(precision int) bool {
	m := a.magnitude()
	return m.Hi >= 0 && m.Cmp(powersOfTen[precision]) < 0
}

// Big returns a as a new big.Int.
func (a Int128) Big() *big.Int {
	n := big.NewInt(a.Hi)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(a.Lo))
}

// QuoRem64 divides the magnitude of a by d, which must not be zero.
func (a Int128) QuoRem64(d uint64) (Int128, uint64) { return a.magnitude().quoRem(d) }

// quoRem divides a, read as unsigned.
func (a Int128) quoRem(d uint64) (Int128, uint64) {
	if a.Hi == 0 {
		return Int128{Lo: a.Lo / d}, a.Lo % d
	}
	lo, rest := bits.Div64(uint64(a.Hi)%d, a.Lo, d)
	return Int128{Hi: int64(uint64(a.Hi) / d), Lo: lo}, rest
}

// Float returns the float64 nearest to a with scale digits after the point.
func (a Int128) Float(scale int) float64 {
	if n := int64(a.Lo); a.IsInt64() && (scale == 0 || -maxExactFloat <= n && n <= maxExactFloat && scale <= maxExactPower) {
		return float64(n) / math.Pow10(scale)
	}
	var buffer [48]byte
	f, _ := strconv.ParseFloat(string(appendDecimal(buffer[:0], a, scale)), 64) // digits this few are in range
	return f
}

// Rescale moves the point of a from one scale to another, rounding half away
// from zero.
func (a Int128) Rescale(from, to int) (Int128, bool) {
	switch {
	case from == to || a == Int128{}:
		return a, true
	case to-from > MaxPrecision:
		return Int128{}, false
	case to > from:
		return a.Mul(powersOfTen[to-from])
	case from-to > MaxPrecision:
		return Int128{}, true
	}
	// Only the most significant of the dropped digits, which go last, decide the rounding.
	m := a.magnitude()
	up := false
	for drop := from - to; drop > 0; drop -= maxWordDigits {
		divisor := powersOfTen[min(drop, maxWordDigits)].Lo
		var rest uint64
		m, rest = m.quoRem(divisor)
		up = rest >= divisor/2
	}
	if up {
		m, _ = m.Add(Int128Of(1))
	}
	return signed(m, a.Hi < 0)
}

// Divide returns a / b at the given scale, rounding half away from zero. It
// fails if b is zero or the result is too large.
func Divide(a Int128, aScale int, b Int128, bScale, scale int) (Int128, bool) {
	if b.Sign() == 0 {
		return Int128{}, false
	}
	shift := scale + bScale - aScale
	negative := a.Hi^b.Hi < 0
	x, xFits := a.Rescale(0, max(shift, 0))
	y, yFits := b.Rescale(0, max(-shift, 0))
	y = y.magnitude()
	if xFits && yFits && y.Hi == 0 {
		quotient, rest := x.QuoRem64(y.Lo)
		if rest >= y.Lo-rest {
			quotient, _ = quotient.Add(Int128Of(1))
		}
		return signed(quotient, negative)
	}
	return DivideBig(a.Big(), b.Big(), shift)
}

// DivideBig returns a * 10^shift / b, rounding half away from zero. It is the
// slow way, for operands past 128 bits, and it overwrites a and b.
func DivideBig(a, b *big.Int, shift int) (Int128, bool) {
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(shift, -shift))), nil)
	if shift > 0 {
		a.Mul(a, power)
	} else {
		b.Mul(b, power)
	}
	sign := int64(a.Sign() * b.Sign())
	quotient, rest := a.QuoRem(a, b, new(big.Int))
	if rest.Lsh(rest, 1).CmpAbs(b) >= 0 {
		quotient.Add(quotient, big.NewInt(sign))
	}
	return Int128FromBig(quotient)
}
