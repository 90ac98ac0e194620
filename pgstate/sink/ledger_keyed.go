package sink

import (
	"bytes"
	"cmp"
	"slices"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/pgstate/result"
	"pgweir/pgstate/statement"
)

// keyConflict is the rows that have held, and that will hold, one key of the sink.
type keyConflict struct {
	before, after *entry
}

// newer returns the entry that wins a key. holder may be nil.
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
		conflict := conflictFor(&l.puts[i])
		winner := newer(conflict.after, &l.puts[i])
		if winner != conflict.after || l.keepsCopies {
			kept = append(kept, l.puts[i])
		}
		conflict.after = winner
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
		stays := entry{removed[i].Origin, slices.Clone(removed[i].tuple)}
		return func(found result.Fault) error {
			return cmp.Or(l.record(commit, []entry{stays}), publisher.undeletable(stays.Origin)(found))
		}
	})
	return err
}
