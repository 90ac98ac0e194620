package datafile

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"pgweir/internal/sql/value"
)

// node is a field of the file's schema, with the levels that say, for each
// value beneath it, whether the field is there and whether it repeats.
type node struct {
	name                             string
	key                              []byte
	optional, repeated               bool
	definitionLevel, repetitionLevel int
	first, end                       int // its leaf columns
	fields                           []*node
	shape                            shape
	appendLeaf                       func([]byte, parquet.Value) []byte
}

// shape is how a group is written.
type shape int

const (
	asObject  shape = iota
	asWrapper       // as its only field
	asMap           // its only field repeats, and holds a key and a value
)

func newNode(from parquet.Node, name string, parent *node, columns *int) (*node, error) {
	n := &node{name: name, key: jsonKey(name), definitionLevel: parent.definitionLevel, repetitionLevel: parent.repetitionLevel, first: *columns}
	if name != "" {
		n.optional = from.Optional()
		n.repeated = from.Repeated()
	}
	if n.optional || n.repeated {
		n.definitionLevel++
	}
	if n.repeated {
		n.repetitionLevel++
	}
	var logical format.LogicalTypeValue
	if annotation := from.Type().LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	if from.Leaf() {
		*columns++
		n.appendLeaf = leafWriter(from.Type().Kind(), logical)
	}
	for _, field := range from.Fields() {
		child, err := newNode(field, field.Name(), n, columns)
		if err != nil {
			return nil, err
		}
		n.fields = append(n.fields, child)
	}
	n.end = *columns
	if n.end == n.first {
		return nil, fmt.Errorf("the Parquet file has a group %q without columns", name)
	}
	if len(n.fields) == 1 && n.fields[0].repeated {
		switch inner := n.fields[0]; logical.(type) {
		case *format.MapType:
			if len(inner.fields) == 2 {
				n.shape = asMap
			}
		case *format.ListType:
			// Old writers repeat the element itself, under one of these names.
			n.shape = asWrapper
			if len(inner.fields) == 1 && inner.name != "array" && !strings.HasSuffix(inner.name, "_tuple") {
				inner.shape = asWrapper
			}
		}
	}
	return n, nil
}

// rowValues holds, for each leaf column, the values of one row that aren't written yet.
type rowValues [][]parquet.Value

// absent reports whether a field is null or empty, and if so steps over it.
func (a rowValues) absent(n *node) bool {
	if a[n.first][0].DefinitionLevel() >= n.definitionLevel {
		return false
	}
	for column := n.first; column < n.end; column++ {
		a[column] = a[column][1:]
	}
	return true
}

func (a rowValues) appendField(dst []byte, n *node) []byte {
	switch {
	case n.repeated:
		return append(a.appendEach(append(dst, '['), n, a.appendElement), ']')
	case n.optional && a.absent(n):
		return append(dst, "null"...)
	}
	return a.appendElement(dst, n)
}

func (a rowValues) appendEach(dst []byte, n *node, appendOne func([]byte, *node) []byte) []byte {
	if a.absent(n) {
		return dst
	}
	dst = appendOne(dst, n)
	for len(a[n.first]) > 0 && a[n.first][0].RepetitionLevel() == n.repetitionLevel {
		dst = appendOne(append(dst, ','), n)
	}
	return dst
}

func (a rowValues) appendElement(dst []byte, n *node) []byte {
	switch {
	case n.appendLeaf != nil:
		v := a[n.first][0]
		a[n.first] = a[n.first][1:]
		return n.appendLeaf(dst, v)
	case n.shape == asWrapper:
		return a.appendField(dst, n.fields[0])
	case n.shape == asMap:
		return append(a.appendEach(append(dst, '{'), n.fields[0], a.appendEntry), '}')
	}
	dst = append(dst, '{')
	for _, field := range n.fields {
		dst = append(a.appendField(append(dst, field.key...), field), ',')
	}
	dst[len(dst)-1] = '}'
	return dst
}

func (a rowValues) appendEntry(dst []byte, n *node) []byte {
	start := len(dst)
	dst = a.appendField(dst, n.fields[0])
	if dst[start] != '"' {
		dst = appendString(dst[:start], string(dst[start:]))
	}
	return a.appendField(append(dst, ':'), n.fields[1])
}

func leafWriter(kind parquet.Kind, logical format.LogicalTypeValue) func([]byte, parquet.Value) []byte {
	switch t := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return func(dst []byte, v parquet.Value) []byte { return appendString(dst, string(v.ByteArray())) }
	case *format.UUIDType:
		return func(dst []byte, v parquet.Value) []byte { return appendString(dst, uuid.UUID(v.ByteArray()).String()) }
	case *format.DateType:
		return func(dst []byte, v parquet.Value) []byte {
			return appendString(dst, time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int32())).Format(time.DateOnly))
		}
	case *format.TimeType:
		return func(dst []byte, v parquet.Value) []byte {
			return appendTime(dst, timeOf(integer(v), t.Unit), time.TimeOnly)
		}
	case *format.TimestampType:
		if t.IsAdjustedToUTC {
			return func(dst []byte, v parquet.Value) []byte { return appendInstant(dst, timeOf(v.Int64(), t.Unit)) }
		}
		return func(dst []byte, v parquet.Value) []byte {
			return appendTime(dst, timeOf(v.Int64(), t.Unit), time.DateTime)
		}
	case *format.DecimalType:
		return func(dst []byte, v parquet.Value) []byte { return appendDecimal(dst, v, t.Scale) }
	case *format.Float16Type:
		return func(dst []byte, v parquet.Value) []byte {
			return appendFloat(dst, value.FloatType, halfFloat(binary.LittleEndian.Uint16(v.ByteArray())))
		}
	case *format.IntType:
		if !t.IsSigned && kind == parquet.Int32 {
			return func(dst []byte, v parquet.Value) []byte { return strconv.AppendUint(dst, uint64(v.Uint32()), 10) }
		} else if !t.IsSigned {
			return func(dst []byte, v parquet.Value) []byte { return strconv.AppendUint(dst, v.Uint64(), 10) }
		}
	}
	return appendPlain
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func appendPlain(dst []byte, v parquet.Value) []byte {
	const julianDayOf1970 = 2440588
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, v.Boolean())
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(dst, integer(v), 10)
	case parquet.Int96: // the timestamp of Impala and Spark
		words := v.Int96()
		return appendTime(dst, time.Unix((int64(words[2])-julianDayOf1970)*86400, int64(words[1])<<32|int64(words[0])), time.DateTime)
	case parquet.Float:
		return appendFloat(dst, value.FloatType, float64(v.Float()))
	case parquet.Double:
		return appendFloat(dst, value.DoubleType, v.Double())
	}
	return value.AppendJSON(dst, value.BytesType, value.Bytes(v.ByteArray()))
}

// appendFloat takes NaN for a missing value, as it is in the other kinds of file.
func appendFloat(dst []byte, t value.Type, f float64) []byte {
	if math.IsNaN(f) {
		return append(dst, "null"...)
	}
	return value.AppendJSON(dst, t, value.Float(f))
}

func halfFloat(bits uint16) float64 {
	sign := 1 - 2*float64(bits>>15)
	exponent := int(bits >> 10 & 31)
	fraction := float64(bits & 1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

func timeOf(n int64, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(n)
	case *format.MicroSeconds:
		return time.UnixMicro(n)
	}
	return time.Unix(0, n)
}

// appendTime adds three, six or nine digits of the second, if the time needs them.
func appendTime(dst []byte, t time.Time, layout string) []byte {
	switch nanos := t.Nanosecond(); {
	case nanos%1e3 != 0:
		layout += ".000000000"
	case nanos%1e6 != 0:
		layout += ".000000"
	case nanos != 0:
		layout += ".000"
	}
	return append(t.UTC().AppendFormat(append(dst, '"'), layout), '"')
}

// appendInstant marks a time as UTC, so that no job reads it in its own zone.
func appendInstant(dst []byte, t time.Time) []byte {
	dst = appendTime(dst, t, time.DateTime)
	return append(dst[:len(dst)-1], `Z"`...)
}

func appendDecimal(dst []byte, v parquet.Value, scale int32) []byte {
	digits := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		digits.SetInt64(integer(v))
	} else {
		// The bytes are in two's complement, so the first bit is the sign.
		width := 8 * len(v.ByteArray())
		digits.SetBytes(v.ByteArray())
		if digits.Bit(max(width-1, 0)) == 1 {
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(width)))
		}
	}
	return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(digits), -scale).Append(dst, 'G')
}
