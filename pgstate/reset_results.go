package pgstate

// contents is what a role can tell of a table's rows.
type contents int

const (
	unreadable contents = iota
	noRows
	someRows
)

// readContents looks into a table, given its quoted name.
func readContents(tx *session, table string) (contents, error) {
	var readable, hasRows bool
	if err := tx.query(fixed("may read table"), []any{table}, []any{&readable}, nil); err != nil || !readable {
		return unreadable, err
	}
	if err := tx.query(render("has rows", table), nil, []any{&hasRows}, nil); err != nil || !hasRows {
		return noRows, err
	}
	return someRows, nil
}

// ResultTable is a Postgres table that a job writes.
type ResultTable struct {
	Name    string // quoted, with its schema
	Keyed   bool
	Empty   bool // false also if the role may not look
	HadRows bool // before the job first wrote it

	otherJobs              []string // that write it too
	role                   string
	mayTruncate, mayDelete bool
}

func readResultTables(tx *session, job string) ([]ResultTable, error) {
	var (
		row          ResultTable
		schema, name string
		tables       []ResultTable
	)
	targets := []any{&schema, &name, &row.Keyed, &row.HadRows, &row.otherJobs, &row.mayTruncate, &row.mayDelete, &row.role}
	err := tx.query(fixed("read result tables"), []any{job}, targets, func() {
		row.Name = ident(schema, name)
		tables = append(tables, row)
	})
	if err != nil {
		return nil, err
	}
	for i := range tables {
		found, err := readContents(tx, tables[i].Name)
		if err != nil {
			return nil, err
		}
		tables[i].Empty = found == noRows
	}
	return tables, nil
}

// emptyResults deletes the rows of a job's result tables, and changes no other table.
func emptyResults(tx *session, job string) error {
	all, err := readResultTables(tx, job)
	if err != nil {
		return err
	}
	var tables []ResultTable
	var names []string
	truncate := true
	for _, table := range all {
		if table.Empty {
			continue
		}
		if len(table.otherJobs) > 0 {
			return stop("table %s is also written by job %q, so reset can't tell whose rows it holds; "+
				"delete this job's rows yourself, and add --keep-rows", table.Name, table.otherJobs[0])
		}
		tables = append(tables, table)
		names = append(names, table.Name)
		truncate = truncate && table.mayTruncate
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
		return tx.script(render("truncate tables", names))
	}
	for _, table := range tables {
		if !table.mayDelete {
			return stop("table %s may not be emptied; add --keep-rows, or to mend it: GRANT DELETE ON %[1]s TO %s;", table.Name, ident(table.role))
		}
	}
	return tx.script(render("delete all rows", names))
}

// checkReferences reports whether any other table has a foreign key to the tables. It
// fails if a row uses one, since deleting what that refers to would fail or cascade.
func checkReferences(tx *session, tables []string) (referenced bool, err error) {
	type reference struct{ from, to, rows string }
	var row reference
	var references []reference
	err = tx.query(fixed("references from outside"), []any{tables}, []any{&row.from, &row.to, &row.rows},
		func() { references = append(references, row) })
	if err != nil {
		return false, err
	}
	for _, key := range references {
		var used bool
		if err := tx.query(render("has rows", key.rows), nil, []any{&used}, nil); err != nil {
			return false, err
		}
		if used {
			return false, stop("table %s can't be emptied, since rows of %s refer to it; delete those first, or add --keep-rows", key.to, key.from)
		}
	}
	return len(references) > 0, nil
}
