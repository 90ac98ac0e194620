package operator

import (
	"errors"
	"fmt"
	"slices"

	"pgweir/internal/groups"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// ErrNoTime reports a row that belongs to no window because its time is NULL.
var ErrNoTime = errors.New("the event time is NULL")

// Intake makes an operator's input rows into chunks. It does all that can fail for a row,
// and changes nothing shared, so lanes run theirs in parallel. It belongs to one goroutine.
type Intake struct {
	shape       *Shape
	clock       *Clock
	codec       groups.Codec
	textColumns []int
	sumColumns  []int // BIGINTs that may hold more than 64 bits, as a SUM can
	chunk       Chunk
}

// NewIntake returns an intake for rows whose time column has a type.
func NewIntake(shape *Shape, time value.Type) *Intake {
	in := &Intake{shape: shape, clock: NewClock(time, shape.Zone), codec: shape.KeyCodec()}
	in.chunk.Width = 1 + len(shape.Keys) + len(shape.Values)
	for i, field := range slices.Concat(shape.Keys, shape.Values) {
		if field.Type.Kind == value.KindString {
			in.textColumns = append(in.textColumns, 1+i)
		}
		if field.Type.Kind == value.KindBigInt && shape.AfterWindows {
			in.sumColumns = append(in.sumColumns, 1+i)
		}
	}
	return in
}

// Prepare returns a chunk of so many rows, each with its time, its encoded key and a weight
// of 1. A row that is in no window has a weight of 0. So has one that state couldn't hold,
// and reject is told why. The chunk shares the values, and lasts until the next call.
func (in *Intake) Prepare(values []value.Value, rows int, reject func(row int, err error)) *Chunk {
	chunk, window := &in.chunk, &in.shape.Window
	chunk.Values = values
	chunk.Changes = slices.Grow(chunk.Changes[:0], rows)[:rows]
	clear(chunk.Changes)
	chunk.Origins = chunk.Origins[:0]
	chunk.Withdrawn = nil
	chunk.keys = chunk.keys[:0]
	hasGaps := window.Kind == windows.Hop && window.Step > window.Size
	mayHoldBadValues := len(in.textColumns)+len(in.sumColumns) > 0
	var checked []value.Value // the last row that has passed
	for i := range rows {
		row, keyStart := chunk.Row(i), len(chunk.keys)
		chunk.keys = in.codec.Append(chunk.keys, row[1:])
		change := &chunk.Changes[i]
		change.Weight = 1
		change.FirstEnd = windows.MinTime
		change.keyEnd = int32(len(chunk.keys))
		if keyBytes := len(chunk.keys) - keyStart; mayHoldBadValues || keyBytes > groups.MaxKeyBytes || row[0].IsNull() {
			if err := in.check(row, checked, keyBytes); err != nil {
				change.Weight = 0
				reject(i, err)
				continue
			}
			checked = row
		}
		if !row[0].IsNull() {
			change.Time = in.clock.Wall(row[0].Int())
		}
		if hasGaps && window.Ends(change.Time).Empty() {
			change.Weight = 0
		}
	}
	return chunk
}

// check says why state can't hold a row. It spares itself the text that a checked row has too.
func (in *Intake) check(row, checked []value.Value, keyBytes int) error {
	if keyBytes > groups.MaxKeyBytes && !in.shape.LongKeys {
		return groups.ErrLongKey
	}
	for _, column := range in.textColumns {
		text := row[column].Text()
		isKnown := checked != nil && checked[column].Text() == text
		if !isKnown && !pgwire.Storable(text) {
			return pgwire.ErrText
		}
	}
	for _, column := range in.sumColumns {
		if row[column].IsWide() {
			return fmt.Errorf("%q is out of range for BIGINT", row[column].Wide().Big().String())
		}
	}
	if row[0].IsNull() && in.shape.Window.Kind != windows.None {
		return ErrNoTime
	}
	return nil
}
