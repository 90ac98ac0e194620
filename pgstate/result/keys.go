package result

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/catalog"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// keyColumn is a column of a result table's key, with the way that Postgres compares it.
type keyColumn struct {
	Name string
	// loose is set if two values that differ for the job may be one in the table, as
	// two spellings of a uuid are.
	loose bool
	// before and after surround a value that the job sends, and make it what the table
	// holds. That never fails, and may be indexed.
	before, after string
	// Fold names a function that gives equal values the same bytes, where they differ.
	Fold string
}

// Held returns SQL for the column of some rows that the job sends, as the table holds it.
func (k keyColumn) Held(rows string) string {
	return k.before + rows + "." + statement.Ident(k.Name) + k.after
}

// newKeyColumn says how a column compares the values of type t that travel in a carrier.
func newKeyColumn(column *catalog.Column, t value.Type, carrier statement.Column) keyColumn {
	const categoryEnum = "E"
	key := keyColumn{Name: column.Name}
	surround := func(before, after string, loose bool) {
		key.before = before
		key.after = after
		key.loose = loose
	}
	convert := func(loose bool) { surround("pgweir.converted(", ", NULL::"+column.BaseType+")", loose) }
	isFloat := t.Kind == value.KindFloat || t.Kind == value.KindDouble
	switch {
	case column.OID == pgtype.BPCharOID:
		surround("CAST(", " AS bpchar)", t.Kind == value.KindString)
		key.Fold = "rtrim"
	case column.BaseName == "citext":
		convert(true)
		key.Fold = "lower"
	case carrier.Parsed, column.OID == pgtype.JSONBOID:
		convert(column.Category != categoryEnum)
	case column.OID == pgtype.NumericOID && column.Modifier >= 0 && (isFloat || column.Scale() < t.Scale):
		surround("round(CAST(", fmt.Sprintf(" AS numeric), %d)", column.Scale()), true)
	case column.OID == pgtype.NumericOID && isFloat:
		surround("CAST(", " AS numeric)", true)
	case slices.Contains(catalog.IntegerOIDs, column.OID) && (isFloat || t.Scale > 0):
		surround("round(", ")", true)
	case (column.OID == pgtype.Float4OID || column.OID == pgtype.Float8OID) && carrier.Type.OID != column.OID:
		convert(true)
	case column.OID == pgtype.DateOID && t.IsTimestamp(), column.Category == catalog.CategoryTime && 0 <= column.Modifier && column.Modifier < t.Precision:
		surround("CAST(", " AS "+column.BaseType+")", true)
	}
	if column.LooseCollation != "" {
		surround("("+key.before, key.after+" COLLATE "+column.LooseCollation+")", true)
	}
	return key
}

// HasLooseKey reports whether only Postgres can tell which of the table's keys are equal.
func (t *Table) HasLooseKey() bool {
	return slices.ContainsFunc(t.KeyColumns, func(k keyColumn) bool { return k.loose })
}

// HeldKey returns a list of SQL expressions: the key of some rows, as the table holds it.
func (t *Table) HeldKey(rows string) string {
	held := make([]string, len(t.KeyColumns))
	for i, key := range t.KeyColumns {
		held[i] = "(" + key.Held(rows) + ")"
	}
	return strings.Join(held, ", ")
}

// Identify returns a text for each write, which is the same for those that have one key
// in the table. For a loose key that takes a round trip.
func (t *Table) Identify(tx *db.Tx, writes []ingest.Write) ([]string, error) {
	keys := Spellings(writes, t.key)
	if !t.HasLooseKey() || len(writes) == 0 {
		return keys, nil
	}
	given := append(slices.Clone(t.Keys), PlaceColumn)
	tuples := make([]pgwire.Tuple, len(keys))
	for i, key := range keys {
		tuples[i] = WithPlace(pgwire.Tuple(key), i)
	}
	return keys, tx.Bulk(identifyKeysSQL.Render(t.statement(nil, given)), statement.TypesOf(given), tuples, func(fields [][]byte) {
		// A key that the table can't hold keeps its spelling.
		if held := fields[1:]; !slices.ContainsFunc(held, func(field []byte) bool { return field == nil }) {
			keys[PlaceIn(fields)] = string(db.JoinFields(nil, held))
		}
	})
}

// PlaceColumn numbers the rows that a query is given, so that it can say which it means.
var PlaceColumn = statement.NewColumn("pgweir_place", value.IntType, "")

// WithPlace returns a copy of a tuple with a value for PlaceColumn at its end.
func WithPlace(tuple pgwire.Tuple, place int) pgwire.Tuple {
	tuple, _ = db.IntType.Append(slices.Clip(tuple), value.Int(int64(place))) // a chunk's places fit
	return tuple
}

// PlaceIn reads the place that is the first of a row's fields.
func PlaceIn(fields [][]byte) int { return int(db.IntType.Decode(fields[0]).Int()) }

// WrittenSince finds the keys whose rows may have been written after some transaction. Each
// probe is a key, a transaction's id as a BIGINT, and a place, which found is given.
func (t *Table) WrittenSince(tx *db.Tx, probes []pgwire.Tuple, found func(place int)) error {
	given := append(slices.Clone(t.Keys), statement.NewColumn("pgweir_transaction", value.BigIntType, ""), PlaceColumn)
	sql := writtenSinceSQL.Render(t.statement(nil, given))
	return t.inSavepoint(tx, func() error {
		return tx.Bulk(sql, statement.TypesOf(given), probes, func(fields [][]byte) { found(PlaceIn(fields)) })
	})
}
