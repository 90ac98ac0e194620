package groupstore

import (
	"slices"
	"strconv"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// holisticSet is the members of a list or a percentile, for each scope and group. A stored
// member is the call's member, then the row's place in the order of the rows if the call
// follows that, and then the first window that the row counts in if scopes differ in that.
//
// A plain list is sorted by time, so that it grows at its end. The others are sorted by the
// member: a percentile walks that order, and it lets a DISTINCT list step over repeats.
type holisticSet struct {
	*Sorted
	call       *aggregate.Holistic
	callCodec  groups.Codec // of the call's member, under which equal ones are folded
	orderParts int          // how many of time, partition and offset are stored
	hasEnd     bool
	anchors    *Table // nil unless it is a PERCENTILE whose every result comes from one scope

	percentiles []*aggregate.Holistic // call, if it is a PERCENTILE, and the others of the same values
	percentages []float64             // those of all the percentiles, in turn
}

var orderFields = []value.Field{
	{Name: "place in time", Type: value.BigIntType},
	{Name: "partition", Type: value.BigIntType},
	{Name: "offset", Type: value.BigIntType},
}

func newHolisticSet(env *operator.Env, spec AggregatesSpec, number int, call *aggregate.Holistic) *holisticSet {
	set := &holisticSet{call: call, callCodec: groups.NewCodec(call.Members), hasEnd: spec.HasFirstEnd && !env.Retracts}
	switch {
	case !aggregate.FollowsOrder(call.Function):
	case call.Options.ByOffset && !env.Retracts: // a row is taken back at another offset
		set.orderParts = len(orderFields)
	default:
		set.orderParts = 1
	}
	members := slices.Concat(call.Members, orderFields[:set.orderParts])
	if set.hasEnd {
		members = append(members, value.Field{Name: "first window's end", Type: operator.TimeType})
	}
	var order []OrderBy
	if set.orderParts > 0 && !call.Distinct {
		order = []OrderBy{{Value: len(call.Members)}}
	}
	set.Sorted = NewSorted(env.Store, SortedSpec{
		Name: "values" + strconv.Itoa(number), Comment: "The values that " + call.Name + " is made from",
		Scope: spec.Scope, Keys: env.Keys, Members: members, Order: order,
	})
	if call.IsPercentile() && !call.Distinct && !spec.HasFirstEnd {
		set.anchors = newAnchorTable(env, spec, number, call)
	}
	return set
}

// appendStoredMember appends what the set stores of a row.
func (s *holisticSet) appendStoredMember(dst, row []value.Value, order operator.Order, scope Scope) []value.Value {
	dst = s.call.AppendMember(dst, row)
	if s.call.Options.HasTime {
		order.Time = row[s.call.Args[len(s.call.Args)-1]].Int()
	}
	parts := [...]value.Value{value.Int(order.Time), value.Int(order.Partition), value.Int(order.Offset)}
	dst = append(dst, parts[:s.orderParts]...)
	if s.hasEnd {
		dst = append(dst, operator.Timestamp(scope.FirstEnd))
	}
	return dst
}

// storedMember returns a row's stored member.
func (s *holisticSet) storedMember(entry *Entry) []value.Value {
	return entry.Values[s.keysAt+len(s.groupCodec) : s.keysAt+len(s.entryCodec)]
}

// countIn returns how often a row's member counts in the window with some end.
func (s *holisticSet) countIn(entry *Entry, end int64) int64 {
	if member := s.storedMember(entry); s.hasEnd && operator.Millis(member[len(member)-1]) > end {
		return 0
	}
	return max(entry.Count(), 0)
}

// newRangeScan returns a scan to fill with askRange.
func (s *holisticSet) newRangeScan() *operator.Scan {
	return &operator.Scan{Table: s.Table.Table, Equal: placeAt, Between: true}
}

// askRange asks for the rows of a group in a scope whose sort keys are from one to another.
func (s *holisticSet) askRange(scan *operator.Scan, scope int64, group, from, to []byte) {
	scan.Add(s.ScopeValue(scope), value.Int(groups.Hash(group)), value.Bytes(from), value.Bytes(to))
}

// endOfGroup returns a sort key above all of a group's.
func endOfGroup(group []byte) []byte { return slices.Concat(group, []byte{afterGroup}) }
