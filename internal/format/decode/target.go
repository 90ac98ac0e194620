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
// that all formats share. They return NULL with any error.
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

// alias reads bytes as a string without copying them.
func alias(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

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

// fromText converts text. A STRING or BYTES shares it; for other types, blank text is NULL.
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
		micros, offset, hasOffset, ok := value.ParseTimestamp(s)
		if !ok {
			return value.Null, false
		}
		return t.timestamp(micros-int64(offset)*value.Second, hasOffset)
	}
	return value.Null, false
}

// parseInteger reads any number, cut towards zero. It is whole if that cut nothing.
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

// fromNumber converts a well-formed number. Unlike text, it loses its fraction to an integer.
func (t *target) fromNumber(s string) (value.Value, error) {
	v, ok := value.String(s), t.Kind == value.KindString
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
	if t.IsTimestamp() {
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

// unit is what a number that stands for a time counts.
type unit uint8

const (
	noUnit unit = iota
	days
	millis
	micros
	nanos
)

// isTime reports whether fromCount converts into t.
func (t *target) isTime() bool {
	return t.Kind == value.KindDate || t.Kind == value.KindTime || t.IsTimestamp()
}

// countOf returns n units in microseconds, if they lie in the years 1 to 9999.
func countOf(n int64, u unit) (int64, bool) {
	if u == nanos {
		return value.FloorDiv(n, 1000), true
	}
	step := [...]int64{days: value.Day, millis: value.Millisecond, micros: 1}[u]
	return n * step, value.MinTimestamp/step <= n && n <= value.MaxTimestamp/step
}

// fromCount converts units since 1970, or since midnight. A wall-clock count
// is read in the job's zone; any other is taken as it is, as Flink takes it.
func (t *target) fromCount(n int64, u unit, wall bool) (value.Value, error) {
	count, ok := countOf(n, u)
	v := value.Int(value.FloorDiv(count, value.Day))
	switch {
	case t.Kind == value.KindTime:
		v = value.Int(value.Truncate(count, t.Precision))
		ok = ok && 0 <= count && count < value.Day
	case t.IsTimestamp() && ok:
		v, ok = t.timestamp(count, !wall && t.Kind == value.KindInstant)
	}
	if !ok {
		return value.Null, t.refuse(excerpt(strconv.FormatInt(n, 10)))
	}
	return v, nil
}

func (t *target) fromEpochMillis(n int64) (value.Value, error) {
	if count, ok := countOf(n, millis); ok {
		if v, ok := t.timestamp(count, true); ok {
			return v, nil
		}
	}
	return value.Null, t.refuse(excerpt(strconv.FormatInt(n, 10)))
}

// lastOfEachKey leaves each key of a map's items once, with its last value.
func lastOfEachKey(items []value.Value) []value.Value {
	const searched = 64 // up to so many items, a search beats building an index
	var index map[string]int
	if len(items) > searched {
		index = make(map[string]int, len(items)/2)
	}
	kept := 0
	for i := 0; i < len(items); i += 2 {
		key, place := items[i].Text(), 0
		if index == nil {
			for place < kept && items[place].Text() != key {
				place += 2
			}
		} else if earlier, found := index[key]; found {
			place = earlier
		} else {
			place = kept
			index[key] = kept
		}
		copy(items[place:], items[i:i+2])
		kept = max(kept, place+2)
	}
	return items[:kept]
}

// collector gathers the items of nested values and counts them against the limit.
type collector struct {
	arena   *value.Arena
	lenient bool
	stack   []value.Value
	count   int // nested values in this message so far
}

func (c *collector) start(arena *value.Arena) {
	c.arena = arena
	c.stack = c.stack[:0]
	c.count = 0
}

// spend reports whether the message may hold n more values.
func (c *collector) spend(n int) bool {
	c.count += n
	return c.count <= maxValues
}

// push adds an item, and keeps the first fault unless faults are ignored.
func (c *collector) push(item value.Value, fault error, first *error) bool {
	if *first == nil && !c.lenient {
		*first = fault
	}
	c.stack = append(c.stack, item)
	return c.spend(1)
}

// pop makes a value of the items pushed since the stack had the given height.
func (c *collector) pop(t *target, height int, fault error) (value.Value, error) {
	pushed := c.stack[height:]
	c.stack = c.stack[:height]
	if fault != nil {
		return value.Null, fault
	}
	if t.Kind == value.KindMap {
		pushed = lastOfEachKey(pushed)
	}
	items := c.arena.Items(len(pushed))
	copy(items, pushed)
	return value.List(items), nil
}
