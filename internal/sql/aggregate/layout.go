package aggregate

import (
	"fmt"
	"slices"
	"strconv"

	"pgweir/internal/sql/value"
)

// State is the partial aggregates of one group. All zeros is the empty group.
// It is flat so that a table of a million groups is a few large arrays.
type State struct {
	Words []int64
	Texts [][]byte
}

// Rows is how many rows the group holds.
func (s *State) Rows() int64 { return s.Words[0] }

// Empty reports whether the group holds nothing. A group without rows may still hold
// sums, because the two halves of an update can arrive apart.
func (s *State) Empty() bool {
	return !slices.ContainsFunc(s.Words, func(word int64) bool { return word != 0 })
}

// Clear empties the group.
func (s *State) Clear() {
	clear(s.Words)
	clear(s.Texts)
}

// Event is what aggregates know of a row besides its values.
type Event struct {
	Weight int64 // 1, or -1 to take a row back
	// Time, Partition and Offset order events for FIRST_VALUE and LAST_VALUE.
	Time, Partition, Offset int64
	// Kept grows by the bytes of text that states take on.
	Kept int
}

// accumulator is one call's part of a State. It never sees NULL.
type accumulator interface {
	add(s *State, v value.Value, e *Event)
	merge(into, from *State)
	result(s *State) (value.Value, error)
	// sql is the result over a set of stored rows, for people to read in views.
	sql() string
}

// RowsColumn is the column that counts a group's rows.
const RowsColumn = "row_count"

// Layout is the arrangement of some calls' partials in a State, and in the
// columns that store it.
type Layout struct {
	Words, Texts int
	Columns      []value.Field
	// Distinct lists the calls that count each value once. Add leaves them out:
	// whoever knows that a value is new gives it to AddDistinct.
	Distinct []int
	// Holistic lists the calls whose results are left NULL. Their partials only count members.
	Holistic []*Holistic

	partials []partial
	calls    []boundCall
	plain    []*boundCall // those that Add updates
}

type boundCall struct {
	Call
	accumulator
}

// NewLayout arranges calls over input values. With retracts, values may be
// taken back, which costs floating-point sums more columns.
func NewLayout(calls []Call, values []value.Field, retracts bool) *Layout {
	return newLayout(calls, values, builder{retracts: retracts})
}

// NewExactLayout is NewLayout for values that may be taken back, with floating-point sums that
// don't round. A result then depends only on the values that are left.
func NewExactLayout(calls []Call, values []value.Field) *Layout {
	return newLayout(calls, values, builder{retracts: true, exact: true})
}

func newLayout(calls []Call, values []value.Field, b builder) *Layout {
	layout := &Layout{calls: make([]boundCall, len(calls))}
	b.layout = layout
	b.name = RowsColumn
	rows := b.counter("")
	for i, call := range calls {
		bound := &layout.calls[i]
		bound.Call = call
		if len(call.Args) == 0 && call.Filter == NoFilter {
			bound.accumulator = allRows{count{rows}}
			continue
		}
		b.name = PartialName(i, call)
		if IsHolistic(call.Function) {
			bound.accumulator = b.holistic(i, call, values)
			continue
		}
		var arg value.Type
		if len(call.Args) > 0 {
			arg = values[call.Args[0]].Type
		}
		declared := functions[call.Function]
		bound.accumulator = declared.build(&b, arg, call.Type)
		if call.Distinct && declared.duplicates {
			layout.Distinct = append(layout.Distinct, i)
		} else {
			layout.plain = append(layout.plain, bound)
		}
	}
	return layout
}

// PartialName begins the names of the columns that belong to a call, which is numbered from 0.
// The number keeps them apart from each other and from keys.
func PartialName(number int, call Call) string { return "a" + strconv.Itoa(number+1) + "_" + call.Name }

// NewState returns an empty group.
func (l *Layout) NewState() State {
	return State{Words: make([]int64, l.Words), Texts: make([][]byte, l.Texts)}
}

// Add folds one row into a group.
func (l *Layout) Add(s *State, values []value.Value, e *Event) {
	s.Words[0] += e.Weight
	for _, call := range l.plain {
		if v, ok := call.argument(values); ok {
			call.add(s, v, e)
		}
	}
	for _, call := range l.Holistic {
		call.addRow(s, values, e.Weight)
	}
}

// Type returns the type of a call's result.
func (l *Layout) Type(call int) value.Type { return l.calls[call].Type }

// UsesOrder reports whether a call's result depends on the Event's place in time.
func (l *Layout) UsesOrder() bool {
	return slices.ContainsFunc(l.Picks(), func(pick Pick) bool { return pick.ByTime }) ||
		slices.ContainsFunc(l.Holistic, func(call *Holistic) bool { return call.function.inOrder && !call.Options.HasTime })
}

// Takes reports whether a row passes a call's FILTER and has no NULL argument.
func (l *Layout) Takes(call int, values []value.Value) bool {
	_, ok := l.calls[call].argument(values)
	return ok
}

// AddDistinct folds in a value that is new to the group, or with a weight of -1
// takes out one that is gone from it.
func (l *Layout) AddDistinct(s *State, call int, v value.Value, weight int64) {
	event := &newValue
	if weight != 1 {
		event = &Event{Weight: weight}
	}
	l.calls[call].add(s, v, event)
}

// newValue spares AddDistinct an allocation. Only picks write to an Event, and none is DISTINCT.
var newValue = Event{Weight: 1}

func (c *Call) argument(values []value.Value) (v value.Value, ok bool) {
	if c.Filter != NoFilter && !values[c.Filter].Bool() {
		return v, false
	}
	for _, arg := range c.Args {
		v = values[arg]
		if v.IsNull() {
			return v, false
		}
	}
	return v, true
}

// Merge adds one group's partials to another's.
func (l *Layout) Merge(into, from *State) {
	into.Words[0] += from.Words[0]
	for i := range l.calls {
		l.calls[i].merge(into, from)
	}
}

// Results finishes every call into out.
func (l *Layout) Results(s *State, out []value.Value) (err error) {
	for i := range l.calls {
		out[i], err = l.calls[i].result(s)
		if err != nil {
			return fmt.Errorf("%w (from %s)", err, l.calls[i].Name)
		}
	}
	return nil
}

// Store gives a group's Columns. Their text lives as long as the state does.
func (l *Layout) Store(s *State, columns []value.Value) {
	for i, partial := range l.partials {
		columns[i] = partial.get(s)
	}
}

// Load sets a group from its Columns.
func (l *Layout) Load(s *State, columns []value.Value) {
	for i, partial := range l.partials {
		partial.set(s, columns[i])
	}
}

// SQL is a Postgres aggregate expression that gives a call's result from rows
// with the layout's Columns. It is for views: published rows use Results.
// For a holistic call it counts the members.
func (l *Layout) SQL(call int) string { return l.calls[call].sql() }
