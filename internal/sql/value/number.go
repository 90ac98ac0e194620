package value

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// A float64 holds these exactly, so dividing one by the other rounds just once.
const (
	maxExactFloat = 1 << 53
	maxExactPower = 22
)

// IntFits reports whether an integer type holds n.
func IntFits(kind Kind, n int64) bool {
	switch kind {
	case KindTinyInt:
		return n == int64(int8(n))
	case KindSmallInt:
		return n == int64(int16(n))
	case KindInt:
		return n == int64(int32(n))
	default:
		return true
	}
}

func cutSign(s string) (rest string, negative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return s[:i], s[i:]
}

// splitNumber takes apart an unsigned number such as 12.5e-3.
func splitNumber(s string) (whole, fraction string, exponent int, ok bool) {
	const maxExponent = 1 << 27 // beyond the length of any text, so capping it changes nothing
	whole, s = cutDigits(s)
	if s != "" && s[0] == '.' {
		fraction, s = cutDigits(s[1:])
	}
	ok = whole != "" || fraction != ""
	if s != "" && s[0]|0x20 == 'e' {
		rest, negative := cutSign(s[1:])
		var digits string
		digits, s = cutDigits(rest)
		ok = ok && digits != ""
		for i := range len(digits) {
			exponent = min(exponent*10+int(digits[i]-'0'), maxExponent)
		}
		if negative {
			exponent = -exponent
		}
	}
	return whole, fraction, exponent, ok && s == ""
}

// ParseDecimal reads a number, with or without an exponent, as a
// DECIMAL(precision, scale), rounding half away from zero. It trims nothing.
func ParseDecimal(s string, precision, scale int) (Value, bool) {
	s, negative := cutSign(s)
	whole, fraction, exponent, ok := splitNumber(s)
	if !ok {
		return Null, false
	}
	digit := func(i int) uint64 {
		if i < len(whole) {
			return uint64(whole[i] - '0')
		}
		return uint64(fraction[i-len(whole)] - '0')
	}
	given := len(whole) + len(fraction)
	wanted := len(whole) + exponent + scale
	var n Int128
	for i := range min(given, wanted) {
		if i < maxWordDigits {
			n.Lo = n.Lo*10 + digit(i)
			continue
		}
		if !n.Fits(MaxPrecision - 1) {
			return Null, false
		}
		n, _ = n.Mul(Int128Of(10))
		n, _ = n.Add(Int128{Lo: digit(i)})
	}
	if wanted > given {
		n, ok = n.Rescale(given, wanted)
	} else if 0 <= wanted && wanted < given && digit(wanted) >= 5 {
		n, ok = n.Add(Int128Of(1))
	}
	if !ok || !n.Fits(precision) {
		return Null, false
	}
	if negative {
		n = n.Neg()
	}
	return Wide(n), true
}

// ParseFloat reads a decimal number, NaN or [+-]Infinity (also inf; in any
// case). As in Java, a number too large is infinite. It trims nothing.
func ParseFloat(s string) (float64, bool) {
	unsigned, negative := cutSign(s)
	f, ok := parseShortFloat(unsigned)
	switch {
	case ok:
	case strings.EqualFold(unsigned, "NaN"):
		return math.NaN(), true
	case strings.EqualFold(unsigned, "Infinity") || strings.EqualFold(unsigned, "inf"):
		f = math.Inf(1)
		ok = true
	default:
		if _, _, _, valid := splitNumber(unsigned); !valid {
			return 0, false
		}
		var err error
		f, err = strconv.ParseFloat(unsigned, 64)
		ok = err == nil || errors.Is(err, strconv.ErrRange)
	}
	if negative {
		f = -f
	}
	return f, ok
}

// parseShortFloat reads digits with at most one point, if one division is exact.
func parseShortFloat(s string) (float64, bool) {
	if s == "" || s == "." || len(s) > maxWordDigits {
		return 0, false
	}
	var n uint64
	scale := -1
	for i := range len(s) {
		switch c := s[i]; {
		case c-'0' <= 9:
			n = n*10 + uint64(c-'0')
		case c == '.' && scale < 0:
			scale = len(s) - i - 1
		default:
			return 0, false
		}
	}
	return float64(int64(n)) / float64(int64(powersOfTen[max(scale, 0)].Lo)), n <= maxExactFloat
}
