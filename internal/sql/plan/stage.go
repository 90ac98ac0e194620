package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// stageDraft is a Stage whose inputs are drafts.
type stageDraft struct {
	*Stage
	inputs    []*draft
	row       []*expr.Expr // the columns of its output
	inherited bool         // its windows are those of the stages that feed it
}

// newStage ends the flows in a stage. The caller names its keys and values.
func (p *planner) newStage(flows []*draft, s shape, columns []namedTerm) (*stageDraft, error) {
	const stageCost = 200
	stage := &stageDraft{inputs: flows, inherited: s.inherited, Stage: &Stage{Window: s.spec, Time: value.TimestampType(3), Proctime: s.proctime, OnUpdate: s.onUpdate}}
	if s.time != nil {
		stage.Time = s.time[0].Type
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
		if written = append(written, c); !slices.ContainsFunc(unique, c.same) {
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
	if shared, own = canonical(shared), canonical(own); shared == nil && own != nil && !g.keepsRows {
		p.note("SESSION has no PARTITION BY, so all values of %s share the same sessions, as in Flink; "+
			"for sessions of each, write SESSION(TABLE ... PARTITION BY %[1]s, ...)", own[0].label)
	}
	return append(shared, own...), len(shared), nil
}

// derived reports whether a key can be computed from the stage's window alone.
func (g *grouping) derived(p *planner, key term, s shape) bool {
	if s.inherited && key.edge(g.flows) == WindowEnd {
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
	stage.Keys, stage.Partition, stage.Values = names.fields(keys), partition, identifiers{}.fields(values)
	fields := slices.Concat(windowFields(stage.Time), stage.Keys)
	for _, c := range calls {
		call := aggregate.Call{Function: c.function, Name: names.make(c.label()), Distinct: c.distinct, Filter: aggregate.NoFilter, Type: c.typ}
		for i, operand := range c.operands {
			if position := slices.IndexFunc(values, operand.same); i < len(c.args) {
				call.Args = append(call.Args, position)
			} else {
				call.Filter = position
			}
		}
		stage.Aggregates, fields = append(stage.Aggregates, call), append(fields, value.Field{Name: call.Name, Type: call.Type})
	}
	stage.row = p.newColumns(fields)

	out := &draft{stage: stage, columns: slices.Clone(stage.row[:WindowColumns])}
	before := g.flows[0].window
	afterStage := func(e *expr.Expr) *expr.Expr {
		return substitute(e, func(c *expr.Expr) *expr.Expr { return stage.row[before.index(c.Index)] })
	}
	for _, key := range g.keyTerms {
		if g.derived(p, key, s) {
			out.columns = append(out.columns, afterStage(key[0]))
		} else {
			out.columns = append(out.columns, stage.row[WindowColumns+slices.IndexFunc(keys, p.name(key, g.flows).same)])
		}
	}
	for _, call := range written {
		out.columns = append(out.columns, stage.row[WindowColumns+len(keys)+slices.IndexFunc(calls, call.same)])
	}
	for _, condition := range s.having {
		out.steps = append(out.steps, step{Step: &Filter{afterStage(condition)}})
	}
	switch {
	case s.inherited:
		out.window = inheritedEdges(g.flows, g.keyTerms, out.columns[WindowColumns:])
		out.window.columns[WindowEnd] = stage.row[WindowEnd]
	case s.time != nil:
		out.window = &edges{spec: s.spec, proctime: s.proctime, columns: [WindowColumns]*expr.Expr(stage.row)}
	}
	return out, p.checkRetraction(g, stage, s)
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
