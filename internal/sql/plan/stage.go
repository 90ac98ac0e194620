package plan

import (
	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// stageDraft is a Stage whose inputs are drafts.
type stageDraft struct {
	*Stage
	inputs []*flowDraft
	row    []*expr.Expr // the columns of its output

	// The rule that makes the stage says what it is, for the job's definition and for people.
	title   string   // names its windows
	details []string // what else its state is made of
	output  string   // which of its rows appear, and when

	// followsChanges is set if the stage takes a row back as soon as a table of changes does.
	followsChanges bool
	// addsLateRows is set if a late row only adds rows, so that a sink which can't take any back needn't refuse it.
	addsLateRows bool

	correctsOnlyLate bool // its rows appear as they come, and only an earlier row replaces one
}

// newStage ends the flows in a stage. The caller names its keys and values.
func (p *planner) newStage(flows []*flowDraft, s stageWindow, columns []namedTerm) (*stageDraft, error) {
	const stageCost = 200
	stage := &stageDraft{inputs: flows, Stage: &Stage{Inherits: s.inherited}}
	stage.Shape = operator.Shape{Window: s.spec, Time: value.TimestampType(3), Proctime: s.proctime, OnUpdate: s.onUpdate}
	if s.time != nil {
		stage.Time = s.time[0].Type
	}
	for i, f := range flows {
		time := expr.Literal(value.Null, stage.Time)
		if s.time != nil {
			time = s.time[i]
		}
		f.columns = append([]*expr.Expr{time}, each(columns, func(c namedTerm) *expr.Expr { return c.term[i] })...)
		f.dropUnusedRandom()
		stage.Retracts = stage.Retracts || f.source != nil && f.source.Retracts
	}
	return stage, p.spend(stageCost)
}

// windowAfterStage returns the flows' window as it comes out of a stage, which turns terms into columns.
func windowAfterStage(flows []*flowDraft, terms []term, columns []*expr.Expr) *rowWindow {
	w := &rowWindow{proctime: flows[0].window.proctime}
	if sameWindow(flows) {
		w.spec = flows[0].window.spec
	}
	for i, t := range terms {
		if which := t.windowColumn(flows); which >= 0 {
			w.columns[which] = columns[i]
		}
	}
	return w
}
