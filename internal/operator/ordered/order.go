package ordered

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/value"
)

// Order is an ORDER BY over a shape's Values, with at least one item. In a stage with time, the
// first is that time, ascending. Ties go by all the Values, from first to last.
type Order []groupstore.OrderBy

// Compare orders two rows by the items alone. Rows that it finds equal are peers.
func (o Order) Compare(fields []value.Field, a, b []value.Value) int {
	for _, item := range o {
		x, y := a[item.Value], b[item.Value]
		order, isReversed := value.Compare(fields[item.Value].Type, x, y), item.Descending
		if x.IsNull() || y.IsNull() {
			isReversed = !item.NullsFirst
		}
		switch {
		case order != 0 && isReversed:
			return -order
		case order != 0:
			return order
		}
	}
	return 0
}

// sorter orders the rows of one shape totally.
type sorter struct {
	order  Order
	fields []value.Field
}

func (s *sorter) newRow(values []value.Value) Row {
	first := s.order[0]
	switch v := values[first.Value]; {
	case v.IsNull() && first.NullsFirst:
		return Row{math.MinInt64, values}
	case v.IsNull():
		return Row{math.MaxInt64, values}
	case first.Descending:
		return Row{^positionOf(s.fields[first.Value].Type, v), values}
	default:
		return Row{positionOf(s.fields[first.Value].Type, v), values}
	}
}

// positionOf returns a number that is no less for a greater value. It is part of the stored format.
func positionOf(t value.Type, v value.Value) int64 {
	switch {
	case t.IsText():
		var start [8]byte
		copy(start[:], v.Text())
		return int64(binary.BigEndian.Uint64(start[:])) ^ math.MinInt64
	case t.IsFloat() && math.IsNaN(v.Float()):
		return math.MaxInt64
	case t.IsFloat() && v.Float() < 0:
		return -int64(math.Float64bits(-v.Float()))
	case t.IsFloat():
		return int64(math.Float64bits(math.Abs(v.Float())))
	case v.IsWide():
		return int64(v.Wide().Sign()) * math.MaxInt64
	default:
		return max(v.Int(), -math.MaxInt64)
	}
}

func (s *sorter) compare(a, b Row) int {
	if a.Position != b.Position {
		return cmp.Compare(a.Position, b.Position)
	}
	if order := s.order.Compare(s.fields, a.Values, b.Values); order != 0 {
		return order
	}
	return compareExactly(s.fields, a.Values, b.Values)
}

// compareExactly orders two rows by some columns, and finds them equal only if nothing tells them apart.
func compareExactly(fields []value.Field, a, b []value.Value) int {
	for i, field := range fields {
		if order := value.CompareExact(field.Type, a[i], b[i]); order != 0 {
			return order
		}
	}
	return 0
}

// net sorts changes, and adds up those of equal rows. It leaves out what cancels.
func (s *sorter) net(changes []change) []change {
	slices.SortFunc(changes, func(a, b change) int { return s.compare(a.Row, b.Row) })
	netted := changes[:0]
	for _, next := range changes {
		if last := len(netted) - 1; last >= 0 && s.compare(netted[last].Row, next.Row) == 0 {
			netted[last].weight += next.weight
		} else {
			netted = append(netted, next)
		}
	}
	return slices.DeleteFunc(netted, func(c change) bool { return c.weight == 0 })
}

// merge returns sorted rows with netted changes applied, or with a sign of -1 undone.
func (s *sorter) merge(rows []Row, changes []change, sign int64) []Row {
	if len(changes) == 0 {
		return rows
	}
	merged := make([]Row, 0, len(rows)+len(changes))
	for _, c := range changes {
		copies := sign * c.weight
		for ; len(rows) > 0; rows = rows[1:] {
			order := s.compare(rows[0], c.Row)
			if order > 0 {
				break
			}
			if order == 0 {
				copies++
			} else {
				merged = append(merged, rows[0])
			}
		}
		for range copies {
			merged = append(merged, c.Row)
		}
	}
	return append(merged, rows...)
}

// changesUpTo counts the sorted changes whose position isn't after some other.
func changesUpTo(changes []change, position int64) int {
	return sort.Search(len(changes), func(i int) bool { return changes[i].Position > position })
}

// firstPosition returns those of some sorted rows that share the first one's position.
func firstPosition(rows []Row) []Row {
	n := 1
	for n < len(rows) && rows[n].Position == rows[0].Position {
		n++
	}
	return rows[:n]
}
