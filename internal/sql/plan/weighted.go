package plan

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/operator/forward"
	"pgweir/internal/operator/tally"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// This file has what the planner does around weighted stages. Their rows pass straight to the
// next stage or sink, so taking one back must give, after the steps, what adding it gave.

// TakesRowsBack reports whether a stage's rows may be taken back one by one, and not a group at a time.
func (s *Stage) TakesRowsBack() bool { return s.Weighted && !s.Appends || s.Tallies }

// withdrawsOrigins reports whether a flow starts at a stage that corrects rows by their origins.
func (f *Flow) withdrawsOrigins() bool { return f.Stage != nil && !f.Stage.Weighted }

// Multiplies reports whether a flow's steps can make several rows of one.
func (f *Flow) Multiplies() bool {
	return slices.ContainsFunc(f.Steps, func(s Step) bool {
		switch s.(type) {
		case *Filter, *Project:
			return false
		default:
			return true
		}
	})
}

// isRepeatable reports whether a flow's steps always make the same of a row.
func (f *Flow) isRepeatable() bool {
	return !slices.ContainsFunc(f.Steps, func(s Step) bool {
		_, readsOutside := s.(outsideStep)
		return readsOutside || slices.ContainsFunc(stepDraft{Step: s}.expressions(), (*expr.Expr).Volatile)
	})
}

// outsideStep is a Step whose result depends on something besides the row.
type outsideStep interface{ readsOutside() }

func (*Lookup) readsOutside() {}

// insertTallies puts a stage that makes origins of rows before the steps that aren't
// repeatable, where a weighted stage may take a row back.
func (j *Job) insertTallies() {
	var flows []*Flow
	for _, stage := range j.Stages {
		flows = append(flows, stage.Inputs...)
	}
	for _, insert := range j.Inserts {
		flows = append(flows, insert.Flows...)
	}
	for _, f := range flows {
		if from := f.Stage; from != nil && from.TakesRowsBack() && !from.Final && !f.isRepeatable() {
			j.Stages = slices.Insert(j.Stages, slices.Index(j.Stages, from)+1, tallyBefore(f, len(j.Stages)+1))
		}
	}
}

// tallyBefore makes a flow start at a new stage, which counts the rows of the one that it started at.
func tallyBefore(f *Flow, number int) *Stage {
	from := f.Stage
	columns := from.Operator.Columns(&from.Shape)
	stage := &Stage{Number: number, Insert: from.Insert, Operator: tally.Spec{}, Inherits: true, Shape: operator.Shape{
		Values: columns, Tallies: true, Window: from.Window, Time: operator.TimeType, OnUpdate: true,
	}}
	// The stage takes its rows' times from their origins, so any will do here.
	into := &Project{Columns: []*expr.Expr{expr.Literal(value.Int(0), operator.TimeType)}}
	outOf := &Project{}
	for i, column := range columns {
		into.Columns = append(into.Columns, expr.Column(i, column.Name, column.Type))
		outOf.Columns = append(outOf.Columns, expr.Column(operator.WindowColumns+i, column.Name, column.Type))
	}
	stage.Inputs = []*Flow{{Stage: from, Steps: []Step{into}}}
	f.Stage = stage
	f.Steps = slices.Insert(f.Steps, 0, Step(outOf))
	return stage
}

// forwardSourceRows takes those of an INSERT's flows that start at sources through a stage, if
// others start at stages. Package forward says why.
func (p *planner) forwardSourceRows(flows []*flowDraft) ([]*flowDraft, error) {
	isPlain := func(f *flowDraft) bool { return f.stage == nil }
	others := slices.DeleteFunc(slices.Clone(flows), isPlain)
	if len(others) == 0 || len(others) == len(flows) {
		return flows, nil
	}
	plain := slices.DeleteFunc(flows, func(f *flowDraft) bool { return !isPlain(f) })
	columns := make([]namedTerm, len(plain[0].columns))
	for i := range columns {
		columns[i] = p.nameTerm(each(plain, func(f *flowDraft) *expr.Expr { return f.columns[i] }), plain)
	}
	stage, err := p.newStage(plain, stageWindow{onUpdate: true}, columns)
	if err != nil {
		return nil, err
	}
	stage.Values = identifiers{}.fields(columns)
	stage.Operator = forward.Spec{}
	stage.Weighted = true
	stage.Appends = !stage.Retracts
	stage.title = "rows beside those of other stages"
	stage.output = "rows appear as they come"
	stage.row = p.newColumns(stage.Values)
	return append(others, &flowDraft{stage: stage, columns: slices.Clone(stage.row)}), nil
}

// pinOutputs finds the stages before some flows that can't make their state anew after an edit,
// since not all of their input is kept. What they emit becomes part of the job's identity.
func pinOutputs(flows []*flowDraft) {
	for _, f := range flows {
		stage := f.stage
		if stage == nil {
			continue
		}
		pinOutputs(stage.inputs)
		allAreKept := !slices.ContainsFunc(stage.inputs, func(input *flowDraft) bool { return input.stage == nil || input.stage.Weighted })
		if stage.Editable && !allAreKept {
			stage.Editable = false
			stage.details = append(stage.details, stage.output)
		}
	}
}
