package aggregate

import (
	"fmt"
	"slices"

	"pgweir/internal/sql/value"
)

// A holistic function's result can't be made from partials: it needs all of a group's values.
// Each row gives it a member, and a Gatherer makes the result from the members.
//
//	Function        Args                    Member
//	LISTAGG         text                    text
//	ARRAY_AGG       value                   value
//	COLLECT         value                   value
//	JSON_ARRAYAGG   value, its JSON         both, so that ties go by the value
//	JSON_OBJECTAGG  key, the value's JSON   both
//	PERCENTILE      DOUBLE[, frequency]     the DOUBLE, as often as the frequency says
type holisticFunction struct {
	width   int  // how many of the first Args make a member
	nullAt  int  // the one that is NULL in a row that only Options.KeepsNulls takes
	inOrder bool // the result depends on the order of the rows
	result  func(g *Gatherer) (value.Value, error)
}

var holisticFunctions = map[string]*holisticFunction{
	"LISTAGG":        {width: 1, inOrder: true, result: (*Gatherer).joinedText},
	"ARRAY_AGG":      {width: 1, inOrder: true, result: (*Gatherer).array},
	"COLLECT":        {width: 1, result: (*Gatherer).multiset},
	"JSON_ARRAYAGG":  {width: 2, inOrder: true, result: (*Gatherer).jsonArray},
	"JSON_OBJECTAGG": {width: 2, nullAt: 1, result: (*Gatherer).jsonObject},
	"PERCENTILE":     {width: 1, result: (*Gatherer).percentiles},
}

// IsHolistic reports whether a function needs all of a group's values.
func IsHolistic(function string) bool { return holisticFunctions[function] != nil }

// FollowsOrder reports whether a holistic function's result depends on the order of the rows.
func FollowsOrder(function string) bool {
	return IsHolistic(function) && holisticFunctions[function].inOrder
}

// Options are the constants of a holistic call.
type Options struct {
	Separator   string    // LISTAGG's
	KeepsNulls  bool      // NULL is a value like any other
	Percentages []float64 // PERCENTILE's
	// HasTime is set if the last of the Args is the rows' event time.
	HasTime bool
	// ByOffset is set if the rows have no event time, so that their messages' order counts.
	ByOffset bool
}

// MaxListBytes limits the members of one result, each counted as MemberSize says.
const MaxListBytes = 4 << 20

// ErrLongList reports a result past MaxListBytes.
var ErrLongList = fmt.Errorf("the list is too long: the limit is %d MB, where each value counts %d bytes and its text; "+
	"use a shorter window, more keys or a FILTER", MaxListBytes>>20, memberOverhead)

const memberOverhead = 24

// Holistic is a holistic call over some input values.
type Holistic struct {
	Call
	Number  int           // among the calls of its Layout
	Members []value.Field // what a member is made of

	function *holisticFunction
	count    counter // of the members, with their repeats
	size     counter // the sum of their MemberSize
}

func newHolistic(call Call, values []value.Field) *Holistic {
	h := &Holistic{Call: call, function: holisticFunctions[call.Function]}
	for _, position := range call.Args[:h.function.width] {
		h.Members = append(h.Members, values[position])
	}
	return h
}

// holistic lays out the counters of the numbered call.
func (b *builder) holistic(number int, call Call, values []value.Field) *Holistic {
	h := newHolistic(call, values)
	h.Number = number
	h.count = b.counter("_n")
	h.size = b.counter("_bytes")
	b.layout.Holistic = append(b.layout.Holistic, h)
	return h
}

// IsPercentile reports whether the call is a PERCENTILE. All others give lists.
func (h *Holistic) IsPercentile() bool { return h.Function == "PERCENTILE" }

// SharesValues reports whether two calls are percentiles of the same values.
func (h *Holistic) SharesValues(other *Holistic) bool {
	return h.IsPercentile() && other.IsPercentile() &&
		slices.Equal(h.Args, other.Args) && h.Filter == other.Filter && h.Distinct == other.Distinct
}

// Folds reports whether equal members take only one place in a list.
func (h *Holistic) Folds() bool { return h.Distinct || h.Function == "COLLECT" }

// Times returns how often a row's member counts, which is 0 if the call leaves the row out.
func (h *Holistic) Times(row []value.Value) int64 {
	switch {
	case h.Filter != NoFilter && !row[h.Filter].Bool():
		return 0
	case row[h.Args[h.function.nullAt]].IsNull() && !h.Options.KeepsNulls:
		return 0
	case h.IsPercentile() && len(h.Args) > 1:
		return max(row[h.Args[1]].Int(), 0)
	default:
		return 1
	}
}

// AppendMember appends a row's member to dst.
func (h *Holistic) AppendMember(dst, row []value.Value) []value.Value {
	if h.IsPercentile() && row[h.Args[0]].Float() == 0 {
		return append(dst, value.Float(0)) // without its sign
	}
	for _, position := range h.Args[:len(h.Members)] {
		dst = append(dst, row[position])
	}
	return dst
}

// MemberSize is what a member counts towards MaxListBytes.
func (h *Holistic) MemberSize(member []value.Value) int64 {
	size := memberOverhead
	for i, field := range h.Members {
		size += value.Size(field.Type, member[i])
	}
	return int64(size)
}

// Count returns how many members a group has, with their repeats.
func (h *Holistic) Count(s *State) int64 { return h.count.of(s) }

// Size returns the sum of their MemberSize. It is 0 for a PERCENTILE.
func (h *Holistic) Size(s *State) int64 { return h.size.of(s) }

func (h *Holistic) addRow(s *State, row []value.Value, weight int64) {
	times := h.Times(row) * weight
	h.count.add(s, times)
	if times != 0 && !h.IsPercentile() {
		var member [2]value.Value
		h.size.add(s, times*h.MemberSize(h.AppendMember(member[:0], row)))
	}
}

// A Holistic is the accumulator of its counters. Its result comes from elsewhere.
func (h *Holistic) add(*State, value.Value, *Event)    {}
func (h *Holistic) result(*State) (value.Value, error) { return value.Null, nil }
func (h *Holistic) sql() string                        { return h.count.total() + "::bigint" }

func (h *Holistic) merge(into, from *State) {
	h.count.merge(into, from)
	h.size.merge(into, from)
}
