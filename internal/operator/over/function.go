package over

import (
	"fmt"

	"pgweir/internal/operator"
	"pgweir/internal/operator/ordered"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// function is one call's state, as rows enter and leave its frame.
type function interface {
	part
	add(row []value.Value)
	// remove takes out the row that entered first.
	remove(row []value.Value)
	// result is called once each time that the frame has moved. It lasts until the next call of any method.
	result() (value.Value, error)
}

// site is a call with all that surrounds it.
type site struct {
	aggregate.Call
	number int // among the stage's calls, from 1
	frame  *frame
	fields []value.Field
}

func newFunction(s *site) function {
	switch s.Function {
	case Lag:
		return &lag{site: s}
	case Rank:
		return &rank{site: s}
	case DenseRank:
		return &denseRank{stored: []operator.Column{s.column("", value.BigIntType, "The dense rank of the page's last row.")}}
	case "FIRST_VALUE":
		return &firstValue{pick: newPick(s)}
	case "LAST_VALUE":
		return &lastValue{pick: newPick(s)}
	}
	switch {
	case aggregate.IsHolistic(s.Function):
		return newGathered(s)
	case s.frame.slides() && (s.Function == "MIN" || s.Function == "MAX"):
		return newExtreme(s)
	case len(s.newLayout().Distinct) > 0:
		return newDistinct(s)
	default:
		return newFolded(s)
	}
}

// prefix begins the names of the call's columns.
func (s *site) prefix() string { return fmt.Sprintf("a%d_%s", s.number, s.Name) }

// column returns a column of the call's in the checkpoint.
func (s *site) column(suffix string, t value.Type, comment string) operator.Column {
	return operator.Column{Name: s.prefix() + suffix, Type: t, Comment: comment}
}

// newLayout arranges the call's partials. Where rows leave, floating-point sums are exact, so
// that a result depends only on the rows of its frame.
func (s *site) newLayout() *aggregate.Layout {
	if s.frame.slides() {
		return aggregate.NewExactLayout([]aggregate.Call{s.Call}, s.fields)
	}
	return aggregate.NewLayout([]aggregate.Call{s.Call}, s.fields, false)
}

// unstored is embedded in a function that has no columns.
type unstored struct{}

func (unstored) columns() []operator.Column                    { return nil }
func (unstored) load([]value.Value)                            {}
func (unstored) save(dst []value.Value) ([]value.Value, error) { return dst, nil }

// unmoved is embedded in a function that needn't know which rows enter and leave.
type unmoved struct{}

func (unmoved) add([]value.Value)    {}
func (unmoved) remove([]value.Value) {}

// folded is an aggregate that its partials hold.
type folded struct {
	layout *aggregate.Layout
	stored []operator.Column
	state  aggregate.State
	event  aggregate.Event
	out    [1]value.Value
}

func newFolded(s *site) *folded {
	f := &folded{layout: s.newLayout()}
	f.state = f.layout.NewState()
	f.stored = ordered.PartialColumns(f.layout, &s.Call, s.prefix(), "A part of "+s.Function+", over the frame of the page's last row.")
	return f
}

func (f *folded) columns() []operator.Column { return f.stored }

func (f *folded) load(columns []value.Value) {
	f.state.Clear()
	if columns != nil {
		f.layout.Load(&f.state, columns)
	}
}

func (f *folded) save(dst []value.Value) ([]value.Value, error) {
	dst = append(dst, make([]value.Value, len(f.stored))...)
	f.layout.Store(&f.state, dst[len(dst)-len(f.stored):])
	return dst, nil
}

func (f *folded) add(row []value.Value)    { f.count(row, 1) }
func (f *folded) remove(row []value.Value) { f.count(row, -1) }

func (f *folded) count(row []value.Value, weight int64) {
	f.event = aggregate.Event{Weight: weight}
	f.layout.Add(&f.state, row, &f.event)
}

func (f *folded) result() (value.Value, error) {
	err := f.layout.Results(&f.state, f.out[:])
	return f.out[0], err
}

type lag struct {
	unstored
	unmoved
	*site
}

func (l *lag) result() (value.Value, error) {
	if l.frame.count > l.frame.Preceding {
		return l.frame.start.Row().Values[l.Args[0]], nil
	}
	return fallback(&l.Call, l.frame.newest[0].Values), nil
}

// fallback is what LAG or LEAD gives a row that has no other so far from it.
func fallback(call *aggregate.Call, row []value.Value) value.Value {
	if len(call.Args) < 2 {
		return value.Null
	}
	return row[call.Args[1]]
}

type rank struct {
	unstored
	unmoved
	*site
}

func (r *rank) result() (value.Value, error) {
	return value.Int(r.frame.count - int64(len(r.frame.newest)) + 1), nil
}

// denseRank counts how often its frame has moved.
type denseRank struct {
	unmoved
	stored []operator.Column
	rank   int64
}

func (r *denseRank) columns() []operator.Column { return r.stored }

func (r *denseRank) load(columns []value.Value) {
	r.rank = 0
	if columns != nil {
		r.rank = columns[0].Int()
	}
}

func (r *denseRank) save(dst []value.Value) ([]value.Value, error) {
	return append(dst, value.Int(r.rank)), nil
}

func (r *denseRank) result() (value.Value, error) {
	r.rank++
	return value.Int(r.rank), nil
}
