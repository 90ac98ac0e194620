package groupby

import (
	"cmp"
	"maps"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// stepBuffer folds steps in memory, by block.
type stepBuffer struct {
	*overlappingDistinct
	blocks map[int64]*groupstore.Delta
	bytes  int

	edges     []edge
	key       []byte
	arguments []value.Value
	state     aggregate.State
}

// edge is a window at which an occurrence begins or ceases to count.
type edge struct {
	end, before, now int64
}

func (o *overlappingDistinct) newStepBuffer() *stepBuffer {
	return &stepBuffer{overlappingDistinct: o, blocks: map[int64]*groupstore.Delta{}}
}

// addValue adds a value to the windows that have gained it, and takes it out of those that have lost it.
func (b *stepBuffer) addValue(set int, v *changedValue) {
	b.edges = b.edges[:0]
	for _, occurs := range v.occurrences {
		ends := b.Window.Ends(occurs.scope.ID)
		b.edges = append(b.edges,
			edge{max(ends.First, occurs.scope.FirstEnd), occurs.before, occurs.now},
			edge{ends.Last + b.Window.Stride(), -occurs.before, -occurs.now})
	}
	slices.SortFunc(b.edges, func(x, y edge) int { return cmp.Compare(x.end, y.end) })
	group, member := b.sets[set].SplitKey(v.key)
	b.arguments = append(b.arguments[:0], make([]value.Value, len(b.sets[set].Columns))...)
	b.sets[set].DecodeMember(member, b.arguments)

	var before, now, weight, since int64
	for sameEnd := range operator.Runs(b.edges, func(x, y edge) bool { return x.end == y.end }) {
		for _, e := range sameEnd {
			before += e.before
			now += e.now
		}
		next := min(max(now, 0), 1) - min(max(before, 0), 1)
		if next == weight {
			continue
		}
		if weight != 0 {
			b.addRun(set, group, since, sameEnd[0].end, weight)
		}
		weight = next
		since = sameEnd[0].end
	}
}

// addRun counts the value in hand in the windows from one end up to another.
func (b *stepBuffer) addRun(set int, group []byte, from, to, weight int64) {
	for block := b.blockOf(from); block < to; block += b.blockLength() {
		b.addStep(set, group, block, max(from, block), weight)
		if to < block+b.blockLength() {
			b.addStep(set, group, block, to, -weight)
		}
	}
}

func (b *stepBuffer) addStep(set int, group []byte, block, end, weight int64) {
	delta := b.blocks[block]
	if delta == nil {
		delta = b.steps.NewDelta(groupstore.WholeScope(block), &b.bytes)
		delta.Stored = groupstore.Unknown
		b.blocks[block] = delta
	}
	b.key = b.steps.AppendMember(append(b.key[:0], group...), []value.Value{operator.Timestamp(end)})
	delta.State(delta.Find(b.key), &b.state)
	b.steps.Layout.AddDistinct(&b.state, set, b.arguments[0], weight)
}

func (b *stepBuffer) pause() error {
	if b.bytes >= budget.Buffer {
		return b.flush()
	}
	return nil
}

func (b *stepBuffer) flush() error {
	deltas := slices.Collect(maps.Values(b.blocks))
	clear(b.blocks)
	b.bytes = 0
	return b.steps.Merge(deltas, nil)
}
