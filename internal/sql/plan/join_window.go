package plan

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/operator/join"
	"pgweir/internal/sql/expr"
	"pgweir/windows"
)

// joinWindow is the window that the two rows of a match share, in a window join.
type joinWindow struct {
	spec windows.Spec // the zero Spec if the flows have windows of different kinds or sizes
	// columns has each side's WindowColumns; nil where one of its flows doesn't know one.
	columns [2][operator.WindowColumns]term
	// shared says which of those are the same in the two rows of a match.
	shared [operator.WindowColumns]bool
	// leader is the side whose window passes through the join, or noSide.
	leader int
}

const noSide = -1

// chooseWindow makes the join a window join if its keys equate the ends of the sides' windows,
// and otherwise a regular one.
func (g *joining) chooseWindow(p *planner) (stageWindow, error) {
	equates := func(which int) func(loweredKey) bool {
		return func(key loweredKey) bool {
			return key.terms[join.LeftSide].windowColumn(g.inputs[join.LeftSide].flows) == which &&
				key.terms[join.RightSide].windowColumn(g.inputs[join.RightSide].flows) == which
		}
	}
	flows := g.flows()
	otherClock := func(f *flowDraft) bool { return f.window.proctime != flows[0].window.proctime }
	if !slices.ContainsFunc(g.keys, equates(operator.WindowEnd)) || slices.ContainsFunc(flows, otherClock) {
		return stageWindow{onUpdate: true}, nil
	}

	w := &joinWindow{leader: g.windowLeader()}
	for side, input := range g.inputs {
		w.columns[side] = windowTerms(input.flows)
		input.time = w.columns[side][operator.WindowEnd]
	}
	if sameWindow(flows) {
		w.spec = flows[0].window.spec
	}
	// The operator matches windows by their ends, which on one grid give their starts.
	onOneGrid := w.spec.Kind != windows.None && w.spec.Kind != windows.Session
	w.shared[operator.WindowEnd] = true
	w.shared[operator.WindowStart] = onOneGrid || slices.ContainsFunc(g.keys, equates(operator.WindowStart))
	w.shared[operator.WindowTime] = true
	g.keys = slices.DeleteFunc(g.keys, equates(operator.WindowEnd))
	if onOneGrid {
		g.keys = slices.DeleteFunc(g.keys, equates(operator.WindowStart))
	}
	g.window = w

	// If stages publish both sides' windows, a match is complete as soon as it is found.
	hasOpenRows := slices.ContainsFunc(flows, func(f *flowDraft) bool { return f.window.expand != nil })
	waits := hasOpenRows || g.kind.KeepsAnyUnmatched()
	g.spec.Bounds = &join.Bounds{Window: true, HoldsMatches: waits}
	s, err := p.inheritWindow(flows)
	if waits {
		s.inherited = false
		s.onUpdate = p.emit == "on-update"
	}
	return s, err
}

// windowLeader returns a side that every row of the join has, or noSide.
func (g *joining) windowLeader() int {
	for side := range g.sides {
		if !g.pads(side) {
			return side
		}
	}
	return noSide
}

// windowTerms returns the WindowColumns of some flows; nil where one of them doesn't know one.
func windowTerms(flows []*flowDraft) (terms [operator.WindowColumns]term) {
	for which := range terms {
		t := each(flows, func(f *flowDraft) *expr.Expr { return f.window.columns[which] })
		if !slices.Contains(t, nil) {
			terms[which] = t
		}
	}
	return terms
}

// carried returns the window's columns that a side stores whether or not they are selected.
func (w *joinWindow) carried(side int) []term {
	if w == nil {
		return nil
	}
	terms := []term{w.columns[side][operator.WindowEnd]}
	if start := w.columns[side][operator.WindowStart]; start != nil && side == w.leader {
		terms = append(terms, start)
	}
	return terms
}

// windowPositions returns where the joined row has each of the WindowColumns that pass through the join.
func (g *joining) windowPositions() map[int]int {
	positions := map[int]int{}
	if g.window == nil || g.window.leader == noSide {
		return positions
	}
	for which, t := range g.window.columns[g.window.leader] {
		if t == nil {
			continue
		}
		if at := g.joinedPosition(g.window.leader, t); at >= 0 {
			positions[which] = at
		}
	}
	return positions
}

// sharedWindowPosition returns where the joined row has the leader's copy of a term of the other
// side, or -1. In an inner window join, a later GROUP BY then knows the window by either side's columns.
func (g *joining) sharedWindowPosition(side int, t term) int {
	w := g.window
	if w == nil || g.kind != join.Inner {
		return -1
	}
	for which, at := range g.windowPositions() {
		if w.shared[which] && t.equal(w.columns[side][which]) && t[0].Type.Equal(w.columns[w.leader][which][0].Type) {
			return at
		}
	}
	return -1
}
