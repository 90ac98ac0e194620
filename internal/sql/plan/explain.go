package plan

import (
	"fmt"
	"slices"
	"strings"

	"pgweir/windows"
)

// Explain returns the plan as an indented tree for each INSERT, with what feeds
// an operation beneath it, and then what is read from each source.
func (j *Job) Explain() string { return j.explanation }

func indented(lines []string) []string { return prefixed("  ", lines) }

func (p *planner) explain(inserts []*insertDraft) string {
	var lines []string
	for _, insert := range inserts {
		lines = append(lines, fmt.Sprintf("INSERT %s writes %s", insert.Name, insert.Sink.target()))
		for _, f := range insert.flows {
			names := make([]string, len(f.columns))
			for i := range names {
				names[i] = insert.Sink.columnName(i)
			}
			lines = append(lines, indented(p.explainFlow(f, names))...)
		}
		lines = append(lines, "")
	}
	for _, r := range p.sources {
		lines = append(lines, fmt.Sprintf("SOURCE %s reads %s", r.Name, r.Source.describeInput()))
		lines = append(lines, indented(p.describeReading(r))...)
	}
	return storableText(strings.Join(lines, "\n")) + "\n"
}

// explainFlow leaves out the columns that have no name.
func (p *planner) explainFlow(f *flowDraft, names []string) []string {
	var lines, steps []string
	for i, e := range f.columns {
		if names[i] != "" {
			lines = append(lines, names[i]+" = "+p.text(e))
		}
	}
	for _, s := range slices.Backward(f.steps) {
		steps = append(steps, p.describeStep(s))
	}
	stage := f.stage
	if stage == nil {
		return slices.Concat(lines, steps, []string{"FROM " + f.startLabel()})
	}
	identity := stage.identity()
	lines = slices.Concat(lines, steps, []string{fmt.Sprintf("FROM %s: %s; %s", f.startLabel(), identity[0], stage.output)}, indented(identity[1:]))
	names = stage.inputNames()
	if stage.Window.Kind == windows.None || stage.Editable {
		names[0] = ""
	}
	for _, input := range stage.inputs {
		lines = append(lines, indented(p.explainFlow(input, names))...)
	}
	return lines
}
