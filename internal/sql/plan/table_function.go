package plan

import (
	"maps"
	"slices"

	"pgweir/internal/sql/syntax"
	"pgweir/internal/suggest"
)

// lateralTableClause is the one clause in which a table function can be called.
const lateralTableClause = "LATERAL TABLE"

// tableFunction binds the join of some rows to a user's table function, as an UNNEST of the rows that a call gives.
func (p *planner) tableFunction(left *relation, j *syntax.Join, _ *names) (*relation, error) {
	call := j.Table.Function
	declared := p.functions.declared[call.Text]
	switch {
	case declared == nil:
		hint := suggest.Hint(call.Text, slices.Collect(maps.Keys(p.functions.declared)))
		return nil, call.Errorf("unknown table function %s%s; docs/user-functions.md says how to declare one", call.Text, hint)
	case !declared.IsTable:
		return nil, call.Errorf("%s gives one value, not rows; call it in the select list", declared.Name)
	}
	rows, err := p.scope(left.columns, lateralTableClause).userCall(call, declared)
	if err != nil {
		return nil, err
	}
	return p.joinStep(left, j, Unnest{Collection: rows, Columns: slices.Clone(declared.Result.Fields)})
}
