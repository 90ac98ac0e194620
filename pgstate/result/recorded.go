package result

import (
	"github.com/jackc/pgx/v5"

	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// contents is what a role can tell of a table's rows.
type contents int

const (
	unreadable contents = iota
	noRows
	someRows
)

// readContents looks into a table, given its quoted name.
func readContents(tx *db.Tx, table string) (contents, error) {
	var readable bool
	err := tx.Query(mayReadTableSQL, []any{table}, []any{&readable}, nil)
	if err != nil || !readable {
		return unreadable, err
	}
	hasRows, err := HasRows(tx, table)
	if err != nil || !hasRows {
		return noRows, err
	}
	return someRows, nil
}

// Recorded is a Postgres table that a job writes.
type Recorded struct {
	Name    string // quoted, with its schema
	Keyed   bool
	Empty   bool // false also if the role may not look
	HadRows bool // before the job first wrote it

	OtherJobs              []string // that write it too, and have written rows
	Role                   string
	MayTruncate, MayDelete bool
}

// ReadRecorded returns the result tables of a job that still exist.
func ReadRecorded(tx *db.Tx, job string) ([]Recorded, error) {
	var (
		row          Recorded
		schema, name string
		tables       []Recorded
	)
	targets := []any{&schema, &name, &row.Keyed, &row.HadRows, &row.OtherJobs, &row.MayTruncate, &row.MayDelete, &row.Role}
	err := tx.Query(readResultTablesSQL, []any{job}, targets, func() {
		row.Name = statement.Ident(schema, name)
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

// HasRows reports whether a table has rows. from is its quoted name, with any WHERE clause.
func HasRows(tx *db.Tx, from string) (found bool, err error) {
	err = tx.Query(hasRowsSQL.Render(from), nil, []any{&found}, nil)
	return found, err
}

// QueueRecord notes that a job writes the table, and whether it had rows before.
func (t *Table) QueueRecord(tx *db.Tx, writes *pgx.Batch, job string) error {
	found, err := readContents(tx, t.Name)
	if err != nil {
		return err
	}
	writes.Queue(describeResultTableSQL, job, t.schema, t.BareName, len(t.Keys) > 0, found == someRows)
	return nil
}
