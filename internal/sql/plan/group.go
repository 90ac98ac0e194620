package plan

import (
	"maps"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// groupNode is a GROUP BY. Its row is the WindowColumns of a legacy window, the
// keys, then the aggregates.
type groupNode struct {
	pos        syntax.Pos
	input      node
	window     *windowing // a legacy one
	keys       []groupKey
	aggregates []aggregateCall
	keepsRows  bool // made by keepRows
}

type groupKey struct {
	value *expr.Expr
	pos   syntax.Pos
}

type aggregateCall struct {
	pos      syntax.Pos
	function string
	distinct bool
	args     []*expr.Expr
	filter   *expr.Expr // may be nil
	typ      value.Type
}

// operands returns the arguments, and then the filter if there is one.
func (c aggregateCall) operands() []*expr.Expr {
	if c.filter == nil {
		return c.args
	}
	return append(slices.Clone(c.args), c.filter)
}

func (n *groupNode) width() int { return operator.WindowColumns + len(n.keys) + len(n.aggregates) }

func (n *groupNode) columns(input []column) []column {
	columns := make([]column, operator.WindowColumns, n.width())
	if n.window != nil {
		copy(columns, n.window.columns())
	}
	for _, key := range n.keys {
		c := column{typ: key.value.Type}
		if key.value.Op == expr.OpColumn && input[key.value.Index].closes {
			c.clock = input[key.value.Index].clock
			c.closes = true
		}
		columns = append(columns, c)
	}
	for _, call := range n.aggregates {
		columns = append(columns, column{typ: call.typ})
	}
	return columns
}

// grouping is a groupNode over lowered flows.
type grouping struct {
	*groupNode
	flows    []*draft
	keyTerms []term
	operands [][]term // of each aggregate
}

func (n *groupNode) over(p *planner, grouped bool) (*grouping, error) {
	keys := each(n.keys, func(key groupKey) *expr.Expr { return key.value })
	operands := each(n.aggregates, aggregateCall.operands)
	need := columnSet{}.add(keys...).add(slices.Concat(operands...)...)
	if n.window != nil {
		need.add(n.window.time)
	}
	flows, err := n.input.lower(p, need, grouped)
	if err != nil {
		return nil, err
	}
	g := &grouping{groupNode: n, flows: flows}
	g.keyTerms, err = p.terms(keys, flows)
	if err != nil {
		return nil, err
	}
	g.operands, err = tryEach(operands, func(exprs []*expr.Expr) ([]term, error) { return p.terms(exprs, flows) })
	if err != nil {
		return nil, err
	}
	return g, p.checkUniform(flows)
}

func (n *groupNode) lower(p *planner, _ columnSet, _ bool) ([]*draft, error) {
	g, err := n.over(p, n.window == nil)
	if err != nil {
		return nil, err
	}
	shape, err := g.shape(p)
	if w := g.flows[0].window; err == nil && shape.spec.Kind == windows.None && w != nil && w.expand != nil && w.spec.Kind == windows.Session {
		// The grouping is not by session, so the sessions must be formed before it.
		if n.keepsRows {
			return nil, w.pos.Errorf("these sessions can't be formed; GROUP BY window_start, window_end and the PARTITION BY columns")
		}
		g, err = n.over(p, false)
		if err != nil {
			return nil, err
		}
		shape, err = g.shape(p)
	}
	if err != nil {
		return nil, err
	}
	out, err := p.aggregateStage(g, shape)
	return []*draft{out}, err
}

// shape is how a grouping's stage cuts time.
type shape struct {
	pos       syntax.Pos
	spec      windows.Spec
	time      term // nil if there is no window
	proctime  bool
	onUpdate  bool
	partition []term
	having    []*expr.Expr // conditions on the first flow's window, to apply after the stage
	inherited bool         // the rows are grouped by the windows of the stages before
}

func (g *grouping) shape(p *planner) (shape, error) {
	var s shape
	switch has := groupedEdges(g.keyTerms, g.flows); {
	case g.window != nil:
		time, err := p.terms([]*expr.Expr{g.window.time}, g.flows)
		if err != nil {
			return s, err
		}
		s = shape{pos: g.window.pos, spec: g.window.spec, time: time[0], proctime: g.window.clock == processingTime, partition: g.keyTerms}
	case identifiesStageWindow(has, g.flows):
		return p.inheritWindow(g.flows)
	case !g.absorbWindow(p, has, &s):
		return shape{onUpdate: true}, nil
	}
	if p.emit != "" {
		s.onUpdate = p.emit == "on-update"
	}
	switch {
	case g.flows[0].stage == nil:
	case s.spec.Kind == windows.Session:
		return s, s.pos.Errorf("SESSION over aggregated rows is not supported; form the sessions first, or use TUMBLE or HOP")
	case slices.ContainsFunc(s.time, (*expr.Expr).Volatile):
		return s, s.pos.Errorf("a processing-time window over aggregated rows is not supported; use their window_time")
	}
	return s, nil
}

// groupedEdges tells which of their window's columns are among the keys of all flows.
func groupedEdges(keys []term, flows []*draft) (has [operator.WindowColumns]bool) {
	for _, key := range keys {
		if i := key.edge(flows); i >= 0 {
			has[i] = true
		}
	}
	return has
}

func sameWindow(flows []*draft) bool {
	first := flows[0].window
	return !slices.ContainsFunc(flows, func(f *draft) bool {
		return f.window == nil || f.window.spec != first.spec || f.window.proctime != first.proctime
	})
}

// identifiesStageWindow reports whether rows that stages have put in windows are grouped by those.
func identifiesStageWindow(has [operator.WindowColumns]bool, flows []*draft) bool {
	if slices.ContainsFunc(flows, func(f *draft) bool { return f.window == nil || f.window.expand != nil }) {
		return false
	}
	kind := flows[0].window.spec.Kind
	return has[operator.WindowEnd] || has[operator.WindowTime] || has[operator.WindowStart] && sameWindow(flows) && (kind == windows.Tumble || kind == windows.Hop)
}

// inheritWindow files rows under the last millisecond of the window that they
// are in, so that their state is corrected and deleted together with its.
func (p *planner) inheritWindow(flows []*draft) (shape, error) {
	time, err := tryEach(flows, func(f *draft) (*expr.Expr, error) {
		return p.apply(p.at, "-", f.window.columns[operator.WindowEnd], expr.Literal(value.Int(value.Millisecond), value.IntervalType))
	})
	return shape{spec: windows.Spec{Kind: windows.Tumble, Size: 1}, time: time, proctime: flows[0].window.proctime, onUpdate: true, inherited: true}, err
}

// absorbWindow makes the flows' window function the stage's window, if the
// keys identify it and no row needs to know which of its windows it is in.
func (g *grouping) absorbWindow(p *planner, has [operator.WindowColumns]bool, s *shape) bool {
	w := g.flows[0].window
	if !sameWindow(g.flows) || slices.ContainsFunc(g.flows, func(f *draft) bool {
		return f.window.expand == nil || w.expand == nil || f.window.expand.Time.Type.Kind != w.expand.Time.Type.Kind
	}) {
		return false
	}
	closes := has[operator.WindowEnd] || has[operator.WindowTime]
	if !closes && (!has[operator.WindowStart] || w.spec.Kind == windows.Cumulate) {
		return false
	}
	*s = shape{pos: w.pos, spec: w.spec, proctime: w.proctime, onUpdate: !has[operator.WindowStart] || !has[operator.WindowEnd]}
	s.time = each(g.flows, func(f *draft) *expr.Expr { return f.window.expand.Time })
	for i := range w.partition {
		key := term(each(g.flows, func(f *draft) *expr.Expr { return f.window.partition[i] }))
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
// conditions that must then wait for the stage. It fails if more needs the window.
func (g *grouping) withoutExpand(p *planner) (steps [][]step, having []*expr.Expr, ok bool) {
	terms := slices.Concat(g.operands...)
	for _, key := range g.keyTerms {
		if !key.decidedByWindow(p, g.flows) {
			terms = append(terms, key)
		}
	}
	for i, f := range g.flows {
		var kept []step
		var moved []*expr.Expr
		for _, s := range f.steps {
			filter, isFilter := s.Step.(*Filter)
			switch {
			case s.Step == f.window.expand:
			case !slices.ContainsFunc(s.expressions(), f.window.usedBy):
				kept = append(kept, s)
			case isFilter && f.window.decide(filter.Condition):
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

// keepRows lowers a node whose rows must be held as state: it counts the equal
// rows of each window, and repeats each so many times.
func (p *planner) keepRows(pos syntax.Pos, input node, columns []column, need columnSet, keys []*expr.Expr) ([]*draft, error) {
	positions := slices.Sorted(maps.Keys(need))
	g := &groupNode{pos: pos, input: input, keepsRows: true, aggregates: []aggregateCall{{pos: pos, function: "COUNT", typ: value.BigIntType}}}
	for _, key := range append(each(positions, func(i int) *expr.Expr { return columns[i].at(i) }), keys...) {
		if key.Type.IsNested() {
			return nil, pos.Errorf("these rows are kept until their window closes, which can't be done with %s, a %s; select its fields in a view first", key.Name, key.Type.Kind)
		}
		g.keys = append(g.keys, groupKey{key, pos})
	}
	flows, err := p.lower(g, nil)
	if err != nil {
		return nil, err
	}
	f := flows[0]
	grouped := f.columns
	f.steps = append(f.steps, step{Step: &Repeat{Count: grouped[len(grouped)-1].Index}})
	f.columns = make([]*expr.Expr, len(columns))
	for i, position := range positions {
		f.columns[position] = grouped[operator.WindowColumns+i]
	}
	return flows, nil
}
