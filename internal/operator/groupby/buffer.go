package groupby

import (
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/windows"
)

// buffer folds rows into partial aggregates, by slice and key.
type buffer struct {
	*groupstore.Partials
	window   windows.Spec
	valuesAt int // where a row's Values begin

	// Most rows fall in the same slice as the one before.
	last     *groupstore.Part
	lastSpan windows.Span
	hints    []uint64

	// Split's last answer, and how many rows are to come before it counts again.
	before, after int
	untilRecount  int
}

func (g *groupBy) NewBuffer() operator.Buffer {
	return &buffer{Partials: g.state.NewPartials(), window: g.Window, valuesAt: 1 + len(g.Keys)}
}

func (b *buffer) Add(chunk *operator.Chunk) {
	const settleEvery = 256
	b.untilRecount -= len(chunk.Changes)
	for first := 0; first < len(chunk.Changes); first += settleEvery {
		after := min(first+settleEvery, len(chunk.Changes))
		b.warm(chunk, first, after)
		for i := first; i < after; i++ {
			change := &chunk.Changes[i]
			if change.Weight == 0 {
				continue
			}
			if change.Time < b.lastSpan.Start || change.Time >= b.lastSpan.End || change.FirstEnd != b.last.Groups.Scope.FirstEnd {
				b.seek(change)
			}
			b.Partials.Add(b.last, chunk.Key(i), chunk.Row(i)[b.valuesAt:], change)
		}
		b.Settle()
	}
}

// seek makes a change's slice the last.
func (b *buffer) seek(change *operator.Change) {
	start := b.window.SliceOf(change.Time)
	b.last = b.Part(groupstore.Scope{ID: start, FirstEnd: change.FirstEnd})
	b.lastSpan = windows.Span{Start: start, End: start + b.window.SliceSize()}
}

// warm fetches the memory of some rows' groups all at once, if they have outgrown the cache.
func (b *buffer) warm(chunk *operator.Chunk, first, after int) {
	if b.last == nil || !b.last.Groups.Cold() {
		return
	}
	b.hints = b.hints[:0]
	for i := first; i < after; i++ {
		b.hints = append(b.hints, groups.Hint(chunk.Key(i)))
	}
	b.last.Groups.Warm(b.hints)
}

func (b *buffer) Bytes() int { return b.Partials.Bytes }

func (b *buffer) Admitted(rule *windows.Lateness, watermark int64) bool {
	for scope := range b.Parts {
		if !operator.SlicesAdmitted(b.window, rule, watermark, scope.ID, scope.FirstEnd) {
			return false
		}
	}
	return true
}

// Split is asked after each portion of records. A buffer of tiny windows has thousands of slices,
// so it walks them only as often as the rows that it takes pay for.
func (b *buffer) Split(closed int64) (before, after int) {
	const fewSlices = 64
	if b.untilRecount <= 0 || len(b.Parts) <= fewSlices {
		b.before, b.after = b.countEntries(closed)
		b.untilRecount = len(b.Parts)
	}
	return b.before, b.after
}

func (b *buffer) countEntries(closed int64) (before, after int) {
	for scope, part := range b.Parts {
		if scope.ID+b.window.SliceSize() <= closed {
			before += part.Len()
		} else {
			after += part.Len()
		}
	}
	return before, after
}
