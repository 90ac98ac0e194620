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

	// Most rows fall in one slice. A row of another is a stray, until a second follows it.
	usual, stray slicePart

	// These are for the rows at hand.
	parts []*groupstore.Part
	cold  []*groups.Table // the tables that some of them will find out of the cache
	hints []uint64        // for each of those

	// Split's last answer, and how many rows are to come before it counts again.
	before, after int
	untilRecount  int
}

// slicePart is a part, and the rows that belong in it.
type slicePart struct {
	part     *groupstore.Part
	span     windows.Span
	firstEnd int64
}

func (s *slicePart) holds(change *operator.Change) bool {
	return change.Time >= s.span.Start && change.Time < s.span.End && change.FirstEnd == s.firstEnd
}

func (g *groupBy) NewBuffer() operator.Buffer {
	return &buffer{Partials: g.state.NewPartials(), window: g.Window, valuesAt: 1 + len(g.Keys)}
}

func (b *buffer) Add(chunk *operator.Chunk) {
	const settleEvery = 256
	b.untilRecount -= len(chunk.Changes)
	for first := 0; first < len(chunk.Changes); first += settleEvery {
		changes := chunk.Changes[first:min(first+settleEvery, len(chunk.Changes))]
		b.findParts(changes)
		b.warm(chunk, first)
		for i, part := range b.parts {
			if part != nil {
				b.Partials.Add(part, chunk.Key(first+i), chunk.Row(first + i)[b.valuesAt:], &changes[i])
			}
		}
		b.Settle()
	}
}

// findParts lists the part of each change, or nil for one without weight.
func (b *buffer) findParts(changes []operator.Change) {
	b.parts = b.parts[:0]
	for i := range changes {
		switch change := &changes[i]; {
		case change.Weight == 0:
			b.parts = append(b.parts, nil)
		case b.usual.holds(change):
			b.parts = append(b.parts, b.usual.part)
		default:
			b.parts = append(b.parts, b.seek(change))
		}
	}
}

// seek returns the part of a change that is not in the usual slice.
func (b *buffer) seek(change *operator.Change) *groupstore.Part {
	if b.stray.holds(change) {
		b.usual, b.stray = b.stray, b.usual
		return b.usual.part
	}
	start := b.window.SliceOf(change.Time)
	b.stray = slicePart{
		part: b.Part(groupstore.Scope{ID: start, FirstEnd: change.FirstEnd}),
		span: windows.Span{Start: start, End: start + b.window.SliceSize()}, firstEnd: change.FirstEnd,
	}
	return b.stray.part
}

// warm fetches the memory of the rows' groups all at once, if they have outgrown the cache.
func (b *buffer) warm(chunk *operator.Chunk, first int) {
	const cacheBytes = 512 << 10
	if b.Bytes() < cacheBytes || b.usual.part == nil {
		return
	}
	b.cold = b.cold[:0]
	b.hints = b.hints[:0]
	usualIsCold := b.usual.part.Groups.Cold()
	for i, part := range b.parts {
		if part != nil && (usualIsCold || part != b.usual.part && part != b.stray.part) {
			b.cold = append(b.cold, part.Groups.Table)
			b.hints = append(b.hints, groups.Hint(chunk.Key(first+i)))
		}
	}
	groups.WarmEach(b.cold, b.hints)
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
