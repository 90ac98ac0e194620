package plan

import (
	"slices"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
)

// cdcAdvice ends the refusal of a join to a jdbc table that can't be a lookup.
const cdcAdvice = "for any other join, read the table and its changes with 'connector' = 'postgres-cdc'"

// lookupJoin binds a join whose right side is a jdbc table.
func (p *planner) lookupJoin(left *relation, j *syntax.Join, n *names) (*relation, error) {
	rows, err := p.lookUp(left, j, n)
	if err != nil {
		return nil, err
	}
	return p.mergeUsing(rows, len(left.columns), j)
}

// mirroredJoins has, for each kind of join, the one that keeps the same rows with the sides swapped.
var mirroredJoins = map[syntax.JoinKind]syntax.JoinKind{
	syntax.InnerJoin: syntax.InnerJoin, syntax.LeftJoin: syntax.RightJoin, syntax.RightJoin: syntax.LeftJoin, syntax.FullJoin: syntax.FullJoin,
}

// mirroredLookupJoin binds a join whose left side is a jdbc table.
func (p *planner) mirroredLookupJoin(table *syntax.From, j *syntax.Join, n *names) (*relation, error) {
	stream, err := p.from(j.Table, n)
	if err != nil {
		return nil, err
	}
	mirrored := *j
	mirrored.Kind = mirroredJoins[j.Kind]
	mirrored.Table = table
	rows, err := p.lookUp(stream, &mirrored, n)
	if err != nil {
		return nil, err
	}
	width := len(stream.columns)
	values := references(rows.columns)
	rows = project(rows, slices.Concat(rows.columns[width:], rows.columns[:width]), slices.Concat(values[width:], values[:width]))
	return p.mergeUsing(rows, len(rows.columns)-width, j)
}

// lookupConditions binds the conditions of a lookup join. One that has none, as after a comma, takes
// those of WHERE that equate one of the table's columns with something known by then.
func (p *planner) lookupConditions(stream, table []column, j *syntax.Join) ([]*expr.Expr, error) {
	if j.On != nil || j.Using != nil || j.Natural {
		return p.joinConditions(stream, table, j)
	}
	s := p.scope(slices.Concat(stream, table), "WHERE")
	isTableColumn := func(e *expr.Expr) bool {
		if e.Op == "CAST" {
			e = e.Args[0]
		}
		return e.Op == expr.OpColumn && e.Index >= len(stream)
	}
	var conditions []*expr.Expr
	for _, equality := range plainEqualities(j.Where) {
		// One that can't be bound here may use a later table. WHERE reports it if it is wrong.
		if bound, err := s.condition(equality); err == nil && !bound.Volatile() && slices.ContainsFunc(bound.Args, isTableColumn) {
			conditions = append(conditions, bound)
		}
	}
	return conditions, nil
}

// plainEqualities returns the parts of a condition that are joined by AND, and are an = without subqueries.
func plainEqualities(e *syntax.Expr) []*syntax.Expr {
	switch {
	case e == nil || e.Kind != syntax.Call:
		return nil
	case e.Text == "AND":
		return slices.Concat(each(e.Args, plainEqualities)...)
	case e.Text == "=" && !holdsSubquery(e):
		return []*syntax.Expr{e}
	default:
		return nil
	}
}

func holdsSubquery(e *syntax.Expr) bool {
	return e.Kind == syntax.Subquery || slices.ContainsFunc(e.Args, holdsSubquery)
}
