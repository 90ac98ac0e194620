package decode

import "pgweir/internal/sql/value"

// shortNumber is digits / 10^scale, of at most 18 digits.
type shortNumber struct {
	digits int64
	scale  int
}

const maxShortDigits = 18

var powersOfTen = [maxShortDigits + 1]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// scanShortNumber reads a JSON number without an exponent. Anything else, a
// long number and a negative zero too, gives broken.
func scanShortNumber(b []byte, i int) (n shortNumber, end int) {
	negative := at(b, i) == '-'
	if negative {
		i++
	}
	start := i
	if i+8 <= len(b) && allDigits(word(b, i)) {
		n.digits = eightDigits(word(b, i))
		i += 8
	}
	for ; uint(i) < uint(len(b)) && isDigit(b[i]); i++ {
		n.digits = n.digits*10 + int64(b[i]-'0')
	}
	length := i - start
	if length == 0 || length > 1 && b[start] == '0' {
		return n, broken
	}
	if at(b, i) == '.' {
		start = i + 1
		for i++; uint(i) < uint(len(b)) && isDigit(b[i]); i++ {
			n.digits = n.digits*10 + int64(b[i]-'0')
		}
		n.scale = i - start
		if n.scale == 0 {
			return n, broken
		}
	}
	if length+n.scale > maxShortDigits || at(b, i)|0x20 == 'e' || negative && n.digits == 0 {
		return n, broken
	}
	if negative {
		n.digits = -n.digits
	}
	return n, i
}

// allDigits reports whether each of a word's bytes is a digit, as in most of an epoch.
func allDigits(w uint64) bool {
	w ^= lowBits * '0'
	return (w+lowBits*(0x80-10)|w)&highBits == 0
}

// eightDigits returns the number that such a word spells. Each step joins neighbouring groups of digits.
func eightDigits(w uint64) int64 {
	w ^= lowBits * '0'
	w = (w*10 + w>>8) & 0x00ff00ff00ff00ff
	w = (w*100 + w>>16) & 0x0000ffff0000ffff
	return int64((w*10000 + w>>32) & 0xffffffff)
}

func (n shortNumber) whole() int64 { return n.digits / powersOfTen[n.scale] }

// double converts n. It returns NULL unless a float64 holds the digits exactly, so that the division rounds once.
func (n shortNumber) double() value.Value {
	if uint64(n.digits+1<<53) > 1<<54 {
		return value.Null
	}
	return value.Float(float64(n.digits) / float64(powersOfTen[n.scale]))
}

// decimal returns NULL if n needs rounding or more than 18 digits, or doesn't fit.
func (n shortNumber) decimal(precision, scale int) value.Value {
	shift := scale - n.scale
	room := min(precision, maxShortDigits) - shift
	if shift < 0 || room < 0 || max(n.digits, -n.digits) >= powersOfTen[room] {
		return value.Null
	}
	return value.Int(n.digits * powersOfTen[shift])
}
