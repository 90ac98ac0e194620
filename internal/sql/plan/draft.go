package plan

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// node is an operation of a bound query.
type node interface {
	// lower returns the flows that make the node's rows, with a value for each
	// column in need. If grouped, they go to a GROUP BY that can form sessions.
	lower(p *planner, need columnSet, grouped bool) ([]*draft, error)
}

func (p *planner) lower(n node, need columnSet) ([]*draft, error) { return n.lower(p, need, false) }

// draft is a Flow in the making. Its expressions refer to columns by ids that
// are unique in the job, so that steps can come and go and unused columns be
// left out before any has a position.
type draft struct {
	reader  *reader
	stage   *stageDraft
	steps   []step
	columns []*expr.Expr // nil where not needed
	window  *edges       // the latest that the rows have been given
	pinned  bool         // see order
}

// step is a Step with the columns that it appends. A draft's *Project appends too.
type step struct {
	Step
	adds []*expr.Expr
}

// edges is the window that each row of a draft belongs to.
type edges struct {
	pos       syntax.Pos
	spec      windows.Spec
	proctime  bool
	columns   [operator.WindowColumns]*expr.Expr // nil where unknown
	expand    *Expand                            // the step that adds them; nil if a stage does
	partition []*expr.Expr                       // of a session that no stage has formed yet
}

// index returns which of the WindowColumns has an id, or -1.
func (w *edges) index(id int) int {
	if w == nil {
		return -1
	}
	return slices.IndexFunc(w.columns[:], func(c *expr.Expr) bool { return c != nil && c.Index == id })
}

// usedBy reports whether an expression needs the window's columns.
func (w *edges) usedBy(e *expr.Expr) bool {
	return refersTo(e, func(id int) bool { return w.index(id) >= 0 })
}

// decide reports whether an expression is the same for all rows of a window.
func (w *edges) decide(e *expr.Expr) bool {
	return !e.Volatile() && !refersTo(e, func(id int) bool { return w.index(id) < 0 })
}

func (p *planner) newIDs(n int) int {
	p.ids += n
	return p.ids - n
}

func (p *planner) newColumns(fields []value.Field) []*expr.Expr {
	return each(fields, func(f value.Field) *expr.Expr { return expr.Column(p.newIDs(1), f.Name, f.Type) })
}

// extend adds a step that appends columns, and returns them.
func (p *planner) extend(f *draft, s Step, fields []value.Field) []*expr.Expr {
	added := p.newColumns(fields)
	f.steps = append(f.steps, step{s, added})
	return added
}

func (p *planner) inlineAll(exprs []*expr.Expr, f *draft) ([]*expr.Expr, error) {
	return tryEach(exprs, func(e *expr.Expr) (*expr.Expr, error) { return p.inline(e, f.columns) })
}

// expressions lists what a step computes.
func (s step) expressions() []*expr.Expr {
	switch s := s.Step.(type) {
	case *Filter:
		return []*expr.Expr{s.Condition}
	case *Project:
		return s.Columns
	case *Expand:
		return []*expr.Expr{s.Time}
	case *Lookup:
		if s.Condition != nil {
			return append(slices.Clone(s.Probes), s.Condition)
		}
		return s.Probes
	default:
		return nil
	}
}

// expressions lists all that a finished draft computes.
func (f *draft) expressions() []*expr.Expr {
	return append(slices.Concat(each(f.steps, step.expressions)...), f.columns...)
}

// checkUniform refuses a union that the engine has no order for.
func (p *planner) checkUniform(flows []*draft) error {
	if slices.ContainsFunc(flows, func(f *draft) bool { return (f.stage == nil) != (flows[0].stage == nil) }) {
		return p.at.Errorf("UNION ALL of aggregated rows with rows that are not is not supported; write an INSERT for each side")
	}
	return nil
}

type scanNode struct{ *reader }

func (n scanNode) lower(p *planner, _ columnSet, _ bool) ([]*draft, error) {
	const flowCost = 50
	f := &draft{reader: n.reader, columns: slices.Clone(n.values)}
	p.fixRandom(f)
	return []*draft{f}, p.spend(flowCost + len(f.columns))
}

type filterNode struct {
	input      node
	conditions []*expr.Expr
}

func (n *filterNode) lower(p *planner, need columnSet, grouped bool) ([]*draft, error) {
	flows, err := n.input.lower(p, need.add(n.conditions...), grouped)
	if err != nil {
		return nil, err
	}
	for _, f := range flows {
		conditions, err := p.inlineAll(n.conditions, f)
		if err != nil {
			return nil, err
		}
		for _, condition := range conditions {
			f.steps = append(f.steps, step{Step: &Filter{condition}})
		}
		if len(f.steps) > maxSteps {
			return nil, p.at.Errorf("the query has more than %d conditions and joins in a row; use IN or a lookup table", maxSteps)
		}
	}
	return flows, nil
}

type projectNode struct {
	input   node
	columns []*expr.Expr
}

func (n *projectNode) lower(p *planner, need columnSet, grouped bool) ([]*draft, error) {
	inputs := columnSet{}
	for i := range need {
		inputs.add(n.columns[i])
	}
	flows, err := n.input.lower(p, inputs, grouped)
	if err != nil {
		return nil, err
	}
	for _, f := range flows {
		columns := make([]*expr.Expr, len(n.columns))
		for i := range need {
			columns[i], err = p.inline(n.columns[i], f.columns)
			if err != nil {
				return nil, err
			}
		}
		f.columns = columns
		p.fixRandom(f)
	}
	return flows, p.spend(len(flows) * len(n.columns))
}

// fixRandom computes random columns in a step of their own, so that all uses of one agree.
func (p *planner) fixRandom(f *draft) {
	random := func(e *expr.Expr) bool { return e.Op == "RAND" || e.Op == "RAND_INTEGER" || e.Op == "UUID" }
	for i, e := range f.columns {
		if e != nil && contains(e, random) {
			p.work += len(f.columns) // the step copies the row
			f.columns[i] = p.extend(f, &Project{[]*expr.Expr{e}}, []value.Field{{Name: p.outline(e), Type: e.Type}})[0]
		}
	}
}

// dropUnusedRandom removes the steps of fixRandom that a finished draft doesn't need.
func (f *draft) dropUnusedRandom() {
	used := columnSet{}.add(f.columns...)
	for i, s := range slices.Backward(f.steps) {
		if _, random := s.Step.(*Project); random && !used[s.adds[0].Index] {
			f.steps = slices.Delete(f.steps, i, i+1)
		} else {
			used.add(s.expressions()...)
		}
	}
}

type unionNode []node

func (n unionNode) lower(p *planner, need columnSet, _ bool) ([]*draft, error) {
	flows, err := tryEach(n, func(input node) ([]*draft, error) { return p.lower(input, need) })
	return slices.Concat(flows...), err
}
