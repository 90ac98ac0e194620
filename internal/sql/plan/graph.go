package plan

import (
	"slices"

	"pgweir/internal/operator/keep"
	"pgweir/windows"
)

// connectStages tells each stage what follows from its place in the graph, and keeps the
// rows that one gives to another. None of this is part of the job's definition.
func (j *Job) connectStages() {
	j.insertTallies()
	for _, stage := range j.Stages {
		j.completeShape(stage)
		j.followChanges(stage)
		if stage.Window.Kind == windows.None && !stage.Weighted {
			stage.Later = j.laterWindow(stage)
		}
	}
	var ordered []*Stage
	number := len(j.Stages)
	for _, stage := range j.Stages {
		if slices.ContainsFunc(stage.Inputs, (*Flow).withdrawsOrigins) {
			number++
			ordered = append(ordered, keepInput(stage, number))
		}
		ordered = append(ordered, stage)
	}
	j.Stages = ordered
}

// completeShape fills in what a stage takes from the settings and from its inputs.
// The stages that feed it must be complete already.
func (j *Job) completeShape(stage *Stage) {
	stage.Zone = j.Settings.Zone
	stage.Lateness = j.Settings.lateness(stage)
	for _, input := range stage.Inputs {
		if input.Source != nil {
			stage.Sources = append(stage.Sources, input.Source.Name)
			stage.Delay = max(stage.Delay, input.Source.Delay.Milliseconds())
			continue
		}
		stage.Sources = append(stage.Sources, input.Stage.Sources...)
		stage.Delay = max(stage.Delay, input.Stage.Delay+input.Stage.Trails)
		stage.Behind = max(stage.Behind, input.Stage.Behind+input.Stage.Trails)
		stage.Proctime = stage.Proctime || input.Stage.Proctime
		stage.AfterWindows = true
		stage.Retracts = stage.Retracts || !input.Stage.Appends
	}
}

// lateness returns a stage's rule for late events.
func (s Settings) lateness(stage *Stage) windows.Lateness {
	switch {
	case stage.Window.Kind == windows.None:
		return windows.Lateness{}
	case stage.Final:
		return windows.Lateness{Strict: true, AllOrNone: !s.Strict}
	default:
		return windows.Lateness{Strict: s.Strict && !stage.Proctime, Allowed: s.Lateness.Milliseconds()}
	}
}

// keepInput puts a stage that keeps rows between a stage and those of its inputs that withdraw
// origins, and returns it.
func keepInput(stage *Stage, number int) *Stage {
	withdrawing := slices.DeleteFunc(slices.Clone(stage.Inputs), func(f *Flow) bool { return !f.withdrawsOrigins() })
	kept := &Stage{
		Number: number, Insert: stage.Insert, Inputs: withdrawing, Sources: slices.Clone(stage.Sources),
		Shape: stage.Shape, Operator: keep.Spec{Consumer: stage.Number}, Inherits: true, Editable: stage.Editable,
	}
	kept.Weighted = false
	stage.Inputs = append(slices.DeleteFunc(stage.Inputs, (*Flow).withdrawsOrigins), &Flow{Stage: kept})
	return kept
}
