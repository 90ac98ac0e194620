package aggregate

import (
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/sql/value"
)

// extreme is MIN, with a sign of -1, or MAX.
type extreme struct {
	best *scalarPartial
	sign int
}

func newExtreme(sign int) func(*builder, value.Type, value.Type) accumulator {
	return func(b *builder, arg, _ value.Type) accumulator { return &extreme{b.scalar("", arg), sign} }
}

func (a *extreme) add(s *State, v value.Value, e *Event) {
	if best := a.best.get(s); best.IsNull() || outranks(a.best.t, v, best, a.sign) {
		e.Kept += a.best.keep(s, v)
	}
}

// outranks reports whether v is less than best, with a sign of -1, or greater. Of two equal values
// that look different, such as 0.0 and -0.0, the same one wins whichever came first.
func outranks(t value.Type, v, best value.Value, sign int) bool {
	if order := value.Compare(t, v, best); order != 0 {
		return order*sign > 0
	}
	return (t.IsFloat() || t.IsNested()) && value.CompareExact(t, v, best) < 0
}

func (a *extreme) merge(into, from *State) {
	if v := a.best.get(from); !v.IsNull() {
		a.add(into, v, &Event{})
	}
}

func (a *extreme) result(s *State) (value.Value, error) { return a.best.get(s), nil }

func (a *extreme) sql() string { return pickSQL(a.best.column, a.sign, a.best.column) }

// firstOrLast is FIRST_VALUE, with a sign of -1, or LAST_VALUE. It keeps its value's
// place in the order of events, so the result doesn't depend on arrival.
type firstOrLast struct {
	best                    *scalarPartial
	time, partition, offset counter
	sign                    int
}

func newFirstOrLast(sign int) func(*builder, value.Type, value.Type) accumulator {
	return func(b *builder, arg, _ value.Type) accumulator {
		return &firstOrLast{b.scalar("", arg), b.counter("_micros"), b.counter("_partition"), b.counter("_offset"), sign}
	}
}

func (a *firstOrLast) add(s *State, v value.Value, e *Event) {
	if best := a.best.get(s); !best.IsNull() {
		order := slices.Compare([]int64{e.Time, e.Partition, e.Offset}, s.Words[a.time.at:a.offset.at+1])
		if order*a.sign < 0 || order == 0 && !outranks(a.best.t, v, best, a.sign) {
			return
		}
	}
	e.Kept += a.best.keep(s, v)
	s.Words[a.time.at] = e.Time
	s.Words[a.partition.at] = e.Partition
	s.Words[a.offset.at] = e.Offset
}

func (a *firstOrLast) merge(into, from *State) {
	if v := a.best.get(from); !v.IsNull() {
		a.add(into, v, &Event{Time: a.time.of(from), Partition: a.partition.of(from), Offset: a.offset.of(from)})
	}
}

func (a *firstOrLast) result(s *State) (value.Value, error) { return a.best.get(s), nil }

func (a *firstOrLast) sql() string {
	return pickSQL(a.best.column, a.sign, a.time.column, a.partition.column, a.offset.column)
}

// pickSQL takes the first value in an order. Unlike min, it has every type.
func pickSQL(column string, sign int, order ...string) string {
	direction := " ASC"
	if sign > 0 {
		direction = " DESC"
	}
	return fmt.Sprintf("(array_agg(%s ORDER BY %s) FILTER (WHERE %[1]s IS NOT NULL))[1]",
		column, strings.Join(order, direction+", ")+direction)
}

// DirectSQL is a Postgres aggregate expression that gives a call's result from
// unaggregated rows. args, filter and order are SQL; filter may be empty.
func DirectSQL(call Call, args []string, filter, order string) string {
	arg := "*"
	if len(args) > 0 {
		arg = "(" + strings.Join(args, ", ") + ")"
	}
	if filter == "" {
		filter = "true"
	}
	switch call.Function {
	case "MIN", "MAX", "FIRST_VALUE", "LAST_VALUE":
		if call.Function == "MIN" || call.Function == "MAX" {
			order = arg
		}
		if call.Function == "MAX" || call.Function == "LAST_VALUE" {
			order += " DESC"
		}
		return fmt.Sprintf("(array_agg(%s ORDER BY %s) FILTER (WHERE %s AND %[1]s IS NOT NULL))[1]", arg, order, filter)
	}
	if call.Distinct {
		arg = "DISTINCT " + arg
	}
	sql := fmt.Sprintf("%s(%s) FILTER (WHERE %s)", strings.ToLower(call.Function), arg, filter)
	if call.Type.IsInteger() {
		return "trunc(" + sql + "::numeric)"
	}
	return sql
}
