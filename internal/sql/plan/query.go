package plan

import (
	"slices"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
)

// relation is a bound query. Expressions over it refer to positions in columns.
type relation struct {
	node    node
	columns []column
}

func (p *planner) query(q *syntax.Query, n *names) (*relation, error) {
	// The parser allows MaxNesting, and each level of it is two here.
	p.depth++
	if p.depth > 2*syntax.MaxNesting {
		return nil, q.Errorf("views and subqueries are nested more than %d deep here; does a view use itself?", syntax.MaxNesting)
	}
	defer func() { p.depth-- }()
	if err := p.spend(len(q.With)); err != nil {
		return nil, err
	}
	for _, with := range q.With {
		n = &names{catalog: n.catalog, namespace: n.namespace, with: &entry{Creation: with.Creation, view: with, outer: n}}
	}
	if q.OrderBy != nil || q.Limit != nil || q.Offset != nil {
		return p.orderAndLimit(q, n)
	}
	return p.queryBody(q, n)
}

// queryBody binds a query without its WITH, ORDER BY and LIMIT.
func (p *planner) queryBody(q *syntax.Query, n *names) (*relation, error) {
	switch {
	case q.Select != nil:
		return p.selection(q.Select, n)
	case q.Values != nil:
		return p.values(q, n)
	case q.Set != nil:
		return p.setOperation(q.Set, n)
	}
	parts, err := tryEach(q.Union, func(part *syntax.Query) (*relation, error) { return p.query(part, n) })
	if err != nil {
		return nil, err
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	sides, columns, err := alignSides("UNION ALL", q.Union, parts)
	if err != nil {
		return nil, err
	}
	return &relation{unionOf(sides), columns}, nil
}

func unionOf(sides []*projectNode) unionNode {
	return each(sides, func(side *projectNode) node { return side })
}

// alignSides converts the sides of a set operation to the columns that they all fit.
func alignSides(operation string, queries []*syntax.Query, parts []*relation) ([]*projectNode, []column, error) {
	columns := slices.Clone(parts[0].columns)
	for i, part := range parts {
		if len(part.columns) != len(columns) {
			return nil, nil, queries[i].Errorf("this side of %s has %d columns, but the first has %d", operation, len(part.columns), len(columns))
		}
		for j, c := range part.columns {
			common, ok := expr.CommonType(columns[j].typ, c.typ)
			if !ok {
				return nil, nil, c.pos.Errorf("column %d is %s on this side of %s, but %s before; CAST one", j+1, c.typ, operation, columns[j].typ)
			}
			if c.timeAttribute != columns[j].timeAttribute || c.typ.Kind != columns[j].typ.Kind {
				columns[j].timeAttribute = noTimeAttribute
			}
			columns[j].typ = common
			columns[j].rank = nil
		}
	}
	var all []*projectNode
	for _, part := range parts {
		project := &projectNode{input: part.node}
		for j, c := range part.columns {
			converted, err := expr.Cast(c.reference(j), columns[j].typ)
			if err != nil {
				return nil, nil, c.pos.Errorf("%v", err)
			}
			project.columns = append(project.columns, converted)
		}
		all = append(all, project)
	}
	return all, columns, nil
}
