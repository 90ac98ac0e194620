package plan

import (
	"slices"

	"pgweir/internal/sql/expr"
)

// ReadsWatermark reports whether a step on some source's rows calls CURRENT_WATERMARK.
func (j *Job) ReadsWatermark(source *Source) bool {
	reads := func(e *expr.Expr) bool {
		return contains(e, func(e *expr.Expr) bool { return e.Op == expr.OpWatermark })
	}
	var flows []*Flow
	for _, stage := range j.Stages {
		flows = append(flows, stage.Inputs...)
	}
	for _, insert := range j.Inserts {
		flows = append(flows, insert.Flows...)
	}
	return slices.ContainsFunc(flows, func(f *Flow) bool {
		return f.Source == source && slices.ContainsFunc(f.Steps, func(s Step) bool { return slices.ContainsFunc(stepDraft{Step: s}.expressions(), reads) })
	})
}
