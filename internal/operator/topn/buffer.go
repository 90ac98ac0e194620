package topn

import (
	"bytes"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/operator/ranking"
	"pgweir/windows"
)

// buffer holds each partition's changes. Equal rows are counted together, and if the input only
// appends, rows that the buffer's own have pushed past the limit are dropped.
type buffer struct {
	changeTimes
	shape     *operator.Shape
	encoder   *encoder
	counter   ranking.Counter // one that has counted nothing
	keepsAll  bool            // as the operator does
	sortsRows bool            // as the table does

	partitions map[string]*partition
	tooLong    []entry // the changes whose sort keys no index could hold
	bytes      int

	data  []byte   // of the change in hand
	spare [][]byte // the data of dropped entries, to use again
}

// partition is the changes to the rows of one key.
type partition struct {
	key     []byte
	prefix  []byte // the first part of its rows' sort keys; set when it is applied
	entries []entry
	folded  int32 // so many of the first entries are sorted and distinct
	// isFull is set if the folded entries reach the limit, so that no row after their last can count.
	isFull bool
}

// About what a partition and an entry take besides their keys and data, with room to grow.
const (
	partitionBytes = 160
	entryBytes     = 80
)

func (t *topN) NewBuffer() operator.Buffer {
	return &buffer{
		shape: t.Shape, encoder: newEncoder(t.spec.Order, t.Shape), counter: t.newCounter(),
		keepsAll: t.keepsAll, sortsRows: t.table.sortsRows,
		partitions: map[string]*partition{}, changeTimes: noChangeTimes(t.Window),
	}
}

func (b *buffer) Add(chunk *operator.Chunk) {
	for i := range chunk.Changes {
		change := &chunk.Changes[i]
		if change.Weight == 0 {
			continue
		}
		b.note(change.Time)
		p := b.partition(chunk.Key(i))
		values := chunk.Row(i)[1+len(b.shape.Keys):]
		b.data = b.encoder.appendOrder(b.data[:0], values)
		if p.isFull && bytes.Compare(b.data, p.entries[p.folded-1].order()) > 0 {
			continue
		}
		orderEnd := len(b.data)
		b.data = b.encoder.values.Append(b.data, values)
		e := entry{data: b.keep(b.data), orderEnd: orderEnd, count: change.Weight}
		if orderEnd > maxOrderBytes && b.sortsRows {
			b.tooLong = append(b.tooLong, e)
			continue
		}
		p.entries = append(p.entries, e)
		// Folding only when the entries have doubled keeps the cost of each low.
		if len(p.entries) >= 2*int(p.folded) {
			b.fold(p)
		}
	}
}

func (b *buffer) partition(key []byte) *partition {
	p := b.partitions[string(key)]
	if p == nil {
		p = &partition{key: slices.Clone(key)}
		b.partitions[string(key)] = p
		b.bytes += partitionBytes + 3*len(key)
	}
	return p
}

// keep returns a copy of an entry's data.
func (b *buffer) keep(data []byte) []byte {
	var kept []byte
	if last := len(b.spare) - 1; last >= 0 {
		kept = b.spare[last]
		b.spare = b.spare[:last]
	}
	if cap(kept) < len(data) {
		kept = nil
	}
	kept = append(kept[:0], data...)
	b.bytes += entryBytes + cap(kept)
	return kept
}

// drop lets go of an entry's data.
func (b *buffer) drop(e *entry) {
	const mostSpare, longestSpare = 64, 4096
	b.bytes -= entryBytes + cap(e.data)
	if len(b.spare) < mostSpare && cap(e.data) <= longestSpare {
		b.spare = append(b.spare, e.data)
	}
}

// fold sorts a partition's entries, makes one of those that are equal, and drops those that can't count.
func (b *buffer) fold(p *partition) {
	slices.SortFunc(p.entries, b.encoder.compare)
	kept := p.entries[:0]
	for _, e := range p.entries {
		last := len(kept) - 1
		if last < 0 || !bytes.Equal(kept[last].data, e.data) {
			kept = append(kept, e)
			continue
		}
		kept[last].count += e.count
		b.drop(&e)
		if kept[last].count == 0 {
			b.drop(&kept[last])
			kept = kept[:last]
		}
	}
	if !b.keepsAll {
		kept, p.isFull = b.withinLimit(kept)
	}
	clear(p.entries[len(kept):])
	p.entries = kept
	p.folded = int32(len(kept))
}

// withinLimit drops the sorted entries that are past the limit, and reports whether the rest reach it.
func (b *buffer) withinLimit(entries []entry) (kept []entry, isFull bool) {
	counter := b.counter
	for i := range entries {
		if counter.Take(entries[i].count).Copies > 0 {
			kept = entries[:i+1]
		} else {
			b.drop(&entries[i])
		}
		if i+1 == len(entries) || !bytes.Equal(entries[i].order(), entries[i+1].order()) {
			counter.NextPeers()
		}
	}
	return kept, len(kept) > 0 && counter.Full()
}

// changed folds all partitions, and returns those that have changes.
func (b *buffer) changed() []*partition {
	list := make([]*partition, 0, len(b.partitions))
	for _, p := range b.partitions {
		if len(p.entries) > int(p.folded) {
			b.fold(p)
		}
		if len(p.entries) > 0 {
			list = append(list, p)
		}
	}
	return list
}

func (b *buffer) Bytes() int { return b.bytes }

func (b *buffer) Split(int64) (before, after int) { return 0, len(b.partitions) }

// changeTimes is the times of a buffer's changes.
type changeTimes struct {
	window windows.Spec
	times  windows.Span // from the earliest to just after the latest
}

func noChangeTimes(window windows.Spec) changeTimes {
	return changeTimes{window: window, times: windows.Span{Start: windows.MaxTime, End: windows.MinTime}}
}

func (c *changeTimes) note(time int64) {
	c.times = c.times.Join(windows.Span{Start: time, End: time + 1})
}

// Admitted implements operator.Buffer. It looks at the earliest change alone, since the times
// that are final are all up to some time.
func (c *changeTimes) Admitted(rule *windows.Lateness, watermark int64) bool {
	if c.window.Kind == windows.None || c.times.Start == windows.MaxTime {
		return true
	}
	return operator.SlicesAdmitted(c.window, rule, watermark, c.times.Start, windows.MinTime)
}
