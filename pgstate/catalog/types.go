package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/statement"
)

// TypeFor returns the type that a new column gets.
func TypeFor(t value.Type) string {
	switch {
	case t.Kind == value.KindDecimal:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case isPlainArray(t):
		return TypeFor(t.Item(0)) + "[]"
	default:
		return pgwire.For(t).Name
	}
}

// isPlainArray reports whether t is an ARRAY of values whose text Postgres reads.
func isPlainArray(t value.Type) bool {
	if t.Kind != value.KindArray {
		return false
	}
	item := t.Item(0)
	return item.Kind != value.KindBytes && item.Kind < value.KindInterval
}

// Carrier returns the type in which values of t travel to and from a column, and
// false if there is no safe way. Postgres converts between numbers. What would
// depend on its time zone or date style is converted before it is sent.
func (c *Column) Carrier(t value.Type) (_ statement.Column, ok bool) {
	const micros = 6
	out := statement.Column{Name: c.Name, Stored: c.typeName, Type: pgwire.For(t)}
	isTime := t.IsTimestamp() || t.Kind == value.KindDate
	switch {
	case out.Type.OID == c.OID:
	case t.IsInteger() && slices.Contains(IntegerOIDs, c.OID):
		out.Type = pgwire.As(c.OID, t)
	case t.IsInteger() && c.OID == pgtype.NumericOID:
		out.Type = pgwire.As(c.OID, t)
	case t.IsNumeric() && slices.Contains(numberOIDs, c.OID):
	case isTime && c.OID == pgtype.TimestamptzOID:
		out.Type = pgwire.For(value.InstantType(micros))
	case isTime && (c.OID == pgtype.TimestampOID || c.OID == pgtype.DateOID):
		out.Type = pgwire.For(value.TimestampType(micros))
	case t.IsNested() && (c.Category == categoryString || c.OID == pgtype.JSONOID):
		out.Type = pgwire.As(pgtype.TextOID, t)
		out.Parsed = c.OID == pgtype.JSONOID
	case c.Category == categoryString && t.Kind != value.KindBytes:
		out.Type = pgwire.For(value.StringType)
	case t.Kind == value.KindString && c.OID == pgtype.JSONBOID:
		out.Type = pgwire.As(c.OID, t)
	case isPlainArray(t) && c.Category == CategoryArray,
		t.Kind == value.KindString && c.OID != pgtype.ByteaOID && !strings.Contains(CategoryBoolean+CategoryTime+CategoryNumber, c.Category):
		out.Type = pgwire.For(value.StringType)
		out.Parsed = true
	default:
		return out, false
	}
	return out, true
}

// TakesCopy reports whether a carrier's bytes are those that the column stores.
func (c *Column) TakesCopy(carrier statement.Column) bool {
	return carrier.Type.OID == c.OID ||
		carrier.Type.OID == pgtype.TextOID && slices.Contains([]uint32{pgtype.VarcharOID, pgtype.BPCharOID, pgtype.JSONOID}, c.OID)
}

// Scale is that of a numeric column. Its modifier holds it in 11 bits, with a sign.
func (c *Column) Scale() int {
	const header, bits, sign = 4, 0x7ff, 0x400
	return ((c.Modifier-header)&bits ^ sign) - sign
}
