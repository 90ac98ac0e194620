package plan

import (
	"slices"

	"pgweir/internal/sql/expr"
)

// layOutInserts gives each source its row, and each INSERT its finished flows.
func (p *planner) layOutInserts(inserts []*insertDraft) error {
	rows := map[*sourceDraft][]int{}
	for _, r := range p.sources {
		rows[r] = r.layOut()
	}
	for _, insert := range inserts {
		var err error
		insert.Flows, err = p.layOut(insert.flows, rows)
		if err != nil {
			return err
		}
		if err := p.enforceNotNull(insert); err != nil {
			return err
		}
	}
	return nil
}

// layOut finishes some flows, and the inputs of the stages that they start at.
// sourceRows has the ids of the columns in each source's row.
func (p *planner) layOut(flows []*flowDraft, sourceRows map[*sourceDraft][]int) ([]*Flow, error) {
	return tryEach(flows, func(f *flowDraft) (flow *Flow, err error) {
		if f.stage == nil {
			steps, err := p.layOutSteps(f, sourceRows[f.source])
			return &Flow{Source: f.source.Source, Steps: steps}, err
		}
		f.stage.Inputs, err = p.layOut(f.stage.inputs, sourceRows)
		if err != nil {
			return nil, err
		}
		steps, err := p.layOutSteps(f, columnIDs(f.stage.row))
		return &Flow{Stage: f.stage.Stage, Steps: steps}, err
	})
}

// layOutSteps gives a draft's columns their positions, starting from a row of ids.
func (p *planner) layOutSteps(f *flowDraft, row []int) ([]Step, error) {
	place := func(e *expr.Expr) *expr.Expr { return renumber(e, row) }
	var steps []Step
	for _, s := range f.steps {
		added := columnIDs(s.adds)
		var placed Step
		switch s := s.Step.(type) {
		case *Filter:
			conditions := []*expr.Expr{place(s.Condition)}
			if last := len(steps) - 1; last >= 0 {
				if earlier, ok := steps[last].(*Filter); ok {
					conditions = []*expr.Expr{earlier.Condition, conditions[0]}
					steps = steps[:last]
				}
			}
			condition, err := p.conjunction(conditions)
			if err != nil {
				return nil, err
			}
			placed = &Filter{condition}
		case *Project:
			live := f.liveColumns(row)
			placed = &Project{each(append(live, s.Columns...), place)}
			row = columnIDs(live)
		case *Expand:
			placed = &Expand{s.Window, place(s.Time)}
		case *Repeat:
			placed = &Repeat{slices.Index(row, s.Count)}
		case *Unnest:
			joined := slices.Concat(row, added)
			placed = s.rewritten(func(e *expr.Expr) *expr.Expr { return renumber(e, joined) })
		case *Lookup:
			l := *s
			l.Probes = each(s.Probes, place)
			placed = &l
		}
		steps = append(steps, placed)
		row = slices.Concat(row, added)
		if l, ok := placed.(*Lookup); ok && l.Condition != nil {
			l.Condition = place(l.Condition)
		}
	}
	return append(steps, &Project{each(f.columns, place)}), nil
}

// liveColumns returns the columns of a row that the draft uses.
func (f *flowDraft) liveColumns(row []int) []*expr.Expr {
	used := map[int]*expr.Expr{}
	for _, e := range f.expressions() {
		substitute(e, func(c *expr.Expr) *expr.Expr {
			used[c.Index] = c
			return c
		})
	}
	if f.stage != nil {
		for _, c := range f.stage.row {
			used[c.Index] = c
		}
	}
	return slices.DeleteFunc(each(row, func(id int) *expr.Expr { return used[id] }), func(c *expr.Expr) bool { return c == nil })
}

func columnIDs(columns []*expr.Expr) []int {
	return each(columns, func(c *expr.Expr) int { return c.Index })
}
