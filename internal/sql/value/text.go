package value

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"
)

// AppendText appends v as Flink's CAST AS STRING spells it, and NULL as "NULL".
// Instants are shown in zone.
func AppendText(dst []byte, t Type, v Value, zone *time.Location) []byte {
	switch {
	case v.IsNull():
		return append(dst, "NULL"...)
	case t.IsExact():
		return appendDecimal(dst, v.Wide(), t.Scale)
	case t.IsText():
		return append(dst, v.Text()...)
	case t.IsNested():
		return appendList(dst, t, v.List(), zone)
	}
	switch n := v.Int(); t.Kind {
	case KindBoolean:
		if v.Bool() {
			return append(dst, "TRUE"...)
		}
		return append(dst, "FALSE"...)
	case KindFloat:
		return appendFloat(dst, v.Float(), 32)
	case KindDouble:
		return appendFloat(dst, v.Float(), 64)
	case KindDate:
		return appendDate(dst, n*Day)
	case KindTime:
		return appendClock(dst, n, t.Precision)
	case KindTimestamp:
		return appendTimestamp(dst, n, t.Precision)
	case KindInstant:
		return appendTimestamp(dst, ToWall(n, zone), t.Precision)
	default:
		return appendInterval(dst, t.Kind, n)
	}
}

func appendList(dst []byte, t Type, items []Value, zone *time.Location) []byte {
	brackets := [...]string{KindRow: "()", KindArray: "[]", KindMap: "{}"}[t.Kind]
	dst = append(dst, brackets[0])
	for i, item := range items {
		if t.Kind == KindMap && i%2 == 1 {
			dst = append(dst, '=')
		} else if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = AppendText(dst, t.Item(i), item, zone)
	}
	return append(dst, brackets[1])
}

func appendDecimal(dst []byte, n Int128, scale int) []byte {
	if scale == 0 && n.IsInt64() {
		return strconv.AppendInt(dst, int64(n.Lo), 10)
	}
	if n.Hi < 0 {
		dst = append(dst, '-')
	}
	var digits [2 * MaxPrecision]byte
	at := len(digits)
	for m := n.magnitude(); m != (Int128{}) || len(digits)-at <= scale; {
		var digit uint64
		m, digit = m.quoRem(10)
		at--
		digits[at] = '0' + byte(digit)
	}
	point := len(digits) - scale
	dst = append(dst, digits[at:point]...)
	if scale > 0 {
		dst = append(append(dst, '.'), digits[point:]...)
	}
	return dst
}

// appendFloat follows Java: plain from 0.001 up to 10^7, otherwise as 1.0E7.
func appendFloat(dst []byte, f float64, size int) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	}
	format := byte('E')
	if abs := math.Abs(f); abs == 0 || 1e-3 <= abs && abs < 1e7 {
		format = 'f'
	}
	var buffer [32]byte
	digits, exponent, scientific := bytes.Cut(strconv.AppendFloat(buffer[:0], f, format, -1, size), []byte("E"))
	dst = append(dst, digits...)
	if bytes.IndexByte(digits, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	if !scientific {
		return dst
	}
	dst = append(dst, 'E')
	if exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
}

// AppendPadded appends n, which is not negative, with zeros in front to fill width.
func AppendPadded(dst []byte, n int64, width int) []byte {
	for ; width > 1 && (width > maxWordDigits || uint64(n) < powersOfTen[width-1].Lo); width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}

func appendDate(dst []byte, micros int64) []byte {
	year, month, day := time.UnixMicro(micros).UTC().Date()
	dst = append(AppendPadded(dst, int64(year), 4), '-')
	dst = append(AppendPadded(dst, int64(month), 2), '-')
	return AppendPadded(dst, int64(day), 2)
}

func appendClock(dst []byte, micros int64, precision int) []byte {
	dst = append(AppendPadded(dst, micros/Hour, 2), ':')
	dst = append(AppendPadded(dst, micros/Minute%60, 2), ':')
	dst = AppendPadded(dst, micros/Second%60, 2)
	if precision == 0 {
		return dst
	}
	return AppendPadded(append(dst, '.'), micros%Second*1000/int64(powersOfTen[9-precision].Lo), precision)
}

func appendTimestamp(dst []byte, micros int64, precision int) []byte {
	return appendClock(append(appendDate(dst, micros), ' '), FloorMod(micros, Day), precision)
}

func appendInterval(dst []byte, kind Kind, n int64) []byte {
	sign := '+'
	if n < 0 {
		sign = '-'
		n = -max(n, -math.MaxInt64)
	}
	if kind == KindMonths {
		return fmt.Appendf(dst, "%c%d-%02d", sign, n/12, n%12)
	}
	return appendClock(fmt.Appendf(dst, "%c%d ", sign, n/Day), n%Day, 3)
}

// AppendJSON appends v as Flink's JSON format writes it. Numbers that JSON
// lacks become strings.
func AppendJSON(dst []byte, t Type, v Value) []byte {
	switch {
	case v.IsNull():
		return append(dst, "null"...)
	case t.Kind == KindBoolean:
		return strconv.AppendBool(dst, v.Bool())
	case t.IsExact(), t.IsFloat() && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		return AppendText(dst, t, v, nil)
	case t.Kind == KindString:
		return appendQuoted(dst, v.Text())
	case t.IsNested():
		return appendJSONList(dst, t, v.List())
	}
	dst = append(dst, '"')
	switch {
	case t.Kind == KindBytes:
		dst = base64.StdEncoding.AppendEncode(dst, []byte(v.Text()))
	case t.IsTimestamp() || t.Kind == KindTime:
		t.Precision = 6 // then the fraction loses its trailing zeros
		dst = bytes.TrimSuffix(bytes.TrimRight(AppendText(dst, t, v, nil), "0"), []byte("."))
	default:
		dst = AppendText(dst, t, v, nil)
	}
	if t.Kind == KindInstant {
		dst = append(dst, 'Z')
	}
	return append(dst, '"')
}

func appendJSONList(dst []byte, t Type, items []Value) []byte {
	brackets := "{}"
	if t.Kind == KindArray {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for i := 0; i < len(items); i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch {
		case t.Kind == KindRow:
			dst = append(appendQuoted(dst, t.Fields[i].Name), ':')
		case t.Kind == KindMap && t.Item(0).Kind == KindString && !items[i].IsNull():
			dst = append(appendQuoted(dst, items[i].Text()), ':')
			i++
		case t.Kind == KindMap:
			dst = append(appendQuoted(dst, string(AppendText(nil, t.Item(0), items[i], nil))), ':')
			i++
		}
		dst = AppendJSON(dst, t.Item(i), items[i])
	}
	return append(dst, brackets[1])
}

// appendQuoted appends a JSON string. Bytes that aren't UTF-8 pass unchanged,
// so that whoever stores the text can refuse it.
func appendQuoted(dst []byte, s string) []byte {
	const short = `btn fr`
	dst = append(dst, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c >= ' ':
			dst = append(dst, c)
		case '\b' <= c && c <= '\r' && c != '\v':
			dst = append(dst, '\\', short[c-'\b'])
		default:
			dst = fmt.Appendf(dst, `\u%04X`, c)
		}
	}
	return append(dst, '"')
}

// Describe spells v for a message: in double quotes unless it is NULL, and cut
// short if it is long. The quotes are how the log knows a value, to leave it out.
func Describe(t Type, v Value) string {
	const longest = 60
	text := AppendText(nil, t, v, nil)
	more := ""
	if len(text) > longest {
		end := longest
		for end > longest-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		text = text[:end]
		more = "..."
	}
	if v.IsNull() {
		return string(text)
	}
	return strconv.Quote(string(text)) + more
}
