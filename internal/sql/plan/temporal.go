package plan

import (
	"pgweir/internal/sql/syntax"
)

// temporalJoin binds a join FOR SYSTEM_TIME AS OF to anything but a jdbc table.
func (p *planner) temporalJoin(_ *relation, j *syntax.Join, _ *names) (*relation, error) {
	return nil, j.Errorf("temporal joins are supported only with a jdbc table")
}
