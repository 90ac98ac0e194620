package lineage

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// FirstStage returns the lowest number of a stage that one of the flows starts at, or 0. It names
// the tables that a sink keeps for itself.
func FirstStage(flows []*plan.Flow) (first int) {
	for _, flow := range flows {
		if flow.Stage != nil && (first == 0 || flow.Stage.Number < first) {
			first = flow.Stage.Number
		}
	}
	return first
}

// Windows returns the windows that the rows of some flows are results of. Its Kind is None
// unless all flows have the same.
func Windows(flows []*plan.Flow) (spec windows.Spec) {
	for i, flow := range flows {
		if own := windowsOf(flow); i == 0 {
			spec = own
		} else if own != spec {
			return windows.Spec{}
		}
	}
	return spec
}

func windowsOf(flow *plan.Flow) windows.Spec {
	for _, step := range slices.Backward(flow.Steps) {
		if expand, ok := step.(*plan.Expand); ok {
			return expand.Window
		}
	}
	switch stage := flow.Stage; {
	case stage == nil, stage.Weighted:
		return windows.Spec{}
	case stage.Inherits:
		return Windows(stage.Inputs)
	default:
		return stage.Window
	}
}

// WindowColumns returns, by their positions in a sink, the columns that all its flows fill with
// the same column of their window, such as operator.WindowStart.
func WindowColumns(flows []*plan.Flow) (roles map[int]int) {
	for i, flow := range flows {
		own := windowColumnsOf(flow)
		if i == 0 {
			roles = own
		}
		for column, role := range roles {
			if ownRole, has := own[column]; !has || ownRole != role {
				delete(roles, column)
			}
		}
	}
	return roles
}

func windowColumnsOf(flow *plan.Flow) map[int]int {
	roles := map[int]int{}
	stage := flow.Stage
	if stage == nil || stage.Weighted {
		return roles
	}
	// A stage that inherits its windows has their start as its first key.
	start := operator.WindowStart
	if stage.Inherits {
		start = operator.WindowColumns
	}
	for column, e := range flow.Trace() {
		switch copied := CopiedColumn(e); {
		case copied == start:
			roles[column] = operator.WindowStart
		case copied == operator.WindowEnd, copied == operator.WindowTime && stage.Time.Kind != value.KindInstant:
			roles[column] = copied
		}
	}
	return roles
}

// Reach returns the latest time of a row in some flows that depends on a record that is lost.
// lostUntil gives the latest event time of a source's lost records. Either is windows.MinTime
// if nothing is lost, and windows.MaxTime if there is no bound.
func Reach(flows []*plan.Flow, lostUntil func(*plan.Source) int64) int64 {
	latest := windows.MinTime
	for _, flow := range flows {
		var reach int64
		if flow.Stage == nil {
			reach = lostUntil(flow.Source)
		} else {
			reach = reachOfStage(flow.Stage, lostUntil)
		}
		for _, step := range flow.Steps {
			if expand, ok := step.(*plan.Expand); ok {
				reach = lastWindowTime(expand.Window, reach)
			}
		}
		latest = max(latest, reach)
	}
	return latest
}

func reachOfStage(stage *plan.Stage, lostUntil func(*plan.Source) int64) int64 {
	reach := Reach(stage.Inputs, lostUntil)
	switch {
	case reach == windows.MinTime, stage.Inherits && !stage.Weighted:
		return reach
	case stage.Weighted, stage.Window.Kind == windows.None, stage.Window.Kind == windows.Session:
		return windows.MaxTime
	default:
		return lastWindowTime(stage.Window, reach)
	}
}

// lastWindowTime returns the last millisecond of the last window that holds a time.
func lastWindowTime(spec windows.Spec, time int64) int64 {
	if time == windows.MinTime || time == windows.MaxTime {
		return time
	}
	return max(time, spec.Ends(time).Last-1)
}
