package expr

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"pgweir/internal/sql/value"
)

var formatFunctions = []declaration{
	declare("PRINTF", takes(value.StringType, text, optional(many(anything))), nullable(printf)),
}

// specifierSyntax is that of java.util.Formatter: the argument, flags, width, precision and conversion.
var specifierSyntax = regexp.MustCompile(`^%(?:(\d{1,6})\$)?([-#+ 0,(<]*)(\d{1,6})?(?:\.(\d{1,4}))?([a-zA-Z%])`)

// errBadFormat is for a format or an argument that Java refuses, for which Flink gives NULL.
var errBadFormat = errors.New("the format doesn't fit its arguments")

// specifier is one % and what follows it.
type specifier struct {
	flags            string
	width, precision int // -1 if there is none
	conversion       byte
}

func (s specifier) has(flags string) bool { return strings.ContainsAny(s.flags, flags) }

func numberOr(digits string, otherwise int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return otherwise
}

func printf(env *Env, e *Expr, args []value.Value) (value.Value, error) {
	if args[0].IsNull() {
		return value.Null, nil
	}
	var (
		result         []byte
		taken, current int // how many arguments were used in turn, and the latest one
	)
	for rest := args[0].Text(); len(result) <= maxResult; {
		at := strings.IndexByte(rest, '%')
		if at < 0 {
			return textResult(env, append(append(env.Arena.Buffer(len(result)+len(rest)), result...), rest...))
		}
		match := specifierSyntax.FindStringSubmatch(rest[at:])
		if match == nil {
			return value.Null, nil
		}
		s := specifier{flags: match[2], width: numberOr(match[3], -1), precision: numberOr(match[4], -1), conversion: match[5][0]}
		formatted, takesNone := map[byte]string{'%': "%", 'n': "\n"}[s.conversion]
		switch {
		case takesNone, s.has("<"):
		case match[1] != "":
			current = numberOr(match[1], 0)
		default:
			taken++
			current = taken
		}
		var err error
		switch {
		case takesNone:
		case current < 1 || current >= len(args):
			err = errBadFormat
		default:
			formatted, err = s.format(env, e.Args[current].Type, args[current])
		}
		if errors.Is(err, errBadFormat) {
			return value.Null, nil
		} else if err != nil {
			return value.Null, err
		}
		result = append(append(result, rest[:at]...), s.pad(formatted)...)
		rest = rest[at+len(match[0]):]
	}
	return value.Null, errTooLong
}

func (s specifier) pad(text string) string {
	spaces := strings.Repeat(" ", max(s.width-utf8.RuneCountInString(text), 0))
	if s.has("-") {
		return text + spaces
	}
	return spaces + text
}

func (s specifier) format(env *Env, t value.Type, v value.Value) (text string, err error) {
	const caseBit = 'a' - 'A'
	switch conversion := s.conversion | caseBit; {
	case strings.IndexByte("gaht", conversion) >= 0:
		return "", fmt.Errorf("PRINTF doesn't support %%%c; use %%s, %%d, %%x, %%o, %%f, %%e, %%b or %%c", s.conversion)
	case strings.IndexByte("sSbBcCdoxXfeE", s.conversion) < 0, s.has("-0") && s.width < 0, s.has("-") && s.has("0"):
		return "", errBadFormat
	case conversion == 'b':
		text = s.cut(strconv.FormatBool(!v.IsNull() && (t.Kind != value.KindBoolean || v.Bool())))
	case v.IsNull():
		text = s.cut("null")
	case conversion == 's' && t.Kind == value.KindBoolean:
		text = s.cut(strconv.FormatBool(v.Bool()))
	case conversion == 's' && !s.has("#+ 0,("):
		text = s.cut(string(value.AppendText(nil, t, v, zoneOf(env, t))))
	case conversion == 'c' && t.IsInteger() && t.Kind != value.KindBigInt && utf8.ValidRune(rune(v.Int())):
		text = string(rune(v.Int()))
	case strings.IndexByte("dox", conversion) >= 0 && t.IsInteger() && s.precision < 0:
		text = s.integer(conversion, t, v)
	case strings.IndexByte("fe", conversion) >= 0 && t.IsNumeric() && !t.IsInteger():
		text = s.fraction(conversion, t, v)
	default:
		return "", errBadFormat
	}
	if s.conversion&caseBit == 0 {
		text = strings.ToUpper(text)
	}
	return text, nil
}

func (s specifier) cut(text string) string {
	if s.precision < 0 {
		return text
	}
	return text[:byteOffset(text, s.precision)]
}

func (s specifier) integer(conversion byte, t value.Type, v value.Value) string {
	if conversion == 'd' {
		digits, negative := strings.CutPrefix(v.Wide().Big().String(), "-")
		return s.signed(negative, digits)
	}
	// A negative number shows the bits of its type.
	bits := [...]int{value.KindTinyInt: 8, value.KindSmallInt: 16, value.KindInt: 32, value.KindBigInt: 64}[t.Kind]
	n := uint64(v.Int()) & (math.MaxUint64 >> (64 - bits))
	prefix, digits := "0x", strconv.FormatUint(n, 16)
	if conversion == 'o' {
		prefix = "0"
		digits = strconv.FormatUint(n, 8)
	}
	if !s.has("#") {
		prefix = ""
	}
	return s.zeroPadded(prefix, digits)
}

// fraction rounds half away from zero on the number's decimal spelling, as Java does.
func (s specifier) fraction(conversion byte, t value.Type, v value.Value) string {
	const usualPrecision = 6
	if t.IsFloat() {
		t = value.DoubleType
	}
	spelling, negative := strings.CutPrefix(string(value.AppendText(nil, t, v, nil)), "-")
	n, isFinite := new(big.Rat).SetString(spelling)
	if !isFinite {
		return string(value.AppendText(nil, t, v, nil))
	}
	if s.precision < 0 {
		s.precision = usualPrecision
	}
	if conversion == 'f' {
		return s.signed(negative, n.FloatString(s.precision))
	}
	ten, exponent := big.NewRat(10, 1), 0
	for ; n.Sign() != 0 && n.Cmp(big.NewRat(1, 1)) < 0; exponent-- {
		n.Mul(n, ten)
	}
	for ; n.Cmp(ten) >= 0 || strings.HasPrefix(n.FloatString(s.precision), "10"); exponent++ {
		n.Quo(n, ten)
	}
	return s.signed(negative, fmt.Sprintf("%se%+03d", n.FloatString(s.precision), exponent))
}

// signed applies the flags to the digits of a decimal number.
func (s specifier) signed(negative bool, digits string) string {
	const thousand = 3
	if s.has(",") {
		whole := cmp.Or(strings.IndexByte(digits, '.')+1, len(digits)+1) - 1
		for at := whole - thousand; at > 0; at -= thousand {
			digits = digits[:at] + "," + digits[at:]
		}
	}
	switch {
	case negative && s.has("("):
		return s.zeroPadded("(", digits+")")
	case negative:
		return s.zeroPadded("-", digits)
	case s.has("+"):
		return s.zeroPadded("+", digits)
	case s.has(" "):
		return s.zeroPadded(" ", digits)
	default:
		return s.zeroPadded("", digits)
	}
}

func (s specifier) zeroPadded(prefix, digits string) string {
	if !s.has("0") {
		return prefix + digits
	}
	return prefix + strings.Repeat("0", max(s.width-len(prefix)-len(digits), 0)) + digits
}
