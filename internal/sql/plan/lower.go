package plan

import (
	"slices"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// node is an operation of a bound query.
type node interface {
	// lower returns the flows that make the node's rows, with a value for each
	// column in need. grouped says that the rows go to a GROUP BY, which can form sessions.
	lower(p *planner, need columnSet, grouped bool) ([]*flowDraft, error)
}

// lower lowers a node whose rows don't go straight to a GROUP BY.
func (p *planner) lower(n node, need columnSet) ([]*flowDraft, error) { return n.lower(p, need, false) }

// scanNode is a source table in FROM.
type scanNode struct{ *sourceDraft }

func (n scanNode) lower(p *planner, _ columnSet, _ bool) ([]*flowDraft, error) {
	const flowCost = 50
	f := &flowDraft{source: n.sourceDraft, columns: slices.Clone(n.values)}
	p.fixRandom(f)
	return []*flowDraft{f}, p.spend(flowCost + len(f.columns))
}

// filterNode is a WHERE, HAVING or QUALIFY.
type filterNode struct {
	input      node
	conditions []*expr.Expr
}

func (n *filterNode) lower(p *planner, need columnSet, grouped bool) ([]*flowDraft, error) {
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
			f.steps = append(f.steps, stepDraft{Step: &Filter{condition}})
		}
		if len(f.steps) > maxSteps {
			return nil, p.insertPos.Errorf("the query has more than %d conditions and joins in a row; use IN or a lookup table", maxSteps)
		}
	}
	return flows, nil
}

// projectNode is a select list. It adds no step, but rewrites its flows' columns.
type projectNode struct {
	input   node
	columns []*expr.Expr
}

func (n *projectNode) lower(p *planner, need columnSet, grouped bool) ([]*flowDraft, error) {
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
func (p *planner) fixRandom(f *flowDraft) {
	for i, e := range f.columns {
		if e != nil && contains(e, (*expr.Expr).IsRandom) {
			p.work += len(f.columns) // the step copies the row
			f.columns[i] = p.addStep(f, &Project{[]*expr.Expr{e}}, []value.Field{{Name: p.outline(e), Type: e.Type}})[0]
		}
	}
}

// dropUnusedRandom removes the steps of fixRandom that a finished draft doesn't need.
func (f *flowDraft) dropUnusedRandom() {
	used := columnSet{}.add(f.columns...)
	for i, s := range slices.Backward(f.steps) {
		if _, random := s.Step.(*Project); random && !used[s.adds[0].Index] {
			f.steps = slices.Delete(f.steps, i, i+1)
		} else {
			used.add(s.expressions()...)
		}
	}
}

// unionNode is a UNION ALL.
type unionNode []node

func (n unionNode) lower(p *planner, need columnSet, _ bool) ([]*flowDraft, error) {
	flows, err := tryEach(n, func(input node) ([]*flowDraft, error) { return p.lower(input, need) })
	return slices.Concat(flows...), err
}
