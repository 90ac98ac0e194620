package sink

import (
	"fmt"

	"pgweir/internal/ingest"
	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// ledgerOutlet is one stage's way into a sink with a ledger.
type ledgerOutlet struct {
	*ledger
	encode  ingest.Encoder
	cleared *db.RowSet
	puts    []entry
	store   pgwire.Store
	tuple   pgwire.Tuple

	// byKey is set if a group tells its row's key. While the ledger is being filled, it
	// finds the rows that are in the table and not yet in the ledger.
	byKey      *directOutlet
	unrecorded []entry
	// keepsCopies is set if the rows of one origin are equal, and are taken back one by one.
	keepsCopies bool
}

func (l *ledger) newOutlet(byKey *directOutlet) *ledgerOutlet {
	return &ledgerOutlet{ledger: l, encode: l.sink.NewEncoder(), cleared: db.NewRowSet(statement.TypesOf(originColumns)...), byKey: byKey}
}

func (l *ledgerOutlet) clear(commit *Commit, env *expr.Env, origin operator.Origin, head []value.Value) error {
	l.cleared.Add(originValues(origin)...)
	if l.byKey == nil || !commit.Republish {
		return nil
	}
	key, err := l.byKey.keyTuple(commit, env, head)
	if key != nil {
		l.unrecorded = append(l.unrecorded, entry{origin, l.store.Keep(key)})
	}
	return err
}

func (l *ledgerOutlet) put(commit *Commit, env *expr.Env, origin operator.Origin, row []value.Value) (err error) {
	l.tuple, err = l.encode(commit.Context, env, l.tuple[:0], row, false)
	if err != nil {
		return err
	}
	if err := l.checkKeyLength(l.tuple); err != nil {
		return err
	}
	l.puts = append(l.puts, entry{origin, l.store.Keep(l.tuple)})
	return nil
}

// checkKeyLength refuses a row whose key the ledger's index couldn't hold.
func (l *ledger) checkKeyLength(tuple pgwire.Tuple) error {
	const maxIndexed = 2600
	if len(l.Keys) > 0 && len(tuple) > maxIndexed && len(tuple.Pick(nil, l.sink.key)) > maxIndexed {
		return fmt.Errorf("the primary key is longer than %d bytes", maxIndexed)
	}
	return nil
}

func (l *ledgerOutlet) full() bool { return outletIsFull(len(l.puts), l.store.Bytes) }

func (l *ledgerOutlet) flush(commit *Commit, publisher *Publisher) error {
	gone, err := l.takeCleared(commit)
	if err != nil {
		return err
	}
	l.markNew(gone)
	return l.settle(commit, publisher, gone)
}

// takeCleared takes the rows of the cleared origins out of the ledger.
func (l *ledgerOutlet) takeCleared(commit *Commit) ([]entry, error) {
	gone := l.unrecorded
	err := l.cleared.Run(commit.Tx, l.SQL(takeByOriginSQL), func(fields [][]byte) { gone = append(gone, parseEntry(&l.store, fields)) })
	return gone, err
}

// settle records the puts, and changes the sink by them and by the rows that are gone.
func (l *ledgerOutlet) settle(commit *Commit, publisher *Publisher, gone []entry) error {
	defer l.release()
	switch {
	case len(l.Keys) == 0:
		return l.replaceRows(commit, publisher, gone)
	case l.sink.hasLooseKey():
		return l.replaceLooseWinners(commit, publisher, gone)
	default:
		return l.replaceWinners(commit, publisher, gone)
	}
}

func (l *ledgerOutlet) release() {
	l.puts = l.puts[:0]
	l.unrecorded = nil
	l.store = pgwire.Store{}
}

// markNew finds the puts that replace no row, though their window had been published.
func (l *ledgerOutlet) markNew(gone []entry) {
	had := make(map[int64]bool, len(gone))
	for _, row := range gone {
		had[row.Hash] = true
	}
	for i := range l.puts {
		l.puts[i].Replaces = l.puts[i].Replaces && had[l.puts[i].Hash]
	}
}

// record adds entries to the ledger, in the background.
func (l *ledger) record(commit *Commit, entries []entry) error {
	rows := db.NewRowSet(statement.TypesOf(originColumns)...)
	rows.Tuples = make([]pgwire.Tuple, 0, len(entries))
	var origin []value.Value
	for i := range entries {
		origin = appendOrigin(origin[:0], entries[i].Origin)
		rows.AddBefore(entries[i].tuple, origin...)
	}
	if rows.Err != nil {
		return rows.Err
	}
	return rows.Copy(commit.Tx, l.Relation)
}

// putsOf returns writes whose units count through the entries, and their origins.
func putsOf(entries []entry) ([]ingest.Write, []operator.Origin) {
	writes := make([]ingest.Write, len(entries))
	origins := make([]operator.Origin, len(entries))
	for i, row := range entries {
		writes[i] = ingest.Write{Tuple: row.tuple, Unit: int32(i)}
		origins[i] = row.Origin
	}
	return writes, origins
}
