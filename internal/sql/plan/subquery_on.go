package plan

import (
	"slices"

	"pgweir/internal/sql/syntax"
)

// joinBeforeSubqueries binds an inner join with subqueries in its ON. The conditions that have
// them filter the joined rows, as in a WHERE.
func (p *planner) joinBeforeSubqueries(left *relation, j *syntax.Join, n *names) (*relation, error) {
	plain := slices.DeleteFunc(syntaxConjuncts(j.On), hasSubquery)
	others := slices.DeleteFunc(syntaxConjuncts(j.On), func(e *syntax.Expr) bool { return !hasSubquery(e) })
	withoutSubqueries := *j
	withoutSubqueries.On = syntaxConjunction(plain)
	rows, err := p.join(left, &withoutSubqueries, n)
	if err != nil {
		return nil, err
	}
	joiner := &subqueryJoiner{planner: p, names: n, rows: rows}
	if err := joiner.filter(syntaxConjunction(others)); err != nil {
		return nil, err
	}
	width := len(rows.columns)
	return project(joiner.rows, slices.Clone(joiner.rows.columns[:width]), references(joiner.rows.columns)[:width]), nil
}

// joinAfterSubqueries binds an outer join with subqueries in its ON. Each is first joined to the
// side whose columns it uses, which gains hidden columns for it.
func (p *planner) joinAfterSubqueries(left, right *relation, j *syntax.Join, n *names) (_ *relation, err error) {
	sides := []*relation{left, right}
	withoutSubqueries := *j
	withoutSubqueries.On = rewriteSyntax(j.On, func(e *syntax.Expr) *syntax.Expr {
		if !isSubquery(e) || err != nil {
			return nil
		}
		for i, side := range sides {
			joiner := &subqueryJoiner{planner: p, names: n, rows: side}
			if replacement := joiner.replaceSubqueries(e); joiner.err == nil && p.canBind(replacement, joiner.rows) {
				sides[i] = joiner.rows
				return replacement
			}
		}
		err = p.errUsesBothSides(e, left, right, n)
		return e
	})
	if err != nil {
		return nil, err
	}
	rows, err := p.joinSides(sides[0], sides[1], &withoutSubqueries)
	if err != nil {
		return nil, err
	}
	rightAt := len(sides[0].columns)
	values := references(rows.columns)
	columns := slices.Concat(rows.columns[:len(left.columns)], rows.columns[rightAt:][:len(right.columns)])
	return project(rows, columns, slices.Concat(values[:len(left.columns)], values[rightAt:][:len(right.columns)])), nil
}

func (p *planner) canBind(e *syntax.Expr, rows *relation) bool {
	_, err := p.scope(rows.columns, "ON").bind(e)
	return err == nil
}

// errUsesBothSides says why a subquery can be joined to neither side, unless it has a fault of its own.
func (p *planner) errUsesBothSides(e *syntax.Expr, left, right *relation, n *names) error {
	both, err := p.joinSides(left, right, &syntax.Join{Pos: e.Pos})
	if err != nil {
		return err
	}
	joiner := &subqueryJoiner{planner: p, names: n, rows: both}
	joiner.replaceSubqueries(e)
	if joiner.err != nil {
		return joiner.err
	}
	return e.Errorf("a subquery in the ON of an outer join can use the columns of only one side; use LEFT JOIN LATERAL")
}
