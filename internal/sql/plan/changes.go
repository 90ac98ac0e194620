package plan

import (
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/operator"
	"pgweir/internal/operator/groupby"
	"pgweir/internal/operator/table"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// ChangeTable says where a stage of the table operator stands: after the steps of the flows
// that lead from one table of changes to one stage or sink. Its rows are those flows'.
type ChangeTable struct {
	Source   *Source
	Flows    []*Flow
	Consumer *Stage // nil if the flows end in the INSERT's sink
	// Ordered is set if each row has a further column, its Order.Time, since the consumer
	// picks values by it.
	Ordered bool
}

// checkMirror refuses a flow that takes changes straight to a sink that can't follow them.
func (p *planner) checkMirror(f *flowDraft, sink *Sink) error {
	if f.source == nil || !f.source.Retracts || !sink.appendOnly() {
		return nil
	}
	return p.insertPos.Errorf("%s is a table of changes, and the kafka table %s can't take a row back; "+
		"write to 'connector' = 'upsert-kafka' or in 'format' = 'debezium-json', or, if rows are never updated or deleted, "+
		"give %[1]s the option 'pgweir.append-only' = 'true'", f.source.Name, sink.Name)
}

// primaryKey returns the positions of a source's PRIMARY KEY among its physical columns. A key
// with a computed or metadata column is nothing that a message could be known by.
func primaryKey(t *syntax.CreateTable, physical []value.Field) []int {
	positions, err := findColumns(t.Key, fieldNames(physical))
	if err != nil {
		return nil
	}
	return positions
}

// insertChangeTables puts a stage that stores rows by key after every flow from a table of
// changes. They are numbered after all other stages.
func (j *Job) insertChangeTables() {
	number := len(j.Stages)
	var ordered []*Stage
	add := func(flows []*Flow, insert *Insert, consumer *Stage) {
		for _, source := range j.Sources {
			own := slices.DeleteFunc(slices.Clone(flows), func(f *Flow) bool { return f.Source != source })
			if source.Retracts && len(own) > 0 {
				number++
				ordered = append(ordered, newChangeTable(number, insert, &ChangeTable{Source: source, Flows: own, Consumer: consumer}))
			}
		}
	}
	for _, stage := range j.Stages {
		add(stage.Inputs, stage.Insert, stage)
		ordered = append(ordered, stage)
	}
	for _, insert := range j.Inserts {
		add(insert.Flows, insert, nil)
	}
	j.Stages = ordered
}

func newChangeTable(number int, insert *Insert, changes *ChangeTable) *Stage {
	stage := &Stage{Number: number, Insert: insert, Sources: []string{changes.Source.Name}, Inherits: true, Changes: changes}
	stage.Time = operator.TimeType
	stage.Zone = changes.Source.Schema.Zone
	for _, f := range changes.Flows {
		f.Table = stage
	}
	if consumer := changes.Consumer; consumer != nil {
		changes.Ordered = consumer.picksByTime
		stage.Values = consumer.storedInput()
		stage.Operator = table.Spec{EachChange: consumer.Lateness.Strict}
		return stage
	}
	sink := insert.Sink
	for i, column := range sink.Columns {
		stage.Values = append(stage.Values, value.Field{Name: sink.columnName(i), Type: column.Type})
	}
	spec := table.Spec{Mirror: true, EachChange: sink.Topic != nil}
	if sink.Topic == nil || sink.Topic.Upsert {
		spec.SinkKey = sink.Key
	}
	stage.Operator = spec
	return stage
}

// storedInput returns the columns that a table of changes stores for the stage.
func (s *Stage) storedInput() []value.Field {
	fields := slices.Concat([]value.Field{{Type: s.Time}}, s.Keys, s.Values)
	for i, name := range s.inputNames() {
		fields[i].Name = name
	}
	if s.picksByTime {
		fields = append(fields, value.Field{Name: "place in time", Type: value.BigIntType})
	}
	return fields
}

// notePicks notes whether one of a stage's aggregates goes by the time that its rows come with.
func (s *Stage) notePicks(calls []aggregate.Call) {
	s.picksByTime = aggregate.NewLayout(calls, s.Values, s.Retracts).UsesOrder()
}

// followChanges completes the shape of a stage whose input rows may change at any time, as
// those of a table of changes do.
func (j *Job) followChanges(stage *Stage) {
	stage.KeepsState = slices.ContainsFunc(j.Sources, func(s *Source) bool { return s.Retracts && slices.Contains(stage.Sources, s.Name) })
	for _, input := range stage.Inputs {
		if from := input.Stage; from != nil {
			stage.KeepsState = stage.KeepsState || from.KeepsState || from.revisesOldRows
			stage.Revised = stage.Revised || !stage.Final && (from.Revised || from.revisesOldRows)
		}
	}
	if spec, ok := stage.Operator.(groupby.Spec); ok && !stage.AfterWindows && spec.NeedsAllOrNone(&stage.Shape) {
		stage.Lateness.AllOrNone = true
	}
}

// describeKeys adds to a definition how the rows of its tables of changes are known.
func (d *Definition) describeKeys(sources []*Source) {
	for _, s := range sources {
		switch {
		case !s.Retracts: // it has no stored rows
		case s.Schema.PrimaryKey != nil:
			names := slices.Sorted(slices.Values(fieldNames(itemsAt(s.Schema.Physical, s.Schema.PrimaryKey))))
			d.Keys = append(d.Keys, storableText(fmt.Sprintf("%s has the PRIMARY KEY %s", s.Name, strings.Join(names, ", "))))
		case s.CDC == nil: // the Postgres source takes a new snapshot when its columns change
			if d.RowColumns == nil {
				d.RowColumns = map[string][]string{}
			}
			d.RowColumns[s.Name] = each(s.Schema.Identifying, storableText)
		}
	}
}

// Resume takes over what a job must go on doing as it did when its stored definition was made.
func (j *Job) Resume(stored Definition) {
	hasChanges := slices.ContainsFunc(j.Sources, func(s *Source) bool { return s.Retracts })
	j.Definition.InheritsRows = hasChanges && (stored.InheritsRows || stored.Version < versionWithRows)
	j.Definition.SignedZeros = stored.SignedZeros
	j.Definition.PacksDistinct = stored.PacksDistinct
	for _, stage := range j.Stages {
		stage.FoldsZeros = !stored.SignedZeros
	}
	for _, s := range j.Sources {
		if columns, isStored := stored.RowColumns[s.Name]; isStored && j.Definition.RowColumns[s.Name] != nil {
			s.Schema.Identifying = columns
			j.Definition.RowColumns[s.Name] = columns
		}
	}
}
