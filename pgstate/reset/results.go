package reset

import (
	"pgweir/pgstate/db"
	"pgweir/pgstate/result"
	"pgweir/pgstate/statement"
)

// emptyResults deletes the rows of a job's result tables, and changes no other table.
func emptyResults(tx *db.Tx, job string) error {
	all, err := result.ReadRecorded(tx, job)
	if err != nil {
		return err
	}
	var tables []result.Recorded
	var names []string
	truncate := true
	for _, table := range all {
		if table.Empty {
			continue
		}
		if len(table.OtherJobs) > 0 {
			return db.Stopf("table %s is also written by job %q, so reset can't tell whose rows it holds; "+
				"delete this job's rows yourself, and add --keep-rows", table.Name, table.OtherJobs[0])
		}
		tables = append(tables, table)
		names = append(names, table.Name)
		truncate = truncate && table.MayTruncate
	}
	if len(tables) == 0 {
		return nil
	}
	referenced, err := checkReferences(tx, names)
	if err != nil {
		return err
	}
	// Postgres truncates no table that another refers to, even one without rows.
	if truncate && !referenced {
		return tx.Script(truncateTablesSQL.Render(names))
	}
	for _, table := range tables {
		if !table.MayDelete {
			return db.Stopf("table %s may not be emptied; add --keep-rows, or to mend it: GRANT DELETE ON %[1]s TO %s;", table.Name, statement.Ident(table.Role))
		}
	}
	return tx.Script(deleteAllRowsSQL.Render(names))
}

// checkReferences reports whether any other table has a foreign key to the tables. It
// fails if a row uses one, since deleting what that refers to would fail or cascade.
func checkReferences(tx *db.Tx, tables []string) (referenced bool, err error) {
	type reference struct{ from, to, rows string }
	var row reference
	var references []reference
	err = tx.Query(referencesFromOutsideSQL, []any{tables}, []any{&row.from, &row.to, &row.rows},
		func() { references = append(references, row) })
	if err != nil {
		return false, err
	}
	for _, key := range references {
		used, err := result.HasRows(tx, key.rows)
		if err != nil {
			return false, err
		}
		if used {
			return false, db.Stopf("table %s can't be emptied, since rows of %s refer to it; delete those first, or add --keep-rows", key.to, key.from)
		}
	}
	return len(references) > 0, nil
}
