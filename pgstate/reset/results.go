package reset

import (
	"slices"

	"pgweir/pgstate/db"
	"pgweir/pgstate/result"
	"pgweir/pgstate/statement"
)

// emptyResults deletes the rows of a job's result tables, and changes no other table.
func emptyResults(tx *db.Tx, job string) error {
	tables, err := result.ReadRecorded(tx, job)
	if err != nil {
		return err
	}
	tables = slices.DeleteFunc(tables, func(table result.Recorded) bool { return table.Empty })
	if len(tables) == 0 {
		return nil
	}
	if err := checkSoleWriter(tables); err != nil {
		return err
	}
	if err := deleteRows(tx, tables); err != nil {
		return err
	}
	// Another job may have committed its first rows since the check, and those are gone too.
	// Its count of them came in the same commit, so a second check finds it, and undoes all this.
	now, err := result.ReadRecorded(tx, job)
	if err != nil {
		return err
	}
	emptied := namesOf(tables)
	return checkSoleWriter(slices.DeleteFunc(now, func(table result.Recorded) bool { return !slices.Contains(emptied, table.Name) }))
}

// checkSoleWriter fails if another job has written one of the tables.
func checkSoleWriter(tables []result.Recorded) error {
	for _, table := range tables {
		if len(table.OtherJobs) > 0 {
			return db.Stopf("table %s is also written by job %q, so reset can't tell whose rows it holds; "+
				"delete this job's rows yourself, and add --keep-rows", table.Name, table.OtherJobs[0])
		}
	}
	return nil
}

func namesOf(tables []result.Recorded) []string {
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = table.Name
	}
	return names
}

// deleteRows empties the tables, by TRUNCATE where it can.
func deleteRows(tx *db.Tx, tables []result.Recorded) error {
	names := namesOf(tables)
	mayTruncate := !slices.ContainsFunc(tables, func(table result.Recorded) bool { return !table.MayTruncate })
	referenced, err := checkReferences(tx, names)
	if err != nil {
		return err
	}
	// Postgres truncates no table that another refers to, even one without rows.
	if mayTruncate && !referenced {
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
