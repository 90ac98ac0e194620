package plan

import (
	"slices"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// lowerUnlimited lowers a ranking function whose numbers no condition limits. It must count up
// along a time: in any other order, each row would change the numbers of half of the others.
func (n *rankNode) lowerUnlimited(p *planner, need columnSet) ([]*flowDraft, error) {
	if len(n.orderBy) == 0 || !n.orderBy[0].Type.IsTimestamp() || n.directions[0].Descending {
		return nil, n.errNoLimit()
	}
	numbered := n.asOver()
	if n.offset == 0 {
		return p.lower(numbered, need)
	}
	number := expr.Column(len(n.columns), "row_number", value.BigIntType)
	isKept, err := p.callFunction(n.pos, ">", number, expr.Literal(value.Int(n.offset), value.BigIntType))
	if err != nil {
		return nil, err
	}
	return p.lower(&filterNode{numbered, []*expr.Expr{isKept}}, need)
}

// asOver returns a node with the same row. It joins the SELECT's other calls with OVER if it can,
// so that it shares their stage and their order of the messages.
func (n *rankNode) asOver() *overNode {
	call := &overCall{aggregateCall: aggregateCall{pos: n.pos}, ordering: ordering{slices.Clip(n.partition), n.orderBy, n.directions}}
	call.setRanking(rankingFunctions[n.function])
	if others, isOver := n.input.(*overNode); isOver {
		usesTheirResults := func(e *expr.Expr) bool { return refersTo(e, func(at int) bool { return at >= len(others.columns) }) }
		if !slices.ContainsFunc(call.expressions(), usesTheirResults) {
			return &overNode{input: others.input, columns: others.columns, calls: append(slices.Clip(others.calls), call)}
		}
	}
	return &overNode{input: n.input, columns: n.columns, calls: []*overCall{call}}
}
