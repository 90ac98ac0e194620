package topn

import (
	"bytes"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/operator/ranking"
	"pgweir/internal/sql/value"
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
	list       []*partition // the same, in the order of their first changes
	unused     []partition  // they are allocated many at a time
	tooLong    []entry      // the changes whose sort keys no index could hold
	pool       dataPool
	bytes      int // besides the pool's

	data []byte // of the change in hand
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

// About what a partition takes besides its key and entries, and an entry besides its data.
const (
	partitionBytes = 160
	entryBytes     = 40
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
		e := entry{data: b.pool.keep(b.data), orderEnd: orderEnd, count: change.Weight}
		if orderEnd > maxOrderBytes && b.sortsRows {
			b.tooLong = append(b.tooLong, e)
			b.bytes += 2 * entryBytes
			continue
		}
		if len(p.entries) == cap(p.entries) {
			b.makeRoom(p)
		}
		p.entries = append(p.entries, e)
	}
}

func (b *buffer) partition(key []byte) *partition {
	const mostAtOnce = 256
	if p := b.partitions[string(key)]; p != nil {
		return p
	}
	if len(b.unused) == 0 {
		b.unused = make([]partition, min(len(b.list)+1, mostAtOnce))
	}
	p := &b.unused[0]
	b.unused = b.unused[1:]
	p.key = b.pool.keep(key)
	b.partitions[value.Bytes(p.key).Text()] = p
	b.list = append(b.list, p)
	b.bytes += partitionBytes + len(key)
	return p
}

// makeRoom folds a partition whose list of entries is full. It doubles the list unless that
// frees a quarter of it, so folding costs little for each entry.
func (b *buffer) makeRoom(p *partition) {
	const mostAtFirst = 4
	b.fold(p)
	had := cap(p.entries)
	if 4*len(p.entries) < 3*had {
		return
	}
	room := max(2*had, int(min(b.counter.Limit, mostAtFirst)), 1)
	p.entries = append(make([]entry, 0, room), p.entries...)
	b.bytes += (room - had) * entryBytes
}

func (b *buffer) drop(e *entry) { b.pool.drop(e.data) }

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
	list := make([]*partition, 0, len(b.list))
	for _, p := range b.list {
		if len(p.entries) > int(p.folded) {
			b.fold(p)
		}
		if len(p.entries) > 0 {
			list = append(list, p)
		}
	}
	return list
}

// Bytes adds half as much again for the stored and emitted rows that are made of the entries.
// Without that room the garbage collector would run all through a commit.
func (b *buffer) Bytes() int { return (b.bytes + b.pool.bytes()) * 3 / 2 }

// Split counts every partition as closed. A large buffer has so many that few further rows fold into them.
func (b *buffer) Split(int64) (before, after int) { return len(b.partitions), 0 }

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
