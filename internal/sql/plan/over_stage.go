package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgweir/internal/operator/over"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// overChain lowers an overNode into a stage for each of its different windows, one after another.
//
// Its row is the input's, and then further columns as they are planned. Each stage breaks ties
// by the columns that it carries, in the order of that row.
type overChain struct {
	*planner
	columns []column // of the input
	width   int
	stages  [][]placedCall
	arrival []*expr.Expr // the columns that stand for a processing time, if any call orders by one
}

// placedCall is a call with the position of its result in the chain's row.
type placedCall struct {
	*overCall
	at int
}

func (n *overNode) lower(p *planner, need columnSet, _ bool) ([]*flowDraft, error) {
	chain := &overChain{planner: p, columns: n.columns, width: len(n.columns)}
	kept := need.below(len(n.columns))
	inputs := maps.Clone(kept)
	var calls []*overCall
	for i, call := range n.calls {
		if need[len(n.columns)+i] {
			calls = append(calls, call)
			inputs.add(call.expressions()...)
		}
	}
	flows, err := p.lower(n.input, maps.Clone(inputs))
	if err != nil {
		return nil, err
	}
	for _, f := range flows {
		f.columns = f.columns[:len(n.columns):len(n.columns)]
	}
	if err := chain.addArrival(flows, calls); err != nil {
		return nil, err
	}
	planned, err := tryEach(calls, chain.withoutDistinct)
	if err != nil {
		return nil, err
	}
	if chain.stages != nil {
		kept = inputs // so that the stage that finds a value's first row, and the one that counts it, break ties alike
	}
	results := each(planned, chain.place)
	for _, at := range results {
		kept[at] = true
	}
	for i := range chain.stages {
		out, err := chain.lowerStage(flows, i, kept)
		if err != nil {
			return nil, err
		}
		flows = []*flowDraft{out}
	}
	for _, f := range flows {
		columns := append(slices.Clone(f.columns[:len(n.columns)]), make([]*expr.Expr, len(n.calls))...)
		for i, call := range calls {
			columns[len(n.columns)+slices.Index(n.calls, call)] = f.columns[results[i]]
		}
		f.columns = columns
	}
	return flows, nil
}

func (c *overCall) expressions() []*expr.Expr {
	return slices.Concat(c.partition, c.orderBy, c.operands())
}

// addArrival gives the flows the columns of arrivalOrder, which only a source can tell.
func (c *overChain) addArrival(flows []*flowDraft, calls []*overCall) error {
	at := slices.IndexFunc(calls, func(call *overCall) bool { return call.timeAttribute(c.columns) == processingTime })
	if at < 0 {
		return nil
	}
	proctime, err := c.terms(calls[at].orderBy[:1], flows)
	if err != nil {
		return err
	}
	items, err := c.arrivalOrder(flows, proctime[0])
	for _, item := range items {
		c.arrival = append(c.arrival, expr.Column(c.width, "", item[0].Type))
		c.width++
		for i, f := range flows {
			f.columns = append(f.columns, item[i])
		}
	}
	return err
}

// withoutDistinct rewrites a DISTINCT over all of a key's rows. An earlier stage numbers the rows of
// each value, and the call takes those numbered 1. The values then need no state but that stage's.
func (c *overChain) withoutDistinct(call *overCall) (*overCall, error) {
	if !call.distinct || call.frame.Preceding != over.Unbounded || aggregate.IsHolistic(call.function) || isPick(call.function) {
		return call, nil
	}
	numbering := &overCall{aggregateCall: aggregateCall{pos: call.pos}, ordering: call.ordering}
	numbering.partition = slices.Concat(call.partition, call.operands())
	numbering.setRanking("ROW_NUMBER")
	number := expr.Column(c.place(numbering), "row_number", value.BigIntType)
	isFirst, err := c.callFunction(call.pos, "=", number, expr.Literal(value.Int(1), value.BigIntType))
	if err != nil {
		return nil, err
	}
	plain := *call
	plain.distinct = false
	plain.filter, err = c.conjunction(append(slices.Clone(call.operands()[len(call.args):]), isFirst))
	return &plain, err
}

// isPick reports whether an aggregate's result is one of its values, so that DISTINCT is no matter.
func isPick(function string) bool {
	return slices.Contains([]string{"MIN", "MAX", "FIRST_VALUE", "LAST_VALUE"}, function)
}

// place puts a call in the first stage that can compute it, and returns the position of its result.
func (c *overChain) place(call *overCall) int {
	placed := placedCall{call, c.width}
	c.width++
	reads := columnSet{}.add(call.expressions()...)
	first := 0
	for i, stage := range c.stages {
		if slices.ContainsFunc(stage, func(other placedCall) bool { return reads[other.at] }) {
			first = i + 1
		}
	}
	at := slices.IndexFunc(c.stages[first:], func(stage []placedCall) bool { return call.sharesStageWith(stage[0].overCall) })
	if at < 0 {
		c.stages = append(c.stages, []placedCall{placed})
	} else {
		c.stages[first+at] = append(c.stages[first+at], placed)
	}
	return placed.at
}

func (c *overCall) sharesStageWith(other *overCall) bool {
	if c.function == over.Lead || other.function == over.Lead {
		return c.function == other.function && c.frame == other.frame && c.equal(&other.ordering)
	}
	return c.equal(&other.ordering)
}

// neededAfter returns the columns that must come out of a stage: the kept ones, and those that later stages read.
func (c *overChain) neededAfter(stage int, kept columnSet) columnSet {
	needed := maps.Clone(kept)
	for _, call := range slices.Concat(c.stages[stage+1:]...) {
		needed.add(call.expressions()...)
		if call.timeAttribute(c.columns) == processingTime {
			needed.add(c.arrival...)
		}
	}
	return needed
}

// orderedInput returns the input of a stage with some call's window.
func (c *overChain) orderedInput(flows []*flowDraft, call *overCall) (*orderedInput, error) {
	partition, err := c.terms(call.partition, flows)
	if err != nil {
		return nil, err
	}
	in := c.newOrderedInput(flows, partition, call.timeAttribute(c.columns))
	var arrival []term
	if in.time == processingTime {
		arrival, err = c.terms(c.arrival, flows)
		if err != nil {
			return nil, err
		}
	}
	return in, in.orderAs(&call.ordering, arrival)
}

// lowerStage ends the flows in one of the chain's stages, and returns the flow out of it.
func (c *overChain) lowerStage(flows []*flowDraft, number int, kept columnSet) (*flowDraft, error) {
	calls := c.stages[number]
	leads := calls[0].function == over.Lead
	if leads && c.rowsAreFinal {
		return nil, calls[0].pos.Errorf("LEAD changes a row when a later one comes, and a kafka table can't take a row back; " +
			"use LAG, or write to 'connector' = 'upsert-kafka' or in 'format' = 'debezium-json'")
	}
	in, err := c.orderedInput(flows, calls[0].overCall)
	if err != nil {
		return nil, err
	}
	places := map[int]int{} // by position in the chain's row: that in the stage's
	for _, at := range slices.Sorted(maps.Keys(c.neededAfter(number, kept))) {
		if at < len(flows[0].columns) && flows[0].columns[at] != nil {
			places[at] = in.carry(each(flows, func(f *flowDraft) *expr.Expr { return f.columns[at] }))
		}
	}
	spec := over.Spec{Order: in.order}
	names := identifiers{}
	for _, call := range calls {
		operands, err := c.terms(call.operands(), flows)
		if err != nil {
			return nil, err
		}
		spec.Calls = append(spec.Calls, over.Call{Call: in.aggregateCall(&call.aggregateCall, operands, names), Frame: call.frame})
	}
	stage, err := in.newStage()
	if err != nil {
		return nil, err
	}
	stage.Operator = spec
	if leads {
		stage.Operator = over.LeadSpec(spec)
		stage.revisesOldRows = true
	}
	stage.title = "OVER" + in.describe(stage)
	orderType := stage.Values[in.order[0].Value].Type
	stage.details = each(spec.Calls, func(call over.Call) string { return describeOverCall(call, stage.Values, orderType) })
	stage.GrowsForGood = keptByOver(spec.Calls, in)
	stage.row = c.newColumns(spec.Columns(&stage.Shape))

	out := &flowDraft{stage: stage, columns: make([]*expr.Expr, c.width)}
	for at, place := range places {
		out.columns[at] = stage.row[place]
	}
	for i, call := range calls {
		out.columns[call.at] = stage.row[len(stage.Keys)+len(stage.Values)+i]
	}
	return out, nil
}

// aggregateCall returns a call as an operator takes it. The operands are its arguments, and then any FILTER.
func (in *orderedInput) aggregateCall(bound *aggregateCall, operands []term, names identifiers) aggregate.Call {
	call := aggregate.Call{Function: bound.function, Distinct: bound.distinct, Filter: aggregate.NoFilter, Type: bound.typ, Options: bound.options}
	label := []string{bound.function}
	for i, operand := range operands {
		at := in.value(operand)
		if i == len(bound.args) {
			call.Filter = at
			continue
		}
		call.Args = append(call.Args, at)
		label = append(label, in.values[at].label)
	}
	call.Name = names.take(strings.Join(label, " "))
	return call
}

func describeOverCall(call over.Call, values []value.Field, orderType value.Type) string {
	text := call.Name + " = " + describeCall(call.Call, values)
	switch frame := call.Frame; {
	case call.Function == over.Rank || call.Function == over.DenseRank:
		return call.Name + " = " + call.Function + "()"
	case call.Function == over.Lag || call.Function == over.Lead:
		return fmt.Sprintf("%s by %d", text, frame.Preceding)
	case frame.Preceding == over.Unbounded && frame.Rows:
		return text + " of all rows up to this one"
	case frame.Preceding == over.Unbounded:
		return text + " of all rows up to this one and its ties"
	case frame.Rows:
		return fmt.Sprintf("%s of this row and the %d before", text, frame.Preceding)
	case orderType.IsInteger():
		return fmt.Sprintf("%s of a range of %d", text, frame.Preceding)
	case frame.Preceding%value.Millisecond != 0:
		return fmt.Sprintf("%s of the last %d microseconds", text, frame.Preceding)
	default:
		return text + " of the last " + describeMillis(frame.Preceding/value.Millisecond)
	}
}

// keptByOver says what retention never deletes of a stage's state.
func keptByOver(calls []over.Call, in *orderedInput) string {
	rereadsAll := func(call over.Call) bool {
		return call.Frame.Preceding == over.Unbounded && aggregate.IsHolistic(call.Function)
	}
	outlastsTime := func(call over.Call) bool { return call.Frame.Rows || call.Frame.Preceding == over.Unbounded }
	switch {
	case in.time == noTimeAttribute || slices.ContainsFunc(calls, rereadsAll):
		return "every row"
	case len(in.keys) > 0 && slices.ContainsFunc(calls, outlastsTime):
		return "the last rows and the running totals of each key"
	default:
		return ""
	}
}
