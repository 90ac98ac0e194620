package plan

import (
	"pgweir/internal/sql/syntax"
)

func (p *planner) setOperation(set *syntax.SetOperation, _ *names) (*relation, error) {
	return nil, set.Errorf("%s is not supported; write UNION ALL", set.Operator)
}
