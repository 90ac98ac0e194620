package sink

import (
	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/pgstate/result"
)

// writeByValue writes to a sink without a key, where a row is found by all its values.
func (w *weightedOutlet) writeByValue(commit *Commit) error {
	rows := w.rows
	if w.ledger != nil || !w.onlyAdds() {
		refused, err := w.takeRefused()
		if err != nil {
			return err
		}
		w.origins()
		rows = sumWeights(append(rows, refused...))
	}
	if err := w.remove(commit, rows); err != nil {
		return err
	}
	if err := w.put(commit, rows); err != nil {
		return err
	}
	// A later flush of this commit must find these refusals.
	return w.publisher.Flush()
}

// copiesOf returns a write for each copy of the rows whose weights have a sign. A write's
// unit is its own position, and from has that of its row.
func copiesOf(rows []weightedRow, sign int64) (writes []ingest.Write, from []int) {
	var copies int64
	for _, row := range rows {
		copies += max(row.weight*sign, 0)
	}
	writes = make([]ingest.Write, 0, copies)
	from = make([]int, 0, copies)
	for i, row := range rows {
		for range row.weight * sign {
			writes = append(writes, ingest.Write{Tuple: row.tuple, Unit: int32(len(writes))})
			from = append(from, i)
		}
	}
	return writes, from
}

func (w *weightedOutlet) remove(commit *Commit, rows []weightedRow) error {
	if w.sink.topic != nil && !w.sink.declared.Topic.Changes {
		return nil // such a topic gets each version of a row, and no deletions
	}
	writes, from := copiesOf(rows, -1)
	var kept []entry
	if w.ledger != nil {
		var err error
		kept, err = w.findRewritten(commit, rows, writes, from)
		if err != nil {
			return err
		}
	}
	stay, err := w.sink.retract(commit, writes)
	if err != nil {
		return err
	}
	for unit, found := range stay {
		row := rows[from[unit]]
		w.publisher.addCounted(w.refusalOf(row, -1, found))
		kept = append(kept, entry{row.Origin, writes[unit].Tuple})
	}
	if w.ledger == nil {
		return nil
	}
	return w.ledger.record(commit, kept)
}

// findRewritten gives each removal the row as the table's trigger stored it. It returns the
// ledger's other copies of those rows, which are to be recorded again.
func (w *weightedOutlet) findRewritten(commit *Commit, rows []weightedRow, removals []ingest.Write, from []int) (kept []entry, err error) {
	taken, kept, err := w.takeCopies(commit, rows, func(row weightedRow) bool { return row.weight < 0 })
	stored := map[originKey][]pgwire.Tuple{}
	for _, held := range taken {
		stored[originKeyOf(held.Origin)] = append(stored[originKeyOf(held.Origin)], held.tuple)
	}
	for i := range removals {
		if key := originKeyOf(rows[from[i]].Origin); len(stored[key]) > 0 {
			removals[i].Tuple = stored[key][0]
			stored[key] = stored[key][1:]
		}
	}
	return kept, err
}

func (w *weightedOutlet) put(commit *Commit, rows []weightedRow) error {
	writes, from := copiesOf(rows, 1)
	corrects := func(unit int32) bool { return rows[from[unit]].Replaces }
	var (
		faults result.Faults
		err    error
	)
	if w.ledger == nil {
		faults, err = w.sink.apply(commit, writeSet{writes: writes, corrects: corrects})
	} else {
		faults, err = w.putAndRecord(commit, writes, corrects, func(unit int32) weightedRow { return rows[from[unit]] })
	}
	if err != nil {
		return err
	}
	for unit, i := range from {
		if found, isRefused := faults[int32(unit)]; isRefused {
			w.publisher.addCounted(w.refusalOf(rows[i], 1, found))
		} else {
			w.publisher.wrote(rows[i].Origin)
		}
	}
	return nil
}

// putAndRecord adds rows to a table whose trigger rewrites them, and records them as stored.
func (w *weightedOutlet) putAndRecord(commit *Commit, writes []ingest.Write, corrects func(int32) bool, rowOf func(int32) weightedRow) (result.Faults, error) {
	defer w.ledger.release()
	if len(writes) == 0 {
		return nil, nil
	}
	stored, faults, err := w.sink.putRewritten(commit, writes, corrects)
	if err != nil {
		return nil, err
	}
	entries := make([]entry, len(stored))
	for i, write := range stored {
		entries[i] = entry{rowOf(write.Unit).Origin, write.Tuple}
	}
	return faults, w.ledger.record(commit, entries)
}
