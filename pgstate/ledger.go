package pgstate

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
	"pgweir/windows"
)

// ledger records each row that a job's stages have made for a sink, with its origin.
// A correction takes the origin's rows out of it, and so knows exactly what to
// remove. Where rows compete for one key of the sink, the newest window's wins.
type ledger struct {
	*relation
	sink  *sink
	flows []*plan.Flow
}

func newLedger(s *Store, sink *sink, flows []*plan.Flow) *ledger {
	// Stage numbers are stable, so the lowest one that writes the sink can name it.
	first, keyNamesWindow := len(s.job.Stages), true
	for _, flow := range flows {
		if flow.Stage != nil {
			first = min(first, flow.Stage.Number)
			key := pick(flow.Trace(), sink.declared.Key)
			// A stage that inherits its windows has their start as its first key.
			keyNamesWindow = keyNamesWindow && (namesWindow(flow.Stage, key) ||
				flow.Stage.Inherits && slices.ContainsFunc(key, func(e *expr.Expr) bool { return copied(e) == operator.WindowColumns }))
		}
	}
	l := &ledger{sink: sink, flows: flows, relation: ownRelation(fmt.Sprintf("%s_r%d_written", s.prefix, first),
		fmt.Sprintf("The rows that job %s has made for %s, so that corrections can replace them.", s.job.Name, sink.declared.Name))}
	l.Columns, l.Indexes = slices.Clone(originColumns), [][]column{originIndex}
	for _, c := range sink.columns {
		l.Columns = append(l.Columns, column{Name: c.Name, Type: c.Type, Comment: "As written to " + sink.declared.Name + "."})
	}
	if l.Keys = pick(sink.columns, sink.key); len(l.Keys) > 0 {
		l.Indexes, l.KeepNewest = append(l.Indexes, append(slices.Clone(l.Keys), originColumns[2])), !keyNamesWindow
	}
	return l
}

// create makes the ledger, or fits it to the sink as that is now. It reports whether
// it has taken all rows out of the sink, to be published again.
func (l *ledger) create(tx *session, job string, sinkIsNew bool) (emptied bool, err error) {
	if err := l.dropKeyIndex(tx); err != nil {
		return false, err
	}
	if emptied, err = l.fit(tx, job, sinkIsNew); err != nil {
		return false, err
	}
	return emptied, l.createKeyIndex(tx)
}

func (l *ledger) fit(tx *session, job string, sinkIsNew bool) (emptied bool, err error) {
	stored, err := inspectOwn(tx, l.relation)
	switch {
	case err != nil:
		return false, err
	case stored == nil:
		// A job that has run without a ledger fills it by publishing its rows again.
		tx.later(fixed("ask to republish"), job)
		return false, tx.script(l.sql("create"))
	case sinkIsNew:
		return true, tx.script("DROP TABLE " + l.Name + ";" + l.sql("create"))
	}
	change := reshape{Name: l.Name}
	var shared []column
	for _, c := range l.Columns {
		i := slices.IndexFunc(stored, func(old column) bool { return old.Name == c.Name })
		if i < 0 {
			change.Add = append(change.Add, c)
			continue
		}
		if shared = append(shared, c); stored[i].Type.OID != c.Type.OID {
			change.Retype = append(change.Retype, c)
		}
		stored = slices.Delete(stored, i, i+1)
	}
	change.Drop, emptied = stored, len(stored)+len(change.Add) > 0
	if emptied || len(change.Retype) > 0 {
		err = tx.script(render("reshape", change))
	}
	if emptied && err == nil {
		err = l.withdraw(tx, job, shared)
	}
	return emptied, err
}

// withdraw takes the retained rows out of a table whose columns have been edited,
// knowing them by those that remain.
func (l *ledger) withdraw(tx *session, job string, shared []column) error {
	table := l.sink.table
	if table == nil {
		return nil // a topic's columns never change
	}
	narrow := table.narrow(shared)
	if len(narrow.Columns) == 0 {
		return stop("the edit changes every column of %s, so the rows written earlier can't be found to be replaced; "+
			"change them over two edits, or start again with pgweir reset", table.Name)
	}
	if _, err := tx.exec(render("retained ledger", relation{Name: l.Name, Columns: narrow.Columns}), job); err != nil {
		return err
	}
	var rows []ingest.Write
	err := tx.fetch("ledger", func(fields [][]byte) {
		rows = append(rows, ingest.Write{Tuple: join(nil, fields), Unit: int32(len(rows))})
	}, func() error {
		stay, err := narrow.retract(&commit{session: tx}, rows)
		for _, found := range stay {
			return stop("the edit replaces the rows of %s, and one can't be deleted: %s", table.Name, found.reason)
		}
		rows = rows[:0]
		return err
	})
	if err == nil {
		_, err = tx.exec(l.sql("forget retained"), job)
	}
	return err
}

// originColumns say which group of which stage a row was made from.
var (
	originColumns = columnsFor(operator.OriginColumns)
	originIndex   = pick(originColumns, []int{0, 2, 3})
)

func originValues(o origin) []value.Value {
	return []value.Value{value.Int(int64(o.Stage)), stamp(o.Start), stamp(o.End), value.Int(o.Hash)}
}

// entry is a row of the ledger.
type entry struct {
	origin
	tuple pgwire.Tuple // the sink's part
}

func parseEntry(store *pgwire.Store, fields [][]byte) entry {
	return entry{
		origin{
			Stage: int(intType.Decode(fields[0]).Int()), Hash: bigintType.Decode(fields[3]).Int(),
			Span: windows.Span{Start: unstamp(fields[1]), End: unstamp(fields[2])}, Replaces: true,
		},
		store.Keep(join(nil, fields[len(originColumns):])),
	}
}

// compareOrigins is the order in which rows win a key, as in the statement "newest".
func compareOrigins(a, b origin) int {
	return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.Start, b.Start), cmp.Compare(a.Stage, b.Stage), cmp.Compare(a.Hash, b.Hash))
}
