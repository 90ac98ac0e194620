package keep

import (
	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// buffer holds withdrawals, and the rows that came after them.
type buffer struct {
	*keep
	withdrawn []originID
	rows      [][]value.Value // as the table has them; nil once withdrawn
	byOrigin  map[originID]*buffered
	bytes     int
}

type originID struct {
	stage int
	windows.Span
	hash int64
}

type buffered struct {
	withdrawn bool
	rows      []int
}

func (k *keep) NewBuffer() operator.Buffer {
	return &buffer{keep: k, byOrigin: map[originID]*buffered{}}
}

func (b *buffer) of(origin *operator.Origin) (originID, *buffered) {
	const originBytes = 250 // here, and in the scan that finds its rows
	id := originID{origin.Stage, origin.Span, origin.Hash}
	if b.byOrigin[id] == nil {
		b.byOrigin[id] = &buffered{}
		b.bytes += originBytes
	}
	return id, b.byOrigin[id]
}

func (b *buffer) Add(chunk *operator.Chunk) {
	for i := range chunk.Withdrawn {
		id, known := b.of(&chunk.Withdrawn[i])
		for _, row := range known.rows {
			b.rows[row] = nil
		}
		if !known.withdrawn {
			b.withdrawn = append(b.withdrawn, id)
		}
		*known = buffered{withdrawn: true}
	}
	for i, change := range chunk.Changes {
		if change.Weight != 0 {
			id, known := b.of(&chunk.Origins[i])
			known.rows = append(known.rows, len(b.rows))
			b.rows = append(b.rows, b.storedRow(id, change.Time, chunk.Row(i)))
		}
	}
}

func (b *buffer) storedRow(origin originID, time int64, input []value.Value) []value.Value {
	if b.Window.Kind == windows.None {
		time = origin.End
	}
	row := append(make([]value.Value, 0, timeAt+len(input)),
		value.Int(int64(origin.stage)), operator.Timestamp(origin.Start), operator.Timestamp(origin.End), value.Int(origin.hash),
		operator.Timestamp(time))
	for i := 1; i < len(input); i++ {
		row = append(row, value.Clone(b.columns[i].Type, input[i]))
		b.bytes += value.Size(b.columns[i].Type, input[i])
	}
	b.bytes += budget.ValueBytes * (len(row) + 1)
	return row
}

func (b *buffer) Bytes() int { return b.bytes }

// Admitted and Split are for buffers that sources fill, which this one never is.
func (b *buffer) Admitted(*windows.Lateness, int64) bool { return true }

func (b *buffer) Split(int64) (before, after int) { return 0, 0 }
