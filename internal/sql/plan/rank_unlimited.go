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
	call := &overCall{aggregateCall: aggregateCall{pos: n.pos}, ordering: *n.ordering()}
	call.setRanking(rankingFunctions[n.function])
	numbered := &overNode{input: n.input, columns: n.columns, calls: []*overCall{call}}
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

func (n *rankNode) ordering() *ordering {
	return &ordering{slices.Clip(n.partition), n.orderBy, n.directions}
}
