package operator

import (
	"cmp"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Refusal is a group whose row can't be computed or stored.
type Refusal struct {
	Origin
	Reason string
	// Weight is how many copies of a weighted operator's row are refused, or if negative no
	// longer are. It is 0 for any other operator.
	Weight int64
}

// Deliver takes a chunk to an operator's consumers, with the groups that gave no row.
type Deliver func(chunk *Chunk, refused []Refusal) error

// Emitter gathers an operator's output into chunks. It copies what it is given, and
// delivers only in Pause and Flush, so its other methods may be called during a scan.
type Emitter struct {
	stage         int
	deliver       Deliver
	groups        *GroupColumns
	columns       []value.Field
	textColumns   []int
	nestedColumns []int

	chunk   Chunk
	refused []Refusal
	text    pgwire.Store // the bytes of the chunk's keys and strings
	nested  value.Arena  // the items and text of its nested values
	shared  int          // the bytes of the strings that are those of the row above
}

// NewEmitter returns the emitter of a stage's operator.
func NewEmitter(stage int, shape *Shape, columns []value.Field, deliver Deliver) *Emitter {
	e := &Emitter{stage: stage, deliver: deliver, groups: NewGroupColumns(shape), columns: columns}
	e.chunk.Width = len(columns)
	for i, column := range columns {
		if column.Type.IsText() {
			e.textColumns = append(e.textColumns, i)
		}
		if column.Type.IsNested() {
			e.nestedColumns = append(e.nestedColumns, i)
		}
	}
	return e
}

// Withdraw takes back all that an origin has emitted. Withdraw each of an origin's keys
// that may have had a row, and give the origin's new rows before the next Pause: a sink
// then updates its row, and doesn't delete it first.
func (e *Emitter) Withdraw(origin Origin) {
	e.chunk.Withdrawn = append(e.chunk.Withdrawn, e.own(origin))
}

// Insert emits a row of a group: the window's columns, the origin's key, then the rest.
func (e *Emitter) Insert(origin Origin, rest []value.Value) {
	origin = e.own(origin)
	start := len(e.chunk.Values)
	e.chunk.Values = append(e.groups.Append(e.chunk.Values, origin), rest...)
	e.finish(origin, 1, start, len(e.chunk.Values)-len(rest))
}

// Emit adds or takes back a whole row. Its origin may be in an earlier stage.
func (e *Emitter) Emit(origin Origin, weight int64, row []value.Value) {
	start := len(e.chunk.Values)
	e.chunk.Values = append(e.chunk.Values, row...)
	e.finish(origin, weight, start, start)
}

// Refuse says why a group has no row.
func (e *Emitter) Refuse(origin Origin, err error) {
	e.refused = append(e.refused, Refusal{Origin: e.own(origin), Reason: err.Error()})
}

func (e *Emitter) own(origin Origin) Origin {
	origin.Stage = cmp.Or(origin.Stage, e.stage)
	origin.Key = e.text.Keep(origin.Key)
	return origin
}

// finish completes the row that begins at start. Its text is borrowed from borrowedFrom on.
func (e *Emitter) finish(origin Origin, weight int64, start, borrowedFrom int) {
	for _, column := range e.textColumns {
		if v := &e.chunk.Values[start+column]; start+column >= borrowedFrom && !v.IsNull() {
			*v = e.keepText(start + column)
		}
	}
	for _, column := range e.nestedColumns {
		v := &e.chunk.Values[start+column]
		*v = e.nested.Clone(e.columns[column].Type, *v)
	}
	e.chunk.Changes = append(e.chunk.Changes, Change{Weight: weight})
	e.chunk.Origins = append(e.chunk.Origins, origin)
}

// keepText returns a copy of one of the chunk's values. A join repeats a row for each of its
// partners, so the row above often has that copy already.
func (e *Emitter) keepText(at int) value.Value {
	text := e.chunk.Values[at].Text()
	if above := at - e.chunk.Width; above >= 0 && text != "" && e.chunk.Values[above].Text() == text {
		e.shared += len(text)
		return e.chunk.Values[above]
	}
	return value.Bytes(e.text.Keep([]byte(text)))
}

// Rows is how many rows wait to be delivered.
func (e *Emitter) Rows() int { return len(e.chunk.Changes) }

// Pause delivers the chunk if it is full. Consumers may use the Store.
func (e *Emitter) Pause() error {
	rows := max(len(e.chunk.Changes), len(e.chunk.Withdrawn), len(e.refused))
	if budget.ChunkIsFull(rows, e.text.Bytes+e.shared+e.nested.Used()+budget.ValueBytes*len(e.chunk.Values)) {
		return e.Flush()
	}
	return nil
}

// Flush delivers whatever has been gathered.
func (e *Emitter) Flush() error {
	chunk := &e.chunk
	if len(chunk.Changes)+len(chunk.Withdrawn)+len(e.refused) == 0 {
		return nil
	}
	err := e.deliver(chunk, e.refused)
	*chunk = Chunk{
		Width: chunk.Width, Withdrawn: chunk.Withdrawn[:0], Changes: chunk.Changes[:0],
		Values: chunk.Values[:0], Origins: chunk.Origins[:0],
	}
	e.refused = e.refused[:0]
	e.text.Reset()
	e.shared = 0
	e.nested.Reset()
	return err
}

// Release lets go of the memory that chunks were built in, if that is worth it. A job may
// have hundreds of emitters, and uses few at a time.
func (e *Emitter) Release() {
	const fewValues = 4096
	if max(cap(e.chunk.Values), cap(e.chunk.Withdrawn), cap(e.refused)) > fewValues {
		e.chunk = Chunk{Width: e.chunk.Width}
		e.refused = nil
	}
	e.text.Release()
	e.nested = value.Arena{}
}

// GroupColumns makes the columns that a group's rows begin with. It belongs to one goroutine.
type GroupColumns struct {
	clock   *Clock
	codec   groups.Codec
	window  windows.Span // the last one asked for
	columns [WindowColumns]value.Value
}

// NewGroupColumns returns the maker of a shape's GroupFields.
func NewGroupColumns(shape *Shape) *GroupColumns {
	return &GroupColumns{clock: NewClock(shape.Time, shape.Zone), codec: groups.NewCodec(shape.Keys)}
}

// Append adds an origin's window columns and keys to dst. Text shares the origin's key.
func (g *GroupColumns) Append(dst []value.Value, origin Origin) []value.Value {
	if origin.Span != g.window {
		g.window = origin.Span
		g.columns = g.clock.Columns(origin.Span)
	}
	dst = append(dst, g.columns[:]...)
	keysAt := len(dst)
	dst = append(dst, make([]value.Value, len(g.codec))...)
	g.codec.Decode(origin.Key, dst[keysAt:])
	return dst
}
