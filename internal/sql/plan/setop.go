package plan

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// setOperation binds a UNION, an INTERSECT or an EXCEPT as a GROUP BY of all columns over the
// UNION ALL of its sides, which counts how often each side has a row.
func (p *planner) setOperation(set *syntax.SetOperation, n *names) (*relation, error) {
	queries := []*syntax.Query{set.Left, set.Right}
	if set.Operator == "UNION" {
		queries = slices.Concat(unitedQueries(set.Left), unitedQueries(set.Right))
	}
	parts, err := tryEach(queries, func(q *syntax.Query) (*relation, error) { return p.query(q, n) })
	if err != nil {
		return nil, err
	}
	sides, columns, err := alignSides(set.Operator, queries, parts)
	if err != nil {
		return nil, err
	}
	both := &relation{unionOf(sides), columns}
	if set.Operator == "UNION" {
		return distinct(both), nil
	}

	g := &groupNode{pos: set.Pos, input: both.node}
	values := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		g.keys = append(g.keys, groupKey{c.reference(i), c.pos})
		values[i] = c.reference(operator.WindowColumns + i)
	}
	// Each side gets a further column for each side, which says whether the row is from there.
	var counts []*expr.Expr
	for i, name := range []string{"on_left", "on_right"} {
		for j, side := range sides {
			side.columns = append(side.columns, p.named(expr.Literal(value.Bool(i == j), value.BooleanType), name))
		}
		isFromSide := expr.Column(len(columns)+i, name, value.BooleanType)
		g.aggregates = append(g.aggregates, aggregateCall{pos: set.Pos, function: "COUNT", filter: isFromSide, typ: value.BigIntType})
		counts = append(counts, expr.Column(g.width()-1, name, value.BigIntType))
	}
	kept, err := p.keptRows(set, g, counts[0], counts[1])
	if err != nil {
		return nil, err
	}
	return project(&relation{kept, g.columns(columns)}, slices.Clone(columns), values), nil
}

// named has a job's definition know an expression by a name, as it knows a computed column.
func (p *planner) named(e *expr.Expr, name string) *expr.Expr {
	p.computed[e] = name
	return e
}

// unitedQueries returns the sides of a query that is itself a UNION, with or without ALL, so
// that one GROUP BY serves a chain of them.
func unitedQueries(q *syntax.Query) []*syntax.Query {
	switch {
	case hasOwnClauses(q):
		return []*syntax.Query{q}
	case q.Set != nil && q.Set.Operator == "UNION":
		return slices.Concat(unitedQueries(q.Set.Left), unitedQueries(q.Set.Right))
	case q.Union != nil:
		return slices.Concat(each(q.Union, unitedQueries)...)
	default:
		return []*syntax.Query{q}
	}
}

// keptRows returns the groups that are in the result of an INTERSECT or an EXCEPT, each as often
// as it is there, given how often the two sides have it.
func (p *planner) keptRows(set *syntax.SetOperation, groups node, left, right *expr.Expr) (node, error) {
	if set.All {
		function := "LEAST"
		if set.Operator == "EXCEPT" {
			function = "-"
		}
		count, err := p.callFunction(set.Pos, function, left, right)
		return &repeatNode{groups, count}, err
	}
	comparison := ">"
	if set.Operator == "EXCEPT" {
		comparison = "="
	}
	zero := expr.Literal(value.Int(0), value.BigIntType)
	onLeft, err := p.callFunction(set.Pos, ">", left, zero)
	if err != nil {
		return nil, err
	}
	onRight, err := p.callFunction(set.Pos, comparison, right, zero)
	return &filterNode{groups, []*expr.Expr{onLeft, onRight}}, err
}

// repeatNode gives each row of its input so many times, or not at all if that is less than 1.
type repeatNode struct {
	input node
	count *expr.Expr
}

func (n *repeatNode) lower(p *planner, need columnSet, _ bool) ([]*flowDraft, error) {
	flows, err := p.lower(n.input, need.add(n.count))
	if err != nil {
		return nil, err
	}
	for _, f := range flows {
		count, err := p.inline(n.count, f.columns)
		if err != nil {
			return nil, err
		}
		computed := p.addStep(f, &Project{[]*expr.Expr{count}}, []value.Field{{Name: "copies", Type: count.Type}})
		f.steps = append(f.steps, stepDraft{Step: &Repeat{Count: computed[0].Index}})
	}
	return flows, nil
}
