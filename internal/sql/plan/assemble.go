package plan

import (
	"cmp"
	"slices"
)

// assemble turns the drafts into the Job, in an order that only their meaning decides.
func (p *planner) assemble(inserts []*insertDraft) error {
	j := p.job
	j.Postgres = cmp.Or(j.Postgres, p.fallbackURL)
	p.listSources()
	j.sortSinks()
	p.listInserts(inserts)
	if len(j.Stages) > maxStages {
		return p.insertPos.Errorf("a job can have at most %d GROUP BYs and Top-Ns, counting a view's at each use; split it", maxStages)
	}
	if err := p.layOutInserts(inserts); err != nil {
		return err
	}
	j.Definition = p.describe(inserts)
	j.explanation = p.explain(inserts)
	j.Definition.describeKeys(j.Sources)
	j.timeTopNs()
	j.connectStages()
	j.insertChangeTables()
	j.explanation += j.explainGrowth()
	return nil
}

// listSources adds the sources to the job, sorted, each with a name of its own.
func (p *planner) listSources() {
	slices.SortStableFunc(p.sources, func(a, b *sourceDraft) int { return cmp.Compare(a.label, b.label) })
	sourceNames := nameCounter{}
	for _, r := range p.sources {
		r.Name = sourceNames.next(r.Name)
		r.label = r.Name
		p.job.Sources = append(p.job.Sources, r.Source)
	}
}

// sortSinks sorts the sinks, and tells two of one name apart by their targets.
func (j *Job) sortSinks() {
	slices.SortStableFunc(j.Sinks, func(a, b *Sink) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.target(), b.target())) })
	sinkNames := nameCounter{}
	for _, s := range j.Sinks {
		if sinkNames.next(s.Name) != s.Name {
			s.Name += " (" + s.target() + ")"
		}
	}
}

// listInserts sorts the INSERTs and their flows, and adds them and their stages to the job.
func (p *planner) listInserts(inserts []*insertDraft) {
	for _, insert := range inserts {
		insert.Name = insert.Sink.Name
		p.sortFlows(insert.flows, func(f *flowDraft) Definition { return p.describeOutput(insert, f, "") })
	}
	sortByDefinition(inserts, p.describeInsert, func(insert *insertDraft) { insert.pinned = insert.flows[0].stage != nil })
	slices.SortStableFunc(inserts, func(a, b *insertDraft) int { return cmp.Compare(a.Name, b.Name) })
	insertNames := nameCounter{}
	for _, insert := range inserts {
		insert.Name = insertNames.next(insert.Name)
		p.job.Inserts = append(p.job.Inserts, insert.Insert)
		p.numberStages(insert.flows, insert.Insert)
		if insert.Sink.appendOnly() && p.emit != "on-update" {
			markFinal(insert.flows, true)
		}
	}
}

// nameCounter numbers things that share a name.
type nameCounter map[string]int

func (c nameCounter) next(name string) string {
	c[name]++
	return numbered(name, c[name])
}

// sortByDefinition sorts INSERTs or flows by their definitions. Two items with the same Identity
// are told apart only by their steps, so an edit of a step could swap the items, and with
// them their state. Both are therefore pinned: their steps become part of their Identity.
func sortByDefinition[T comparable](items []T, describe func(T) Definition, pin func(T)) {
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

// sortFlows sorts the branches of a UNION ALL, and those of each stage that feeds one.
func (p *planner) sortFlows(flows []*flowDraft, describe func(*flowDraft) Definition) {
	for _, f := range flows {
		if stage := f.stage; stage != nil {
			p.sortFlows(stage.inputs, func(input *flowDraft) Definition { return p.describeInput(stage, input, "") })
		}
	}
	sortByDefinition(flows, func(f *flowDraft) Definition {
		d := describe(f)
		d.Identity = append(d.Identity, f.startLabel())
		return d
	}, func(f *flowDraft) { f.pinned = f.stage != nil })
}

// numberStages lists the stages that feed some flows, and notes which source columns they use.
func (p *planner) numberStages(flows []*flowDraft, insert *Insert) {
	for _, f := range flows {
		if f.stage == nil {
			f.source.use(f.expressions()...)
			continue
		}
		p.numberStages(f.stage.inputs, insert)
		p.job.Stages = append(p.job.Stages, f.stage.Stage)
		f.stage.Number = len(p.job.Stages)
		f.stage.Insert = insert
	}
}

// markFinal makes the stages before a sink that can't take a row back publish each row once. It
// spares those whose late rows the sink can take, if no final stage stands between.
func markFinal(flows []*flowDraft, takesLateRows bool) {
	for _, f := range flows {
		if f.stage != nil {
			f.stage.Final = !takesLateRows || !f.stage.addsLateRows
			markFinal(f.stage.inputs, !f.stage.Final)
		}
	}
}
