package plan

import (
	"slices"
	"strings"

	"pgweir/internal/operator/groupstore"
	"pgweir/internal/operator/ordered"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// This file has what OVER, temporal joins and MATCH_RECOGNIZE share: a stage of package ordered.

// ordering is a PARTITION BY and an ORDER BY.
type ordering struct {
	partition  []*expr.Expr
	orderBy    []*expr.Expr
	directions []syntax.Order
}

// bindOrdering binds the two lists of some clause.
func (s *scope) bindOrdering(partition []*syntax.Expr, order []syntax.Order) (o ordering, err error) {
	items := append(slices.Clone(partition), each(order, func(item syntax.Order) *syntax.Expr { return item.Expr })...)
	bound, err := tryEach(items, s.bind)
	if err != nil {
		return o, err
	}
	for i, e := range bound {
		if !storable(e.Type) || e.Type.IsNested() && i == len(partition) {
			return o, items[i].Errorf("rows can't be partitioned or ordered by this value of type %s; CAST it, or pick a field of it", e.Type)
		}
	}
	return ordering{slices.Clip(bound[:len(partition)]), bound[len(partition):], order}, nil
}

func (o *ordering) equal(other *ordering) bool {
	sameDirection := func(a, b syntax.Order) bool { return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst }
	return slices.EqualFunc(o.partition, other.partition, expr.Equal) && slices.EqualFunc(o.orderBy, other.orderBy, expr.Equal) &&
		slices.EqualFunc(o.directions, other.directions, sameDirection)
}

// timeAttribute says which kind of time the order begins with, if it ascends by one.
func (o *ordering) timeAttribute(columns []column) timeAttribute {
	if o.directions[0].Descending {
		return noTimeAttribute
	}
	return timeAttributeOf(o.directions[0].Expr, o.orderBy[0], columns)
}

// timeAttributeOf says which kind of time an expression over some columns is, if any.
func timeAttributeOf(written *syntax.Expr, bound *expr.Expr, columns []column) timeAttribute {
	switch {
	case isProctime(written):
		return processingTime
	case bound.Op == expr.OpColumn:
		return columns[bound.Index].timeAttribute
	default:
		return noTimeAttribute
	}
}

// orderedInput gathers the columns that some flows give to an ordered stage.
type orderedInput struct {
	*planner
	flows  []*flowDraft
	keys   []namedTerm
	values []namedTerm // in the order in which they break ties
	order  ordered.Order
	time   timeAttribute // of the order's first item
}

func (p *planner) newOrderedInput(flows []*flowDraft, partition []term, time timeAttribute) *orderedInput {
	keys := canonicalTerms(each(partition, func(t term) namedTerm { return p.nameTerm(t, flows) }))
	return &orderedInput{planner: p, flows: flows, keys: keys, time: time}
}

// value returns a term's position among the stage's Values, to which it adds the term if need be.
func (in *orderedInput) value(t term) int {
	at := slices.IndexFunc(in.values, func(known namedTerm) bool { return known.equal(t) })
	if at < 0 {
		at = len(in.values)
		in.values = append(in.values, in.nameTerm(t, in.flows))
	}
	return at
}

// addValue adds a term to the Values under a name of its own, and returns its position.
func (in *orderedInput) addValue(label string, t term) int {
	in.values = append(in.values, namedTerm{term: t, label: label})
	return len(in.values) - 1
}

// key returns a term's position among the stage's Keys, or -1.
func (in *orderedInput) key(t term) int {
	return slices.IndexFunc(in.keys, func(known namedTerm) bool { return known.equal(t) })
}

// carry returns a term's position in a row of the Keys and the Values. A key stands for the term
// only if it is the very same value, which one that holds a -0 isn't.
func (in *orderedInput) carry(t term) int {
	if at := in.key(t); at >= 0 && !t[0].Type.IsFloat() && !t[0].Type.IsNested() {
		return at
	}
	return len(in.keys) + in.value(t)
}

// orderBy adds an item to the order.
func (in *orderedInput) orderBy(t term, direction syntax.Order) {
	in.order = append(in.order, groupstore.OrderBy{Value: in.value(t), Descending: direction.Descending, NullsFirst: direction.NullsFirst})
}

// ascending is the direction of an item that has none written.
var ascending = syntax.Order{NullsFirst: true}

// orderAs adds the items of an ORDER BY. If that begins with a processing time, arrival is what
// arrivalOrder has made of it.
func (in *orderedInput) orderAs(o *ordering, arrival []term) error {
	items, err := in.terms(o.orderBy[min(len(arrival), 1):], in.flows)
	if err != nil {
		return err
	}
	directions := o.directions
	if arrival != nil {
		in.orderBy(arrival[0], ascending)
		directions = directions[1:]
	}
	for i, item := range items {
		in.orderBy(item, directions[i])
	}
	for _, item := range arrival[min(len(arrival), 1):] {
		in.orderBy(item, ascending)
	}
	return nil
}

// arrivalOrder returns what stands for a processing time in an order: a time that is never NULL,
// and what breaks its ties. That is the order of the messages. But a message may come after one
// with a later timestamp, so for a sink that can't be corrected the clock goes first.
func (p *planner) arrivalOrder(flows []*flowDraft, proctime term) (items []term, err error) {
	items = p.messageOrder(flows, proctime)
	if p.rowsAreFinal {
		return slices.Insert(items, 0, proctime), nil
	}
	items[0], err = tryEach(items[0], func(e *expr.Expr) (*expr.Expr, error) {
		return p.callFunction(p.insertPos, "COALESCE", e, expr.Literal(value.Int(0), e.Type))
	})
	return items, err
}

// newStage ends the flows in the stage. The caller gives it its operator and its title.
func (in *orderedInput) newStage() (*stageDraft, error) {
	window := stageWindow{onUpdate: true}
	if in.time != noTimeAttribute {
		window = stageWindow{spec: windows.EachMillisecond, time: in.values[in.order[0].Value].term, proctime: in.time == processingTime}
		window.onUpdate = in.emit == "on-update" || window.proctime && !in.rowsAreFinal
	}
	stage, err := in.planner.newStage(in.flows, window, slices.Concat(in.keys, in.values))
	if err != nil {
		return nil, err
	}
	names := identifiers{}
	stage.Keys = names.fields(in.keys)
	stage.Values = names.fields(in.values)
	stage.Weighted = true
	stage.output = "a row appears when the watermark passes its time"
	if stage.OnUpdate {
		stage.output = "rows appear as they change"
	}
	return stage, nil
}

// describe says how a stage's rows are divided and ordered.
func (in *orderedInput) describe(stage *stageDraft) string {
	text := " in the order of " + describeOrder(in.order, stage.Values)
	if len(stage.Keys) > 0 {
		text = " for each " + strings.Join(fieldNames(stage.Keys), ", ") + "," + text
	}
	return text
}
