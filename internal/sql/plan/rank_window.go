package plan

import (
	"maps"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/operator/rank"
	"pgweir/internal/sql/expr"
	"pgweir/windows"
)

// lowerInWindows ends flows from stages in one that ranks the rows of each of their windows.
// If PARTITION BY doesn't tell the windows apart, the rows are ranked over all time.
func (n *rankNode) lowerInWindows(p *planner, flows []*flowDraft, need columnSet) ([]*flowDraft, error) {
	width := len(n.columns)
	selected := slices.Sorted(maps.Keys(need.below(width)))
	terms, err := p.terms(slices.Concat(n.partition, n.orderBy, n.references(selected)), flows)
	if err != nil {
		return nil, err
	}
	partition := terms[:len(n.partition)]
	has := groupedWindowColumns(partition, flows)
	if !identifiesStageWindow(has, flows) || !has[operator.WindowStart] && !endGivesStart(flows) {
		return n.lowerTopN(p, flows, need)
	}

	// The stage's keys are the window's start and the rest of PARTITION BY. Its values are the
	// other terms, and any key that ORDER BY needs.
	name := func(t term) namedTerm { return p.nameTerm(t, flows) }
	windowColumn := func(i int) term { return each(flows, func(f *flowDraft) *expr.Expr { return f.window.columns[i] }) }
	others := slices.DeleteFunc(slices.Clone(partition), func(t term) bool { return t.windowColumn(flows) >= 0 })
	keys := append([]namedTerm{name(windowColumn(operator.WindowStart))}, canonicalTerms(each(others, name))...)
	terms = append(terms, windowColumn(operator.WindowEnd), windowColumn(operator.WindowStart))
	named := each(terms, name)
	orderBy := named[len(partition):][:len(n.orderBy)]
	values := slices.DeleteFunc(canonicalTerms(named), func(t namedTerm) bool {
		return slices.ContainsFunc(keys, t.same) && !slices.ContainsFunc(orderBy, t.same)
	})

	s, err := p.inheritWindow(flows)
	if err != nil {
		return nil, err
	}
	stored := slices.Concat(keys, values)
	stage, err := p.newStage(flows, s, stored)
	if err != nil {
		return nil, err
	}
	names := identifiers{"row_number": true}
	stage.Keys = names.fields(keys)
	stage.Values = names.fields(values)
	spec := rank.Spec{Function: n.function, Limit: n.limit}
	for i, d := range n.directions {
		spec.Order = append(spec.Order, groupstore.OrderBy{Value: slices.IndexFunc(values, orderBy[i].same), Descending: d.Descending, NullsFirst: d.NullsFirst})
	}
	stage.Operator = spec
	stage.Editable = true
	stage.title = "Top-N of each window"
	stage.output = describeRank(spec.Function, spec.Order, spec.Limit, stage.Values)
	stage.row = p.newColumns(spec.Columns(&stage.Shape))
	row := stage.row[operator.WindowColumns:] // the window's own columns come first in every stage's row, and are not used here

	columns := each(named, func(t namedTerm) *expr.Expr { return row[slices.IndexFunc(stored, t.same)] })
	out := &flowDraft{stage: stage, columns: make([]*expr.Expr, width+1), window: windowAfterStage(flows, terms, columns)}
	for i, position := range selected {
		out.columns[position] = columns[len(partition)+len(orderBy)+i]
	}
	out.columns[width] = row[len(stored)]
	for _, condition := range n.conditions {
		numbered := substitute(condition, func(*expr.Expr) *expr.Expr { return out.columns[width] })
		out.steps = append(out.steps, stepDraft{Step: &Filter{numbered}})
	}
	return []*flowDraft{out}, nil
}

// endGivesStart reports whether rows with the same window_end have the same, known window_start.
func endGivesStart(flows []*flowDraft) bool {
	return sameWindow(flows) && flows[0].window.spec.Kind != windows.Session && flows[0].window.spec.Kind != windows.None &&
		!slices.ContainsFunc(flows, func(f *flowDraft) bool { return f.window.columns[operator.WindowStart] == nil })
}
