package pgstate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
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
func (k keyColumn) Held(rows string) string { return k.before + rows + "." + ident(k.Name) + k.after }

// asKey says how the column compares the values of type t that travel in a carrier.
func (c *foundColumn) asKey(t value.Type, carrier column) keyColumn {
	const categoryEnum = "E"
	key := keyColumn{Name: c.name}
	surround := func(before, after string, loose bool) { key.before, key.after, key.loose = before, after, loose }
	convert := func(loose bool) { surround("pgweir.converted(", ", NULL::"+c.baseType+")", loose) }
	isFloat := t.Kind == value.KindFloat || t.Kind == value.KindDouble
	switch {
	case c.oid == pgtype.BPCharOID:
		surround("CAST(", " AS bpchar)", t.Kind == value.KindString)
		key.Fold = "rtrim"
	case c.baseName == "citext":
		convert(true)
		key.Fold = "lower"
	case carrier.Parsed, c.oid == pgtype.JSONBOID:
		convert(c.category != categoryEnum)
	case c.oid == pgtype.NumericOID && c.modifier >= 0 && (isFloat || c.scale() < t.Scale):
		surround("round(CAST(", fmt.Sprintf(" AS numeric), %d)", c.scale()), true)
	case c.oid == pgtype.NumericOID && isFloat:
		surround("CAST(", " AS numeric)", true)
	case slices.Contains(integerOIDs, c.oid) && (isFloat || t.Scale > 0):
		surround("round(", ")", true)
	case (c.oid == pgtype.Float4OID || c.oid == pgtype.Float8OID) && carrier.Type.OID != c.oid:
		convert(true)
	case c.oid == pgtype.DateOID && t.IsTimestamp(), c.category == categoryTime && 0 <= c.modifier && c.modifier < t.Precision:
		surround("CAST(", " AS "+c.baseType+")", true)
	}
	if c.looseCollation != "" {
		surround("("+key.before, key.after+" COLLATE "+c.looseCollation+")", true)
	}
	return key
}

// scale is that of a numeric column. Its modifier holds it in 11 bits, with a sign.
func (c *foundColumn) scale() int {
	const header, bits, sign = 4, 0x7ff, 0x400
	return ((c.modifier-header)&bits ^ sign) - sign
}

// hasLooseKey reports whether only Postgres can tell which of the table's keys are equal.
func (t *resultTable) hasLooseKey() bool {
	return slices.ContainsFunc(t.KeyColumns, func(k keyColumn) bool { return k.loose })
}

// HeldKey returns a list of SQL expressions: the key of some rows, as the table holds it.
func (t *resultTable) HeldKey(rows string) string {
	held := make([]string, len(t.KeyColumns))
	for i, key := range t.KeyColumns {
		held[i] = "(" + key.Held(rows) + ")"
	}
	return strings.Join(held, ", ")
}

// spellings returns each write's key as the job spells it.
func spellings(writes []ingest.Write, key []int) []string {
	var store pgwire.Store
	var picked pgwire.Tuple
	keys := make([]string, len(writes))
	for i, write := range writes {
		picked = write.Tuple.Pick(picked[:0], key)
		keys[i] = value.Bytes(store.Keep(picked)).Text()
	}
	return keys
}

// identify returns a text for each write, which is the same for those that have one key
// in the table. For a loose key that takes a round trip.
func (t *resultTable) identify(c *commit, writes []ingest.Write) ([]string, error) {
	keys := spellings(writes, t.key)
	if !t.hasLooseKey() || len(writes) == 0 {
		return keys, nil
	}
	given := append(slices.Clone(t.Keys), placeColumn)
	tuples := make([]pgwire.Tuple, len(keys))
	for i, key := range keys {
		tuples[i] = withPlace(pgwire.Tuple(key), i)
	}
	return keys, c.bulk(render("identify keys", t.statement("", given)), typesOf(given), tuples, func(fields [][]byte) {
		// A key that the table can't hold keeps its spelling.
		if held := fields[1:]; !slices.ContainsFunc(held, func(field []byte) bool { return field == nil }) {
			keys[placeIn(fields)] = string(join(nil, held))
		}
	})
}

// placeColumn numbers the rows that a query is given, so that it can say which it means.
var placeColumn = newColumn("pgweir_place", value.IntType, "")

func withPlace(tuple pgwire.Tuple, place int) pgwire.Tuple {
	tuple, _ = intType.Append(slices.Clip(tuple), value.Int(int64(place))) // a chunk's places fit
	return tuple
}

// placeIn reads the place that is the first of a row's fields.
func placeIn(fields [][]byte) int { return int(intType.Decode(fields[0]).Int()) }
