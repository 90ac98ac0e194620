package plan

import (
	"cmp"
	"slices"

	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
)

// joined binds a table and the joins that follow it.
func (p *planner) joined(first *syntax.From, joins []*syntax.Join, n *names) (*relation, error) {
	var (
		rows *relation
		err  error
	)
	if len(joins) > 0 && p.isJDBC(first, n) && first.AsOf == nil && joins[0].Table.AsOf == nil {
		rows, err = p.mirroredLookupJoin(first, joins[0], n)
		joins = joins[1:]
	} else {
		rows, err = p.from(first, n)
	}
	for i := 0; i < len(joins) && err == nil; i++ {
		rows, err = p.join(rows, joins[i], n)
	}
	return rows, err
}

// join binds a join by the rule for its right side.
func (p *planner) join(left *relation, j *syntax.Join, n *names) (*relation, error) {
	switch right := j.Table; {
	case j.Kind == syntax.InnerJoin && hasSubquery(j.On):
		return p.joinBeforeSubqueries(left, j, n)
	case right.Unnest != nil:
		return p.unnest(left, j, n)
	case joinsValuesAsStep(j):
		return p.joinValues(left, j, n)
	case right.Function != nil:
		return p.tableFunction(left, j, n)
	case right.Lateral && right.Query != nil:
		return p.lateral(left, j, n)
	case p.isJDBC(right, n):
		return p.lookupJoin(left, j, n)
	case right.AsOf != nil:
		return p.temporalJoin(left, j, n)
	default:
		return p.streamJoin(left, j, n)
	}
}

// isJDBC reports whether something in FROM is a jdbc table.
func (p *planner) isJDBC(f *syntax.From, n *names) bool {
	if f.Table == nil {
		return false
	}
	e, err := n.find(f.Table)
	if err != nil || e.table == nil {
		return false
	}
	return option.NewSet(f.Pos, p.env, slices.Concat(e.table.Options, f.Hints)...).Text("connector") == jdbcConnector
}

func (p *planner) from(f *syntax.From, n *names) (rows *relation, err error) {
	if bound := p.subqueries.bound[f]; bound != nil {
		return &relation{bound.node, slices.Clone(bound.columns)}, nil
	}
	if f.AsOf != nil {
		return nil, f.Errorf("FOR SYSTEM_TIME AS OF belongs to the table after JOIN; put the stream first")
	}
	switch {
	case f.Window != nil:
		rows, err = p.window(f, n)
	case f.Unnest != nil || f.Function != nil:
		rows, err = p.oneRow(f.Pos)
		if err != nil {
			return nil, err
		}
		return p.join(rows, &syntax.Join{Pos: f.Pos, Table: f}, n)
	case f.Joined != nil:
		rows, err = p.joined(f.Joined.From, f.Joined.Joins, n)
		if f.Alias == "" || err != nil {
			return rows, err
		}
		rows = withoutMerged(rows)
	case f.Match != nil:
		rows, err = p.matchRecognize(f.Match, n)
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
