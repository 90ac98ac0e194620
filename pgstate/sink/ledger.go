package sink

import (
	"cmp"
	"fmt"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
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
	// An edit that renumbers the stages renames the ledger with them.
	first := lineage.FirstStage(flows)
	keyNamesWindow := true
	for _, flow := range flows {
		if flow.Stage != nil {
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

// forget drops a stage's rows of the windows that end in some spans, limit rows at a time.
func (l *ledger) forget(publisher *Publisher, ends []windows.Span, limit int) (err error) {
	starts, afters := db.SplitSpans(windows.Union(ends))
	// The stage forgets its slices now, so nothing would bring a later commit back here.
	for deleted := int64(limit); deleted == int64(limit) && err == nil; {
		deleted, err = publisher.sinks.Current.Exec(l.SQL(purgeLedgerSQL), starts, afters, limit, publisher.stage.Number)
	}
	return err
}

// originColumns say which group of which stage a row was made from.
var (
	originColumns = statement.ColumnsFor(operator.OriginColumns)
	originIndex   = statement.Pick(originColumns, []int{0, 2, 3})
)

func originValues(origin operator.Origin) []value.Value { return appendOrigin(nil, origin) }

func appendOrigin(dst []value.Value, origin operator.Origin) []value.Value {
	return append(dst, value.Int(int64(origin.Stage)), db.Timestamp(origin.Start), db.Timestamp(origin.End), value.Int(origin.Hash))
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

// compareOrigins is the order in which rows win a key, as in newest_rows_of_keys.sql.
func compareOrigins(a, b operator.Origin) int {
	return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.Start, b.Start), cmp.Compare(a.Stage, b.Stage), cmp.Compare(a.Hash, b.Hash))
}

// originKey is the fields that identify an origin, as the key of a map.
type originKey struct {
	windows.Span
	hash  int64
	stage int
}

func originKeyOf(origin operator.Origin) originKey {
	return originKey{origin.Span, origin.Hash, origin.Stage}
}
