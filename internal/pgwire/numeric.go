package pgwire

import "pgweir/internal/sql/value"

// A numeric is four 16-bit words (digits, weight, sign, scale) and then digits
// in base 10,000, of which the first counts 10,000 to the power of the weight.
const (
	base          = 10000
	baseDigits    = 4
	negativeSign  = 0x4000
	numericHeader = 8
)

var powersOfTen = [...]uint64{1, 10, 100, 1000, base}

// appendNumeric writes the bytes that Postgres gives back, with no zero digit at the
// end, so that a stored key can be compared with a new one.
func appendNumeric(dst []byte, n value.Int128, scale int) []byte {
	var sign uint16
	if n.Sign() < 0 {
		sign = negativeSign
	}
	// The last digit holds what is left of the scale, padded with zeros.
	var digits [value.MaxPrecision/baseDigits + 3]uint16
	first := len(digits)
	fractions := (scale + baseDigits - 1) / baseDigits
	for width := (scale+baseDigits-1)%baseDigits + 1; n.Sign() != 0; width = baseDigits {
		var digit uint64
		n, digit = n.QuoRem64(powersOfTen[width])
		first--
		digits[first] = uint16(digit * powersOfTen[baseDigits-width])
	}
	kept := digits[first:]
	weight := 0
	if len(kept) > 0 {
		weight = len(kept) - fractions - 1
	}
	for len(kept) > 0 && kept[len(kept)-1] == 0 {
		kept = kept[:len(kept)-1]
	}
	for _, word := range [...]uint16{uint16(len(kept)), uint16(weight), sign, uint16(scale)} {
		dst = bigEndian.AppendUint16(dst, word)
	}
	for _, digit := range kept {
		dst = bigEndian.AppendUint16(dst, digit)
	}
	return dst
}

// decodeNumeric cuts digits past the scale. NaN, the infinities and numbers past
// 128 bits have no DECIMAL, and are NULL.
func decodeNumeric(b []byte, scale int) value.Value {
	count := int(bigEndian.Uint16(b))
	weight := int(int16(bigEndian.Uint16(b[2:])))
	sign := bigEndian.Uint16(b[4:])
	if sign&^negativeSign != 0 {
		return value.Null
	}
	var n value.Int128
	left := (weight+1)*baseDigits + scale // the decimal digits that are yet to be read
	for i := 0; left > 0; i++ {
		var digit uint64
		width := min(left, baseDigits)
		if i < count {
			digit = uint64(bigEndian.Uint16(b[numericHeader+2*i:])) / powersOfTen[baseDigits-width]
		}
		shifted, shiftFits := n.Mul(value.Int128Of(int64(powersOfTen[width])))
		sum, sumFits := shifted.Add(value.Int128Of(int64(digit)))
		if !shiftFits || !sumFits {
			return value.Null
		}
		n = sum
		left -= baseDigits
	}
	if sign == negativeSign {
		n = n.Neg()
	}
	return value.Wide(n)
}
