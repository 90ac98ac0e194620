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
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// stageDraft is a Stage whose inputs are drafts.
type stageDraft struct {
	*Stage
	inputs []*draft
	row    []*expr.Expr // the columns of its output

	// The rule that makes the stage says what it is, for the job's definition and for people.
	title   string   // its windows
	details []string // what else its state is made of
	output  string   // which of its rows appear, and when
}

// newStage ends the flows in a stage. The caller names its keys and values.
func (p *planner) newStage(flows []*draft, s shape, columns []namedTerm) (*stageDraft, error) {
	const stageCost = 200
	stage := &stageDraft{inputs: flows, Stage: &Stage{Inherits: s.inherited}}
	stage.Shape = operator.Shape{Window: s.spec, Time: value.TimestampType(3), Proctime: s.proctime, OnUpdate: s.onUpdate}
	if s.time != nil {
		stage.Time = s.time[0].Type
	}
	for _, c := range columns {
		if t := c.term[0].Type; t.IsNested() && flows[0].stage != nil {
			return nil, p.at.Errorf("%s, of type %s, can't be carried from one aggregation into another or into a Top-N; carry its fields instead", c.label, t)
		}
	}
	for i, f := range flows {
		time := expr.Literal(value.Null, stage.Time)
		if s.time != nil {
			time = s.time[i]
		}
		f.columns = append([]*expr.Expr{time}, each(columns, func(c namedTerm) *expr.Expr { return c.term[i] })...)
		f.dropUnusedRandom()
		stage.Retracts = stage.Retracts || f.reader != nil && f.reader.Retracts
	}
	return stage, p.spend(stageCost)
}

// namedCall is an aggregate with its operands.
type namedCall struct {
	aggregateCall
	operands []namedTerm
	order    string
}

func (c namedCall) same(other namedCall) bool {
	return c.order == other.order && slices.EqualFunc(c.operands, other.operands, namedTerm.same)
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
		parts = append(parts, operand.label)
	}
	return strings.Join(parts, " ")
}

// calls returns a grouping's aggregates as written, and the different ones in canonical order.
func (g *grouping) calls(p *planner) (written, unique []namedCall) {
	for i, call := range g.aggregates {
		c := namedCall{aggregateCall: call, operands: each(g.operands[i], func(t term) namedTerm { return p.name(t, g.flows) })}
		c.order = fmt.Sprintf("%s %t %d %q", c.function, c.distinct, len(c.args), each(c.operands, func(t namedTerm) string { return t.order }))
		written = append(written, c)
		if !slices.ContainsFunc(unique, c.same) {
			unique = append(unique, c)
		}
	}
	slices.SortStableFunc(unique, func(a, b namedCall) int { return cmp.Compare(a.order, b.order) })
	return written, unique
}

// storedKeys returns the keys that the stage must tell groups apart by, those
// that share sessions first, and how many these are.
func (g *grouping) storedKeys(p *planner, s shape) ([]namedTerm, int, error) {
	var shared, own []namedTerm
	for i, key := range g.keyTerms {
		if g.derived(p, key, s) {
			continue
		}
		if t := key[0].Type; t.IsNested() || !storable(t) {
			return nil, 0, g.keys[i].pos.Errorf("rows can't be grouped by a value of type %s; group by its fields, or CAST it", t)
		}
		if s.spec.Kind != windows.Session || slices.ContainsFunc(s.partition, key.equal) {
			shared = append(shared, p.name(key, g.flows))
		} else {
			own = append(own, p.name(key, g.flows))
		}
	}
	shared = canonical(shared)
	own = canonical(own)
	if shared == nil && own != nil && !g.keepsRows {
		p.note("SESSION has no PARTITION BY, so all values of %s share the same sessions, as in Flink; "+
			"for sessions of each, write SESSION(TABLE ... PARTITION BY %[1]s, ...)", own[0].label)
	}
	return append(shared, own...), len(shared), nil
}

// derived reports whether a key can be computed from the stage's window alone.
func (g *grouping) derived(p *planner, key term, s shape) bool {
	if s.inherited && key.edge(g.flows) == operator.WindowEnd {
		return true
	}
	absorbed := g.window == nil && s.time != nil && !s.inherited
	return key.decidedByWindow(p, g.flows) && (absorbed || !g.flows[0].window.usedBy(key[0]))
}

// aggregateStage ends a grouping's flows in a stage, and returns the flow out of it.
func (p *planner) aggregateStage(g *grouping, s shape) (*draft, error) {
	keys, partition, err := g.storedKeys(p, s)
	if err != nil {
		return nil, err
	}
	written, calls := g.calls(p)
	values := canonical(slices.Concat(each(calls, func(c namedCall) []namedTerm { return c.operands })...))
	stage, err := p.newStage(g.flows, s, slices.Concat(keys, values))
	if err != nil {
		return nil, err
	}
	names := identifiers{aggregate.RowsColumn: true}
	stage.Keys = names.fields(keys)
	stage.Values = identifiers{}.fields(values)
	stage.LongKeys = g.keepsRows
	var aggregates []aggregate.Call
	for _, c := range calls {
		call := aggregate.Call{Function: c.function, Name: names.make(c.label()), Distinct: c.distinct, Filter: aggregate.NoFilter, Type: c.typ}
		for i, operand := range c.operands {
			if position := slices.IndexFunc(values, operand.same); i < len(c.args) {
				call.Args = append(call.Args, position)
			} else {
				call.Filter = position
			}
		}
		aggregates = append(aggregates, call)
	}
	stage.aggregate(aggregates, partition)
	stage.row = p.newColumns(stage.Operator.Columns(&stage.Shape))

	out := &draft{stage: stage, columns: slices.Clone(stage.row[:operator.WindowColumns])}
	before := g.flows[0].window
	afterStage := func(e *expr.Expr) *expr.Expr {
		return substitute(e, func(c *expr.Expr) *expr.Expr { return stage.row[before.index(c.Index)] })
	}
	for _, key := range g.keyTerms {
		if g.derived(p, key, s) {
			out.columns = append(out.columns, afterStage(key[0]))
		} else {
			out.columns = append(out.columns, stage.row[operator.WindowColumns+slices.IndexFunc(keys, p.name(key, g.flows).same)])
		}
	}
	for _, call := range written {
		out.columns = append(out.columns, stage.row[operator.WindowColumns+len(keys)+slices.IndexFunc(calls, call.same)])
	}
	for _, condition := range s.having {
		out.steps = append(out.steps, step{Step: &Filter{afterStage(condition)}})
	}
	switch {
	case s.inherited:
		out.window = inheritedEdges(g.flows, g.keyTerms, out.columns[operator.WindowColumns:])
		out.window.columns[operator.WindowEnd] = stage.row[operator.WindowEnd]
	case s.time != nil:
		out.window = &edges{spec: s.spec, proctime: s.proctime, columns: [operator.WindowColumns]*expr.Expr(stage.row)}
	}
	return out, nil
}

// aggregate gives the stage the operator that computes some calls over its windows. The
// first keys, as many as partition says, share their sessions.
func (s *stageDraft) aggregate(calls []aggregate.Call, partition int) {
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

// inheritedEdges returns the flows' window as it comes out of a stage, which turns terms into columns.
func inheritedEdges(flows []*draft, terms []term, columns []*expr.Expr) *edges {
	w := &edges{proctime: flows[0].window.proctime}
	if sameWindow(flows) {
		w.spec = flows[0].window.spec
	}
	for i, t := range terms {
		if edge := t.edge(flows); edge >= 0 {
			w.columns[edge] = columns[i]
		}
	}
	return w
}
