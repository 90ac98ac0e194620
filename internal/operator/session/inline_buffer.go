package session

import (
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/windows"
)

// fragmentBuffer folds rows into fragments: the parts of sessions that have come since the
// last commit. A row joins its key's latest fragment or starts another, so a key's
// fragments may still touch.
type fragmentBuffer struct {
	table    *groups.Table
	layout   *aggregate.Layout
	window   windows.Spec
	valuesAt int
	bytes    int

	state aggregate.State
	event aggregate.Event
	hints []uint64
}

func newFragmentBuffer(layout *aggregate.Layout, shape *operator.Shape) *fragmentBuffer {
	b := &fragmentBuffer{layout: layout, window: shape.Window, valuesAt: 1 + len(shape.Keys)}
	b.table = groups.NewTable(layout, true, &b.bytes)
	return b
}

func (b *fragmentBuffer) Add(chunk *operator.Chunk) {
	const rowsToWarm = 256 // few enough that their entries stay in the processor's cache
	for i := range chunk.Changes {
		if i%rowsToWarm == 0 && b.table.Cold() {
			b.warm(chunk, i, min(i+rowsToWarm, len(chunk.Changes)))
		}
		change := &chunk.Changes[i]
		if change.Weight == 0 {
			continue
		}
		b.event.Weight = change.Weight
		b.event.Time = change.Order.Time
		b.event.Partition = change.Order.Partition
		b.event.Offset = change.Order.Offset
		b.table.State(b.entryFor(chunk.Key(i), change.Time), &b.state)
		b.layout.Add(&b.state, chunk.Row(i)[b.valuesAt:], &b.event)
	}
}

func (b *fragmentBuffer) warm(chunk *operator.Chunk, from, to int) {
	b.hints = b.hints[:0]
	for i := from; i < to; i++ {
		b.hints = append(b.hints, groups.Hint(chunk.Key(i)))
	}
	b.table.Warm(b.hints)
}

// entryFor extends the key's latest fragment to hold a time, or starts another.
func (b *fragmentBuffer) entryFor(key []byte, time int64) int {
	entry := b.table.Find(key)
	span := b.window.Session(time)
	switch latest := b.table.Span(entry); {
	case latest == windows.Span{}: // the key is new
	case latest.Touches(span):
		span = latest.Join(span)
	default:
		entry = b.table.Renew(key)
	}
	b.table.SetSpan(entry, span)
	return entry
}

func (b *fragmentBuffer) Bytes() int {
	const fragmentBytes = 8 // in the merger's list
	return b.bytes + b.event.Kept + fragmentBytes*b.table.Len()
}

func (b *fragmentBuffer) Admitted(rule *windows.Lateness, watermark int64) bool {
	if !rule.Strict && len(rule.Expired) == 0 {
		return true
	}
	for entry := range b.table.Len() {
		span := b.table.Span(entry)
		_, live := rule.Live(b.window, span.Start, watermark)
		_, expired := rule.Expired.Overlap(windows.Span{Start: span.Start, End: span.End - b.window.Size + 1})
		if !live || expired {
			return false
		}
	}
	return true
}

// Split counts no fragment as closed: only the state can tell when a session ends.
func (b *fragmentBuffer) Split(int64) (before, after int) { return 0, b.table.Len() }
