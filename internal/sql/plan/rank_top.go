package plan

import (
	"fmt"
	"maps"
	"slices"

	"pgweir/internal/operator/groupstore"
	"pgweir/internal/operator/ranking"
	"pgweir/internal/operator/topn"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// keepsOne reports whether the node is a deduplication: it keeps each partition's first row.
func (n *rankNode) keepsOne() bool { return n.function == ranking.RowNumber && n.limit == 1 }

// orderedBy returns the kind of time attribute that the i-th item of ORDER BY is.
func (n *rankNode) orderedBy(i int) timeAttribute {
	if e := n.orderBy[i]; e.Op == expr.OpColumn {
		return n.columns[e.Index].timeAttribute
	}
	if isProctime(n.directions[i].Expr) {
		return processingTime
	}
	return noTimeAttribute
}

// keepsFirst reports whether the node keeps each partition's earliest row.
func (n *rankNode) keepsFirst() bool {
	return n.keepsOne() && (len(n.orderBy) == 0 || n.orderedBy(0) != noTimeAttribute && !n.directions[0].Descending)
}

// orderItem is a term to order by.
type orderItem struct {
	term
	direction syntax.Order
}

// orderItems returns what the flows' rows are ordered by, given the terms of ORDER BY. Without
// any, that is the order of the messages.
func (n *rankNode) orderItems(p *planner, flows []*flowDraft, written []term) (items []orderItem) {
	add := func(terms []term, direction syntax.Order) {
		for _, t := range terms {
			items = append(items, orderItem{t, direction})
		}
	}
	if len(written) == 0 {
		add(p.messageOrder(flows, nil), syntax.Order{NullsFirst: true})
	}
	for i, t := range written {
		if n.orderedBy(i) == processingTime && t.windowColumn(flows) < 0 {
			add(p.messageOrder(flows, t), n.directions[i])
		} else {
			add([]term{t}, n.directions[i])
		}
	}
	return items
}

// eventTimeAmong returns the place in a list of positions of the rows' event time, or -1.
func (n *rankNode) eventTimeAmong(positions []int) int {
	if len(n.orderBy) > 0 && n.orderedBy(0) == eventTime {
		return slices.Index(positions, n.orderBy[0].Index)
	}
	return slices.IndexFunc(positions, func(i int) bool { return n.columns[i].timeAttribute == eventTime })
}

// lowerTopN ends the flows in a stage that ranks them over all time.
func (n *rankNode) lowerTopN(p *planner, flows []*flowDraft, need columnSet) ([]*flowDraft, error) {
	width := len(n.columns)
	carried := need.below(width)
	if len(n.orderBy) > 0 && n.orderedBy(0) == eventTime {
		carried.add(n.orderBy[0])
	}
	selected := slices.Sorted(maps.Keys(carried))
	terms, err := p.terms(slices.Concat(n.partition, n.orderBy, n.references(selected)), flows)
	if err != nil {
		return nil, err
	}
	name := func(t term) namedTerm { return p.nameTerm(t, flows) }
	order := n.orderItems(p, flows, terms[len(n.partition):][:len(n.orderBy)])
	orderTerms := each(order, func(item orderItem) namedTerm { return name(item.term) })
	outputs := each(terms[len(n.partition)+len(n.orderBy):], name)

	// The stage's values are what is ordered by or selected. A key is among them only if it is
	// ordered by, or is the event time.
	keys := canonicalTerms(each(terms[:len(n.partition)], name))
	values := slices.Concat(orderTerms, slices.DeleteFunc(slices.Clone(outputs), func(t namedTerm) bool { return slices.ContainsFunc(keys, t.same) }))
	window := stageWindow{onUpdate: true}
	timeAt := n.eventTimeAmong(selected)
	if timeAt >= 0 {
		window.time = outputs[timeAt].term
		values = append(values, outputs[timeAt])
	}
	values = canonicalTerms(values)

	spec := topn.Spec{
		Function: n.function, Offset: n.offset, Limit: n.limit, Numbered: need[width] && n.limit-n.offset > 1, Time: topn.NoTime,
		KeepsFirst: n.keepsFirst() && !slices.ContainsFunc(flows, func(f *flowDraft) bool { return f.source != nil && f.source.Retracts }),
	}
	if timeAt >= 0 {
		spec.Time = slices.IndexFunc(values, outputs[timeAt].same)
	}
	for i, item := range order {
		position := slices.IndexFunc(values, orderTerms[i].same)
		spec.Order = append(spec.Order, groupstore.OrderBy{Value: position, Descending: item.direction.Descending, NullsFirst: item.direction.NullsFirst})
	}
	stage, err := p.topNStage(flows, window, keys, values, spec)
	if err != nil {
		return nil, err
	}

	stored := slices.Concat(keys, values)
	out := &flowDraft{stage: stage, columns: make([]*expr.Expr, width+1)}
	for i, position := range selected {
		out.columns[position] = stage.row[slices.IndexFunc(stored, outputs[i].same)]
	}
	out.columns[width] = expr.Literal(value.Int(n.limit), value.BigIntType) // the only number that passes
	if spec.Numbered {
		out.columns[width] = stage.row[len(stored)]
	}
	return []*flowDraft{out}, nil
}

// topNStage ends the flows in a stage of the operator topn.
func (p *planner) topNStage(flows []*flowDraft, window stageWindow, keys, values []namedTerm, spec topn.Spec) (*stageDraft, error) {
	retracts := slices.ContainsFunc(flows, (*flowDraft).retracts)
	if !retracts {
		spec.TTL = p.job.Settings.StateTTL
	}
	stage, err := p.newStage(flows, window, slices.Concat(keys, values))
	if err != nil {
		return nil, err
	}
	names := identifiers{"row_number": true}
	stage.Keys = names.fields(keys)
	stage.Values = names.fields(values)
	stage.LongKeys = true
	stage.Weighted = true
	stage.Operator = spec
	stage.UniqueColumns = spec.UniqueColumns(&stage.Shape)
	stage.row = p.newColumns(spec.Columns(&stage.Shape))
	stage.correctsOnlyLate = spec.KeepsFirst
	stage.revisesOldRows = !spec.KeepsFirst

	stage.title = spec.Kind(&stage.Shape)
	stage.output = "rows appear as they change"
	kept := describeRank(spec.Function, spec.Order, spec.Limit, stage.Values)
	if spec.Offset > 0 {
		kept += fmt.Sprintf(", without the first %d", spec.Offset)
	}
	if spec.Numbered {
		kept += ", with their numbers"
	}
	stage.details = []string{kept}
	if spec.KeepsFirst && p.emit == "on-update" {
		stage.details = append(stage.details, "no row waits for the watermark")
	}
	switch {
	case spec.TTL > 0:
		stage.details = append(stage.details, "a partition is forgotten after table.exec.state.ttl")
	case retracts:
		stage.GrowsForGood = "every row that it ranks"
		if p.job.Settings.StateTTL > 0 {
			p.note("a %s over rows that change has no time to live, since its rows are needed to follow updates and deletes", stage.title)
		}
	case len(keys) > 0:
		stage.GrowsForGood = "the first rows of each " + listNames(fieldNames(stage.Keys))
	}
	return stage, nil
}

// timeTopNs makes those Top-Ns work in event time that must: one that a window follows, which
// may have no room for a late row, and one whose rows wait for the watermark.
func (j *Job) timeTopNs() {
	windowFollows := map[*Stage]bool{}
	for _, stage := range slices.Backward(j.Stages) {
		if spec, isTopN := stage.Operator.(topn.Spec); isTopN {
			waits := spec.Waits(&stage.Shape)
			if waits || spec.Time != topn.NoTime && windowFollows[stage] {
				stage.Window = windows.EachMillisecond
			}
			stage.OnUpdate = !waits
			stage.Appends = spec.KeepsFirst && stage.Final
		}
		for _, input := range stage.Inputs {
			windowFollows[input.Stage] = windowFollows[input.Stage] || stage.Window.Kind != windows.None
		}
	}
}
