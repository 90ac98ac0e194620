package plan

import (
	"cmp"
	"fmt"
	"strings"

	"pgweir/internal/operator/groupby"
	"pgweir/windows"
)

// explainGrowth lists the state that retention never deletes, for the plan that check prints.
func (j *Job) explainGrowth() string {
	var lines []string
	for _, stage := range j.Stages {
		if kept := cmp.Or(stage.GrowsForGood, stage.keptForGood()); kept != "" {
			lines = append(lines, fmt.Sprintf("stage %d keeps %s", stage.Number, kept))
		}
	}
	if lines == nil {
		return ""
	}
	return "\nSTATE that grows for good\n" + storableText(strings.Join(indented(lines), "\n")) + "\n"
}

// KeepsRunningTotals reports whether the stage is a GROUP BY without windows.
func (s *Stage) KeepsRunningTotals() bool {
	_, isGroupBy := s.Operator.(groupby.Spec)
	return isGroupBy && s.Window.Kind == windows.None
}

// keptForGood is GrowsForGood for what follows from a stage's place in the graph.
func (s *Stage) keptForGood() string {
	hasWindows := s.Window.Kind != windows.None
	switch {
	case s.Changes != nil:
		return "each row of " + s.Changes.Source.Name + ", until it is deleted there"
	case s.Tallies && !hasWindows:
		return "each row of the stage before it"
	case s.KeepsRunningTotals() && len(s.Keys) > 0:
		return "a row for each " + listNames(fieldNames(s.Keys))
	case hasWindows && s.KeepsStateForGood() && !s.Inherits:
		return "all its state, since any of its input rows may still change"
	default:
		return ""
	}
}
