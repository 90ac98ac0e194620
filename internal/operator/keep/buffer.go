package keep

import (
	"slices"
	"sync"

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
	slabs     []*slab         // what they point into
	unused    []value.Value   // the rest of the last slab
	bytes     int

	// byOrigin knows the withdrawn origins, and the first so many rows. Most buffers have no
	// withdrawal, so rows are indexed only when one comes.
	byOrigin map[originID]buffered
	indexed  int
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

// originBytes is about what an origin takes here, and in the scan that finds its rows.
const originBytes = 250

func (k *keep) NewBuffer() operator.Buffer {
	return &buffer{keep: k, byOrigin: map[originID]buffered{}}
}

func (b *buffer) Add(chunk *operator.Chunk) {
	for i := range chunk.Withdrawn {
		b.withdraw(idOf(&chunk.Withdrawn[i]))
	}
	if len(b.rows)+len(chunk.Changes) > cap(b.rows) {
		b.rows = slices.Grow(b.rows, len(b.rows)+len(chunk.Changes)) // append grows a long list in many small steps
	}
	for i, change := range chunk.Changes {
		if change.Weight != 0 {
			b.rows = append(b.rows, b.storedRow(idOf(&chunk.Origins[i]), change.Time, chunk.Row(i)))
		}
	}
}

func idOf(origin *operator.Origin) originID { return originID{origin.Stage, origin.Span, origin.Hash} }

// originOf returns the origin of a stored row.
func originOf(row []value.Value) operator.Origin {
	window := windows.Span{Start: operator.Millis(row[startAt]), End: operator.Millis(row[endAt])}
	return operator.Origin{Stage: int(row[stageAt].Int()), Span: window, Hash: row[hashAt].Int()}
}

func idOfRow(row []value.Value) originID {
	origin := originOf(row)
	return idOf(&origin)
}

// withdraw drops an origin's rows, and notes that its stored ones are to go.
func (b *buffer) withdraw(id originID) {
	before := len(b.byOrigin)
	for ; b.indexed < len(b.rows); b.indexed++ {
		origin := idOfRow(b.rows[b.indexed])
		known := b.byOrigin[origin]
		known.rows = append(known.rows, b.indexed)
		b.byOrigin[origin] = known
	}
	known := b.byOrigin[id]
	for _, row := range known.rows {
		b.rows[row] = nil
	}
	if !known.withdrawn {
		b.withdrawn = append(b.withdrawn, id)
	}
	b.byOrigin[id] = buffered{withdrawn: true}
	b.bytes += originBytes * (len(b.byOrigin) - before)
}

// slab is room for many rows. It has more values than a table can have columns.
type slab [2048]value.Value

var freeSlabs = sync.Pool{New: func() any { return new(slab) }}

// newRow returns an empty row with room for so many values.
func (b *buffer) newRow(width int) []value.Value {
	if len(b.unused) < width {
		next := freeSlabs.Get().(*slab)
		b.slabs = append(b.slabs, next)
		b.unused = next[:]
	}
	row := b.unused[:0:width]
	b.unused = b.unused[width:]
	return row
}

// release ends the life of the rows, and leaves their room to other buffers.
func (b *buffer) release() {
	for _, used := range b.slabs {
		clear(used[:])
		freeSlabs.Put(used)
	}
	b.slabs = nil
	b.unused = nil
	b.rows = nil
}

func (b *buffer) storedRow(origin originID, time int64, input []value.Value) []value.Value {
	if b.Window.Kind == windows.None {
		time = origin.End
	}
	row := append(b.newRow(timeAt+len(input)),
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
