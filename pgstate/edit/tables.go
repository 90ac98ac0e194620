package edit

import (
	"slices"
	"strings"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate/catalog"
	"pgweir/pgstate/db"
	"pgweir/pgstate/result"
	"pgweir/pgstate/statement"
)

// FindTable looks up the table that a sink writes.
func FindTable(tx *db.Tx, sink *plan.Sink) (*catalog.Table, error) {
	return catalog.Find(tx, sink.Table.Schema, sink.Table.Name, nil)
}

// storedTableOf looks up the table that an INSERT wrote before the edit. If that is gone, it
// may have been renamed to the one that the INSERT writes now.
func (e *Edit) storedTableOf(tx *db.Tx, change *plan.InsertChange) (*catalog.Table, error) {
	if change.Moved {
		var schema, name string
		label := strings.TrimPrefix(change.Was.Target, "table ")
		if err := tx.Query(findRecordedSQL, []any{e.Job.Name, label}, []any{&schema, &name}, nil); err != nil {
			return nil, err
		}
		if old, err := catalog.Find(tx, schema, name, nil); err != nil || old.Exists() {
			return old, err
		}
	}
	return FindTable(tx, change.Insert.Sink)
}

// checkKey says why the rows of an INSERT's table can't have its new key, or returns "".
func (e *Edit) checkKey(tx *db.Tx, change *plan.InsertChange) (obstacle string, err error) {
	table, err := e.storedTableOf(tx, change)
	if err != nil || !table.Exists() {
		return "", err
	}
	key := KeyNames(change.Insert.Sink)
	if slices.ContainsFunc(key, func(name string) bool { return table.Column(name) == nil }) {
		return "table " + table.Quoted() + " lacks a column of the new key", nil
	}
	if err := tx.AllowLongWork(); err != nil {
		return "", err
	}
	var violated bool
	err = tx.Query(violatesKeySQL.Render(keyedTable{table.Quoted(), key}), nil, []any{&violated}, nil)
	if violated {
		obstacle = "the new key is NULL or the same in some rows of table " + table.Quoted()
	}
	return obstacle, err
}

// checkMove says why the rows of an INSERT's old table can't be taken along, or returns "".
func (e *Edit) checkMove(tx *db.Tx, change *plan.InsertChange) (obstacle string, err error) {
	old, err := e.storedTableOf(tx, change)
	if err != nil {
		return "", err
	}
	table, err := FindTable(tx, change.Insert.Sink)
	if err != nil || table.OID == old.OID {
		return "", err
	}
	var shared bool
	err = tx.Query(writtenByOthersSQL, []any{e.Job.Name, old.Schema, old.Name}, []any{&shared}, nil)
	if shared {
		obstacle = "table " + old.Quoted() + " also holds another job's rows, which can't be told from those to take along"
	}
	return obstacle, err
}

// keyedTable is the data of statements on a table's key.
type keyedTable struct {
	Name string
	Key  []string
}

// KeyNames returns the names that a sink's key columns have in Postgres.
func KeyNames(sink *plan.Sink) (names []string) {
	for _, field := range statement.Pick(sink.Columns, sink.Key) {
		names = append(names, plan.Fold(field.Name))
	}
	return names
}

// FitTables takes the rows of renamed result tables along, and changes keys. It is given the
// sinks whose tables are new and empty, and leaves those that still are.
func (e *Edit) FitTables(tx *db.Tx, created map[*plan.Sink]bool) error {
	done := map[*plan.Sink]bool{}
	for _, change := range e.kept() {
		sink := change.Insert.Sink
		if sink.Table == nil || done[sink] {
			continue
		}
		done[sink] = true
		if change.Rekeyed {
			if err := changeKey(tx, sink); err != nil {
				return err
			}
		}
		if change.Moved {
			if err := e.moveRows(tx, change, created); err != nil {
				return err
			}
		}
	}
	return e.retireTables(tx)
}

func changeKey(tx *db.Tx, sink *plan.Sink) error {
	table, err := FindOwnTable(tx, sink)
	if err != nil || table == nil {
		return err
	}
	dropped, err := table.DropUnfitKey(tx)
	if err != nil || !dropped {
		return err
	}
	return table.AddKey(tx)
}

// moveRows copies the rows of an INSERT's old table into its new one, if that is empty. The old
// table stays as it is.
func (e *Edit) moveRows(tx *db.Tx, change *plan.InsertChange, created map[*plan.Sink]bool) error {
	sink := change.Insert.Sink
	old, err := e.storedTableOf(tx, change)
	if err != nil {
		return err
	}
	table, err := FindTable(tx, sink)
	if err != nil {
		return err
	}
	hasRows, err := result.HasRows(tx, table.Quoted())
	if err != nil {
		return err
	}
	switch {
	case hasRows: // it has been renamed or copied already
	case old.OID == table.OID:
		created[sink] = true // the old one is gone, so the retained rows are all that can be had
		return nil
	default:
		delete(created, sink)
		if err := copyRows(tx, sink, old, table); err != nil {
			return err
		}
	}
	label := strings.TrimPrefix(change.Was.Target, "table ")
	_, err = tx.Exec(inheritRecordSQL, e.Job.Name, label, table.Schema, table.Name)
	return err
}

func copyRows(tx *db.Tx, sink *plan.Sink, from, to *catalog.Table) error {
	copied := rowCopy{From: from.Quoted(), To: to.Quoted()}
	for _, field := range sink.Columns {
		if from.Column(field.Name) != nil && to.Column(field.Name) != nil {
			copied.Columns = append(copied.Columns, statement.Column{Name: plan.Fold(field.Name)})
		}
	}
	if len(copied.Columns) == 0 {
		return nil
	}
	err := tx.Script(copyRowsSQL.Render(copied))
	if db.HasCode(err, db.ClassData, db.ClassIntegrity, db.ClassRaised) {
		return db.Stopf("table %s doesn't take the rows of %s: %w; copy those that it is to have yourself, and start the job again", copied.To, copied.From, err)
	}
	return err
}

// rowCopy is the data of copyRowsSQL.
type rowCopy struct {
	From, To string
	Columns  []statement.Column
}

// retireTables moves the records of the tables that the job no longer writes to pgweir.dropped_tables.
func (e *Edit) retireTables(tx *db.Tx) error {
	var schemas, names []string
	var keyed []bool
	for _, sink := range e.Job.Sinks {
		if sink.Table == nil {
			continue
		}
		table, err := FindTable(tx, sink)
		if err != nil {
			return err
		}
		schemas = append(schemas, table.Schema)
		names = append(names, table.Name)
		keyed = append(keyed, len(sink.Key) > 0)
	}
	_, err := tx.Exec(retireTablesSQL, e.Job.Name, schemas, names, keyed)
	return err
}
