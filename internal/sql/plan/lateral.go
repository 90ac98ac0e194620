package plan

import (
	"slices"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// lateral binds the join of some rows to a subquery that may use their columns.
func (p *planner) lateral(left *relation, j *syntax.Join, n *names) (*relation, error) {
	if j.Kind != syntax.InnerJoin && j.Kind != syntax.LeftJoin || j.Using != nil || j.Natural {
		return nil, j.Errorf("LATERAL goes with a comma, CROSS JOIN, or JOIN or LEFT JOIN with ON")
	}
	joiner := &subqueryJoiner{planner: p, names: n, rows: left}
	if isGlobalAggregate(unwrap(j.Table.Query).Select) {
		return joiner.lateralAggregate(j)
	}
	sub, err := p.decorrelate(left, j.Table.Query, n, false)
	if err != nil {
		return nil, err
	}
	own, err := lateralColumns(sub.names, j.Table)
	if err != nil {
		return nil, err
	}
	conditions, err := p.scope(slices.Concat(left.columns, sub.rows.columns), "WHERE").conditions(syntaxConjunction(sub.conditions))
	if err != nil {
		return nil, err
	}
	columns := slices.Concat(left.columns, own)
	on, err := p.scope(columns, "ON").conditions(j.On)
	if err != nil {
		return nil, err
	}
	rows, err := p.joinRelations(j.Pos, joinKinds[j.Kind], left, sub.rows, append(conditions, on...))
	if err != nil {
		return nil, err
	}
	return project(rows, columns, references(rows.columns)[:len(columns)]), nil
}

// lateralColumns names the columns of a subquery in FROM.
func lateralColumns(selected []column, f *syntax.From) ([]column, error) {
	columns, err := rename(selected, f.Columns)
	qualify(columns, f)
	return columns, err
}

func (j *subqueryJoiner) lateralAggregate(lateral *syntax.Join) (*relation, error) {
	left := j.rows.columns
	row, err := j.joinAggregates(lateral.Table.Query)
	if err != nil {
		return nil, err
	}
	own, err := lateralColumns(row.names, lateral.Table)
	if err != nil {
		return nil, err
	}
	computed, err := tryEach(append(row.items, row.exists), j.scope(j.rows.columns, "the select list").bind)
	if err != nil {
		return nil, err
	}
	columns := slices.Concat(left, own, []column{{typ: value.BooleanType}})
	rows := project(j.rows, columns, append(references(left), computed...))
	width := len(columns) - 1
	on, err := j.scope(columns[:width], "ON").conditions(lateral.On)
	if err != nil {
		return nil, err
	}
	conditions := append([]*expr.Expr{columns[width].reference(width)}, on...)
	values := references(columns[:width])
	if lateral.Kind == syntax.InnerJoin {
		return project(filter(rows, conditions), slices.Clone(columns[:width]), values), nil
	}
	if err := j.nullUnlessAll(lateral.Pos, conditions, values[len(left):]); err != nil {
		return nil, err
	}
	return project(rows, slices.Clone(columns[:width]), values), nil
}
