package plan

import (
	"pgweir/internal/sql/syntax"
)

// tableFunction binds the join of some rows to a user's table function.
func (p *planner) tableFunction(_ *relation, j *syntax.Join, _ *names) (*relation, error) {
	return nil, j.Table.Errorf("user-defined table functions are not supported")
}
