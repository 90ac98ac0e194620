package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/option"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// The lines made here are stored with every job and compared at each start, so
// new wording takes a new FormatVersion, and the old must still be made for Job.Compare.

func (p *planner) describe(inserts []*insertDraft) Definition {
	settings := p.job.Settings
	d := Definition{
		Version: FormatVersion, SignedZeros: true, PacksDistinct: true,
		Identity: []string{"time zone " + settings.Zone.String()}, Before: []string{}, After: []string{},
	}
	if settings.Strict {
		d.Before = append(d.Before, "allowed lateness "+describeMillis(settings.Lateness.Milliseconds()))
	}
	for _, r := range p.sources {
		d.Identity = append(d.Identity, r.Name+" reads "+r.Source.describeInput())
		d.Before = append(d.Before, prefixed(r.Name+": ", p.describeReading(r))...)
	}
	for _, insert := range inserts {
		d.include(p.describeInsert(insert), false)
	}
	return d.sorted()
}

func (s *Source) describeInput() string {
	switch {
	case s.CDC != nil:
		return "the changes of table " + s.Topics[0]
	case s.Pattern != nil:
		return "the topics that match " + s.Topics[0]
	case s.Files != nil:
		return "the files at " + s.Topics[0]
	case s.Generator != nil && s.Schema.Physical == nil:
		return "one row without columns"
	case s.Generator != nil:
		return "generated rows"
	}
	return "topic " + strings.Join(s.Topics, ", ")
}

func (p *planner) describeReading(r *sourceDraft) []string {
	lines := []string{"format " + r.Format.String()}
	for _, c := range r.Schema.Columns {
		line := "column " + c.Name + " " + c.Type.String()
		if c.Metadata != "" {
			line += " METADATA FROM '" + c.Metadata + "'"
		}
		lines = append(lines, line)
	}
	if r.time != nil {
		lines = append(lines, fmt.Sprintf("event time %s = %s", r.timeColumn, p.text(r.time)), "watermark delay "+describeMillis(r.Delay.Milliseconds()))
	}
	return lines
}

func prefixed(prefix string, lines []string) []string {
	return each(lines, func(line string) string { return prefix + line })
}

// target says where a sink's rows go, and by which key.
func (s *Sink) target() string {
	key := each(s.Key, s.columnName)
	var text string
	switch {
	case s.Table != nil:
		text = "table " + s.Table.label()
		slices.Sort(key)
	case s.Topic.Console != nil:
		text = s.Topic.Console.Connector + " table " + s.Topic.Topic
	case s.Topic.Upsert:
		text = "upsert topic " + s.Topic.Topic
	default:
		text = "topic " + s.Topic.Topic
	}
	if len(key) > 0 {
		text += " with key " + strings.Join(key, ", ")
	}
	return text
}

func (s *Sink) columnName(i int) string {
	if s.Table != nil {
		return Fold(s.Columns[i].Name)
	}
	return s.Columns[i].Name
}

// startLabel names the source or stage that the flow starts at.
func (f *flowDraft) startLabel() string {
	if f.stage != nil {
		return fmt.Sprintf("stage %d", f.stage.Number)
	}
	return f.source.label
}

// section returns the part of a definition that a flow's steps belong to.
func (d *Definition) section(f *flowDraft) *[]string {
	switch {
	case f.stage == nil && f.source.isConstants(): // they are read once, so an edit would never take effect
		return &d.Identity
	case f.stage == nil:
		return &d.Before
	case f.stage.Weighted:
		return &d.Identity
	default:
		return &d.After
	}
}

func (p *planner) describeInsert(insert *insertDraft) Definition {
	sink := insert.Sink
	d := Definition{Identity: []string{insert.Name + " writes " + sink.target()}}
	if sink.Topic != nil {
		lines := []string{"columns " + strings.Join(fieldNames(sink.Columns), ", ")}
		for _, key := range slices.Sorted(maps.Keys(sink.Topic.Options)) {
			if option.Public(key) {
				lines = append(lines, fmt.Sprintf("'%s' = '%s'", key, sink.Topic.Options[key]))
			}
		}
		section := d.section(insert.flows[0])
		*section = append(*section, prefixed(insert.Name+": ", lines)...)
	}
	starts := nameCounter{}
	for _, f := range insert.flows {
		d.include(p.describeOutput(insert, f, insert.Name+" from "+starts.next(f.startLabel())), f.pinned)
	}
	var whole Definition
	whole.include(d, insert.pinned)
	return whole
}

// describeFlow covers a flow's steps and the stages before it.
func (p *planner) describeFlow(f *flowDraft, label string) Definition {
	d := Definition{Identity: []string{label}}
	for _, s := range f.steps {
		*d.section(f) = append(*d.section(f), label+": "+p.describeStep(s))
	}
	if stage := f.stage; stage != nil {
		name := f.startLabel()
		d.Identity = append(d.Identity, prefixed(name+": ", stage.identity())...)
		if stage.Weighted {
			d.Identity = append(d.Identity, name+": "+stage.output)
		} else {
			d.After = append(d.After, name+": "+stage.output)
		}
		starts := nameCounter{}
		for _, input := range stage.inputs {
			d.include(p.describeInput(stage, input, name+" from "+starts.next(input.startLabel())), input.pinned)
		}
	}
	return d
}

func (p *planner) describeOutput(insert *insertDraft, f *flowDraft, label string) Definition {
	d := p.describeFlow(f, label)
	for i, e := range f.columns {
		p.describeColumn(&d, f, label+": "+insert.Sink.columnName(i), e, slices.Contains(insert.Sink.Key, i))
	}
	return d
}

func (p *planner) describeInput(stage *stageDraft, f *flowDraft, label string) Definition {
	d := p.describeFlow(f, label)
	for _, s := range f.steps {
		// Windows that a step adds become keys of the stage, so they are part of its identity.
		if expand, ok := s.Step.(*Expand); ok && expand.Window != stage.Window {
			d.Identity = append(d.Identity, label+": "+describeWindow(expand.Window)+" on "+p.outline(expand.Time))
		}
	}
	for i, name := range stage.inputNames() {
		if i > 0 || stage.Window.Kind != windows.None {
			p.describeColumn(&d, f, label+": "+name, f.columns[i], !stage.Editable || i <= len(stage.Keys))
		}
		// All nested types are stored alike, so the state can't tell that an edit has changed one.
		if t := f.columns[i].Type; stage.Editable && t.IsNested() {
			d.Identity = append(d.Identity, label+": "+name+" is "+t.String())
		}
	}
	return d
}

func (s *Stage) inputNames() []string {
	return slices.Concat([]string{"time"}, prefixed("key ", fieldNames(s.Keys)), prefixed("value ", fieldNames(s.Values)))
}

// describeColumn adds the lines for a column that a flow ends in. If the column is part of the
// job's identity, its outline goes there, and a computed column's formula stays editable.
func (p *planner) describeColumn(d *Definition, f *flowDraft, name string, e *expr.Expr, identity bool) {
	name += " " + e.Type.String() + " = "
	text := p.text(e)
	outline := p.outline(e)
	if identity {
		d.Identity = append(d.Identity, name+outline)
	}
	if !identity || text != outline {
		*d.section(f) = append(*d.section(f), name+text)
	}
}

func (p *planner) describeStep(s stepDraft) string {
	switch st := s.Step.(type) {
	case *Filter:
		return "WHERE " + p.text(st.Condition)
	case *Project:
		return "compute " + p.texts(st.Columns)
	case *Expand:
		return "add the windows of " + describeWindow(st.Window) + " on " + p.text(st.Time)
	case *Unnest:
		return p.describeUnnest(st)
	case *Lookup:
		var conditions []string
		for i, key := range st.Keys {
			conditions = append(conditions, s.adds[key].Name+" = "+p.text(st.Probes[i]))
		}
		slices.Sort(conditions)
		if st.Condition != nil {
			conditions = append(conditions, p.text(st.Condition))
		}
		text := "JOIN " + st.Table.label() + " ON " + strings.Join(conditions, " AND ")
		if st.Left {
			return "LEFT " + text
		}
		return text
	default:
		return "repeat each row as often as it came"
	}
}

func describeWindow(w windows.Spec) string {
	text := w.Kind.String()
	if w.Kind != windows.None {
		text += " of " + describeMillis(w.Size)
	}
	if w.Step != 0 {
		text += " every " + describeMillis(w.Step)
	}
	if w.Offset != 0 {
		text += " offset by " + describeMillis(w.Offset)
	}
	return text
}

// identity lists what a stage's state is made of.
func (s *stageDraft) identity() []string {
	window := s.title
	if s.Proctime {
		window += ", in processing time"
	}
	if s.Retracts {
		window += ", with updates and deletes"
	}
	return append([]string{window}, s.details...)
}

func describeCall(c aggregate.Call, values []value.Field) string {
	args := describeArguments(c, fieldNames(itemsAt(values, c.Args)))
	switch {
	case c.Distinct:
		args = "DISTINCT " + args
	case args == "":
		args = "*"
	}
	text := c.Function + "(" + args + ")"
	if c.Filter != aggregate.NoFilter {
		text += " FILTER (WHERE " + values[c.Filter].Name + ")"
	}
	return text
}
