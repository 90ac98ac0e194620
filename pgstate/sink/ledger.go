package sink

import (
	"cmp"
	"fmt"
	"slices"

	"pgweir/internal/ingest"
	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/catalog"
	"pgweir/pgstate/db"
	"pgweir/pgstate/lineage"
	"pgweir/pgstate/statement"
	"pgweir/windows"
)

// ledger records each row that a job's stages have made for a sink, with its origin.
// A correction takes the origin's rows out of it, and so knows exactly what to
// remove. Where rows compete for one key of the sink, the newest window's wins.
type ledger struct {
	*statement.Relation
	sink  *Sink
	flows []*plan.Flow
}

func newLedger(s *Set, sink *Sink, flows []*plan.Flow) *ledger {
	// Stage numbers are stable, so the lowest one that writes the sink can name it.
	first := len(s.job.Stages)
	keyNamesWindow := true
	for _, flow := range flows {
		if flow.Stage != nil {
			first = min(first, flow.Stage.Number)
			key := statement.Pick(flow.Trace(), sink.declared.Key)
			// A stage that inherits its windows has their start as its first key.
			keyNamesWindow = keyNamesWindow && (lineage.NamesWindow(flow.Stage, key) ||
				flow.Stage.Inherits && slices.ContainsFunc(key, func(e *expr.Expr) bool { return lineage.CopiedColumn(e) == operator.WindowColumns }))
		}
	}
	l := &ledger{sink: sink, flows: flows, Relation: statement.OwnRelation(fmt.Sprintf("%s_r%d_written", s.prefix, first),
		fmt.Sprintf("The rows that job %s has made for %s, so that corrections can replace them.", s.job.Name, sink.declared.Name))}
	l.Columns = slices.Clone(originColumns)
	l.Indexes = [][]statement.Column{originIndex}
	for _, column := range sink.columns {
		l.Columns = append(l.Columns, statement.Column{Name: column.Name, Type: column.Type, Comment: "As written to " + sink.declared.Name + "."})
	}
	l.Keys = statement.Pick(sink.columns, sink.key)
	if len(l.Keys) > 0 {
		l.Indexes = append(l.Indexes, append(slices.Clone(l.Keys), originColumns[2]))
		l.KeepNewest = !keyNamesWindow
	}
	return l
}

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
	if err == nil {
		_, err = tx.Exec(l.SQL(forgetRetainedSQL), job)
	}
	return err
}

// originColumns say which group of which stage a row was made from.
var (
	originColumns = statement.ColumnsFor(operator.OriginColumns)
	originIndex   = statement.Pick(originColumns, []int{0, 2, 3})
)

func originValues(origin operator.Origin) []value.Value {
	return []value.Value{value.Int(int64(origin.Stage)), db.Timestamp(origin.Start), db.Timestamp(origin.End), value.Int(origin.Hash)}
}

// entry is a row of the ledger.
type entry struct {
	operator.Origin
	tuple pgwire.Tuple // the sink's part
}

func parseEntry(store *pgwire.Store, fields [][]byte) entry {
	return entry{
		operator.Origin{
			Stage: int(db.IntType.Decode(fields[0]).Int()), Hash: db.BigintType.Decode(fields[3]).Int(),
			Span: windows.Span{Start: db.DecodeMillis(fields[1]), End: db.DecodeMillis(fields[2])}, Replaces: true,
		},
		store.Keep(db.JoinFields(nil, fields[len(originColumns):])),
	}
}

// compareOrigins is the order in which rows win a key, as in the statement "newest".
func compareOrigins(a, b operator.Origin) int {
	return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.Start, b.Start), cmp.Compare(a.Stage, b.Stage), cmp.Compare(a.Hash, b.Hash))
}
