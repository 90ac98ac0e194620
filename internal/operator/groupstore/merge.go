package groupstore

import (
	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// CountChanged hears how many rows a touched entry had and has. It must not use the Store.
type CountChanged func(delta *Delta, entry int, before, after int64)

// merger adds deltas to a table: it reads the rows that they change, adds those up in
// memory, writes them back in place, and inserts the rest.
type merger struct {
	*Table
	changed CountChanged
	// replaced lists the calls whose partials in the deltas take the place of the stored ones.
	replaced []aggregate.Pick

	scan     *operator.Scan
	scanned  []*Delta // for each range of the scan
	expected int64    // about how many rows the scan will find
	room     int      // the bytes that entries may still take which are only read
	sortKeys value.Arena
	asked    map[askedSortKey]bool // the scan's sort keys that many rows may share

	writer        operator.Writer
	stored, state aggregate.State
	key           []byte
	row           []value.Value
}

type askedSortKey struct {
	delta *Delta
	key   string
}

// Merge adds deltas to the stored rows. An entry that ends up empty has no row. changed may be nil.
func (t *Table) Merge(deltas []*Delta, changed CountChanged) error {
	return t.merge(deltas, changed, nil)
}

func (t *Table) merge(deltas []*Delta, changed CountChanged, replaced []aggregate.Pick) error {
	m := &merger{
		Table: t, changed: changed, replaced: replaced, scan: t.NewScan(), writer: t.store.NewWriter(t.Table),
		stored: t.Layout.NewState(), row: make([]value.Value, len(t.Columns)+1), room: budget.Chunk,
	}
	if t.order != nil {
		m.scan = &operator.Scan{Table: t.Table, Equal: placeAt + 1}
		m.asked = map[askedSortKey]bool{}
	}
	for _, delta := range deltas {
		if err := m.ask(delta); err != nil {
			return err
		}
	}
	if err := m.exchange(0); err != nil {
		return err
	}
	for _, delta := range deltas {
		delta.DropIndex()
		if err := m.insert(delta); err != nil {
			return err
		}
	}
	return m.writer.Flush()
}

// ask has the stored rows of a delta's entries read.
func (m *merger) ask(d *Delta) error {
	// Reading a scope through costs less than probing for a third of its rows.
	const probeCost = 3
	d.touched = d.Len()
	if d.Closing {
		m.room += d.Len() * m.entryBytes() / 4
	}
	// Text that is picked again may be stored only after the merge, and the delta would then lack it.
	d.Merged = !m.isSets() && (m.Layout.Texts == 0 || d.Stored == 0 || len(m.replaced) == 0)
	d.Complete = d.Merged && d.Stored == 0
	worthReading := d.Stored <= probeCost*int64(d.Len()) && m.order == nil
	switch {
	case d.Stored == 0 || d.Len() == 0:
		return nil
	case worthReading && m.Mutable == 0:
		// Rows that are only looked for take no memory, so one range of any size will do.
		m.askRange(d, 0, 1)
		return m.exchange(budget.ChunkRows)
	case worthReading && d.Merged:
		return m.readThrough(d)
	default:
		return m.probe(d, 0)
	}
}

// readThrough brings all of a scope's stored rows into a delta, a range of hashes at a time.
// Once the untouched ones leave no room, it probes for the rest of the delta's entries.
func (m *merger) readThrough(d *Delta) error {
	rowsAtOnce := int64(min(budget.ChunkRows, budget.Chunk/m.entryBytes()+1))
	ranges := d.Stored/rowsAtOnce + 1
	for i := range ranges {
		if m.room <= 0 {
			low, _ := HashRange(i, ranges)
			return m.probe(d, low)
		}
		m.askRange(d, i, ranges)
		if err := m.exchange(rowsAtOnce / 2); err != nil {
			return err
		}
	}
	d.Complete = d.Merged
	return nil
}

// entryBytes is about what an entry of a delta takes, besides its key.
func (m *merger) entryBytes() int {
	const wordBytes, indexWords = 8, 2
	return wordBytes * (m.Layout.Words + indexWords)
}

// askRange asks for the i-th of n equal ranges of a scope's hashes.
func (m *merger) askRange(d *Delta, i, n int64) {
	low, high := HashRange(i, n)
	m.AddGroups(m.scan, d.Scope.ID, low, high)
	m.scanned = append(m.scanned, d)
	m.expected += d.Stored/n + 1
}

// HashRange returns the i-th of n equal ranges of the groups' hashes.
func HashRange(i, n int64) (low, high int64) {
	const hashes = 1 << hashBits
	return hashes * i / n, hashes*(i+1)/n - 1
}

// probe asks for each of a delta's entries from some hash on, in the order of the index.
func (m *merger) probe(d *Delta, lowestHash int64) error {
	var key []byte
	scope, order := m.ScopeValue(d.Scope.ID), m.ByHash(d)
	for i, ranked := range order {
		d.WarmAhead(order, i)
		key = d.Key(key[:0], ranked.Entry())
		if m.order == nil {
			hash := m.Hash(key)
			if hash < lowestHash {
				continue
			}
			m.scan.Add(scope, value.Int(hash), value.Int(hash))
			m.scanned = append(m.scanned, d)
			m.expected++
		} else {
			m.askSorted(d, key)
		}
		if err := m.exchange(budget.ChunkRows); err != nil {
			return err
		}
	}
	return nil
}

// askSorted asks for the rows with an entry's sort key, unless another entry has.
func (m *merger) askSorted(d *Delta, key []byte) {
	m.fillRow(m.row, d.Scope, key)
	text := m.row[placeAt].Text()
	sortKey := m.sortKeys.Keep(append(m.sortKeys.Buffer(len(text)), text...))
	// A long sort key fills a chunk as several rows do.
	m.expected += 1 + int64(len(text)/(budget.Chunk/budget.ChunkRows))
	if len(text) >= maxOrderBytes {
		asked := askedSortKey{d, sortKey.Text()}
		if m.asked[asked] {
			return
		}
		m.asked[asked] = true
	}
	m.scan.Add(m.ScopeValue(d.Scope.ID), m.row[hashAt], sortKey)
	m.scanned = append(m.scanned, d)
}

// exchange reads and rewrites the rows that were asked for, once they are enough.
func (m *merger) exchange(enough int64) error {
	if m.expected < enough || len(m.scanned) == 0 {
		return nil
	}
	// Entries that share a hash ask for the same rows. Only the first delivery of a row is
	// used, so a write at a pause can't hide one that is still needed.
	pause := m.writer.Flush
	if m.Mutable == 0 {
		pause = nil
	}
	if err := m.Scan(m.scan, m.absorb, pause); err != nil {
		return err
	}
	m.scan.Reset()
	m.scanned = m.scanned[:0]
	m.expected = 0
	clear(m.asked)
	m.sortKeys.Reset()
	return m.writer.Flush()
}

// absorb merges a stored row with its entry, and queues the row's new version.
func (m *merger) absorb(stored *Entry) {
	d := m.scanned[stored.Range]
	if stored.Scope != d.Scope {
		return
	}
	entry := d.Lookup(stored.Key)
	// A group is published together with those that share its hash.
	if entry < 0 && d.Merged {
		entry = m.takeIn(d, stored.Key)
	}
	if entry < 0 || d.WasStored(entry) {
		return
	}
	d.found = append(d.found, make([]bool, d.Len()-len(d.found))...)
	d.found[entry] = true
	if m.Mutable == 0 {
		return
	}
	if d.Merged && m.Layout.Texts > 0 {
		m.takeRoom(d, m.TextBytes(stored))
	}
	m.Layout.Load(&m.stored, stored.Partials)
	before := m.stored.Rows()
	if d.Touched(entry) {
		for _, pick := range m.replaced {
			m.Layout.ClearPick(&m.stored, pick.Call)
		}
	}
	d.State(entry, &m.state)
	merged, other := &m.state, &m.stored
	if !d.Merged {
		merged, other = other, merged
	}
	m.Layout.Merge(merged, other)
	if !d.Touched(entry) {
		return
	}
	if m.changed != nil {
		m.changed(d, entry, before, merged.Rows())
	}
	if merged.Empty() {
		m.writer.Delete(stored.ID)
		d.Added--
		return
	}
	m.Layout.Store(merged, m.row)
	m.writer.Update(stored.ID, m.row[:m.Mutable])
}

// takeIn adds an entry for a stored row that the delta hasn't touched, or returns -1 for lack of room.
func (m *merger) takeIn(d *Delta, key []byte) (entry int) {
	m.takeRoom(d, len(key)+m.entryBytes())
	if !d.Merged {
		return -1
	}
	return d.Find(key)
}

// takeRoom counts stored bytes that are to be brought into a delta. Stored keys and text may be
// longer than there is room for, and the delta is then no longer Merged.
func (m *merger) takeRoom(d *Delta, bytes int) {
	m.room -= bytes
	// readThrough stops when the room is gone, but the range that it is in may take this much more.
	if m.room < -budget.Working/2 {
		d.Merged = false
		d.Complete = false
	}
}

// insert adds the entries that weren't stored, in the order of the index.
func (m *merger) insert(d *Delta) error {
	order := m.ByHash(d)
	for i, ranked := range order {
		d.WarmAhead(order, i)
		entry := ranked.Entry()
		d.State(entry, &m.state)
		if d.WasStored(entry) || m.state.Empty() {
			continue
		}
		m.key = d.Key(m.key[:0], entry)
		m.Layout.Store(&m.state, m.fillRow(m.row, d.Scope, m.key))
		m.writer.Insert(m.row)
		d.Added++
		if m.changed != nil {
			m.changed(d, entry, 0, m.state.Rows())
		}
		if m.writer.Full() {
			if err := m.writer.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}
