package topn

import (
	"bytes"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
)

// merger applies one buffer: it reads the stored rows that the walks of its partitions need.
type merger struct {
	*topN
	writer     *rowWriter
	spareMoves []move // an empty list that a walk has finished with
}

// maxPageRows is the most rows that are read of one partition at once.
const maxPageRows = 2048

// merge stores a buffer's changes, and emits what they change in the result.
func (t *topN) merge(b *buffer) error {
	partitions := t.sortPartitions(b.changed())
	if len(partitions) == 0 {
		return nil
	}
	if err := t.touch(partitions); err != nil {
		return err
	}
	m := &merger{topN: t, writer: &rowWriter{topN: t, queue: t.Store.NewWriter(t.table.Table)}}
	known, unknown, err := m.splitAtLastStored(partitions)
	if err != nil {
		return err
	}
	// Twice the limit leaves room for the rows that move up when others are taken back.
	pageRows := int(min(max(2*t.spec.Limit, 1), maxPageRows))
	for some := range slices.Chunk(known, budget.ChunkRows/pageRows) {
		if err := m.walkAll(some, pageRows); err != nil {
			return err
		}
	}
	for _, p := range unknown {
		w := m.newWalk(p)
		if err := w.finish(); err != nil {
			return err
		}
	}
	return m.writer.finish()
}

// sortPartitions gives partitions their prefixes, and puts them in the order of the table's index.
func (t *topN) sortPartitions(partitions []*partition) []*partition {
	var prefix []byte
	var prefixes pgwire.Store
	for _, p := range partitions {
		prefix = prefix[:0]
		if t.lifetimes != nil {
			prefix = appendHash(prefix, groups.Hash(p.key))
		}
		prefix = t.encoder.appendPartition(prefix, p.key)
		p.prefix = prefixes.Keep(prefix)
	}
	slices.SortFunc(partitions, func(a, b *partition) int { return bytes.Compare(a.prefix, b.prefix) })
	return partitions
}

// splitAtLastStored tells the partitions that may have stored rows from those that come after
// the last of the index. Where keys count up, as ids do, most partitions then need no probe.
func (m *merger) splitAtLastStored(partitions []*partition) (known, unknown []*partition, err error) {
	const worthARoundTrip = 200
	if len(partitions) < worthARoundTrip {
		return partitions, nil, nil
	}
	scan := &operator.Scan{Table: m.table.Table, Between: true, Descending: true, Limit: 1}
	scan.Add(value.Bytes(nil), value.Bytes([]byte{afterPartition}))
	var last []byte
	err = m.Store.Scan(scan, func(row *operator.Row) { last = []byte(row.Values[sortKeyAt].Text()) }, nil)
	at, found := slices.BinarySearchFunc(partitions, last, func(p *partition, key []byte) int { return bytes.Compare(p.prefix, key) })
	if found {
		at++
	}
	return partitions[:at], partitions[at:], err
}

// walkAll merges some partitions, reading pages of their stored rows until each is done.
func (m *merger) walkAll(partitions []*partition, pageRows int) error {
	walks := make([]walk, len(partitions))
	unfinished := make([]*walk, len(partitions))
	for i, p := range partitions {
		walks[i] = m.newWalk(p)
		unfinished[i] = &walks[i]
	}
	for len(unfinished) > 0 {
		for some := range slices.Chunk(unfinished, budget.ChunkRows/pageRows) {
			if err := m.readPages(some, pageRows); err != nil {
				return err
			}
		}
		unfinished = slices.DeleteFunc(unfinished, func(w *walk) bool { return w.done })
		pageRows = min(4*pageRows, maxPageRows)
	}
	return m.storeUnreached(walks)
}

// readPages takes each walk through its next page of stored rows.
func (m *merger) readPages(walks []*walk, pageRows int) error {
	scan := &operator.Scan{Table: m.table.Table, Equal: 1}
	if m.table.sortsRows {
		scan = &operator.Scan{Table: m.table.Table, Between: true, Limit: pageRows}
	}
	for _, w := range walks {
		scan.Add(w.unread()...)
	}
	// The walks before ended have had their whole page, and the one at reading is getting its.
	ended, reading := 0, 0
	catchUp := func() error {
		for ; ended < reading; ended++ {
			if err := walks[ended].endPage(pageRows); err != nil {
				return err
			}
		}
		if m.table.sortsRows && reading < len(walks) {
			return walks[reading].visitRead()
		}
		return nil
	}
	err := m.Store.Scan(scan, func(row *operator.Row) {
		reading = row.Range
		walks[reading].read = append(walks[reading].read, m.storedEntry(row))
	}, catchUp)
	if err != nil {
		return err
	}
	reading = len(walks)
	return catchUp()
}

// storedEntry is an entry that has been read from the table.
type storedEntry struct {
	entry
	id operator.RowID
}

func (m *merger) storedEntry(row *operator.Row) storedEntry {
	values := m.table.keysAndValues(row)[len(m.Keys):]
	return storedEntry{m.encoder.newEntry(values, m.table.count(row)), row.ID}
}

// unreachedChange is a change that lies past the limit, where its partition's walk has stopped.
type unreachedChange struct {
	partition *partition
	entry
	isStored bool
}

// storeUnreached stores the changes that the walks have left, which don't alter the result.
func (m *merger) storeUnreached(walks []walk) error {
	scan := &operator.Scan{Table: m.table.Table, Equal: 1}
	var changes []unreachedChange
	var keyBytes int
	for i := range walks {
		w := &walks[i]
		for _, e := range w.changes {
			sortKey := m.appendSortKey(nil, w.partition, &e)
			scan.Add(value.Bytes(sortKey))
			changes = append(changes, unreachedChange{partition: w.partition, entry: e})
			keyBytes += len(sortKey)
			if !budget.ChunkIsFull(len(changes), keyBytes) {
				continue
			}
			if err := m.addCounts(scan, changes); err != nil {
				return err
			}
			scan.Reset()
			changes = changes[:0]
			keyBytes = 0
		}
	}
	return m.addCounts(scan, changes)
}

// addCounts adds changes to their stored rows, given a scan with a range for each.
func (m *merger) addCounts(scan *operator.Scan, changes []unreachedChange) error {
	err := m.Store.Scan(scan, func(row *operator.Row) {
		change := &changes[row.Range]
		change.isStored = true
		change.count += m.table.count(row)
		m.writer.recount(change.partition, row.ID, change.entry)
	}, m.pause)
	if err != nil {
		return err
	}
	for _, change := range changes {
		if !change.isStored {
			m.writer.insert(change.partition, change.entry)
		}
		if err := m.pause(); err != nil {
			return err
		}
	}
	return nil
}

// pause writes and delivers what has been gathered, if it is a chunk's worth.
func (m *merger) pause() error {
	if m.writer.queue.Full() {
		if err := m.writer.queue.Flush(); err != nil {
			return err
		}
	}
	return m.Out.Pause()
}
