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
	l := &flowLayout{planner: p, row: row}
	for _, s := range f.steps {
		added := columnIDs(s.adds)
		switch s := s.Step.(type) {
		case *Filter:
			if err := l.addFilter(l.place(s.Condition)); err != nil {
				return nil, err
			}
		case *Project:
			live := f.liveColumns(l.row)
			project := &Project{each(append(live, s.Columns...), l.place)}
			l.row = columnIDs(live)
			l.add(project, added)
		case *Expand:
			l.add(&Expand{s.Window, l.place(s.Time)}, added)
		case *Repeat:
			l.add(&Repeat{slices.Index(l.row, s.Count)}, added)
		case *Unnest:
			unnest := *s
			unnest.Condition = nil
			placed := unnest.rewritten(l.place)
			placed.Condition = s.Condition
			l.addJoin(placed, added, &placed.Condition, s.Left)
		case *Lookup:
			placed := *s
			placed.Probes = each(s.Probes, l.place)
			l.addJoin(&placed, added, &placed.Condition, s.Left)
		}
	}
	l.add(&Project{each(f.columns, l.place)}, nil)
	return l.steps, l.err
}

// addFilter adds a condition, to the last step if that is a filter too.
func (l *flowLayout) addFilter(condition *expr.Expr) error {
	conditions := []*expr.Expr{condition}
	if last := len(l.steps) - 1; last >= 0 {
		if earlier, ok := l.steps[last].(*Filter); ok {
			conditions = []*expr.Expr{earlier.Condition, condition}
			l.steps = l.steps[:last]
		}
	}
	all, err := l.planner.conjunction(conditions)
	l.add(&Filter{all}, nil)
	return err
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
