package catalog

import (
	"fmt"

	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// A table that is in a publication can't be updated or deleted from unless it has a
// replica identity. Tools such as Debezium publish all tables by default.

// GiveIdentity gives a replica identity to a table without a primary key, if a job
// created it without one.
func (t *Table) GiveIdentity(tx *db.Tx) error {
	var ours bool
	err := tx.Query(createdWithoutIdentitySQL, []any{t.OID}, []any{&ours}, nil)
	if err != nil || !ours {
		return err
	}
	return tx.Script("ALTER TABLE " + t.Quoted() + " REPLICA IDENTITY FULL")
}

// CheckIdentity says how to mend the table, or those of its partitions, that a
// publication keeps from being corrected.
func (t *Table) CheckIdentity(tx *db.Tx) (problems []string, err error) {
	var schema, name string
	err = tx.Query(publishedWithoutIdentitySQL, []any{t.OID}, []any{&schema, &name}, func() {
		problems = append(problems, fmt.Sprintf("table %s is in a publication and has no replica identity, so Postgres won't let its rows be replaced; "+
			"to mend it: ALTER TABLE %[1]s REPLICA IDENTITY FULL;", statement.Ident(schema, name)))
	})
	return problems, err
}
