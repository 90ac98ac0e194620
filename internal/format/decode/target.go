package decode

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"pgweir/internal/sql/value"
)

// target is a column, or a part of one, with the conversions into its type
// that all formats use. A conversion that fails returns NULL with its error.
type target struct {
	value.Type
	name  string // as the message spells it
	path  string // as errors spell it
	place int    // in its row
	zone  *time.Location
	parts []target // one for each of Type.Fields

	notNull     bool
	constrained bool          // it or one of its parts is notNull
	epochUnit   time.Duration // see Column
}

func newTarget(field value.Field, place int, zone *time.Location) target {
	return nestedTarget(field, field.Name, place, zone)
}

func nestedTarget(field value.Field, path string, place int, zone *time.Location) target {
	t := target{Type: field.Type, name: field.Name, path: path, place: place, zone: zone}
	t.notNull = field.NotNull && t.Kind != value.KindNull // a field that isn't read has that kind
	t.constrained = t.notNull
	for i, part := range field.Type.Fields {
		t.parts = append(t.parts, nestedTarget(part, strings.TrimSuffix(path+"."+part.Name, "."), i, zone))
		t.constrained = t.constrained || t.parts[i].constrained
	}
	return t
}

// part returns the target of the i-th item of a nested value.
func (t *target) part(i int) *target { return &t.parts[i%len(t.parts)] }

// asString reads bytes as a string without copying them.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// excerpt quotes the start of some text. In an error about a message, whatever comes
// from the message stands in double quotes, and nothing else does.
func excerpt(text string) string { return value.Describe(value.StringType, value.String(text)) }

func (t *target) refuse(shown string) error {
	return fmt.Errorf("field %s: %s can't be read as %s", t.path, shown, t.Type)
}

func (t *target) refuseText(text string) error {
	if t.Kind == value.KindString {
		return fmt.Errorf("%w: it holds NUL or is not valid Unicode", t.refuse(excerpt(text)))
	}
	return t.refuse(excerpt(text))
}

// storable reports whether Postgres takes s as text.
func storable(s string) bool { return utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 }

// fromText converts text. A STRING or BYTES refers to it without a copy; for other types, blank text is NULL.
func (t *target) fromText(text string) (value.Value, error) {
	if t.IsText() {
		if t.Kind == value.KindString && !storable(text) {
			return value.Null, t.refuseText(text)
		}
		return value.String(text), nil
	}
	trimmed := strings.TrimSpace(text)
	if trimmed == "" {
		return value.Null, nil
	}
	if v, ok := t.parse(trimmed); ok {
		return v, nil
	}
	if v, ok := t.parseAsEpoch(trimmed); ok {
		return v, nil
	}
	return value.Null, t.refuseText(text)
}

// parseAsEpoch reads a timestamp, as a TIMESTAMP_LTZ would, into an integer with an epochUnit.
func (t *target) parseAsEpoch(s string) (value.Value, bool) {
	if t.epochUnit == 0 {
		return value.Null, false
	}
	asInstant := target{Type: value.InstantType(6), zone: t.zone}
	instant, ok := asInstant.parse(s)
	if !ok {
		return value.Null, false
	}
	if t.epochUnit >= time.Microsecond {
		n := value.FloorDiv(instant.Int(), t.epochUnit.Microseconds())
		return value.Int(n), value.IntFits(t.Kind, n)
	}
	perMicrosecond := int64(time.Microsecond / t.epochUnit)
	n := instant.Int() * perMicrosecond
	return value.Int(n), n/perMicrosecond == instant.Int() && value.IntFits(t.Kind, n)
}

func (t *target) parse(s string) (value.Value, bool) {
	switch t.Kind {
	case value.KindBoolean:
		yes := s == "1" || strings.EqualFold(s, "true") || strings.EqualFold(s, "yes")
		return value.Bool(yes), yes || s == "0" || strings.EqualFold(s, "false") || strings.EqualFold(s, "no")
	case value.KindTinyInt, value.KindSmallInt, value.KindInt, value.KindBigInt:
		n, whole, ok := parseInteger(s)
		return value.Int(n), ok && whole && value.IntFits(t.Kind, n)
	case value.KindDecimal:
		return value.ParseDecimal(s, t.Precision, t.Scale)
	case value.KindFloat, value.KindDouble:
		f, ok := value.ParseFloat(s)
		return t.float(f), ok
	case value.KindDate:
		days, ok := value.ParseDate(s)
		return value.Int(days), ok
	case value.KindTime:
		micros, ok := value.ParseTime(s)
		return value.Int(value.Truncate(micros, t.Precision)), ok
	case value.KindTimestamp, value.KindInstant:
		return t.parseTimestamp(s)
	}
	return value.Null, false
}

func (t *target) parseTimestamp(s string) (value.Value, bool) {
	micros, offset, hasOffset, ok := value.ParseTimestamp(s)
	if !ok {
		return value.Null, false
	}
	return t.timestamp(micros-int64(offset)*value.Second, hasOffset)
}

// parseInteger reads any number, cut towards zero. whole says that the number had no fraction.
func parseInteger(s string) (n int64, whole, ok bool) {
	if short, end := scanShortNumber(unsafe.Slice(unsafe.StringData(s), len(s)), 0); end == len(s) && short.scale == 0 {
		return short.digits, true, true
	}
	const scale = 18
	v, ok := value.ParseDecimal(s, value.MaxPrecision, scale)
	quotient, rest := v.Wide().QuoRem64(1e18)
	if v.Wide().Sign() < 0 {
		quotient = quotient.Neg()
	}
	return int64(quotient.Lo), rest == 0, ok && quotient.IsInt64()
}

func (t *target) float(f float64) value.Value {
	if t.Kind == value.KindFloat {
		f = float64(float32(f))
	}
	return value.Float(f)
}

// timestamp converts an instant, or else a wall-clock time, through the job's zone.
func (t *target) timestamp(micros int64, instant bool) (value.Value, bool) {
	switch {
	case instant && t.Kind == value.KindTimestamp:
		micros = value.ToWall(micros, t.zone)
	case !instant && t.Kind == value.KindInstant:
		micros = value.FromWall(micros, t.zone)
	}
	return value.Int(value.Truncate(micros, t.Precision)), value.InRange(micros)
}

// serialDateDigits is the length of the numbers that spreadsheets give to the days from 1927 to 2173.
const serialDateDigits = 5

// fromNumber converts a well-formed number. Unlike text, it loses its fraction to an integer.
func (t *target) fromNumber(s string) (value.Value, error) {
	v := value.String(s)
	ok := t.Kind == value.KindString
	switch {
	case t.IsInteger():
		n, _, fits := parseInteger(s)
		v = value.Int(n)
		ok = fits && value.IntFits(t.Kind, n)
	case t.IsNumeric() || t.Kind == value.KindBoolean:
		v, ok = t.parse(s)
	}
	if ok {
		return v, nil
	}
	err := t.refuse(excerpt(s))
	if whole, _, _ := strings.Cut(s, "."); len(whole) == serialDateDigits && (t.IsTimestamp() || t.Kind == value.KindDate) {
		err = fmt.Errorf("%w; if it is a spreadsheet's serial number for a date, format the column as yyyy-mm-dd hh:mm:ss and save it again", err)
	} else if t.IsTimestamp() {
		err = fmt.Errorf("%w; declare an epoch as BIGINT and convert it with TO_TIMESTAMP_LTZ", err)
	}
	return value.Null, err
}

// fromValue converts a number or a BOOLEAN of another type, by way of its text.
func (t *target) fromValue(from value.Type, v value.Value, arena *value.Arena) (value.Value, error) {
	switch {
	case from.IsFloat() && t.IsFloat():
		return t.float(v.Float()), nil
	case from.IsFloat() && math.IsNaN(v.Float()):
		return value.Null, nil
	case from.Kind == value.KindBoolean:
		return t.fromBool(v.Bool())
	}
	return t.fromNumber(arena.Keep(value.AppendText(arena.Buffer(48), from, v, nil)).Text())
}

func (t *target) fromBool(b bool) (value.Value, error) {
	switch t.Kind {
	case value.KindBoolean:
		return value.Bool(b), nil
	case value.KindString:
		return value.String(strconv.FormatBool(b)), nil
	}
	return value.Null, t.refuse(excerpt(strconv.FormatBool(b)))
}

// fromUnscaled converts a decimal whose digits are in big-endian two's complement.
func (t *target) fromUnscaled(digits []byte, scale int, arena *value.Arena) (value.Value, error) {
	var n value.Int128
	if at(digits, 0) >= 0x80 {
		n = value.Int128Of(-1)
	}
	for _, b := range digits {
		if n.Hi != n.Hi<<8>>8 {
			return value.Null, t.refuse("a decimal of more than 128 bits")
		}
		n = value.Int128{Hi: n.Hi<<8 | int64(n.Lo>>56), Lo: n.Lo<<8 | uint64(b)}
	}
	if t.Kind == value.KindDecimal && scale == t.Scale && n.Fits(t.Precision) {
		return value.Wide(n), nil
	}
	if scale < 0 || scale > value.MaxPrecision {
		return t.fromNumber(n.Big().String() + "E" + strconv.Itoa(-scale))
	}
	return t.fromValue(value.DecimalType(value.MaxPrecision, scale), value.Wide(n), arena)
}
