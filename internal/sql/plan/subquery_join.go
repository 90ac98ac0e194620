package plan

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/operator/join"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// subqueryJoiner joins subqueries to some rows, one after another.
type subqueryJoiner struct {
	*planner
	names *names
	rows  *relation
	err   error // the first that replaceSubqueries has met
}

// filter applies a WHERE. Its conditions without subqueries come first, so that the joins keep
// fewer rows.
func (j *subqueryJoiner) filter(where *syntax.Expr) error {
	conditions := syntaxConjuncts(where)
	if err := j.keep(syntaxConjunction(slices.DeleteFunc(slices.Clone(conditions), hasSubquery))); err != nil {
		return err
	}
	for _, condition := range conditions {
		if !hasSubquery(condition) {
			continue
		}
		if err := j.filterBySubquery(condition); err != nil {
			return err
		}
	}
	return nil
}

func (j *subqueryJoiner) keep(condition *syntax.Expr) error {
	bound, err := j.scope(j.rows.columns, "WHERE").conditions(condition)
	if err == nil {
		j.rows = filter(j.rows, bound)
	}
	return err
}

// filterBySubquery applies one condition of a WHERE, by a semi or an anti join where it can.
func (j *subqueryJoiner) filterBySubquery(condition *syntax.Expr) error {
	e, kind := condition, join.Semi
	if e.Kind == syntax.Call && e.Text == "NOT" {
		e = e.Args[0]
		kind = join.Anti
	}
	if !isSubquery(e) || e.Text == "SCALAR" || isGlobalAggregate(unwrap(e.Query).Select) || anySyntax(e.Args, isSubquery) {
		condition = j.replaceSubqueries(condition)
		if j.err != nil {
			return j.err
		}
		return j.keep(condition)
	}
	if err := j.joinMatches(kind, e); err != nil || kind == join.Semi || e.Text == "EXISTS" {
		return err
	}
	return j.joinUnknowns(join.Anti, e)
}

// replaceSubqueries joins each subquery of an expression, and returns the expression in terms of
// the joined rows.
func (j *subqueryJoiner) replaceSubqueries(e *syntax.Expr) *syntax.Expr {
	return rewriteSyntax(e, func(part *syntax.Expr) *syntax.Expr {
		if !isSubquery(part) {
			return nil
		}
		subquery := *part
		subquery.Args = each(part.Args, j.replaceSubqueries)
		if j.err != nil {
			return part
		}
		var replacement *syntax.Expr
		replacement, j.err = j.valueOf(&subquery)
		if j.err != nil {
			return part
		}
		return replacement
	})
}

// valueOf joins one subquery, and returns its value in terms of the joined rows.
func (j *subqueryJoiner) valueOf(e *syntax.Expr) (*syntax.Expr, error) {
	switch {
	case isGlobalAggregate(unwrap(e.Query).Select):
		return j.valueOfAggregate(e)
	case e.Text == "SCALAR":
		return j.valueOfOnlyRow(e)
	}
	if err := j.joinMatches(join.Mark, e); err != nil {
		return nil, err
	}
	matches := j.hideLast(e.Pos)
	if e.Text == "EXISTS" {
		return matches, nil
	}
	if err := j.joinUnknowns(join.Mark, e); err != nil {
		return nil, err
	}
	unknown := syntaxCall("AND", j.hideLast(e.Pos), constantAt(e.Pos, value.Null, value.BooleanType))
	return syntaxCall("OR", matches, unknown), nil
}

func constantAt(pos syntax.Pos, v value.Value, t value.Type) *syntax.Expr {
	return &syntax.Expr{Pos: pos, Kind: syntax.Constant, Value: v, Type: syntax.Type{Type: t}}
}

func (j *subqueryJoiner) hideLast(pos syntax.Pos) *syntax.Expr {
	return j.hideColumn(&j.rows.columns[len(j.rows.columns)-1], pos)
}

func (j *subqueryJoiner) join(pos syntax.Pos, kind join.Kind, right *relation, conditions []*syntax.Expr) error {
	bound, err := j.scope(slices.Concat(j.rows.columns, right.columns), "a subquery's WHERE").conditions(syntaxConjunction(conditions))
	if err != nil {
		return err
	}
	j.rows, err = j.joinRelations(pos, kind, j.rows, right, bound)
	return err
}

// joinMatches joins the rows of an EXISTS, or those of an IN or ANY whose comparison is TRUE.
func (j *subqueryJoiner) joinMatches(kind join.Kind, e *syntax.Expr) error {
	sub, err := j.decorrelate(j.rows, e.Query, j.names, false)
	if err != nil {
		return err
	}
	tests, err := comparisons(e, sub.items)
	if err != nil {
		return err
	}
	return j.join(e.Pos, kind, sub.rows, append(sub.conditions, tests...))
}

// comparisons compares the left side of an IN or ANY with a subquery's columns.
func comparisons(e *syntax.Expr, items []*syntax.Expr) (tests []*syntax.Expr, err error) {
	if e.Text == "EXISTS" {
		return nil, nil
	}
	left := e.Args
	if left[0].Kind == syntax.Call && left[0].Text == "ROW" && len(items) > 1 {
		left = left[0].Args
	}
	switch {
	case len(left) != len(items):
		return nil, e.Query.Errorf("this subquery has %d columns, but is compared with %d", len(items), len(left))
	case len(items) > 1 && e.Text != "=":
		return nil, e.Errorf("several columns can be compared with a subquery only by IN and NOT IN")
	}
	for i, item := range items {
		tests = append(tests, syntaxCall(e.Text, left[i], item))
	}
	return tests, nil
}

// joinUnknowns joins the rows of an IN or ANY whose comparison is NULL. It may join those whose
// comparison is TRUE as well.
func (j *subqueryJoiner) joinUnknowns(kind join.Kind, e *syntax.Expr) error {
	sub, err := j.decorrelate(j.rows, e.Query, j.names, false)
	if err != nil {
		return err
	}
	if len(sub.items) > 1 {
		tests, _ := comparisons(e, sub.items) // joinMatches has checked them
		possible := each(tests, func(test *syntax.Expr) *syntax.Expr { return syntaxCall("IS NOT FALSE", test) })
		return j.join(e.Pos, kind, sub.rows, append(sub.conditions, possible...))
	}
	// All that matters of a single column is whether it is NULL, which leaves few rows to join.
	values := references(sub.rows.columns)
	values[0], err = j.callFunction(e.Pos, "IS NULL", values[0])
	if err != nil {
		return err
	}
	columns := slices.Clone(sub.rows.columns)
	columns[0] = column{name: columns[0].name, table: hiddenTable, typ: value.BooleanType, pos: e.Pos, isMerged: true}
	isUnknown := syntaxCall("OR", syntaxCall("IS NULL", e.Args[0]), sub.items[0])
	return j.join(e.Pos, kind, distinct(project(sub.rows, columns, values)), append(sub.conditions, isUnknown))
}

// valueOfOnlyRow joins a scalar subquery that may have any number of rows. With more than one, the
// outer row is refused.
func (j *subqueryJoiner) valueOfOnlyRow(e *syntax.Expr) (*syntax.Expr, error) {
	sub, err := j.decorrelate(j.rows, e.Query, j.names, true)
	if err != nil {
		return nil, err
	}
	if len(sub.items) != 1 {
		return nil, errNotOneColumn(e, len(sub.items))
	}
	if limit := unwrap(e.Query).Limit; limit != nil && limit.Kind == syntax.Number && limit.Text == "1" {
		return sub.items[0], j.join(e.Pos, join.Left, sub.rows, sub.conditions)
	}
	counted := countRows(sub.rows, e.Pos)
	if err := j.join(e.Pos, join.Left, counted, sub.conditions); err != nil {
		return nil, err
	}
	values := references(j.rows.columns)
	only := len(values) - len(counted.columns)
	values[only] = expr.OnlyValue(values[only], values[len(values)-1])
	j.rows = project(j.rows, slices.Clone(j.rows.columns), values)
	return sub.items[0], nil
}

func errNotOneColumn(e *syntax.Expr, columns int) error {
	return e.Query.Errorf("a subquery that stands for a value must have one column, but this has %d", columns)
}

// countRows groups a subquery's rows by all columns but the first. The result has those columns,
// with some row's value in the first, and then the number of rows.
func countRows(rows *relation, pos syntax.Pos) *relation {
	values := references(rows.columns)
	g := &groupNode{pos: pos, input: rows.node, aggregates: []aggregateCall{
		{pos: pos, function: "MAX", args: []*expr.Expr{values[0]}, typ: values[0].Type},
		{pos: pos, function: "COUNT", typ: value.BigIntType},
	}}
	for _, key := range values[1:] {
		g.keys = append(g.keys, groupKey{key, pos})
	}
	grouped := &relation{g, g.columns(rows.columns)}
	all := references(grouped.columns)[operator.WindowColumns:]
	keys, aggregates := all[:len(g.keys)], all[len(g.keys):]
	columns := append(slices.Clone(rows.columns), column{table: hiddenTable, typ: value.BigIntType, isMerged: true})
	return project(grouped, columns, slices.Concat(aggregates[:1], keys, aggregates[1:]))
}
