package forget

import (
	"maps"
	"slices"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/lineage"
)

// trail is where in a job a column's values are: in whatever has its name, and in all copies of that.
type trail struct {
	key     Key
	sources map[*plan.Source]bool
	stages  map[*plan.Stage][]string // the names of the keys and values
	sinks   map[*plan.Sink][]string  // the names of the columns
}

func follow(job *plan.Job, key Key) *trail {
	t := &trail{key: key, sources: map[*plan.Source]bool{}, stages: map[*plan.Stage][]string{}, sinks: map[*plan.Sink][]string{}}
	for _, source := range job.Sources {
		if slices.ContainsFunc(source.Schema.Physical, func(field value.Field) bool { return key.hasName(field.Name) }) {
			t.sources[source] = true
		}
	}
	for _, stage := range job.Stages {
		// A stage's input begins with its time. A table of changes has that among its values.
		flows := stage.Inputs
		fields := slices.Concat([]value.Field{{}}, stage.Keys, stage.Values)
		if stage.Changes != nil {
			flows = stage.Changes.Flows
			fields = stage.Values
		}
		if names := t.namesAfter(flows, fields); len(names) > 0 {
			t.stages[stage] = names
		}
	}
	// What a table of changes stores for a stage must go whenever it goes from that stage.
	for _, stage := range job.Stages {
		if stage.Changes == nil || stage.Changes.Consumer == nil {
			continue
		}
		consumer := stage.Changes.Consumer
		for i, field := range slices.Concat(consumer.Keys, consumer.Values) {
			if slices.Contains(t.stages[consumer], field.Name) {
				t.stages[stage] = append(t.stages[stage], stage.Values[1+i].Name)
			}
		}
	}
	for _, sink := range job.Sinks {
		if names := t.namesAfter(lineage.FlowsInto(job, sink), sink.Columns); len(names) > 0 {
			t.sinks[sink] = names
		}
	}
	return t
}

func (t *trail) isEmpty() bool { return len(t.sources)+len(t.stages)+len(t.sinks) == 0 }

// namesAfter returns the names of those fields, which some flows end in, that hold the column.
func (t *trail) namesAfter(flows []*plan.Flow, fields []value.Field) (names []string) {
	holding := map[int]bool{}
	for _, flow := range flows {
		maps.Copy(holding, t.positionsAfter(flow))
	}
	for i, field := range fields {
		if field.Name != "" && (holding[i] || t.key.hasName(field.Name)) {
			names = append(names, field.Name)
		}
	}
	return names
}

// positionsAfter returns the positions that hold the column in the rows that a flow ends in. Only a
// projection moves a column: any other step adds its own at the end.
func (t *trail) positionsAfter(flow *plan.Flow) map[int]bool {
	holding := t.positionsBefore(flow)
	for _, step := range flow.Steps {
		project, ok := step.(*plan.Project)
		if !ok {
			continue
		}
		projected := map[int]bool{}
		for i, column := range project.Columns {
			for column.Op == "CAST" || column.Op == "ASSIGN" {
				column = column.Args[0]
			}
			if column.Op == expr.OpColumn && holding[column.Index] {
				projected[i] = true
			}
		}
		holding = projected
	}
	return holding
}

// positionsBefore is positionsAfter for the rows that a flow starts with. A stage emits a key or a
// value under the name that it has in its input.
func (t *trail) positionsBefore(flow *plan.Flow) map[int]bool {
	holding := map[int]bool{}
	if stage := flow.Stage; stage != nil {
		for i, field := range stage.Operator.Columns(&stage.Shape) {
			if slices.Contains(t.stages[stage], field.Name) {
				holding[i] = true
			}
		}
		return holding
	}
	for i, column := range flow.Source.Schema.Columns {
		if t.key.hasName(column.Name) {
			holding[i] = true
		}
	}
	return holding
}

// withSourceNames returns the key's names, and those of the source columns that a result column
// with such a name is a copy of.
func withSourceNames(job *plan.Job, key Key) []string {
	names := slices.Clone(key.Columns)
	for _, source := range job.Sources {
		for _, column := range source.Schema.Columns {
			if key.hasName(column.Name) || slices.Contains(names, column.Name) {
				continue
			}
			for _, copies := range follow(job, Key{Columns: []string{column.Name}}).sinks {
				if slices.ContainsFunc(copies, key.hasName) && !slices.Contains(names, column.Name) {
					names = append(names, column.Name)
				}
			}
		}
	}
	return names
}
