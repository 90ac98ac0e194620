package pgstate

import "fmt"

// A table that is in a publication can't be updated or deleted from unless it has a
// replica identity. Tools such as Debezium publish all tables by default.

// giveIdentity gives a replica identity to a table without a primary key, if a job
// created it without one.
func (t *foundTable) giveIdentity(tx *session) error {
	var ours bool
	if err := tx.query(fixed("created without identity"), []any{t.oid}, []any{&ours}, nil); err != nil || !ours {
		return err
	}
	return tx.script("ALTER TABLE " + t.quoted() + " REPLICA IDENTITY FULL")
}

// checkIdentity says how to mend the table, or those of its partitions, that a
// publication keeps from being corrected.
func (t *foundTable) checkIdentity(tx *session) (problems []string, err error) {
	var schema, name string
	err = tx.query(fixed("published without identity"), []any{t.oid}, []any{&schema, &name}, func() {
		problems = append(problems, fmt.Sprintf("table %s is in a publication and has no replica identity, so Postgres won't let its rows be replaced; "+
			"to mend it: ALTER TABLE %[1]s REPLICA IDENTITY FULL;", ident(schema, name)))
	})
	return problems, err
}
