package plan

import (
	"pgweir/internal/sql/syntax"
)

// streamJoin binds a join of two inputs that both change.
func (p *planner) streamJoin(_ *relation, j *syntax.Join, _ *names) (*relation, error) {
	return nil, j.Errorf("stream-to-stream joins are not supported")
}
