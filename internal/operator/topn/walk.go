package topn

import (
	"bytes"
	"slices"

	"pgweir/internal/operator/ranking"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// walk goes through one partition's stored rows and changes together, in their order, and
// numbers the rows as they were and as they become.
type walk struct {
	*merger
	partition *partition
	changes   []entry       // those that the walk has not reached
	read      []storedEntry // the stored rows that it has been given and not reached
	pageRows  int           // how many rows of the page in hand it has reached
	lastKey   []byte        // the sort key of the last of those
	done      bool

	before, after ranking.Counter
	peers         []byte // the ORDER BY part of the last row's sort key
	moves         []move // not yet emitted
}

func (m *merger) newWalk(p *partition) walk {
	return walk{merger: m, partition: p, changes: p.entries, before: m.newCounter(), after: m.newCounter()}
}

// unread returns the bounds of a scan's range for the stored rows that are still to come.
func (w *walk) unread() []value.Value {
	from := w.partition.prefix
	if !w.table.sortsRows {
		return []value.Value{value.Bytes(from)}
	}
	if w.lastKey != nil {
		from = slices.Concat(w.lastKey, []byte{0})
	}
	return []value.Value{value.Bytes(from), value.Bytes(slices.Concat(w.partition.prefix, []byte{afterPartition}))}
}

// endPage is called when a page of at most so many rows has been read.
func (w *walk) endPage(limit int) error {
	if !w.table.sortsRows {
		slices.SortFunc(w.read, func(a, b storedEntry) int { return w.encoder.compare(a.entry, b.entry) })
	}
	if w.isSettled() {
		w.changes = nil
	}
	if err := w.visitRead(); err != nil {
		return err
	}
	if !w.table.sortsRows || w.pageRows < limit {
		return w.finish()
	}
	w.pageRows = 0
	if !w.before.Full() || !w.after.Full() {
		return nil
	}
	w.done = true
	if !w.keepsAll {
		w.changes = nil
	}
	return w.emitMoves()
}

// isSettled reports whether the partition's first row has gone where it can't be taken back.
func (w *walk) isSettled() bool {
	if !w.spec.KeepsFirst || w.keepsAll || len(w.read) == 0 {
		return false
	}
	w.load(w.partition, &w.read[0].entry)
	time := w.eventTime()
	return w.Final && w.isDue() || w.Timeline.IsFinal(windows.Span{Start: time, End: time + 1})
}

// visitRead takes the walk up to the last stored row that it has been given.
func (w *walk) visitRead() error {
	for i := range w.read {
		stored := &w.read[i]
		for len(w.changes) > 0 && w.encoder.compare(w.changes[0], stored.entry) < 0 {
			if err := w.visitChange(); err != nil {
				return err
			}
		}
		if err := w.visitStored(stored); err != nil {
			return err
		}
	}
	if len(w.read) > 0 && w.table.sortsRows {
		w.lastKey = w.appendSortKey(w.lastKey[:0], w.partition, &w.read[len(w.read)-1].entry)
	}
	w.pageRows += len(w.read)
	w.read = nil
	return nil
}

// finish takes the walk through the changes that come after the partition's last stored row.
func (w *walk) finish() error {
	for len(w.changes) > 0 {
		if err := w.visitChange(); err != nil {
			return err
		}
	}
	w.done = true
	w.peers = nil
	w.writer.endPartition(w.partition)
	return w.emitMoves()
}

// visitChange passes the next change, which has no stored row.
func (w *walk) visitChange() error {
	e := w.changes[0]
	w.changes = w.changes[1:]
	e.count = w.number(e, 0, e.count)
	w.writer.insert(w.partition, e)
	return w.emitEarly()
}

// visitStored passes a stored row, with its change if it has one.
func (w *walk) visitStored(stored *storedEntry) error {
	e := stored.entry
	if len(w.changes) > 0 && bytes.Equal(w.changes[0].data, e.data) {
		e.count += w.changes[0].count
		w.changes = w.changes[1:]
	}
	e.count = w.number(e, stored.count, e.count)
	if e.count != stored.count {
		w.writer.recount(w.partition, stored.id, e)
	}
	return w.emitEarly()
}

// number counts a row that had so many copies and has so many now, and notes if it has moved.
// It returns how many copies are to be stored.
func (w *walk) number(e entry, had, has int64) int64 {
	has = max(has, 0) // a row may be taken back after its state has expired
	if !bytes.Equal(e.order(), w.peers) {
		w.before.NextPeers()
		w.after.NextPeers()
		w.peers = e.order()
	}
	from := w.before.Take(had)
	to := w.after.Take(has)
	if m := (move{e, w.spec.shown(from), w.spec.shown(to)}); m.from != m.to {
		if w.moves == nil {
			w.moves = w.spareMoves
			w.spareMoves = nil
		}
		w.moves = append(w.moves, m)
	}
	if w.keepsAll {
		return has
	}
	return to.Copies
}
