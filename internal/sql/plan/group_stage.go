package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/operator"
	"pgweir/internal/operator/groupby"
	"pgweir/internal/operator/session"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/windows"
)

// namedCall is an aggregate with its operands.
type namedCall struct {
	aggregateCall
	operands []namedTerm
	sortKey  string // see namedTerm
}

func (c namedCall) same(other namedCall) bool {
	return c.sortKey == other.sortKey && slices.EqualFunc(c.operands, other.operands, namedTerm.same)
}

func (c namedCall) label() string {
	parts := []string{c.function}
	if c.distinct {
		parts = append(parts, "distinct")
	}
	for i, operand := range c.operands {
		if i == len(c.args) {
			parts = append(parts, "if")
		}
		if i == 0 || i == len(c.args) || !aggregate.IsHolistic(c.function) {
			parts = append(parts, operand.label)
		}
	}
	return strings.Join(parts, " ")
}

// calls returns a grouping's aggregates as written, and the different ones in canonical order.
func (g *grouping) calls(p *planner) (written, unique []namedCall) {
	for i, call := range g.aggregates {
		c := namedCall{aggregateCall: call, operands: each(g.operands[i], func(t term) namedTerm { return p.nameTerm(t, g.flows) })}
		c.sortKey = fmt.Sprintf("%s %t %d %q", c.function, c.distinct, len(c.args), each(c.operands, func(t namedTerm) string { return t.sortKey }))
		if aggregate.IsHolistic(c.function) {
			c.sortKey += fmt.Sprintf(" %s %#v", c.typ, c.options)
		}
		written = append(written, c)
		if !slices.ContainsFunc(unique, c.same) {
			unique = append(unique, c)
		}
	}
	slices.SortStableFunc(unique, func(a, b namedCall) int { return cmp.Compare(a.sortKey, b.sortKey) })
	return written, unique
}

// storedKeys returns the keys that the stage tells groups apart by, and how many of the
// first of them partition its sessions. In other windows than SESSION, that is all of them.
func (g *grouping) storedKeys(p *planner, s stageWindow) ([]namedTerm, int, error) {
	var partition, others []namedTerm
	for i, key := range g.keyTerms {
		if g.derivesFromWindow(p, key, s) {
			continue
		}
		if t := key[0].Type; !storable(t) {
			return nil, 0, g.keys[i].pos.Errorf("rows can't be grouped by a value of type %s; CAST it", t)
		}
		if s.spec.Kind != windows.Session || slices.ContainsFunc(s.partition, key.equal) {
			partition = append(partition, p.nameTerm(key, g.flows))
		} else {
			others = append(others, p.nameTerm(key, g.flows))
		}
	}
	partition = canonicalTerms(partition)
	others = canonicalTerms(others)
	if partition == nil && others != nil && !g.keepsRows {
		p.note("SESSION has no PARTITION BY, so all values of %s share the same sessions, as in Flink; "+
			"for sessions of each, write SESSION(TABLE ... PARTITION BY %[1]s, ...)", others[0].label)
	}
	return append(partition, others...), len(partition), nil
}

// derivesFromWindow reports whether a key can be computed from the stage's window alone.
func (g *grouping) derivesFromWindow(p *planner, key term, s stageWindow) bool {
	if s.inherited && key.windowColumn(g.flows) == operator.WindowEnd {
		return true
	}
	absorbed := g.window == nil && s.time != nil && !s.inherited
	return key.determinedByWindow(p, g.flows) && (absorbed || !g.flows[0].window.usedBy(key[0]))
}

// aggregateStage ends a grouping's flows in a stage, and returns the flow out of it.
func (p *planner) aggregateStage(g *grouping, s stageWindow) (*flowDraft, error) {
	keys, partition, err := g.storedKeys(p, s)
	if err != nil {
		return nil, err
	}
	written, calls := g.calls(p)
	values := canonicalTerms(slices.Concat(each(calls, func(c namedCall) []namedTerm { return c.operands })...))
	stage, err := p.newStage(g.flows, s, slices.Concat(keys, values))
	if err != nil {
		return nil, err
	}
	names := identifiers{aggregate.RowsColumn: true}
	stage.Keys = names.fields(keys)
	stage.Values = identifiers{}.fields(values)
	stage.LongKeys = g.keepsRows
	if g.keepsRows {
		stage.CarriedKeys = len(keys)
		if s.spec.Kind == windows.Session {
			stage.CarriedKeys -= partition
		}
	}
	var aggregates []aggregate.Call
	for _, c := range calls {
		call := aggregate.Call{Function: c.function, Name: names.take(c.label()), Distinct: c.distinct, Filter: aggregate.NoFilter, Type: c.typ}
		call.Options = c.options
		call.Options.ByOffset = aggregate.FollowsOrder(c.function) && orderedByOffset(g.flows)
		for i, operand := range c.operands {
			if position := slices.IndexFunc(values, operand.same); i < len(c.args) {
				call.Args = append(call.Args, position)
			} else {
				call.Filter = position
			}
		}
		aggregates = append(aggregates, call)
	}
	stage.setAggregates(aggregates, partition)
	stage.row = p.newColumns(stage.Operator.Columns(&stage.Shape))

	// The flow out of the stage has the groupNode's row: the window, the keys and the aggregates as written.
	out := &flowDraft{stage: stage, columns: slices.Clone(stage.row[:operator.WindowColumns])}
	before := g.flows[0].window
	afterStage := func(e *expr.Expr) *expr.Expr {
		return substitute(e, func(c *expr.Expr) *expr.Expr { return stage.row[before.columnIndex(c.Index)] })
	}
	for _, key := range g.keyTerms {
		if g.derivesFromWindow(p, key, s) {
			out.columns = append(out.columns, afterStage(key[0]))
		} else {
			out.columns = append(out.columns, stage.row[operator.WindowColumns+slices.IndexFunc(keys, p.nameTerm(key, g.flows).same)])
		}
	}
	for _, call := range written {
		out.columns = append(out.columns, stage.row[operator.WindowColumns+len(keys)+slices.IndexFunc(calls, call.same)])
	}
	for _, condition := range s.having {
		out.steps = append(out.steps, stepDraft{Step: &Filter{afterStage(condition)}})
	}
	switch {
	case s.inherited:
		out.window = windowAfterStage(g.flows, g.keyTerms, out.columns[operator.WindowColumns:])
		out.window.columns[operator.WindowEnd] = stage.row[operator.WindowEnd]
	case s.time != nil:
		out.window = &rowWindow{spec: s.spec, proctime: s.proctime, columns: [operator.WindowColumns]*expr.Expr(stage.row)}
	}
	return out, nil
}

// setAggregates gives the stage the operator that computes some calls over its windows. The
// first keys, as many as partition says, are a SESSION's PARTITION BY.
func (s *stageDraft) setAggregates(calls []aggregate.Call, partition int) {
	s.Operator = groupby.Spec{Calls: calls}
	s.OneRowPerGroup = true
	s.notePicks(calls)
	s.title = describeWindow(s.Window)
	if s.Window.Kind == windows.Session {
		s.Operator = session.Spec{Calls: calls, Partition: partition}
		if partition > 0 {
			s.title += " for each " + strings.Join(fieldNames(s.Keys[:partition]), ", ")
		}
	}
	s.details = each(calls, func(c aggregate.Call) string { return c.Name + " = " + describeCall(c, s.Values) })
	s.output = "rows appear when their window closes"
	if s.OnUpdate {
		s.output = "rows appear as they change"
	}
}
