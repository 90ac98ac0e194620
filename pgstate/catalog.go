package pgstate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/pgwire"
	"pgweir/internal/plan"
	"pgweir/internal/value"
)

// foundTable is what Postgres' catalog says of a table.
type foundTable struct {
	schema, name string // the schema is where it is, or would be created
	kind         string
	oid          uint32
	hasSchema    bool
	columns      []foundColumn
}

type foundColumn struct {
	name      string
	oid       uint32 // of its type, or of a domain's base type
	typeName  string
	category  string
	required  bool     // a row must give it a value
	generated bool     // a row may not
	denied    []string // the rights asked about that this role lacks
}

func (t *foundTable) exists() bool   { return t.oid != 0 }
func (t *foundTable) quoted() string { return ident(t.schema, t.name) }

// column finds the column that a name in a job file means.
func (t *foundTable) column(name string) *foundColumn {
	for i := range t.columns {
		if t.columns[i].name == plan.Fold(name) {
			return &t.columns[i]
		}
	}
	return nil
}

func findTable(tx *session, schema, name string, rights []string) (*foundTable, error) {
	t := &foundTable{name: name}
	if err := tx.query(fixed("find table"), []any{schema, name}, []any{&t.schema, &t.kind, &t.oid, &t.hasSchema}, nil); err != nil || !t.exists() {
		return t, err
	}
	var c foundColumn
	return t, tx.query(fixed("read columns"), []any{t.oid, rights},
		[]any{&c.name, &c.oid, &c.typeName, &c.category, &c.required, &c.generated, &c.denied}, func() { t.columns = append(t.columns, c) })
}

// missing says how to mend a table that lacks a column.
func (t *foundTable) missing(field value.Field) string {
	name := plan.Fold(field.Name)
	if i := slices.IndexFunc(t.columns, func(c foundColumn) bool { return strings.EqualFold(c.name, name) }); i >= 0 {
		return fmt.Sprintf("table %s has no column %s, since names fold to lower case; to mend it: ALTER TABLE %[1]s RENAME COLUMN %[3]s TO %[2]s;",
			t.quoted(), ident(name), ident(t.columns[i].name))
	}
	return fmt.Sprintf("table %s has no column %s; to mend it: ALTER TABLE %[1]s ADD COLUMN %[2]s %s;", t.quoted(), ident(name), typeFor(field.Type))
}

// unfit says how to mend a column whose type won't do.
func (t *foundTable) unfit(field value.Field, c *foundColumn) string {
	return fmt.Sprintf("column %s of table %s is %s, which doesn't go with %s; to mend it: ALTER TABLE %[2]s ALTER COLUMN %[1]s TYPE %[5]s USING %[1]s::text::%[5]s;",
		ident(c.name), t.quoted(), c.typeName, field.Type, typeFor(field.Type))
}

// typeFor returns the type that a new column gets.
func typeFor(t value.Type) string {
	switch {
	case t.Kind == value.KindDecimal:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case isPlainArray(t):
		return typeFor(t.Item(0)) + "[]"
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

// Postgres' categories of types.
const (
	categoryArray   = "A"
	categoryBoolean = "B"
	categoryTime    = "D"
	categoryNumber  = "N"
	categoryString  = "S"
)

// carrier returns the type in which values of t travel to and from a column, and
// false if there is no safe way. Postgres converts between numbers. What would
// depend on its time zone or date style is converted before it is sent.
func (c *foundColumn) carrier(t value.Type) (_ column, ok bool) {
	const micros = 6
	out := column{Name: c.name, Stored: c.typeName, Type: pgwire.For(t)}
	isTime := t.IsTimestamp() || t.Kind == value.KindDate
	switch {
	case out.Type.OID == c.oid:
	case t.IsInteger() && slices.Contains([]uint32{pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID}, c.oid):
		out.Type = pgwire.As(c.oid, t)
	case t.IsInteger() && c.oid == pgtype.NumericOID:
		out.Type = pgwire.As(c.oid, t)
	case t.IsNumeric() && slices.Contains(numberOIDs, c.oid):
	case isTime && c.oid == pgtype.TimestamptzOID:
		out.Type = pgwire.For(value.InstantType(micros))
	case isTime && (c.oid == pgtype.TimestampOID || c.oid == pgtype.DateOID):
		out.Type = pgwire.For(value.TimestampType(micros))
	case t.IsNested() && (c.category == categoryString || c.oid == pgtype.JSONOID):
		out.Type, out.Parsed = pgwire.As(pgtype.TextOID, t), c.oid == pgtype.JSONOID
	case c.category == categoryString && t.Kind != value.KindBytes:
		out.Type = pgwire.For(value.StringType)
	case t.Kind == value.KindString && c.oid == pgtype.JSONBOID:
		out.Type = pgwire.As(c.oid, t)
	case isPlainArray(t) && c.category == categoryArray,
		t.Kind == value.KindString && c.oid != pgtype.ByteaOID && !strings.Contains(categoryBoolean+categoryTime+categoryNumber, c.category):
		out.Type, out.Parsed = pgwire.For(value.StringType), true
	default:
		return out, false
	}
	return out, true
}

var numberOIDs = []uint32{pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID}

// takesCopy reports whether a carrier's bytes are those that the column stores.
func (c *foundColumn) takesCopy(carrier column) bool {
	return carrier.Type.OID == c.oid ||
		carrier.Type.OID == pgtype.TextOID && slices.Contains([]uint32{pgtype.VarcharOID, pgtype.BPCharOID, pgtype.JSONOID}, c.oid)
}
