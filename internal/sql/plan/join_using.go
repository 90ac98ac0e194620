package plan

import (
	"slices"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
)

// usingPairs returns the positions of the columns that a join's USING or NATURAL equates, given
// the columns of both sides.
func usingPairs(columns []column, leftWidth int, j *syntax.Join) ([][2]int, error) {
	left, right := columns[:leftWidth], columns[leftWidth:]
	shared := j.Using
	if j.Natural {
		for _, c := range left {
			if !c.isMerged && slices.ContainsFunc(right, visibleAs(c.name)) {
				shared = append(shared, syntax.Name{Pos: j.Pos, Text: c.name})
			}
		}
	}
	var pairs [][2]int
	for _, name := range shared {
		inLeft, err := findShared(left, name, "left")
		if err != nil {
			return nil, err
		}
		inRight, err := findShared(right, name, "right")
		if err != nil {
			return nil, err
		}
		pair := [2]int{inLeft, leftWidth + inRight}
		if slices.Contains(pairs, pair) {
			return nil, name.Errorf("USING names %s twice", name.Text)
		}
		pairs = append(pairs, pair)
	}
	return pairs, nil
}

// visibleAs returns a test for the columns that a name alone can mean.
func visibleAs(name string) func(column) bool {
	return func(c column) bool { return c.name == name && !c.isMerged }
}

func findShared(columns []column, name syntax.Name, side string) (int, error) {
	i := slices.IndexFunc(columns, visibleAs(name.Text))
	switch {
	case i < 0:
		return 0, name.Errorf("the %s side of the join has no column %s; its columns are %s", side, name.Text, listNames(columnNames(columns)))
	case slices.ContainsFunc(columns[i+1:], visibleAs(name.Text)):
		return 0, name.Errorf("the %s side of the join has several columns named %s; join with ON", side, name.Text)
	default:
		return i, nil
	}
}

// mergeUsing puts one column in front of a join's rows for each pair that USING or NATURAL equates.
// The two of the pair can then be reached only through their tables' names.
func (p *planner) mergeUsing(rows *relation, leftWidth int, j *syntax.Join) (*relation, error) {
	pairs, err := usingPairs(rows.columns, leftWidth, j)
	if err != nil || pairs == nil {
		return rows, err
	}
	var (
		merged []column
		values []*expr.Expr
	)
	others := slices.Clone(rows.columns)
	for _, pair := range pairs {
		e, err := p.mergedValue(j, others[pair[0]].reference(pair[0]), others[pair[1]].reference(pair[1]))
		if err != nil {
			return nil, err
		}
		merged = append(merged, column{name: others[pair[0]].name, typ: e.Type, pos: j.Pos})
		values = append(values, e)
		others[pair[0]].isMerged = true
		others[pair[1]].isMerged = true
	}
	return project(rows, append(merged, others...), append(values, references(others)...)), nil
}

// mergedValue returns the value of whichever side a row has, in a type that holds either.
func (p *planner) mergedValue(j *syntax.Join, left, right *expr.Expr) (*expr.Expr, error) {
	if j.Kind == syntax.RightJoin {
		left, right = right, left
	}
	common, ok := expr.CommonType(left.Type, right.Type)
	if j.Kind != syntax.FullJoin && (!ok || common.Equal(left.Type)) {
		return left, nil
	}
	return p.callFunction(j.Pos, "COALESCE", left, right)
}

// references refers to each of a row's columns.
func references(columns []column) []*expr.Expr {
	all := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		all[i] = c.reference(i)
	}
	return all
}

// withoutMerged leaves out the columns that USING has merged, for joins that get a name of their own.
func withoutMerged(rows *relation) *relation {
	isMerged := func(e *expr.Expr) bool { return rows.columns[e.Index].isMerged }
	values := slices.DeleteFunc(references(rows.columns), isMerged)
	return project(rows, each(values, func(e *expr.Expr) column { return rows.columns[e.Index] }), values)
}
