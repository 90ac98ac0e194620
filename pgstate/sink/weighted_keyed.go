package sink

import (
	"slices"

	"pgweir/internal/ingest"
	"pgweir/pgstate/result"
)

// writeByKey writes to a sink whose key no two of the stage's rows share, or whose rows are
// never taken back. A key's last change is all that counts.
func (w *weightedOutlet) writeByKey(commit *Commit) error {
	refused, err := w.takeRefused()
	if err != nil {
		return err
	}
	rows := w.rows
	if rows[0].weight == 0 {
		rows = refused // any other change of a key supersedes its refusal
	}
	writes := make([]ingest.Write, len(rows))
	for i, row := range rows {
		writes[i] = ingest.Write{Tuple: row.tuple, Remove: row.weight < 0, Unit: int32(i)}
	}
	faults, err := w.sink.apply(commit, writeSet{
		writes:        writes,
		corrects:      func(unit int32) bool { return rows[unit].Replaces },
		onUndeletable: func(unit int32) func(result.Fault) error { return w.undeletable(rows[unit]) },
	})
	if err != nil {
		return err
	}
	if len(faults) > 0 {
		dropSuperseded(faults, result.Spellings(writes, w.sink.key))
	}
	for i, row := range rows {
		if found, isRefused := faults[int32(i)]; isRefused {
			w.publisher.addCounted(w.refusalOf(row, 1, found))
		} else if row.weight > 0 {
			w.publisher.wrote(row.Origin)
		}
	}
	// A later flush of this commit must find these refusals.
	return w.publisher.Flush()
}

// dropSuperseded forgets the faults of the writes that aren't the last of their key.
func dropSuperseded(faults result.Faults, keys []string) {
	last := lastOfEachKey(keys)
	for unit := range faults {
		if _, isLast := slices.BinarySearch(last, int(unit)); !isLast {
			delete(faults, unit)
		}
	}
}

// undeletable returns a function that stores why a row stays in the table. It may be called
// at the end of the commit.
func (w *weightedOutlet) undeletable(row weightedRow) func(result.Fault) error {
	row.tuple = slices.Clone(row.tuple)
	return func(found result.Fault) error {
		return w.publisher.countRefusals([]refusal{w.refusalOf(row, -1, found)})
	}
}

// writeWinners writes to a sink whose key several rows may have. The ledger holds them all,
// and the sink the one that wins.
func (w *weightedOutlet) writeWinners(commit *Commit) error {
	refused, err := w.takeRefused()
	if err != nil {
		return err
	}
	w.origins()
	// The ledger still holds a row that couldn't be deleted, and one that the table refused.
	for i := range refused {
		refused[i].weight = min(refused[i].weight, 0)
	}
	rows := sumWeights(append(w.rows, refused...))
	mayBeRecorded := func(row weightedRow) bool { return row.weight <= 0 || len(refused) > 0 }
	gone, kept, err := w.takeCopies(commit, rows, mayBeRecorded)
	if err != nil {
		return err
	}
	w.ledger.puts = append(w.ledger.puts, kept...)
	for _, row := range rows {
		for range row.weight {
			w.ledger.puts = append(w.ledger.puts, row.entry)
		}
	}
	if err := w.ledger.settle(commit, w.publisher, gone); err != nil {
		return err
	}
	return w.publisher.Flush()
}

// takeCopies takes all copies of some rows out of the ledger. It returns them, and those of
// them that the rows' weights don't take back.
func (w *weightedOutlet) takeCopies(commit *Commit, rows []weightedRow, wanted func(weightedRow) bool) (taken, kept []entry, err error) {
	takenBack := map[originKey]int64{}
	for _, row := range rows {
		if wanted(row) {
			w.ledger.cleared.Add(originValues(row.Origin)...)
			takenBack[originKeyOf(row.Origin)] = -row.weight
		}
	}
	taken, err = w.ledger.takeCleared(commit)
	for _, held := range taken {
		if key := originKeyOf(held.Origin); takenBack[key] > 0 {
			takenBack[key]--
		} else {
			kept = append(kept, held)
		}
	}
	return taken, kept, err
}
