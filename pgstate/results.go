package pgstate

import (
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
)

// resultTable is a user's table that a job writes. Its Partials are the columns
// outside the key.
type resultTable struct {
	*relation
	oid     uint32
	schema  string
	key     []int
	locator []int // the columns to find a row by
	convert []expr.Eval

	KeyColumns []keyColumn
	// Others is the columns that the job leaves to the table, and could copy to a new row.
	Others      []column
	foreignKeys []foreignKey
	cascades    bool // deleting a row changes the rows that refer to it
	rewrites    bool // a trigger may change a row on its way in

	// copyable is set if its columns store the bytes that we send, as COPY needs.
	copyable bool
	// copyPause is how many writes go without trying COPY, and sinceCopy how many have.
	copyPause, sinceCopy int
}

// newResult is the table that a sink gets if it has none.
func newResult(declared *plan.Sink, schema string, flows []*plan.Flow) *relation {
	const roomForUpdates = 80
	table := &relation{Name: ident(declared.Table.Name), Fillfactor: 100}
	if schema != "" {
		table.Name = ident(schema, declared.Table.Name)
	}
	for _, field := range declared.Columns {
		table.Columns = append(table.Columns, column{Name: plan.Fold(field.Name), Stored: typeFor(field.Type)})
	}
	table.Keys = pick(table.Columns, declared.Key)
	if positions := locator(flows); len(table.Keys) == 0 && len(positions) > 0 {
		table.Indexes = [][]column{pick(table.Columns, positions)}
	}
	if slices.ContainsFunc(flows, func(flow *plan.Flow) bool { return flow.Stage != nil && flow.Stage.OnUpdate }) {
		table.Fillfactor = roomForUpdates
	}
	return table
}

// ResultDDL returns the statements that would create a job's result tables.
func ResultDDL(job *plan.Job) (ddl []string) {
	for _, declared := range job.Sinks {
		if declared.Table != nil {
			ddl = append(ddl, newResult(declared, declared.Table.Schema, flowsInto(job, declared)).sql("create result"))
		}
	}
	return ddl
}

// createResults creates the result tables that are missing, and says which it did.
// It is for the start only: a table that goes while the job runs may come back.
func (s *Store) createResults(tx *session) (map[*plan.Sink]bool, error) {
	created := map[*plan.Sink]bool{}
	// Two jobs may start at once with one result table.
	if _, err := tx.exec(fixed("lock results")); err != nil {
		return nil, err
	}
	for _, declared := range s.job.Sinks {
		if declared.Table == nil {
			continue
		}
		found, err := findTable(tx, declared.Table.Schema, declared.Table.Name, nil)
		if err != nil {
			return nil, err
		}
		if found.exists() {
			if err := found.giveIdentity(tx); err != nil {
				return nil, err
			}
			continue
		}
		script := newResult(declared, found.schema, flowsInto(s.job, declared)).sql("create result")
		if !found.hasSchema {
			script = "CREATE SCHEMA " + ident(found.schema) + ";\n" + script
		}
		if err := tx.script(script); err != nil {
			return nil, fmt.Errorf("create the result table %s: %w", found.quoted(), err)
		}
		created[declared] = true
	}
	return created, nil
}

// openResultTable checks that a table can take a sink's rows.
func openResultTable(tx *session, declared *plan.Sink, flows []*plan.Flow) (*resultTable, error) {
	rights := []string{"INSERT"}
	if len(declared.Key) > 0 {
		rights = append(rights, "SELECT", "UPDATE")
	} else if needsLedger(declared, flows) {
		rights = append(rights, "SELECT", "DELETE")
	}
	found, err := findTable(tx, declared.Table.Schema, declared.Table.Name, rights)
	switch {
	case err != nil:
		return nil, err
	case !found.exists():
		return nil, &mismatch{[]string{"the result table " + found.quoted() + " is gone; bring it back, or restart the job to have it created"}}
	case found.kind != "r" && found.kind != "p":
		return nil, &mismatch{[]string{found.quoted() + " is not a table; give the sink the name of one in 'table-name'"}}
	}
	t := &resultTable{relation: &relation{Name: found.quoted(), bare: found.name}, oid: found.oid, schema: found.schema, key: declared.Key, copyable: true}
	problems := t.bind(found, declared.Columns, tx.conn.Config().User)
	if len(t.key) > 0 {
		var key []string
		for _, i := range t.key {
			key = append(key, plan.Fold(declared.Columns[i].Name))
		}
		unkeyed, err := found.checkKey(tx, key)
		if err != nil {
			return nil, err
		}
		problems = append(problems, unkeyed...)
	}
	if len(t.key) > 0 || needsLedger(declared, flows) {
		unidentified, err := found.checkIdentity(tx)
		if err != nil {
			return nil, err
		}
		problems = append(problems, unidentified...)
	}
	if len(problems) > 0 {
		return nil, &mismatch{problems}
	}
	t.arrange(found, declared, flows)
	if err := tx.query(fixed("rewrites rows"), []any{t.oid}, []any{&t.rewrites}, nil); err != nil {
		return nil, err
	}
	return t, t.readForeignKeys(tx)
}

// arrange gives the columns of a table that fits their parts in the statements.
func (t *resultTable) arrange(found *foundTable, declared *plan.Sink, flows []*plan.Flow) {
	for _, i := range t.key {
		field := declared.Columns[i]
		t.KeyColumns = append(t.KeyColumns, found.column(field.Name).asKey(field.Type, t.Columns[i]))
	}
	keyedLedger := len(t.key) > 0 && (needsLedger(declared, flows) || t.hasLooseKey() && aggregated(flows))
	for i := range t.Columns {
		c := &t.Columns[i]
		// A keyed ledger holds refused rows too, and jsonb would refuse them again.
		if c.Type.OID == pgtype.JSONBOID && keyedLedger {
			c.Type = pgwire.As(pgtype.TextOID, c.Type.Value)
			c.Parsed = true
			t.copyable = false
		}
		// The row that wins a loose key brings its own spelling.
		if !slices.Contains(t.key, i) || t.hasLooseKey() {
			t.Partials = append(t.Partials, *c)
		}
	}
	t.Keys = pick(t.Columns, t.key)
	for _, stored := range found.columns {
		written := slices.ContainsFunc(t.Columns, func(c column) bool { return c.Name == stored.name })
		if !written && !stored.computed && len(stored.denied) == 0 {
			t.Others = append(t.Others, column{Name: stored.name})
		}
	}
	t.locator = t.key
	if len(t.key) == 0 {
		t.locator = slices.DeleteFunc(locator(flows), func(i int) bool { return t.Columns[i].Parsed })
	}
}

// bind matches a sink's columns with the table's, and lists what stands in the way.
func (t *resultTable) bind(found *foundTable, fields []value.Field, role string) (problems []string) {
	for _, field := range fields {
		stored := found.column(field.Name)
		if stored == nil {
			problems = append(problems, found.missing(field))
			continue
		}
		carrier, ok := stored.carrier(field.Type)
		convert, err := conversion(field.Type, carrier.Type.Value)
		switch {
		case !ok || err != nil:
			problems = append(problems, found.unfit(field, stored))
		case stored.identity || stored.computed:
			problems = append(problems, found.generated(stored))
		case len(stored.denied) > 0:
			return []string{fmt.Sprintf("role %s lacks the %s right on table %s; to mend it: GRANT SELECT, INSERT, UPDATE, DELETE ON %[3]s TO %[1]s;",
				ident(role), stored.denied[0], t.Name)}
		}
		t.Columns, t.convert = append(t.Columns, carrier), append(t.convert, convert)
		t.copyable = t.copyable && stored.takesCopy(carrier)
	}
	for _, stored := range found.columns {
		if stored.required && !slices.ContainsFunc(fields, func(field value.Field) bool { return plan.Fold(field.Name) == stored.name }) {
			problems = append(problems, found.unfilled(&stored))
		}
	}
	return problems
}
