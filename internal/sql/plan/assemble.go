package plan

import (
	"cmp"
	"slices"

	"pgweir/internal/sql/expr"
)

// assemble turns the drafts into the Job, in an order that only their meaning decides.
func (p *planner) assemble(inserts []*insertDraft) error {
	j := p.job
	j.Postgres = cmp.Or(j.Postgres, p.fallback)
	slices.SortStableFunc(p.readers, func(a, b *reader) int { return cmp.Compare(a.label, b.label) })
	sourceNames := counter{}
	for _, r := range p.readers {
		r.Name = sourceNames.next(r.Name)
		r.label = r.Name
		j.Sources = append(j.Sources, r.Source)
	}
	slices.SortStableFunc(j.Sinks, func(a, b *Sink) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.target(), b.target())) })
	sinkNames := counter{}
	for _, s := range j.Sinks {
		if sinkNames.next(s.Name) != s.Name {
			s.Name += " (" + s.target() + ")"
		}
	}
	for _, insert := range inserts {
		insert.Name = insert.Sink.Name
		p.orderFlows(insert.flows, func(f *draft) Definition { return p.describeOutput(insert, f, "") })
	}
	order(inserts, p.describeInsert, func(insert *insertDraft) { insert.pinned = insert.flows[0].stage != nil })
	slices.SortStableFunc(inserts, func(a, b *insertDraft) int { return cmp.Compare(a.Name, b.Name) })
	insertNames := counter{}
	for _, insert := range inserts {
		insert.Name = insertNames.next(insert.Name)
		j.Inserts = append(j.Inserts, insert.Insert)
		p.number(insert.flows, insert.Insert)
	}
	if len(j.Stages) > maxStages {
		return p.at.Errorf("a job can have at most %d GROUP BYs and Top-Ns, counting a view's at each use; split it", maxStages)
	}
	rows := map[*reader][]int{}
	for _, r := range p.readers {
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
	j.Definition, j.explanation = p.describe(inserts), p.explain(inserts)
	j.Definition.describeKeys(j.Sources)
	j.connectStages()
	j.insertChangeTables()
	return nil
}

// counter numbers things that share a name.
type counter map[string]int

func (c counter) next(name string) string {
	c[name]++
	return numbered(name, c[name])
}

// order sorts things by their definitions. Two with one identity are told apart
// by what happens before they count, so an edit to that could swap their state:
// they are pinned, which makes it part of their identity.
func order[T comparable](items []T, describe func(T) Definition, pin func(T)) {
	if len(items) < 2 {
		return
	}
	definitions := map[T]Definition{}
	for _, item := range items {
		definitions[item] = describe(item).sorted()
	}
	slices.SortStableFunc(items, func(x, y T) int {
		a, b := definitions[x], definitions[y]
		return cmp.Or(slices.Compare(a.Identity, b.Identity), slices.Compare(a.Before, b.Before), slices.Compare(a.After, b.After))
	})
	for i := 1; i < len(items); i++ {
		if slices.Equal(definitions[items[i-1]].Identity, definitions[items[i]].Identity) {
			pin(items[i-1])
			pin(items[i])
		}
	}
}

func (p *planner) orderFlows(flows []*draft, describe func(*draft) Definition) {
	for _, f := range flows {
		if stage := f.stage; stage != nil {
			p.orderFlows(stage.inputs, func(input *draft) Definition { return p.describeInput(stage, input, "") })
		}
	}
	order(flows, func(f *draft) Definition {
		d := describe(f)
		d.Identity = append(d.Identity, f.origin())
		return d
	}, func(f *draft) { f.pinned = f.stage != nil })
}

// number lists the stages that feed some flows, and notes which source columns they use.
func (p *planner) number(flows []*draft, insert *Insert) {
	for _, f := range flows {
		if f.stage == nil {
			f.reader.use(f.expressions()...)
			continue
		}
		p.number(f.stage.inputs, insert)
		p.job.Stages = append(p.job.Stages, f.stage.Stage)
		f.stage.Number = len(p.job.Stages)
		f.stage.Insert = insert
		f.stage.Final = insert.Sink.appendOnly() && p.emit != "on-update"
	}
}

func ids(columns []*expr.Expr) []int { return each(columns, func(c *expr.Expr) int { return c.Index }) }

func (p *planner) layOut(flows []*draft, sourceRows map[*reader][]int) ([]*Flow, error) {
	return tryEach(flows, func(f *draft) (flow *Flow, err error) {
		if f.stage == nil {
			steps, err := p.layOutSteps(f, sourceRows[f.reader])
			return &Flow{Source: f.reader.Source, Steps: steps}, err
		}
		f.stage.Inputs, err = p.layOut(f.stage.inputs, sourceRows)
		if err != nil {
			return nil, err
		}
		steps, err := p.layOutSteps(f, ids(f.stage.row))
		return &Flow{Stage: f.stage.Stage, Steps: steps}, err
	})
}

// layOutSteps gives a draft's columns their positions, starting from a row of ids.
func (p *planner) layOutSteps(f *draft, row []int) ([]Step, error) {
	place := func(e *expr.Expr) *expr.Expr { return renumber(e, row) }
	var steps []Step
	for _, s := range f.steps {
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
			row = ids(live)
		case *Expand:
			placed = &Expand{s.Window, place(s.Time)}
		case *Repeat:
			placed = &Repeat{slices.Index(row, s.Count)}
		case *Lookup:
			l := *s
			l.Probes, placed = each(s.Probes, place), &l
		}
		steps = append(steps, placed)
		row = slices.Concat(row, ids(s.adds))
		if l, ok := placed.(*Lookup); ok && l.Condition != nil {
			l.Condition = place(l.Condition)
		}
	}
	return append(steps, &Project{each(f.columns, place)}), nil
}

// liveColumns returns the columns of a row that the draft uses.
func (f *draft) liveColumns(row []int) []*expr.Expr {
	used := map[int]*expr.Expr{}
	for _, e := range f.expressions() {
		substitute(e, func(c *expr.Expr) *expr.Expr { used[c.Index] = c; return c })
	}
	if f.stage != nil {
		for _, c := range f.stage.row {
			used[c.Index] = c
		}
	}
	return slices.DeleteFunc(each(row, func(id int) *expr.Expr { return used[id] }), func(c *expr.Expr) bool { return c == nil })
}
