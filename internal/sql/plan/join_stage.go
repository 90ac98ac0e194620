package plan

import (
	"cmp"
	"maps"
	"slices"

	"pgweir/internal/operator/join"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// joining is a joinNode while it is lowered.
type joining struct {
	*joinNode
	inputs [2]*joinInput
	keys   []loweredKey
	rest   []*expr.Expr // the conditions that equal keys don't settle
	window *joinWindow  // nil unless it is a window join
	spec   join.Spec
}

// joinInput is one side of a join, lowered. Its row in the stage is its keys and then its values.
type joinInput struct {
	flows  []*flowDraft
	terms  map[int]term // of the side's columns that the join or its consumer needs, by position
	time   term         // nil in a regular join
	keys   []term
	values []namedTerm
}

// loweredKey is a joinKey in the flows of each side.
type loweredKey struct {
	terms      [2]term
	nullsMatch bool
}

// maxJoinValues is the most columns that a side may store: a stored row has a pointer to each.
const maxJoinValues = 400

func (n *joinNode) lower(p *planner, need columnSet, _ bool) ([]*flowDraft, error) {
	g, err := n.lowerInputs(p, need)
	if err != nil {
		return nil, err
	}
	s, err := g.chooseTime(p)
	if err != nil {
		return nil, err
	}
	stage, err := g.newStage(p, s)
	if err != nil {
		return nil, err
	}
	out, err := g.finishStage(p, stage, need)
	return []*flowDraft{out}, err
}

// lowerInputs lowers the two sides, and finds the keys and the needed columns in their flows.
func (n *joinNode) lowerInputs(p *planner, need columnSet) (*joining, error) {
	keys, rest := n.splitConditions()
	g := &joining{joinNode: n, rest: rest, keys: make([]loweredKey, len(keys))}
	stored := maps.Clone(need)
	if !n.kind.GivesPairs() {
		stored = need.below(n.leftWidth())
	}
	used := columnSet{}.add(rest...)
	maps.Copy(used, stored)
	if n.interval != nil {
		used[n.interval.times[join.LeftSide]] = true
		used[n.interval.times[join.RightSide]] = true
	}
	for side, rows := range n.sides {
		own := columnSet{}
		for i := range rows.columns {
			if used[side*n.leftWidth()+i] {
				own[i] = true
			}
		}
		keyValues := each(keys, func(key joinKey) *expr.Expr { return key.values[side] })
		flows, err := p.lower(rows.node, maps.Clone(own).add(keyValues...))
		if err != nil {
			return nil, err
		}
		input := &joinInput{flows: flows, terms: map[int]term{}}
		for i := range own {
			input.terms[i] = each(flows, func(f *flowDraft) *expr.Expr { return f.columns[i] })
		}
		keyTerms, err := p.terms(keyValues, flows)
		if err != nil {
			return nil, err
		}
		for i, t := range keyTerms {
			g.keys[i].terms[side] = t
			g.keys[i].nullsMatch = keys[i].nullsMatch
		}
		g.inputs[side] = input
	}
	return g, nil
}

func (g *joining) flows() []*flowDraft {
	return slices.Concat(g.inputs[join.LeftSide].flows, g.inputs[join.RightSide].flows)
}

// chooseTime makes the join an interval join, a window join or a regular one.
func (g *joining) chooseTime(p *planner) (stageWindow, error) {
	if g.interval == nil {
		return g.chooseWindow(p)
	}
	g.spec.Bounds = g.interval.bounds()
	s := stageWindow{spec: windows.EachMillisecond, proctime: g.interval.proctime}
	for side, input := range g.inputs {
		input.time = input.terms[g.interval.times[side]-side*g.leftWidth()]
		s.time = append(s.time, input.time...)
	}
	return s, nil
}

// newStage ends the flows of both sides in one stage, whose rows say which side they are from.
func (g *joining) newStage(p *planner, s stageWindow) (*stageDraft, error) {
	flows := g.flows()
	nameKey := func(key loweredKey) namedTerm { return p.nameTerm(slices.Concat(key.terms[:]...), flows) }
	slices.SortStableFunc(g.keys, func(a, b loweredKey) int { return cmp.Compare(nameKey(a).sortKey, nameKey(b).sortKey) })
	keys := each(g.keys, nameKey)
	g.spec.Join = g.kind
	g.spec.NullsMatch = each(g.keys, func(key loweredKey) bool { return key.nullsMatch })

	var isRight term
	for side, input := range g.inputs {
		literal := expr.Literal(value.Bool(side == join.RightSide), value.BooleanType)
		isRight = append(isRight, slices.Repeat(term{literal}, len(input.flows))...)
	}
	values := []namedTerm{{term: isRight, label: "is_right"}}
	for side, input := range g.inputs {
		input.keys = each(g.keys, func(key loweredKey) term { return key.terms[side] })
		input.chooseValues(p, g.window.carried(side))
		if stored := len(keys) + len(input.values); stored > maxJoinValues {
			return nil, g.pos.Errorf("the join would store %d columns of its %s side, and the limit is %d; select fewer", stored, join.SideNames[side], maxJoinValues)
		}
		for _, t := range input.values {
			values = append(values, g.padded(t, side))
		}
		g.spec.Sides[side] = join.Side{Values: len(input.values), Retracts: slices.ContainsFunc(input.flows, (*flowDraft).retracts)}
		if input.time != nil {
			g.spec.Sides[side].TimeAt = input.position(input.time)
		}
	}
	stage, err := p.newStage(flows, s, slices.Concat(keys, values))
	if err != nil {
		return nil, err
	}
	names := identifiers{"side": true, "row_count": true}
	stage.Keys = names.fields(keys)
	stage.Values = names.fields(values)
	return stage, nil
}

// chooseValues picks what the side stores besides its keys: the columns that are needed, and some further terms.
func (in *joinInput) chooseValues(p *planner, further []term) {
	wanted := append(slices.Collect(maps.Values(in.terms)), further...)
	wanted = slices.DeleteFunc(wanted, func(t term) bool { return in.keyPosition(t) >= 0 })
	in.values = canonicalTerms(each(wanted, func(t term) namedTerm { return p.nameTerm(t, in.flows) }))
}

// keyPosition returns the key that holds a term, or -1. A key is stored in the form that equal
// values share, which loses the sign of a zero and the order of a MAP.
func (in *joinInput) keyPosition(t term) int {
	if t[0].Type.IsFloat() || t[0].Type.IsNested() {
		return -1
	}
	return slices.IndexFunc(in.keys, t.equal)
}

// position returns where the side's row has a term, or -1.
func (in *joinInput) position(t term) int {
	if at := slices.IndexFunc(in.values, func(stored namedTerm) bool { return t.equal(stored.term) }); at >= 0 {
		return len(in.keys) + at
	}
	return in.keyPosition(t)
}

// padded extends a side's term to the flows of both sides. It is NULL in those of the other.
func (g *joining) padded(t namedTerm, side int) namedTerm {
	var parts [2]term
	parts[side] = t.term
	parts[1-side] = slices.Repeat(term{expr.Literal(value.Null, t.term[0].Type)}, len(g.inputs[1-side].flows))
	return namedTerm{term: slices.Concat(parts[:]...), label: join.SideNames[side] + " " + t.label}
}

// joinedPosition returns where the operator's joined row has one of a side's terms, or -1.
func (g *joining) joinedPosition(side int, t term) int {
	at := g.inputs[side].position(t)
	if at < 0 || side == join.LeftSide {
		return at
	}
	left := g.inputs[join.LeftSide]
	return len(left.keys) + len(left.values) + at
}

// positionOfColumn is joinedPosition for a position among the columns of both sides.
func (g *joining) positionOfColumn(i int) int {
	side := join.LeftSide
	if i >= g.leftWidth() {
		side = join.RightSide
	}
	t := g.inputs[side].terms[i-side*g.leftWidth()]
	if at := g.sharedWindowPosition(side, t); at >= 0 {
		return at
	}
	return g.joinedPosition(side, t)
}

// finishStage gives the stage its operator, and returns the flow out of it.
func (g *joining) finishStage(p *planner, stage *stageDraft, need columnSet) (*flowDraft, error) {
	joined := g.spec.JoinedFields(&stage.Shape)
	condition, err := p.conjunction(g.rest)
	if err != nil {
		return nil, err
	}
	if err := refuseUserCall(condition, p.insertPos, "the condition of this join, apart from its keys", "compute it in a view"); err != nil {
		return nil, err
	}
	if condition != nil {
		g.spec.Condition = substitute(condition, func(c *expr.Expr) *expr.Expr {
			at := g.positionOfColumn(c.Index)
			return expr.Column(at, joined[at].Name, c.Type)
		})
	}

	positions := map[int]int{} // in the joined row, of each needed column
	for i := range need {
		if g.kind == join.Mark && i == g.leftWidth() {
			positions[i] = len(joined) - 1
		} else {
			positions[i] = g.positionOfColumn(i)
		}
	}
	windowPositions := g.windowPositions()
	emitted := slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Values(positions)), maps.Values(windowPositions))))
	g.spec.Output = slices.Compact(emitted)
	if len(g.spec.Output) == 0 {
		g.spec.Output = []int{len(joined) - 1} // a row needs a column
	}
	g.limitState(p, stage)
	g.describe(p, stage)
	stage.Operator = g.spec
	stage.Weighted = true
	stage.LongKeys = true
	g.noteUpdates(stage)
	if g.spec.Bounds != nil {
		stage.Trails = g.spec.Bounds.Reach()
	}
	stage.row = p.newColumns(g.spec.Columns(&stage.Shape))

	emittedColumn := func(position int) *expr.Expr { return stage.row[slices.Index(g.spec.Output, position)] }
	out := &flowDraft{stage: stage, columns: make([]*expr.Expr, len(g.columns))}
	for i, position := range positions {
		out.columns[i] = emittedColumn(position)
	}
	if len(windowPositions) > 0 {
		out.window = &rowWindow{pos: g.pos, spec: g.window.spec, proctime: stage.Proctime}
		for which, position := range windowPositions {
			out.window.columns[which] = emittedColumn(position)
		}
	}
	return out, nil
}

// noteUpdates says when the stage takes a row back.
func (g *joining) noteUpdates(stage *stageDraft) {
	holdsRows := g.spec.Bounds != nil && g.spec.Bounds.HoldsMatches
	isChanges := func(f *flowDraft) bool { return f.source != nil && f.source.Retracts }
	stage.correctsOnlyLate = !g.kind.KeepsAnyUnmatched()
	stage.followsChanges = !holdsRows && slices.ContainsFunc(stage.inputs, isChanges)
	stage.Appends = !g.kind.KeepsAnyUnmatched() && !slices.ContainsFunc(stage.inputs, (*flowDraft).retracts)
	stage.addsLateRows = stage.Appends
}

// describe says what the stage is, for the job's definition and for people.
func (g *joining) describe(p *planner, stage *stageDraft) {
	spec := g.spec
	stage.title = spec.Kind(&stage.Shape)
	for i, key := range stage.Keys {
		if spec.NullsMatch[i] {
			stage.details = append(stage.details, "a NULL in "+key.Name+" matches a NULL")
		}
	}
	if spec.Condition != nil {
		stage.details = append(stage.details, "a match needs "+p.text(spec.Condition))
	}
	for number, side := range spec.Sides {
		if side.Retracts {
			stage.details = append(stage.details, "the "+join.SideNames[number]+" side takes rows back")
		}
		if side.TTL > 0 {
			stage.details = append(stage.details, "the "+join.SideNames[number]+" side's keys expire")
		}
	}
	switch {
	case stage.OnUpdate:
		stage.output = "rows appear as they change"
	case g.window != nil:
		stage.output = "rows appear when their window closes"
	case g.kind.KeepsAnyUnmatched():
		stage.output = "matches appear at once, and a row without one when the watermark has passed its bounds"
	default:
		stage.output = "matches appear at once"
	}
}
