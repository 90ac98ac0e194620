package rank

import (
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/windows"
)

// buffer counts how often each row has been added or taken back, by slice.
type buffer struct {
	rows     *groupstore.Sorted
	window   windows.Spec
	valuesAt int // where a row's Values begin

	slices map[int64]*groupstore.Delta
	bytes  int
	key    []byte
}

func (r *rank) NewBuffer() operator.Buffer {
	return &buffer{rows: r.rows, window: r.Window, valuesAt: 1 + len(r.Keys), slices: map[int64]*groupstore.Delta{}}
}

func (b *buffer) Add(chunk *operator.Chunk) {
	for i, change := range chunk.Changes {
		if change.Weight == 0 {
			continue
		}
		start := b.window.SliceOf(change.Time)
		if b.slices[start] == nil {
			b.slices[start] = b.rows.NewDelta(groupstore.WholeScope(start), &b.bytes)
		}
		b.key = b.rows.AppendMember(append(b.key[:0], chunk.Key(i)...), chunk.Row(i)[b.valuesAt:])
		b.slices[start].Count(b.key, change.Weight)
	}
}

func (b *buffer) Bytes() int { return b.bytes }

func (b *buffer) Admitted(rule *windows.Lateness, watermark int64) bool {
	for start := range b.slices {
		if !operator.SlicesAdmitted(b.window, rule, watermark, start, windows.MinTime) {
			return false
		}
	}
	return true
}

func (b *buffer) Split(closed int64) (before, after int) {
	for start, delta := range b.slices {
		if start+b.window.SliceSize() <= closed {
			before += delta.Len()
		} else {
			after += delta.Len()
		}
	}
	return before, after
}
