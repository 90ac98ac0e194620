package plan

import (
	"pgweir/internal/sql/syntax"
)

// unnest binds the join of some rows to an UNNEST.
func (p *planner) unnest(_ *relation, j *syntax.Join, _ *names) (*relation, error) {
	return nil, j.Table.Errorf("UNNEST is not supported")
}
