package plan

import (
	"fmt"
	"slices"

	"pgweir/internal/format/decode"
	"pgweir/internal/source"
	"pgweir/internal/source/local"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// Constants are selected from a source of one row without columns. Its offset is stored as a
// topic's is, so they are written exactly once, and a job that reads nothing else ends.

// constantsName names that source.
const constantsName = "VALUES"

// isConstants reports whether the source is the one that constants are selected from.
func (r *sourceDraft) isConstants() bool { return r.table == nil }

// oneRow is what a SELECT without FROM selects from.
func (p *planner) oneRow(pos syntax.Pos) (*relation, error) {
	if i := slices.IndexFunc(p.sources, (*sourceDraft).isConstants); i >= 0 {
		return &relation{node: scanNode{p.sources[i]}}, nil
	}
	format, err := decode.NewFormat(map[string]string{"format": decode.JSON}, nil)
	if err != nil {
		return nil, pos.Errorf("%v", err)
	}
	r := &sourceDraft{label: constantsName, firstID: p.newIDs(len(messageOrderKeys)), used: map[int]*usage{}, Source: &Source{
		Name: constantsName, Generator: local.OneRow(), Topics: []string{local.GeneratedTopic},
		Start: source.Bound{Mode: source.FromEarliest}, End: &source.Bound{Mode: source.FromLatest},
		Format: format, Schema: decode.Schema{Zone: p.job.Settings.Zone},
	}}
	r.storeMessageOrder()
	p.sources = append(p.sources, r)
	return &relation{node: scanNode{r}}, nil
}

// values binds a VALUES that is a query of its own.
func (p *planner) values(q *syntax.Query, _ *names) (*relation, error) {
	step, err := p.scope(nil, "VALUES").valuesStep(q.Values)
	if err != nil {
		return nil, err
	}
	one, err := p.oneRow(q.Pos)
	if err != nil {
		return nil, err
	}
	return p.joinStep(one, &syntax.Join{Pos: q.Pos, Table: &syntax.From{Pos: q.Pos}}, step)
}

// joinsValuesAsStep reports whether a join's right side is a VALUES that each left row can be
// compared with in a step, so that nothing need be stored.
func joinsValuesAsStep(j *syntax.Join) bool {
	const mostRows = 100 // past that, an index is faster
	rows := soleValues(j.Table.Query)
	if rows == nil || j.Table.AsOf != nil {
		return false
	}
	isPlain := (j.Kind == syntax.InnerJoin || j.Kind == syntax.LeftJoin) && j.Using == nil && !j.Natural
	return isPlain && (j.Table.Lateral || len(rows) <= mostRows)
}

// soleValues returns the rows of a query that is only a VALUES, or nil.
func soleValues(q *syntax.Query) []*syntax.Expr {
	switch {
	case q == nil || hasOwnClauses(q):
		return nil
	case len(q.Union) == 1:
		return soleValues(q.Union[0])
	default:
		return q.Values
	}
}

// joinValues binds a join for which joinsValuesAsStep holds.
func (p *planner) joinValues(left *relation, j *syntax.Join, n *names) (*relation, error) {
	s := p.scope(nil, "VALUES")
	if j.Table.Lateral {
		s.columns = left.columns
	}
	step, err := s.valuesStep(soleValues(j.Table.Query))
	if err != nil {
		return nil, err
	}
	if !j.Table.Lateral && slices.ContainsFunc(step.Expressions(), (*expr.Expr).Volatile) {
		return p.streamJoin(left, j, n) // all left rows must see the same values
	}
	return p.joinStep(left, j, step)
}

// valuesStep binds the rows of a VALUES, and gives each column the type that all its values fit.
func (s *scope) valuesStep(rows []*syntax.Expr) (Unnest, error) {
	var step Unnest
	for i := range rows[0].Args {
		step.Columns = append(step.Columns, value.Field{Name: fmt.Sprintf("EXPR$%d", i), Type: value.NullType})
	}
	if len(step.Columns) > maxColumns {
		return step, rows[0].Errorf("a query can have at most %d columns", maxColumns)
	}
	for _, row := range rows {
		if len(row.Args) != len(step.Columns) {
			return step, row.Errorf("this row of VALUES has %d columns, but the first has %d", len(row.Args), len(step.Columns))
		}
		bound, err := tryEach(row.Args, s.bind)
		if err != nil {
			return step, err
		}
		for i, e := range bound {
			common, ok := expr.CommonType(step.Columns[i].Type, e.Type)
			if !ok {
				return step, row.Args[i].Errorf("column %d is %s in this row of VALUES, but %s before; CAST one", i+1, e.Type, step.Columns[i].Type)
			}
			step.Columns[i].Type = common
		}
		step.Rows = append(step.Rows, bound)
	}
	for r, row := range step.Rows {
		for i, e := range row {
			converted, err := expr.Cast(e, step.Columns[i].Type)
			if err != nil {
				return step, s.typeError(rows[r].Args[i].Pos, err)
			}
			s.hideFolded(converted, e)
			row[i] = converted
		}
	}
	return step, nil
}
