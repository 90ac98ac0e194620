package cdc

import (
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"

	"pgweir/pgstate/slotstore"
)

// catalogEntry is a table with the one column that the tests alter.
type catalogEntry struct {
	*table
	column *column
}

func newCatalogEntry() catalogEntry {
	c := &column{
		Name: "amount", Number: 2, Type: "numeric(10,2)", TypeID: pgtype.NumericOID, AlteredBy: "50",
		Labels: map[uint32]string{1: "open"}, read: true, identifies: true,
	}
	return catalogEntry{column: c, table: &table{
		oid: 100, columns: []*column{c}, publicationEntry: "7/8",
		partitions: partitions{101: {Name: "first", AttachedBy: "51"}}, files: map[uint32]uint32{101: 1},
	}}
}

func (e catalogEntry) rewrite()     { e.files[101]++ }
func (e catalogEntry) alterColumn() { e.column.AlteredBy = "60" }

func TestWhatNeedsANewSnapshot(t *testing.T) {
	for name, c := range map[string]struct {
		change func(catalogEntry)
		cause  string // empty if the change does no harm
	}{
		"nothing":      {change: func(catalogEntry) {}},
		"VACUUM FULL":  {change: catalogEntry.rewrite},
		"SET NOT NULL": {change: catalogEntry.alterColumn},
		"wider numeric": {change: func(e catalogEntry) {
			e.alterColumn()
			e.column.Type = "numeric(12,2)"
		}},
		"another scale": {cause: "from numeric(10,2) to numeric(10,0)", change: func(e catalogEntry) {
			e.alterColumn()
			e.rewrite()
			e.column.Type = "numeric(10,0)"
		}},
		"another type without a rewrite": {cause: "to money", change: func(e catalogEntry) {
			e.column.Type = "money"
			e.column.TypeID++
		}},
		"USING": {cause: "altered and the table rewritten", change: func(e catalogEntry) {
			e.alterColumn()
			e.rewrite()
		}},
		"new partition": {change: func(e catalogEntry) {
			e.alterColumn()
			e.partitions[102] = slotstore.SourcePartition{Name: "second", AttachedBy: "61"}
			e.files[102] = 9
		}},
		"ADD VALUE":       {change: func(e catalogEntry) { e.column.Labels[2] = "closed" }},
		"RENAME VALUE":    {change: func(e catalogEntry) { e.column.Labels[1] = "new" }, cause: "has been renamed"},
		"column replaced": {change: func(e catalogEntry) { e.column.Number = 5 }, cause: `column "amount" has been replaced`},
		"table replaced":  {change: func(e catalogEntry) { e.oid++ }, cause: "replaced by another table"},
		"another key":     {change: func(e catalogEntry) { e.column.Name = "id" }, cause: "tell its rows apart"},
		"key dropped":     {change: func(e catalogEntry) { e.column.identifies = false }, cause: "tell its rows apart"},
		"published again": {change: func(e catalogEntry) { e.publicationEntry = "7/9" }, cause: "published anew"},
		"detached":        {change: func(e catalogEntry) { clear(e.partitions) }, cause: "first has been detached"},
		"attached again":  {change: func(e catalogEntry) { e.partitions[101] = slotstore.SourcePartition{AttachedBy: "61"} }, cause: "first has been detached"},
	} {
		t.Run(name, func(t *testing.T) {
			n := &needs{retracts: true}
			changed := newCatalogEntry()
			c.change(changed)
			err := compareBaselines(n.baselineOf(newCatalogEntry().table), n.baselineOf(changed.table))
			if c.cause == "" {
				require.NoError(t, err)
			} else {
				requireOutOfSync(t, err, c.cause)
			}
		})
	}
}

func TestRewriteThatKeepsAColumnsDefaultDoesNoHarm(t *testing.T) {
	n := &needs{}
	entry := newCatalogEntry()
	entry.column.Default = 30
	was := n.baselineOf(entry.table)

	entry = newCatalogEntry()
	entry.column.Default = 30
	entry.alterColumn()
	entry.rewrite()
	require.NoError(t, compareBaselines(was, n.baselineOf(entry.table)))
	entry.column.Default++
	requireOutOfSync(t, compareBaselines(was, n.baselineOf(entry.table)), "altered and the table rewritten")
}

func TestBaselineOfTheFirstReleaseIsComparedAsFarAsItGoes(t *testing.T) {
	n := &needs{retracts: true}
	released := slotstore.Baseline{Columns: map[string]slotstore.SourceColumn{"amount": {Number: 2, Type: "numeric(10,2)"}}}
	entry := newCatalogEntry()
	require.NoError(t, compareBaselines(released, n.baselineOf(entry.table)))
	entry.column.Type = "numeric(12,2)" // nothing tells whether that rewrote the table
	requireOutOfSync(t, compareBaselines(released, n.baselineOf(entry.table)), "the type of column")
}

func TestEveryDeclaredColumnIdentifiesARowWithoutAKey(t *testing.T) {
	n := notesNeeds()
	n.read = []string{"n"}
	require.Equal(t, []string{"id"}, n.baselineOf(notesTable(t, n, "id")).Key)
	require.Equal(t, []string{"n INT", "body STRING"}, n.baselineOf(notesTable(t, n)).Key)
	n.retracts = false
	require.Empty(t, n.baselineOf(notesTable(t, n, "id")).Key)
}
