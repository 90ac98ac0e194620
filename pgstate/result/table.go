package result

import (
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/catalog"
	"pgweir/pgstate/db"
	"pgweir/pgstate/lineage"
	"pgweir/pgstate/statement"
)

// Table is a user's table that a job writes. Its Mutable are the columns
// outside the key.
type Table struct {
	*statement.Relation
	OID     uint32
	schema  string
	key     []int
	locator []int // the columns to find a row by
	convert []expr.Eval

	KeyColumns []keyColumn
	// Others is the columns that the job leaves to the table, and could copy to a new row.
	Others      []statement.Column
	ForeignKeys []ForeignKey
	Cascades    bool // deleting a row changes the rows that refer to it
	Rewrites    bool // a trigger may change a row on its way in

	// copyable is set if its columns store the bytes that we send, as COPY needs.
	copyable bool
	// copyPause is how many writes go without trying COPY, and sinceCopy how many have.
	copyPause, sinceCopy int
}

// Open checks that a table can take a sink's rows.
func Open(tx *db.Tx, declared *plan.Sink, flows []*plan.Flow) (*Table, error) {
	rights := []string{"INSERT"}
	if len(declared.Key) > 0 {
		rights = append(rights, "SELECT", "UPDATE")
	} else if lineage.NeedsLedger(declared, flows) {
		rights = append(rights, "SELECT", "DELETE")
	}
	found, err := catalog.Find(tx, declared.Table.Schema, declared.Table.Name, rights)
	switch {
	case err != nil:
		return nil, err
	case !found.Exists():
		return nil, &db.Mismatch{Problems: []string{"the result table " + found.Quoted() + " is gone; bring it back, or restart the job to have it created"}}
	case found.Kind != "r" && found.Kind != "p":
		return nil, &db.Mismatch{Problems: []string{found.Quoted() + " is not a table; give the sink the name of one in 'table-name'"}}
	}
	t := &Table{Relation: &statement.Relation{Name: found.Quoted(), BareName: found.Name}, OID: found.OID, schema: found.Schema, key: declared.Key, copyable: true}
	problems := t.bind(found, declared.Columns, tx.Pgx.Config().User)
	if len(t.key) > 0 {
		var key []string
		for _, i := range t.key {
			key = append(key, plan.Fold(declared.Columns[i].Name))
		}
		unkeyed, err := found.CheckKey(tx, key)
		if err != nil {
			return nil, err
		}
		problems = append(problems, unkeyed...)
	}
	mirrors := slices.ContainsFunc(flows, func(f *plan.Flow) bool { return f.Table != nil })
	if len(t.key) > 0 || mirrors || lineage.Corrects(flows) {
		unidentified, err := found.CheckIdentity(tx)
		if err != nil {
			return nil, err
		}
		problems = append(problems, unidentified...)
	}
	if len(problems) > 0 {
		return nil, &db.Mismatch{Problems: problems}
	}
	t.arrange(found, declared, flows)
	if err := tx.Query(rewritesRowsSQL, []any{t.OID}, []any{&t.Rewrites}, nil); err != nil {
		return nil, err
	}
	return t, t.readForeignKeys(tx)
}

// arrange gives the columns of a table that fits their parts in the statements.
func (t *Table) arrange(found *catalog.Table, declared *plan.Sink, flows []*plan.Flow) {
	for _, i := range t.key {
		field := declared.Columns[i]
		t.KeyColumns = append(t.KeyColumns, newKeyColumn(found.Column(field.Name), field.Type, t.Columns[i]))
	}
	keyedLedger := len(t.key) > 0 && (lineage.NeedsLedger(declared, flows) || t.HasLooseKey() && lineage.Aggregated(flows))
	for i := range t.Columns {
		column := &t.Columns[i]
		// A keyed ledger holds refused rows too, and jsonb would refuse them again.
		if column.Type.OID == pgtype.JSONBOID && keyedLedger {
			column.Type = pgwire.As(pgtype.TextOID, column.Type.Value)
			column.Parsed = true
			t.copyable = false
		}
		// The row that wins a loose key brings its own spelling.
		if !slices.Contains(t.key, i) || t.HasLooseKey() {
			t.Mutable = append(t.Mutable, *column)
		}
	}
	t.Keys = statement.Pick(t.Columns, t.key)
	for _, stored := range found.Columns {
		written := slices.ContainsFunc(t.Columns, func(column statement.Column) bool { return column.Name == stored.Name })
		if !written && !stored.Computed && len(stored.Denied) == 0 {
			t.Others = append(t.Others, statement.Column{Name: stored.Name})
		}
	}
	t.locator = t.key
	if len(t.key) == 0 {
		locator := lineage.Locator(flows)
		locator.MarkLongText(t.Columns)
		t.locator = slices.DeleteFunc(locator.Positions, func(i int) bool { return t.Columns[i].Parsed })
	}
}

// bind matches a sink's columns with the table's, and lists what stands in the way.
func (t *Table) bind(found *catalog.Table, fields []value.Field, role string) (problems []string) {
	for _, field := range fields {
		stored := found.Column(field.Name)
		if stored == nil {
			problems = append(problems, found.AdviseMissing(field))
			continue
		}
		carrier, ok := stored.Carrier(field.Type)
		convert, err := catalog.Conversion(field.Type, carrier.Type.Value)
		switch {
		case !ok || err != nil:
			problems = append(problems, found.AdviseUnfit(field, stored))
		case stored.Identity || stored.Computed:
			problems = append(problems, found.AdviseGenerated(stored))
		case len(stored.Denied) > 0:
			return []string{fmt.Sprintf("role %s lacks the %s right on table %s; to mend it: GRANT SELECT, INSERT, UPDATE, DELETE ON %[3]s TO %[1]s;",
				statement.Ident(role), stored.Denied[0], t.Name)}
		}
		t.Columns = append(t.Columns, carrier)
		t.convert = append(t.convert, convert)
		t.copyable = t.copyable && stored.TakesCopy(carrier)
	}
	for _, stored := range found.Columns {
		if stored.Required && !slices.ContainsFunc(fields, func(field value.Field) bool { return plan.Fold(field.Name) == stored.Name }) {
			problems = append(problems, found.AdviseUnfilled(&stored))
		}
	}
	return problems
}
