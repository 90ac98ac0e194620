package sink

import (
	"slices"

	"pgweir/internal/ingest"
	"pgweir/pgstate/result"
)

// replaceRows corrects a sink without a key, whose ledger holds just the rows that are
// in it. A row that comes out the same as before is left alone.
func (l *ledgerOutlet) replaceRows(commit *Commit, publisher *Publisher, gone []entry) error {
	surplus := map[string]int{}
	for _, row := range gone {
		surplus[string(row.tuple)]++
	}
	var kept, stale []entry
	fresh := l.puts[:0]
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
		held[originKeyOf(stale[unit].Origin)] = true
		publisher.addRefusal(undeletableRow(stale[unit].Origin, found))
	}
	fresh = slices.DeleteFunc(fresh, func(row entry) bool { return held[originKeyOf(row.Origin)] })
	written, err := l.add(commit, publisher, fresh)
	if err != nil {
		return err
	}
	return l.record(commit, append(written, kept...))
}

// add puts entries in a sink without a key, and returns those that it took, as it
// stored them, in the entries' place.
func (l *ledgerOutlet) add(commit *Commit, publisher *Publisher, fresh []entry) (written []entry, err error) {
	var refused result.Faults
	writes, origins := putsOf(fresh)
	if l.sink.rewritesRows() {
		writes, refused, err = l.sink.putRewritten(commit, writes, func(unit int32) bool { return origins[unit].Replaces })
		publisher.countOutcomes(origins, refused)
	} else {
		refused, err = l.sink.publish(commit, publisher, writes, origins, nil)
	}
	written = fresh[:0]
	for _, write := range result.Accepted(writes, refused) {
		written = append(written, entry{origins[write.Unit], write.Tuple})
	}
	return written, err
}

// rewritesRows reports whether a trigger may store a row otherwise than it is given.
func (s *Sink) rewritesRows() bool { return s.table != nil && s.table.Rewrites }

// putRewritten adds rows to such a table, and returns those that it took, as it stored them.
func (s *Sink) putRewritten(commit *Commit, writes []ingest.Write, corrects func(unit int32) bool) ([]ingest.Write, result.Faults, error) {
	refused, err := s.table.PutAndRead(commit.Tx, writes)
	if err != nil {
		return nil, nil, err
	}
	stored := result.Where(writes, func(w ingest.Write) bool { return w.Tuple != nil && !refused.Has(w.Unit) })
	return stored, refused, s.announce(commit, nil, stored, corrects)
}
