package plan

import (
	"cmp"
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
	if q.Select != nil {
		return p.selection(q.Select, n)
	}
	parts, err := tryEach(q.Union, func(part *syntax.Query) (*relation, error) { return p.query(part, n) })
	if err != nil {
		return nil, err
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return union(q.Union, parts)
}

func union(queries []*syntax.Query, parts []*relation) (*relation, error) {
	columns := slices.Clone(parts[0].columns)
	for i, part := range parts {
		if len(part.columns) != len(columns) {
			return nil, queries[i].Errorf("this side of UNION ALL has %d columns, but the first has %d", len(part.columns), len(columns))
		}
		for j, c := range part.columns {
			common, ok := expr.CommonType(columns[j].typ, c.typ)
			if !ok {
				return nil, c.pos.Errorf("column %d is %s on this side of UNION ALL, but %s before; CAST one", j+1, c.typ, columns[j].typ)
			}
			if c.timeAttribute != columns[j].timeAttribute || c.typ.Kind != columns[j].typ.Kind {
				columns[j].timeAttribute = noTimeAttribute
			}
			columns[j].typ = common
			columns[j].rank = nil
		}
	}
	var all unionNode
	for _, part := range parts {
		project := &projectNode{input: part.node}
		for j, c := range part.columns {
			converted, err := expr.Cast(c.reference(j), columns[j].typ)
			if err != nil {
				return nil, c.pos.Errorf("%v", err)
			}
			project.columns = append(project.columns, converted)
		}
		all = append(all, project)
	}
	return &relation{all, columns}, nil
}

func (p *planner) from(f *syntax.From, n *names) (rows *relation, err error) {
	if f.AsOf != nil {
		return nil, f.Errorf("FOR SYSTEM_TIME AS OF belongs to the jdbc table after JOIN; put the stream first")
	}
	switch {
	case f.Window != nil:
		rows, err = p.window(f, n)
	case f.Query != nil:
		rows, err = p.query(f.Query, n)
	default:
		rows, err = p.table(f, n)
	}
	if err != nil {
		return nil, err
	}
	rows.columns, err = rename(rows.columns, f.Columns)
	if err != nil {
		return nil, err
	}
	qualify(rows.columns, f)
	return rows, p.spend(len(rows.columns))
}

// qualify sets the name by which a query knows a table's columns.
func qualify(columns []column, f *syntax.From) {
	table := f.Alias
	if f.Window != nil {
		f = f.Window.Data
	}
	if f.Table != nil {
		table = cmp.Or(table, f.Table.Last().Text)
	}
	for i := range columns {
		columns[i].table = table
	}
}

// rename returns a copy of the columns, with new names if there are any.
func rename(columns []column, names []syntax.Name) ([]column, error) {
	if names != nil && len(names) != len(columns) {
		return nil, names[0].Errorf("there are %d names here for %d columns", len(names), len(columns))
	}
	columns = slices.Clone(columns)
	for i, name := range names {
		columns[i].name = name.Text
	}
	return columns, nil
}

// table binds a name in FROM. A view is bound anew for each use, so that a
// stage in it feeds one flow.
func (p *planner) table(f *syntax.From, n *names) (*relation, error) {
	e, err := n.find(f.Table)
	if err != nil {
		return nil, err
	}
	if e.table != nil {
		if e.table.As != nil && p.replaced[e.table] {
			return nil, replacedSource(e.table)
		}
		if e.table.As != nil {
			return nil, f.Errorf("a table made by CREATE TABLE AS can't be read by the same job; make its query a view")
		}
		r, err := p.sourceFor(e.table, f.Hints)
		if err != nil {
			return nil, err
		}
		return &relation{scanNode{r}, r.columns}, nil
	}
	if f.Hints != nil {
		return nil, f.Hints[0].KeyPos.Errorf("an OPTIONS hint is for a table, but %s is a view; move it into the view", f.Table)
	}
	rows, err := p.query(e.view.Query, cmp.Or(e.outer, &names{catalog: n.catalog, namespace: e.namespace}))
	if err != nil {
		return nil, err
	}
	rows.columns, err = rename(rows.columns, e.view.Columns)
	return rows, err
}
