package pgstate

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// ledgerOutlet is one stage's way into a sink with a ledger.
type ledgerOutlet struct {
	*ledger
	encode  ingest.Encoder
	cleared *rowSet
	puts    []entry
	store   pgwire.Store
	tuple   pgwire.Tuple

	// byKey is set if a group tells its row's key. While the ledger is being filled, it
	// finds the rows that are in the table and not yet in the ledger.
	byKey      *direct
	unrecorded []entry
}

func (l *ledger) newOutlet(byKey *direct) *ledgerOutlet {
	return &ledgerOutlet{ledger: l, encode: l.sink.newEncoder(), cleared: newRowSet(typesOf(originColumns)...), byKey: byKey}
}

func (l *ledgerOutlet) clear(c *commit, env *expr.Env, o origin, head []value.Value) error {
	l.cleared.add(originValues(o)...)
	if l.byKey == nil || !c.republish {
		return nil
	}
	key, err := l.byKey.keyTuple(c, env, head)
	if key != nil {
		l.unrecorded = append(l.unrecorded, entry{o, l.store.Keep(key)})
	}
	return err
}

func (l *ledgerOutlet) put(c *commit, env *expr.Env, o origin, row []value.Value) (err error) {
	if l.tuple, err = l.encode(c.ctx, env, l.tuple[:0], row, false); err != nil {
		return err
	}
	// The ledger indexes the key, so it must refuse what an index can't hold.
	const maxIndexed = 2600
	if len(l.Keys) > 0 && len(l.tuple) > maxIndexed && len(l.tuple.Pick(nil, l.sink.key)) > maxIndexed {
		return fmt.Errorf("the primary key is longer than %d bytes", maxIndexed)
	}
	l.puts = append(l.puts, entry{o, l.store.Keep(l.tuple)})
	return nil
}

func (l *ledgerOutlet) full() bool { return outletIsFull(len(l.puts), l.store.Bytes) }

func (l *ledgerOutlet) flush(c *commit, p *publisher) error {
	gone := l.unrecorded
	err := l.cleared.run(c.session, l.sql("take by origin"), func(fields [][]byte) { gone = append(gone, parseEntry(&l.store, fields)) })
	l.markNew(gone)
	switch {
	case err != nil:
	case len(l.Keys) == 0:
		err = l.replaceRows(c, p, gone)
	case l.sink.hasLooseKey():
		err = l.replaceLooseWinners(c, p, gone)
	default:
		err = l.replaceWinners(c, p, gone)
	}
	l.puts = l.puts[:0]
	l.unrecorded = nil
	l.store = pgwire.Store{}
	return err
}

// markNew finds the puts that replace no row, though their window had been published.
func (l *ledgerOutlet) markNew(gone []entry) {
	had := make(map[int64]bool, len(gone))
	for _, e := range gone {
		had[e.Hash] = true
	}
	for i := range l.puts {
		l.puts[i].Replaces = l.puts[i].Replaces && had[l.puts[i].Hash]
	}
}

// record adds entries to the ledger.
func (l *ledger) record(c *commit, entries []entry) error {
	rows := newRowSet(typesOf(originColumns)...)
	for _, e := range entries {
		rows.add(originValues(e.origin)...)
	}
	tuples := rows.take()
	for i, e := range entries {
		tuples[i] = rows.store.Keep(tuples[i], e.tuple)
	}
	return cmp.Or(rows.err, c.copyRows(l.relation, tuples))
}

// putsOf returns writes whose units count through the entries, and their origins.
func putsOf(entries []entry) ([]ingest.Write, []origin) {
	writes := make([]ingest.Write, len(entries))
	origins := make([]origin, len(entries))
	for i, e := range entries {
		writes[i] = ingest.Write{Tuple: e.tuple, Unit: int32(i)}
		origins[i] = e.origin
	}
	return writes, origins
}

// replaceRows corrects a sink without a key, whose ledger holds just the rows that are
// in it. A row that comes out the same as before is left alone.
func (l *ledgerOutlet) replaceRows(c *commit, p *publisher, gone []entry) error {
	surplus := map[string]int{}
	for _, e := range gone {
		surplus[string(e.tuple)]++
	}
	var kept, fresh, stale []entry
	for _, e := range l.puts {
		if surplus[string(e.tuple)] > 0 {
			surplus[string(e.tuple)]--
			kept = append(kept, e)
		} else {
			fresh = append(fresh, e)
		}
	}
	for _, e := range gone {
		if surplus[string(e.tuple)] > 0 {
			surplus[string(e.tuple)]--
			stale = append(stale, e)
		}
	}
	removes, _ := putsOf(stale)
	stay, err := l.sink.retract(c, removes)
	if err != nil {
		return err
	}
	// A row that can't be deleted stays in the ledger, and its successor waits.
	held := map[place]bool{}
	for unit, found := range stay {
		kept = append(kept, stale[unit])
		held[placeOf(stale[unit].origin)] = true
		p.addRefusal(undeletableRow(stale[unit].origin, found))
	}
	fresh = slices.DeleteFunc(fresh, func(e entry) bool { return held[placeOf(e.origin)] })
	written, err := l.add(c, p, fresh)
	if err != nil {
		return err
	}
	return l.record(c, append(kept, written...))
}

// add puts entries in a sink without a key, and returns those that it took, as it
// stored them.
func (l *ledgerOutlet) add(c *commit, p *publisher, fresh []entry) (written []entry, err error) {
	var refused faults
	writes, origins := putsOf(fresh)
	if table := l.sink.table; table != nil && table.rewrites {
		if refused, err = table.putAndRead(c, writes); err != nil {
			return nil, err
		}
		writes = where(writes, func(w ingest.Write) bool { return w.Tuple != nil })
		p.tellFates(origins, refused)
		err = l.sink.announce(c, nil, writes, func(unit int32) bool { return origins[unit].Replaces })
	} else {
		refused, err = l.sink.publish(c, p, writes, origins, nil)
	}
	for _, write := range accepted(writes, refused) {
		written = append(written, entry{origins[write.Unit], write.Tuple})
	}
	return written, err
}

// keyConflict is the rows that have held, and that will hold, one key of the sink.
type keyConflict struct {
	before, after *entry
}

func newer(holder, rival *entry) *entry {
	if holder == nil || compareOrigins(rival.origin, holder.origin) > 0 {
		return rival
	}
	return holder
}

// replaceWinners corrects a sink with a key.
func (l *ledgerOutlet) replaceWinners(c *commit, p *publisher, gone []entry) error {
	var keys []pgwire.Tuple
	conflicts := map[string]*keyConflict{}
	conflictFor := func(e *entry) *keyConflict {
		l.tuple = e.tuple.Pick(l.tuple[:0], l.sink.key)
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
		return cmp.Or(compareOrigins(a.origin, b.origin), bytes.Compare(b.tuple, a.tuple))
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
	err := c.bulk(l.sql("newest"), typesOf(l.Keys), keys, func(fields [][]byte) {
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
		if conflict.before != nil && conflict.after != nil && !p.st.hasRefusals && bytes.Equal(conflict.before.tuple, conflict.after.tuple) {
			continue
		}
		if conflict.before != nil {
			removed = append(removed, *conflict.before)
		}
		if conflict.after != nil {
			winners = append(winners, *conflict.after)
		}
	}
	if err := l.replace(c, p, removed, winners); err != nil {
		return err
	}
	return l.record(c, kept)
}

// replace removes the keys of some entries from the sink, unless a winner takes them. A
// row that can't be deleted goes back into the ledger, where the next try finds it.
func (l *ledgerOutlet) replace(c *commit, p *publisher, removed, winners []entry) error {
	var writes []ingest.Write
	for i, e := range removed {
		writes = append(writes, ingest.Write{Tuple: e.tuple, Remove: true, Unit: removalUnit(i)})
	}
	puts, origins := putsOf(winners)
	_, err := l.sink.publish(c, p, append(writes, puts...), origins, func(i int) func(fault) error {
		stays := removed[i]
		return func(found fault) error {
			return cmp.Or(l.record(c, []entry{stays}), p.undeletable(stays.origin)(found))
		}
	})
	return err
}
