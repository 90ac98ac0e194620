package plan

import (
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
)

func (s *scope) subquery(e *syntax.Expr) (*expr.Expr, error) {
	return nil, e.Errorf("a subquery is supported only in FROM")
}

// lateral binds the join of some rows to a subquery that may use their columns.
func (p *planner) lateral(_ *relation, j *syntax.Join, _ *names) (*relation, error) {
	return nil, j.Table.Errorf("LATERAL is not supported")
}
