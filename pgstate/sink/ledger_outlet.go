package sink

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"pgweir/internal/ingest"
	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/result"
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
	// The ledger indexes the key, so it must refuse what an index can't hold.
	const maxIndexed = 2600
	if len(l.Keys) > 0 && len(l.tuple) > maxIndexed && len(l.tuple.Pick(nil, l.sink.key)) > maxIndexed {
		return fmt.Errorf("the primary key is longer than %d bytes", maxIndexed)
	}
	l.puts = append(l.puts, entry{origin, l.store.Keep(l.tuple)})
	return nil
}

func (l *ledgerOutlet) full() bool { return outletIsFull(len(l.puts), l.store.Bytes) }

func (l *ledgerOutlet) flush(commit *Commit, publisher *Publisher) error {
	gone := l.unrecorded
	err := l.cleared.Run(commit.Tx, l.SQL(takeByOriginSQL), func(fields [][]byte) { gone = append(gone, parseEntry(&l.store, fields)) })
	l.markNew(gone)
	switch {
	case err != nil:
	case len(l.Keys) == 0:
		err = l.replaceRows(commit, publisher, gone)
	case l.sink.hasLooseKey():
		err = l.replaceLooseWinners(commit, publisher, gone)
	default:
		err = l.replaceWinners(commit, publisher, gone)
	}
	l.puts = l.puts[:0]
	l.unrecorded = nil
	l.store = pgwire.Store{}
	return err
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

// record adds entries to the ledger.
func (l *ledger) record(commit *Commit, entries []entry) error {
	rows := db.NewRowSet(statement.TypesOf(originColumns)...)
	for _, row := range entries {
		rows.Add(originValues(row.Origin)...)
	}
	tuples := rows.Take()
	for i, row := range entries {
		tuples[i] = rows.Store.Keep(tuples[i], row.tuple)
	}
	return cmp.Or(rows.Err, commit.CopyRows(l.Relation, tuples))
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

// replaceRows corrects a sink without a key, whose ledger holds just the rows that are
// in it. A row that comes out the same as before is left alone.
func (l *ledgerOutlet) replaceRows(commit *Commit, publisher *Publisher, gone []entry) error {
	surplus := map[string]int{}
	for _, row := range gone {
		surplus[string(row.tuple)]++
	}
	var kept, fresh, stale []entry
	for _, row := range l.puts {
		if surplus[string(row.tuple)] > 0 {
			surplus[string(row.tuple)]--
			kept = append(kept, row)
		} else {
			fresh = append(fresh, row)
		}
	}
	for _, row := range gone {
		if surplus[string(row.tuple)] > 0 {
			surplus[string(row.tuple)]--
			stale = append(stale, row)
		}
	}
	removes, _ := putsOf(stale)
	stay, err := l.sink.retract(commit, removes)
	if err != nil {
		return err
	}
	// A row that can't be deleted stays in the ledger, and its successor waits.
	held := map[originKey]bool{}
	for unit, found := range stay {
		kept = append(kept, stale[unit])
		held[keyOf(stale[unit].Origin)] = true
		publisher.addRefusal(undeletableRow(stale[unit].Origin, found))
	}
	fresh = slices.DeleteFunc(fresh, func(row entry) bool { return held[keyOf(row.Origin)] })
	written, err := l.add(commit, publisher, fresh)
	if err != nil {
		return err
	}
	return l.record(commit, append(kept, written...))
}

// add puts entries in a sink without a key, and returns those that it took, as it
// stored them.
func (l *ledgerOutlet) add(commit *Commit, publisher *Publisher, fresh []entry) (written []entry, err error) {
	var refused result.Faults
	writes, origins := putsOf(fresh)
	if table := l.sink.table; table != nil && table.Rewrites {
		refused, err = table.PutAndRead(commit.Tx, writes)
		if err != nil {
			return nil, err
		}
		writes = result.Where(writes, func(w ingest.Write) bool { return w.Tuple != nil })
		publisher.countOutcomes(origins, refused)
		err = l.sink.announce(commit, nil, writes, func(unit int32) bool { return origins[unit].Replaces })
	} else {
		refused, err = l.sink.publish(commit, publisher, writes, origins, nil)
	}
	for _, write := range result.Accepted(writes, refused) {
		written = append(written, entry{origins[write.Unit], write.Tuple})
	}
	return written, err
}

// keyConflict is the rows that have held, and that will hold, one key of the sink.
type keyConflict struct {
	before, after *entry
}

func newer(holder, rival *entry) *entry {
	if holder == nil || compareOrigins(rival.Origin, holder.Origin) > 0 {
		return rival
	}
	return holder
}

// replaceWinners corrects a sink with a key.
func (l *ledgerOutlet) replaceWinners(commit *Commit, publisher *Publisher, gone []entry) error {
	var keys []pgwire.Tuple
	conflicts := map[string]*keyConflict{}
	conflictFor := func(row *entry) *keyConflict {
		l.tuple = row.tuple.Pick(l.tuple[:0], l.sink.key)
		if conflicts[string(l.tuple)] == nil {
			keys = append(keys, l.store.Keep(l.tuple))
			conflicts[string(l.tuple)] = &keyConflict{}
		}
		return conflicts[string(l.tuple)]
	}
	for i := range gone {
		conflict := conflictFor(&gone[i])
		conflict.before = newer(conflict.before, &gone[i])
	}
	// Of one origin's rows with one key, only the greatest is recorded.
	slices.SortFunc(l.puts, func(a, b entry) int {
		return cmp.Or(compareOrigins(a.Origin, b.Origin), bytes.Compare(b.tuple, a.tuple))
	})
	var kept []entry
	for i := range l.puts {
		if conflict := conflictFor(&l.puts[i]); newer(conflict.after, &l.puts[i]) != conflict.after {
			conflict.after = &l.puts[i]
			kept = append(kept, l.puts[i])
		}
	}
	if len(keys) == 0 {
		return nil
	}
	err := commit.Bulk(l.SQL(newestRowsOfKeysSQL), statement.TypesOf(l.Keys), keys, func(fields [][]byte) {
		other := parseEntry(&l.store, fields)
		conflict := conflictFor(&other)
		conflict.before = newer(conflict.before, &other)
		conflict.after = newer(conflict.after, &other)
	})
	if err != nil {
		return err
	}
	var removed, winners []entry
	for _, key := range keys {
		conflict := conflicts[string(key)]
		// A row that was refused is in the ledger but not in the sink.
		if conflict.before != nil && conflict.after != nil && !publisher.HasRefusals && bytes.Equal(conflict.before.tuple, conflict.after.tuple) {
			continue
		}
		if conflict.before != nil {
			removed = append(removed, *conflict.before)
		}
		if conflict.after != nil {
			winners = append(winners, *conflict.after)
		}
	}
	if err := l.replace(commit, publisher, removed, winners); err != nil {
		return err
	}
	return l.record(commit, kept)
}

// replace removes the keys of some entries from the sink, unless a winner takes them. A
// row that can't be deleted goes back into the ledger, where the next try finds it.
func (l *ledgerOutlet) replace(commit *Commit, publisher *Publisher, removed, winners []entry) error {
	var writes []ingest.Write
	for i, row := range removed {
		writes = append(writes, ingest.Write{Tuple: row.tuple, Remove: true, Unit: removalUnit(i)})
	}
	puts, origins := putsOf(winners)
	_, err := l.sink.publish(commit, publisher, append(writes, puts...), origins, func(i int) func(result.Fault) error {
		stays := removed[i]
		return func(found result.Fault) error {
			return cmp.Or(l.record(commit, []entry{stays}), publisher.undeletable(stays.Origin)(found))
		}
	})
	return err
}
