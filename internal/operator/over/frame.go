package over

import (
	"iter"
	"strconv"

	"pgweir/internal/operator"
	"pgweir/internal/operator/ordered"
	"pgweir/internal/sql/value"
)

// frame is the rows that some calls see, as it moves along a key's rows.
type frame struct {
	Frame
	history *ordered.History
	stored  []operator.Column
	calls   []boundCall
	// rereads is set if the frame keeps a cursor at its first row.
	rereads bool

	count  int64
	start  ordered.Cursor
	newest []ordered.Row // those that entered last
}

// boundCall is a function with the place that its result goes to.
type boundCall struct {
	function
	into *value.Value
}

func newFrame(extent Frame, number int, history *ordered.History) *frame {
	column := func(suffix, comment string) operator.Column {
		return operator.Column{Name: "pgweir_frame" + strconv.Itoa(number) + suffix, Type: value.BigIntType, Comment: comment}
	}
	return &frame{Frame: extent, history: history, rereads: extent.Preceding != Unbounded, stored: []operator.Column{
		column("_rows", "How many rows are in the frame of the page's last row."),
		column("_first", "The position of that frame's first row, if it will be read again."),
		column("_first_tie", "How many rows at that position are before it."),
	}}
}

func (f *frame) slides() bool { return f.Preceding != Unbounded }

func (f *frame) columns() []operator.Column { return f.stored }

func (f *frame) load(columns []value.Value) {
	f.count = 0
	if columns != nil {
		f.count = columns[0].Int()
		f.start = f.history.Seek(ordered.Place{Position: columns[1].Int(), Index: columns[2].Int()})
	}
}

func (f *frame) save(dst []value.Value) ([]value.Value, error) {
	if !f.rereads {
		return append(dst, value.Int(f.count), value.Null, value.Null), nil
	}
	first := f.start.Place()
	return append(dst, value.Int(f.count), value.Int(first.Position), value.Int(first.Index)), nil
}

func (f *frame) needs(last int64) ordered.Needs {
	needs := ordered.Needs{From: ordered.Never, Until: ordered.Never}
	if f.rereads {
		needs.From = f.start.Row().Position
	}
	if f.slides() && !f.Rows {
		needs.Until = ordered.Shift(last, f.Preceding)
	}
	return needs
}

// advance takes in a row, or for a RANGE all of a row's peers, and lets go of the rows that are then too far back.
func (f *frame) advance(rows []ordered.Row) {
	if f.count == 0 {
		f.start = f.history.Seek(ordered.Place{Position: rows[0].Position})
	}
	f.newest = rows
	for _, row := range rows {
		f.count++
		for _, call := range f.calls {
			call.add(row.Values)
		}
	}
	for f.slides() && f.startsTooEarly() {
		row := f.start.Next()
		f.count--
		for _, call := range f.calls {
			call.remove(row.Values)
		}
	}
}

func (f *frame) startsTooEarly() bool {
	if f.Rows {
		return f.count-1 > f.Preceding
	}
	return f.start.Row().Position < ordered.Shift(f.newest[0].Position, -f.Preceding)
}

// compute sets every call's result, and returns the first error.
func (f *frame) compute() (firstErr error) {
	for _, call := range f.calls {
		var err error
		*call.into, err = call.result()
		if firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}

// all reads the frame's rows again.
func (f *frame) all() iter.Seq[[]value.Value] {
	return func(yield func([]value.Value) bool) {
		f.start.Row() // so that what the copy has to read is read only once
		cursor := f.start
		for range f.count {
			if !yield(cursor.Next().Values) {
				return
			}
		}
	}
}
