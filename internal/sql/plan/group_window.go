package plan

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// stageWindow is how a grouping's stage cuts time.
type stageWindow struct {
	pos       syntax.Pos
	spec      windows.Spec
	time      term // nil if there is no window
	proctime  bool
	onUpdate  bool
	partition []term
	having    []*expr.Expr // conditions on the first flow's window, to apply after the stage
	inherited bool         // the rows are grouped by the windows of the stages before
}

// chooseWindow picks the stage's window: the one in GROUP BY, that of the stages before, that of a
// window function in FROM, or else none.
func (g *grouping) chooseWindow(p *planner) (stageWindow, error) {
	var s stageWindow
	switch has := groupedWindowColumns(g.keyTerms, g.flows); {
	case g.window != nil:
		time, err := p.terms([]*expr.Expr{g.window.time}, g.flows)
		if err != nil {
			return s, err
		}
		s = stageWindow{pos: g.window.pos, spec: g.window.spec, time: time[0], proctime: g.window.timeAttribute == processingTime, partition: g.keyTerms}
	case identifiesStageWindow(has, g.flows):
		return p.inheritWindow(g.flows)
	case !g.absorbWindow(p, has, &s):
		return stageWindow{onUpdate: true}, nil
	}
	if p.emit != "" {
		s.onUpdate = p.emit == "on-update"
	}
	for i, f := range g.flows {
		if f.stage != nil && !f.stage.Weighted && s.time[i].Volatile() {
			return s, s.pos.Errorf("a processing-time window over aggregated rows is not supported; use their window_time")
		}
	}
	return s, nil
}

// groupedWindowColumns tells which of their window's columns are among the keys of all flows.
func groupedWindowColumns(keys []term, flows []*flowDraft) (has [operator.WindowColumns]bool) {
	for _, key := range keys {
		if i := key.windowColumn(flows); i >= 0 {
			has[i] = true
		}
	}
	return has
}

// sameWindow reports whether all flows have put their rows in windows of one kind and size.
func sameWindow(flows []*flowDraft) bool {
	first := flows[0].window
	return !slices.ContainsFunc(flows, func(f *flowDraft) bool {
		return f.window == nil || f.window.spec != first.spec || f.window.proctime != first.proctime
	})
}

// identifiesStageWindow reports whether rows that stages have put in windows are grouped by those.
func identifiesStageWindow(has [operator.WindowColumns]bool, flows []*flowDraft) bool {
	if slices.ContainsFunc(flows, func(f *flowDraft) bool { return f.window == nil || f.window.expand != nil }) {
		return false
	}
	kind := flows[0].window.spec.Kind
	return has[operator.WindowEnd] || has[operator.WindowTime] || has[operator.WindowStart] && sameWindow(flows) && (kind == windows.Tumble || kind == windows.Hop)
}

// inheritWindow gives each row the last millisecond of its window as its time, so that the
// new stage's state is corrected and deleted together with that window's.
func (p *planner) inheritWindow(flows []*flowDraft) (stageWindow, error) {
	time, err := tryEach(flows, func(f *flowDraft) (*expr.Expr, error) {
		return p.callFunction(p.insertPos, "-", f.window.columns[operator.WindowEnd], expr.Literal(value.Int(value.Millisecond), value.IntervalType))
	})
	return stageWindow{spec: windows.EachMillisecond, time: time, proctime: flows[0].window.proctime, onUpdate: true, inherited: true}, err
}

// absorbWindow makes the flows' window function the stage's window, if the
// keys identify it and no row needs to know which of its windows it is in.
func (g *grouping) absorbWindow(p *planner, has [operator.WindowColumns]bool, s *stageWindow) bool {
	w := g.flows[0].window
	if !sameWindow(g.flows) || slices.ContainsFunc(g.flows, func(f *flowDraft) bool {
		return f.window.expand == nil || w.expand == nil || f.window.expand.Time.Type.Kind != w.expand.Time.Type.Kind
	}) {
		return false
	}
	hasEnd := has[operator.WindowEnd] || has[operator.WindowTime]
	if !hasEnd && (!has[operator.WindowStart] || w.spec.Kind == windows.Cumulate) {
		return false
	}
	*s = stageWindow{pos: w.pos, spec: w.spec, proctime: w.proctime, onUpdate: !has[operator.WindowStart] || !has[operator.WindowEnd]}
	s.time = each(g.flows, func(f *flowDraft) *expr.Expr { return f.window.expand.Time })
	for i := range w.partition {
		key := term(each(g.flows, func(f *flowDraft) *expr.Expr { return f.window.partition[i] }))
		if !slices.ContainsFunc(g.keyTerms, key.equal) {
			return false
		}
		s.partition = append(s.partition, key)
	}
	steps, having, ok := g.withoutExpand(p)
	if w.spec.Kind == windows.Tumble && (!ok || having != nil) {
		return true // each row is in one window, so the Expand can stay
	}
	if ok {
		s.having = having
		for i, f := range g.flows {
			f.steps = steps[i]
		}
	}
	return ok
}

// withoutExpand returns each flow's steps without its window function, and the
// conditions that must then wait for the stage. It fails if any other
// step, a key or an aggregate needs the window's columns.
func (g *grouping) withoutExpand(p *planner) (steps [][]stepDraft, having []*expr.Expr, ok bool) {
	terms := slices.Concat(g.operands...)
	for _, key := range g.keyTerms {
		if !key.determinedByWindow(p, g.flows) {
			terms = append(terms, key)
		}
	}
	for i, f := range g.flows {
		var kept []stepDraft
		var moved []*expr.Expr
		for _, s := range f.steps {
			filter, isFilter := s.Step.(*Filter)
			switch {
			case s.Step == f.window.expand:
			case !slices.ContainsFunc(s.expressions(), f.window.usedBy):
				kept = append(kept, s)
			case isFilter && f.window.determines(filter.Condition):
				moved = append(moved, filter.Condition)
			default:
				return nil, nil, false
			}
		}
		if i == 0 {
			having = moved
		}
		if p.texts(moved) != p.texts(having) || slices.ContainsFunc(terms, func(t term) bool { return f.window.usedBy(t[i]) }) {
			return nil, nil, false
		}
		steps = append(steps, kept)
	}
	return steps, having, true
}
