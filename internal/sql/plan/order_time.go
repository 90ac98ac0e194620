package plan

import (
	"maps"
	"slices"

	"pgweir/internal/operator/groupstore"
	"pgweir/internal/operator/topn"
	"pgweir/internal/sql/expr"
	"pgweir/windows"
)

// sortNode is an ORDER BY without a limit, which begins with the event time. Its row is its input's.
type sortNode struct {
	order *rankNode // has the input and the items
	// The order shows only in a topic, which the rows enter one after another.
	sink *Sink
}

// sortFor tells a query's outermost ORDER BY, if it has one without a limit, where its rows go.
func sortFor(sink *Sink, rows *relation) {
	if sort, ok := belowSteps(rows.node).(*sortNode); ok {
		sort.sink = sink
	}
}

func (n *sortNode) lower(p *planner, need columnSet, _ bool) ([]*flowDraft, error) {
	order := n.order
	if n.sink == nil || n.sink.Topic == nil {
		return p.lower(order.input, need)
	}
	selected := slices.Sorted(maps.Keys(need.add(order.orderBy...)))
	flows, err := p.lower(order.input, need)
	if err != nil {
		return nil, err
	}
	// Changes are passed on as they come. Only a sink that gets each row once is sure to see none.
	isFinal := n.sink.appendOnly() && p.emit != "on-update"
	if slices.ContainsFunc(flows, func(f *flowDraft) bool { return f.retracts() && (f.source != nil || !isFinal) }) {
		return flows, nil
	}
	terms, err := p.terms(order.references(selected), flows)
	if err != nil {
		return nil, err
	}
	named := each(terms, func(t term) namedTerm { return p.nameTerm(t, flows) })
	values := canonicalTerms(named)
	valueAt := func(position int) int { return slices.IndexFunc(values, named[slices.Index(selected, position)].same) }
	var spec topn.SortSpec
	for i, e := range order.orderBy {
		direction := order.directions[i]
		spec.Order = append(spec.Order, groupstore.OrderBy{Value: valueAt(e.Index), Descending: direction.Descending, NullsFirst: direction.NullsFirst})
	}
	stage, err := p.newStage(flows, stageWindow{spec: windows.EachMillisecond, time: values[spec.Order[0].Value].term}, values)
	if err != nil {
		return nil, err
	}
	stage.Values = identifiers{}.fields(values)
	stage.Operator = spec
	stage.Weighted = true
	stage.Appends = true
	stage.row = p.newColumns(stage.Values)
	stage.title = "ORDER BY " + describeOrder(spec.Order, stage.Values)
	stage.output = "a row appears when the watermark passes its time"

	out := &flowDraft{stage: stage, columns: make([]*expr.Expr, len(order.columns))}
	for _, position := range selected {
		out.columns[position] = stage.row[valueAt(position)]
	}
	return []*flowDraft{out}, nil
}
