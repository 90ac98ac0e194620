package tally

import (
	"bytes"
	"slices"

	"pgweir/internal/operator"
	"pgweir/windows"
)

// buffer sums the weights of equal rows.
type buffer struct {
	*tally
	origins []*changedOrigin
	byID    map[originID]*changedOrigin
	encoded []byte
	bytes   int
}

type originID struct{ end, hash int64 }

// changedOrigin is the rows that share a time and a hash, which is nearly always one.
type changedOrigin struct {
	operator.Origin
	rows []*countedRow
}

type countedRow struct {
	encoded []byte
	weight  int64 // of the buffer's changes
	stored  int64 // how many copies the table has
	id      operator.RowID
}

// find returns the origin's row with some values, which it adds if it is new.
func (o *changedOrigin) find(encoded []byte) *countedRow {
	i := slices.IndexFunc(o.rows, func(row *countedRow) bool { return bytes.Equal(row.encoded, encoded) })
	if i >= 0 {
		return o.rows[i]
	}
	row := &countedRow{encoded: slices.Clone(encoded)}
	o.rows = append(o.rows, row)
	return row
}

func (t *tally) NewBuffer() operator.Buffer {
	return &buffer{tally: t, byID: map[originID]*changedOrigin{}}
}

func (b *buffer) Add(chunk *operator.Chunk) {
	const originBytes = 300 // here, and in the scan that finds its rows
	for i, change := range chunk.Changes {
		if change.Weight == 0 {
			continue
		}
		b.encoded = b.codec.Append(b.encoded[:0], chunk.Row(i)[1:])
		id := originID{end: windows.MaxTime, hash: operator.RowHash(b.encoded)}
		if b.Window.Kind != windows.None && change.Time != windows.MinTime {
			id.end = change.Time + 1
		}
		changed := b.byID[id]
		if changed == nil {
			changed = &changedOrigin{Origin: operator.Origin{Span: spanEnding(id.end), Hash: id.hash}}
			b.byID[id] = changed
			b.origins = append(b.origins, changed)
			b.bytes += originBytes + 2*len(b.encoded)
		}
		changed.find(b.encoded).weight += change.Weight
	}
}

func (b *buffer) Bytes() int { return b.bytes }

// Admitted and Split are for buffers that sources fill, which this one never is.
func (b *buffer) Admitted(*windows.Lateness, int64) bool { return true }

func (b *buffer) Split(int64) (before, after int) { return 0, 0 }
