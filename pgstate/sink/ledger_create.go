package sink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/ingest"
	"pgweir/pgstate/catalog"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// create makes the ledger, or fits it to the sink as that is now. It reports whether
// it has taken all rows out of the sink, to be published again.
func (l *ledger) create(tx *db.Tx, job string, sinkIsNew bool) (emptied bool, err error) {
	if err := l.dropKeyIndex(tx); err != nil {
		return false, err
	}
	emptied, err = l.fit(tx, job, sinkIsNew)
	if err != nil {
		return false, err
	}
	return emptied, l.createKeyIndex(tx)
}

// fit is the part of create that concerns the columns.
func (l *ledger) fit(tx *db.Tx, job string, sinkIsNew bool) (emptied bool, err error) {
	stored, err := catalog.OwnColumns(tx, l.Relation)
	switch {
	case err != nil:
		return false, err
	case stored == nil:
		// A job that has run without a ledger fills it by publishing its rows again.
		tx.Later(askToRepublishSQL, job)
		return false, tx.Script(l.SQL(catalog.CreateTableSQL))
	case sinkIsNew:
		return true, tx.Script("DROP TABLE " + l.Name + ";" + l.SQL(catalog.CreateTableSQL))
	}
	change := catalog.Reshape{Name: l.Name}
	var shared []statement.Column
	for _, column := range l.Columns {
		i := slices.IndexFunc(stored, func(old statement.Column) bool { return old.Name == column.Name })
		if i < 0 {
			change.Add = append(change.Add, column)
			continue
		}
		shared = append(shared, column)
		if stored[i].Type.OID != column.Type.OID {
			change.Retype = append(change.Retype, column)
		}
		stored = slices.Delete(stored, i, i+1)
	}
	change.Drop = stored
	emptied = len(stored)+len(change.Add) > 0
	if emptied || len(change.Retype) > 0 {
		err = tx.Script(catalog.ReshapeSQL.Render(change))
	}
	if emptied && err == nil {
		err = l.withdraw(tx, job, shared)
	}
	return emptied, err
}

// withdraw takes the retained rows out of a table whose columns have been edited,
// knowing them by those that remain.
func (l *ledger) withdraw(tx *db.Tx, job string, shared []statement.Column) error {
	table := l.sink.table
	if table == nil {
		return nil // a topic's columns never change
	}
	narrow := table.Narrow(shared)
	if len(narrow.Columns) == 0 {
		return db.Stopf("the edit changes every column of %s, so the rows written earlier can't be found to be replaced; "+
			"change them over two edits, or start again with pgweir reset", table.Name)
	}
	if _, err := tx.Exec(retainedLedgerSQL.Render(&statement.Relation{Name: l.Name, Columns: narrow.Columns}), job); err != nil {
		return err
	}
	var rows []ingest.Write
	err := tx.Fetch("ledger", func(fields [][]byte) {
		rows = append(rows, ingest.Write{Tuple: db.JoinFields(nil, fields), Unit: int32(len(rows))})
	}, func() error {
		stay, err := narrow.Retract(tx, rows)
		for _, found := range stay {
			return db.Stopf("the edit replaces the rows of %s, and one can't be deleted: %s", table.Name, found.Reason)
		}
		rows = rows[:0]
		return err
	})
	if err != nil {
		return err
	}
	_, err = tx.Exec(l.SQL(forgetRetainedSQL), job)
	return err
}

// keyIndex names the index that the ledger needs, or is "" if it needs none. The name
// changes with the types of the table's key.
func (l *ledger) keyIndex() string {
	if !l.sink.hasLooseKey() {
		return ""
	}
	return fmt.Sprintf("%s_key_%08x", strings.TrimSuffix(l.BareName, "_written"), uint32(xxhash.Sum64String(l.sink.table.HeldKey(""))))
}

func (l *ledger) keyIndexes(tx *db.Tx) (names []string, err error) {
	var name string
	err = tx.Query(keyIndexesSQL, []any{l.Name}, []any{&name}, func() { names = append(names, name) })
	return names, err
}

// dropKeyIndex drops an index that was made for other types.
func (l *ledger) dropKeyIndex(tx *db.Tx) error {
	names, err := l.keyIndexes(tx)
	for _, name := range names {
		if name != l.keyIndex() {
			tx.Later("DROP INDEX " + statement.Ident("pgweir", name))
		}
	}
	return err
}

func (l *ledger) createKeyIndex(tx *db.Tx) error {
	if l.keyIndex() == "" {
		return nil
	}
	names, err := l.keyIndexes(tx)
	if err != nil || len(names) > 0 {
		return err
	}
	return tx.Script(createKeyIndexSQL.Render(looseStatement{Relation: l.Relation, Table: l.sink.table, Bare: statement.Ident(l.BareName), Index: l.keyIndex()}))
}
