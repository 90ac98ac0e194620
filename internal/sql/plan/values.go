package plan

import (
	"pgweir/internal/sql/syntax"
)

func (p *planner) values(q *syntax.Query, _ *names) (*relation, error) {
	return nil, q.Errorf("VALUES is not supported; select from a table")
}

// oneRow is what a SELECT without FROM selects from.
func (p *planner) oneRow(pos syntax.Pos) (*relation, error) {
	return nil, pos.Errorf("a SELECT without FROM is not supported")
}
