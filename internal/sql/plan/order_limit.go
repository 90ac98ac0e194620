package plan

import (
	"pgweir/internal/sql/syntax"
)

// orderAndLimit binds a query that has an ORDER BY, a LIMIT or an OFFSET.
func (p *planner) orderAndLimit(q *syntax.Query, _ *names) (*relation, error) {
	return nil, q.Errorf("ORDER BY and LIMIT are not supported")
}
