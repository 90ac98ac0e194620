package plan

import (
	"maps"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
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
	window     *windowArgs // a window in GROUP BY, as in GROUP BY TUMBLE(...); nil if none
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
	options  aggregate.Options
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
		if key.value.Op == expr.OpColumn && input[key.value.Index].isWindowTime {
			c.timeAttribute = input[key.value.Index].timeAttribute
			c.isWindowTime = true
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
	flows    []*flowDraft
	keyTerms []term
	operands [][]term // of each aggregate
}

// lowerInput lowers the rows to group, and finds the keys and operands in each of their flows.
func (n *groupNode) lowerInput(p *planner, grouped bool) (*grouping, error) {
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
	return g, nil
}

func (n *groupNode) lower(p *planner, _ columnSet, _ bool) ([]*flowDraft, error) {
	g, err := n.lowerInput(p, n.window == nil)
	if err != nil {
		return nil, err
	}
	window, err := g.chooseWindow(p)
	if err != nil {
		return nil, err
	}
	w := g.flows[0].window
	sessionsUnformed := w != nil && w.expand != nil && w.spec.Kind == windows.Session
	if sessionsUnformed && window.spec.Kind == windows.None {
		// The grouping is not by session, so the sessions must be formed before it.
		if n.keepsRows {
			return nil, w.pos.Errorf("these sessions can't be formed; GROUP BY window_start, window_end and the PARTITION BY columns")
		}
		g, err = n.lowerInput(p, false)
		if err != nil {
			return nil, err
		}
		window, err = g.chooseWindow(p)
		if err != nil {
			return nil, err
		}
	}
	out, err := p.aggregateStage(g, window)
	return []*flowDraft{out}, err
}

// keepRows lowers a node whose rows must be held as state: it counts the equal
// rows of each window, and repeats each so many times.
func (p *planner) keepRows(pos syntax.Pos, input node, columns []column, need columnSet, keys []*expr.Expr) ([]*flowDraft, error) {
	positions := slices.Sorted(maps.Keys(need))
	g := &groupNode{pos: pos, input: input, keepsRows: true, aggregates: []aggregateCall{{pos: pos, function: "COUNT", typ: value.BigIntType}}}
	for _, key := range append(each(positions, func(i int) *expr.Expr { return columns[i].reference(i) }), keys...) {
		g.keys = append(g.keys, groupKey{key, pos})
	}
	flows, err := p.lower(g, nil)
	if err != nil {
		return nil, err
	}
	f := flows[0]
	grouped := f.columns
	f.steps = append(f.steps, stepDraft{Step: &Repeat{Count: grouped[len(grouped)-1].Index}})
	f.columns = make([]*expr.Expr, len(columns))
	for i, position := range positions {
		f.columns[position] = grouped[operator.WindowColumns+i]
	}
	return flows, nil
}
