// Package pgwire holds rows in Postgres' binary format. A row is encoded once,
// and can then be streamed to COPY or regrouped into arrays for unnest without
// being decoded again.
package pgwire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/sql/value"
)

// Type is a Postgres type together with the SQL type of the values it carries.
type Type struct {
	Name  string
	OID   uint32
	Value value.Type
	// InState is set if a nested value is written by value.AppendStored, and so can be read back.
	InState bool
}

var typeNames = map[uint32]string{
	pgtype.BoolOID: "boolean", pgtype.Int2OID: "smallint", pgtype.Int4OID: "integer", pgtype.Int8OID: "bigint",
	pgtype.NumericOID: "numeric", pgtype.Float4OID: "real", pgtype.Float8OID: "double precision",
	pgtype.TextOID: "text", pgtype.ByteaOID: "bytea", pgtype.JSONBOID: "jsonb", pgtype.DateOID: "date",
	pgtype.TimeOID: "time", pgtype.TimestampOID: "timestamp", pgtype.TimestamptzOID: "timestamptz",
	pgtype.IntervalOID: "interval", pgtype.TIDOID: "tid",
}

var oids = [...]uint32{
	value.KindNull: pgtype.TextOID, value.KindBoolean: pgtype.BoolOID, value.KindTinyInt: pgtype.Int2OID,
	value.KindSmallInt: pgtype.Int2OID, value.KindInt: pgtype.Int4OID, value.KindBigInt: pgtype.Int8OID,
	value.KindDecimal: pgtype.NumericOID, value.KindFloat: pgtype.Float4OID, value.KindDouble: pgtype.Float8OID,
	value.KindString: pgtype.TextOID, value.KindBytes: pgtype.ByteaOID, value.KindDate: pgtype.DateOID,
	value.KindTime: pgtype.TimeOID, value.KindTimestamp: pgtype.TimestampOID, value.KindInstant: pgtype.TimestamptzOID,
	value.KindInterval: pgtype.IntervalOID, value.KindMonths: pgtype.IntervalOID,
	value.KindRow: pgtype.JSONBOID, value.KindArray: pgtype.JSONBOID, value.KindMap: pgtype.JSONBOID,
}

// For returns the Postgres type that holds t.
func For(t value.Type) Type { return As(oids[t.Kind], t) }

// As returns a Postgres type for values of t. Besides For's choice, it may be
// any integer for an integer, jsonb for a STRING, and text for a nested type.
func As(oid uint32, t value.Type) Type { return Type{Name: typeNames[oid], OID: oid, Value: t} }

// ForState is For, for a column of an operator's state.
func ForState(t value.Type) Type {
	stored := For(t)
	stored.InState = true
	return stored
}

// RowID is a row's ctid, as a BIGINT.
var RowID = As(pgtype.TIDOID, value.BigIntType)

// The two timestamps that stand for -infinity and infinity.
const (
	MinusInfinity = math.MinInt64
	Infinity      = math.MaxInt64
)

// Postgres counts from 2000.
const (
	epochDays   = 10957
	epochMicros = epochDays * 86400 * 1e6
)

const (
	nullLength   = math.MaxUint32 // the length that means NULL
	jsonbVersion = 1
)

var bigEndian = binary.BigEndian

// ErrText reports text that no Postgres text column can hold.
var ErrText = errors.New("the text holds a NUL or invalid UTF-8, which Postgres can't store")

// Storable reports whether Postgres can store s as text.
func Storable(s string) bool { return strings.IndexByte(s, 0) < 0 && utf8.ValidString(s) }

// Printable replaces what keeps s from being Storable.
func Printable(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", `\0`), "\uFFFD")
}

// Append adds a value as a field: its length, then its bytes.
func (t *Type) Append(dst []byte, v value.Value) ([]byte, error) {
	if v.IsNull() {
		return bigEndian.AppendUint32(dst, nullLength), nil
	}
	n := v.Int()
	switch t.OID {
	case pgtype.BoolOID:
		return append(dst, 0, 0, 0, 1, byte(n)), nil
	case pgtype.Int2OID:
		return bigEndian.AppendUint16(append(dst, 0, 0, 0, 2), uint16(n)), t.rangeError(v, n == int64(int16(n)))
	case pgtype.Int4OID:
		return append4(dst, uint32(n)), t.rangeError(v, n == int64(int32(n)))
	case pgtype.Int8OID:
		return append8(dst, n), t.rangeError(v, true)
	case pgtype.Float4OID:
		return append4(dst, math.Float32bits(float32(v.Float()))), nil
	case pgtype.Float8OID, pgtype.TimeOID:
		return append8(dst, n), nil
	case pgtype.DateOID:
		return append4(dst, uint32(n-epochDays)), nil
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		return append8(dst, shiftEpoch(n, -epochMicros)), nil
	case pgtype.TIDOID:
		return bigEndian.AppendUint16(bigEndian.AppendUint32(append(dst, 0, 0, 0, 6), uint32(n>>16)), uint16(n)), nil
	case pgtype.IntervalOID:
		if t.Value.Kind == value.KindMonths {
			return bigEndian.AppendUint64(bigEndian.AppendUint64(append(dst, 0, 0, 0, 16), 0), uint64(uint32(n))), nil
		}
		return bigEndian.AppendUint64(bigEndian.AppendUint64(append(dst, 0, 0, 0, 16), uint64(n)), 0), nil
	default:
		start := len(dst)
		dst, err := t.appendBody(append(dst, 0, 0, 0, 0), v)
		bigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
		return dst, err
	}
}

func (t *Type) appendBody(dst []byte, v value.Value) ([]byte, error) {
	if t.OID == pgtype.NumericOID {
		return appendNumeric(dst, v.Wide(), t.Value.Scale), nil
	}
	if t.OID == pgtype.JSONBOID {
		dst = append(dst, jsonbVersion)
	}
	if t.Value.IsNested() && t.InState {
		return value.AppendStored(dst, t.Value, v), nil
	}
	if t.Value.IsNested() {
		return value.AppendJSON(dst, t.Value, v), nil
	}
	if t.OID != pgtype.ByteaOID && !Storable(v.Text()) {
		return dst, ErrText
	}
	return append(dst, v.Text()...), nil
}

func (t *Type) rangeError(v value.Value, ok bool) error {
	if ok && !v.IsWide() {
		return nil
	}
	return fmt.Errorf("%q is out of range for %s", v.Wide().Big().String(), t.Name)
}

// append4 and append8 add a field of that many bytes, with its length in front.
func append4(dst []byte, n uint32) []byte { return bigEndian.AppendUint64(dst, 4<<32|uint64(n)) }
func append8(dst []byte, n int64) []byte {
	return bigEndian.AppendUint64(append(dst, 0, 0, 0, 8), uint64(n))
}

// shiftEpoch moves a timestamp to another epoch, and leaves the infinities as they are.
func shiftEpoch(micros, by int64) int64 {
	if micros == MinusInfinity || micros == Infinity {
		return micros
	}
	return micros + by
}

// Decode reads a field's bytes, which are nil for NULL. Text points into them. Outside
// state, a nested value comes back as its JSON text.
func (t *Type) Decode(b []byte) value.Value {
	if b == nil {
		return value.Null
	}
	switch t.OID {
	case pgtype.BoolOID:
		return value.Int(int64(b[0]))
	case pgtype.Int2OID:
		return value.Int(int64(int16(bigEndian.Uint16(b))))
	case pgtype.Int4OID:
		return value.Int(int64(int32(bigEndian.Uint32(b))))
	case pgtype.Int8OID, pgtype.TimeOID:
		return value.Int(int64(bigEndian.Uint64(b)))
	case pgtype.Float4OID:
		return value.Float(float64(math.Float32frombits(bigEndian.Uint32(b))))
	case pgtype.Float8OID:
		return value.Float(math.Float64frombits(bigEndian.Uint64(b)))
	case pgtype.DateOID:
		return value.Int(int64(int32(bigEndian.Uint32(b))) + epochDays)
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		return value.Int(shiftEpoch(int64(bigEndian.Uint64(b)), epochMicros))
	case pgtype.TIDOID:
		return value.Int(int64(bigEndian.Uint32(b))<<16 | int64(bigEndian.Uint16(b[4:])))
	case pgtype.IntervalOID:
		if t.Value.Kind == value.KindMonths {
			return value.Int(int64(int32(bigEndian.Uint32(b[12:]))))
		}
		return value.Int(int64(bigEndian.Uint64(b)) + int64(int32(bigEndian.Uint32(b[8:])))*86400e6)
	case pgtype.NumericOID:
		return decodeNumeric(b, t.Value.Scale)
	case pgtype.JSONBOID:
		if t.InState {
			return value.ParseStored(t.Value, b[1:])
		}
		return value.Bytes(b[1:])
	default:
		return value.Bytes(b)
	}
}
