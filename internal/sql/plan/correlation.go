package plan

import (
	"maps"
	"slices"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// A correlated subquery refers to the row around it, and so has other rows for each. To be
// joined, it is rewritten to give its rows for all outer rows at once, with further columns that
// tell which are whose. The cheapest rewriting that fits is taken:
//
//  1. A SELECT that only filters has its correlated conditions moved to the join.
//  2. One whose correlated conditions are all equalities selects their inner sides, and groups,
//     ranks and limits its rows by them.
//  3. Any other is first joined to the distinct values of the outer columns that it uses, and
//     does the same by those.

// correlation is the references of a subquery to the row around it.
type correlation struct {
	outer []column
	uses  map[*syntax.Expr]outerUse
}

type outerUse struct {
	column int
	fields syntax.Path
}

// outerReference binds a name that only an enclosing query knows, and notes the use. It gives a
// NULL of the right type, since the subquery is rewritten before it is bound for good.
func (s *scope) outerReference(e *syntax.Expr, path syntax.Path, unknown error) (*expr.Expr, syntax.Path, error) {
	for _, around := range slices.Backward(s.subqueries.enclosing) {
		i, fields, err := s.scope(around.outer, s.clause).resolve(path)
		if i < 0 {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		around.uses[e] = outerUse{i, fields}
		return expr.Literal(value.Null, around.outer[i].typ), fields, nil
	}
	return nil, nil, unknown
}

// findCorrelation binds a subquery as it is written. Its rows are of use only if it has no correlation.
func (p *planner) findCorrelation(outer []column, q *syntax.Query, n *names) (*relation, *correlation, error) {
	found := &correlation{outer: outer, uses: map[*syntax.Expr]outerUse{}}
	enclosing := p.subqueries.enclosing
	p.subqueries.enclosing = append(slices.Clip(enclosing), found)
	rows, err := p.query(q, n)
	p.subqueries.enclosing = enclosing
	return rows, found, err
}

// directUses returns the outer references that an expression has outside any subquery.
func (c *correlation) directUses(e *syntax.Expr) (uses []*syntax.Expr) {
	rewriteSyntax(e, func(part *syntax.Expr) *syntax.Expr {
		if _, isOuter := c.uses[part]; isOuter {
			uses = append(uses, part)
		}
		if isSubquery(part) {
			return part
		}
		return nil
	})
	return uses
}

// splitWhere returns the conditions of a WHERE that refer to the outer row, and the others. It
// reports whether the first hold every such reference of the subquery.
func (c *correlation) splitWhere(where *syntax.Expr) (correlated, local []*syntax.Expr, isAll bool) {
	found := map[*syntax.Expr]bool{}
	for _, condition := range syntaxConjuncts(where) {
		uses := c.directUses(condition)
		for _, use := range uses {
			found[use] = true
		}
		if uses == nil {
			local = append(local, condition)
		} else {
			correlated = append(correlated, condition)
		}
	}
	return correlated, local, len(found) == len(c.uses)
}

// isOuterOnly reports whether an expression uses nothing of the subquery's own rows.
func (c *correlation) isOuterOnly(e *syntax.Expr) bool {
	return !anySyntax([]*syntax.Expr{e}, func(part *syntax.Expr) bool {
		_, isOuter := c.uses[part]
		return part.Kind == syntax.Reference && !isOuter || isSubquery(part)
	})
}

// isKeyed reports whether a condition equates a value of the outer row with one of the subquery's.
func (c *correlation) isKeyed(condition *syntax.Expr) bool {
	if c.isOuterOnly(condition) {
		return true
	}
	if condition.Kind != syntax.Call || condition.Text != "=" && condition.Text != "IS NOT DISTINCT FROM" {
		return false
	}
	a, b := condition.Args[0], condition.Args[1]
	return c.isOuterOnly(a) && c.directUses(b) == nil || c.isOuterOnly(b) && c.directUses(a) == nil
}

// decorrelated is a subquery that can be joined to the rows around it.
type decorrelated struct {
	rows       *relation      // its own columns, and then those that the conditions use; all are hidden
	items      []*syntax.Expr // references to its own columns
	names      []column       // those columns as the subquery names them
	conditions []*syntax.Expr // of the join
}

// decorrelate binds a subquery. With byKey, its rows for one outer row agree in all the further
// columns, so that they can be grouped by those.
func (p *planner) decorrelate(outer *relation, q *syntax.Query, n *names, byKey bool) (*decorrelated, error) {
	rows, found, err := p.findCorrelation(outer.columns, q, n)
	if err != nil {
		return nil, err
	}
	sub := &decorrelated{rows: rows, names: slices.Clone(rows.columns)}
	if len(found.uses) > 0 {
		keys := &liftedItems{planner: p}
		if err := p.rewriteCorrelated(sub, keys, outer, found, q, n, byKey); err != nil {
			return nil, err
		}
		keys.nameColumns(sub.rows.columns[len(sub.names):])
	}
	sub.rows = &relation{sub.rows.node, slices.Clone(sub.rows.columns)}
	for i := range sub.names {
		sub.items = append(sub.items, p.hideColumn(&sub.rows.columns[i], q.Pos))
	}
	return sub, nil
}

// rewriteCorrelated sets the rows and conditions of a subquery, and adds its further columns to keys.
func (p *planner) rewriteCorrelated(sub *decorrelated, keys *liftedItems, outer *relation, found *correlation, q *syntax.Query, n *names, byKey bool) (err error) {
	if single := unwrap(q); single.Select != nil {
		correlated, local, isAll := found.splitWhere(single.Select.Where)
		onlyFilters := !byKey && isPlainSelect(single)
		if isAll && (onlyFilters || !slices.ContainsFunc(correlated, func(e *syntax.Expr) bool { return !found.isKeyed(e) })) {
			sub.conditions = each(correlated, func(condition *syntax.Expr) *syntax.Expr { return found.liftInnerParts(condition, keys) })
			sub.rows, err = p.bindWidened(single, keys, n, func(s *syntax.Select) { s.Where = syntaxConjunction(local) })
			return err
		}
	}
	return p.joinOuterValues(sub, keys, outer, found, q, n)
}

// liftInnerParts rewrites a correlated condition as one of the join.
func (c *correlation) liftInnerParts(condition *syntax.Expr, keys *liftedItems) *syntax.Expr {
	return rewriteSyntax(condition, func(part *syntax.Expr) *syntax.Expr {
		if c.directUses(part) == nil {
			return keys.lift(part)
		}
		return nil
	})
}

// joinOuterValues binds a subquery for each distinct value of the outer columns that it uses.
func (p *planner) joinOuterValues(sub *decorrelated, keys *liftedItems, outer *relation, found *correlation, q *syntax.Query, n *names) (err error) {
	used := columnSet{}
	for _, use := range found.uses {
		used[use.column] = true
	}
	positions := slices.Sorted(maps.Keys(used))
	values := distinct(project(outer, itemsAt(outer.columns, positions), itemsAt(references(outer.columns), positions)))
	paths := map[int]syntax.Path{}
	for i, position := range positions {
		values.columns[i].timeAttribute = noTimeAttribute
		values.columns[i].rank = nil
		hidden := p.hideColumn(&values.columns[i], q.Pos)
		paths[position] = hidden.Path
		sub.conditions = append(sub.conditions, syntaxCall("IS NOT DISTINCT FROM", p.referTo(found, position), keys.add(hidden)))
	}

	earlier := p.subqueries.redirects
	defer func() { p.subqueries.redirects = earlier }()
	p.subqueries.redirects = map[*syntax.Expr]syntax.Path{}
	maps.Copy(p.subqueries.redirects, earlier)
	for reference, use := range found.uses {
		p.subqueries.redirects[reference] = slices.Concat(paths[use.column], use.fields)
	}
	sub.rows, err = p.bindWidened(unwrap(q), keys, n, func(s *syntax.Select) { putFirstInFrom(s, p.fromBound(values, q.Pos)) })
	return err
}

// referTo returns a reference to an outer column as a whole, by a name that the subquery has for it.
func (p *planner) referTo(found *correlation, column int) (reference *syntax.Expr) {
	for e, use := range found.uses {
		if use.column == column {
			path := p.pathOf(e)
			reference = &syntax.Expr{Pos: e.Pos, Kind: syntax.Reference, Path: path[:len(path)-len(use.fields)]}
		}
	}
	return reference
}

// pathOf returns the name that a reference stands for.
func (p *planner) pathOf(reference *syntax.Expr) syntax.Path {
	if path, isRedirected := p.subqueries.redirects[reference]; isRedirected {
		return path
	}
	return reference.Path
}

// putFirstInFrom joins a SELECT's tables to the outer values. Its subqueries in FROM may use those too.
func putFirstInFrom(s *syntax.Select, values *syntax.From) {
	own := s.From
	s.From = values
	if own == nil {
		return
	}
	joins := append([]*syntax.Join{{Pos: own.Pos, Table: own}}, s.Joins...)
	keepsRight := func(j *syntax.Join) bool { return j.Kind == syntax.RightJoin || j.Kind == syntax.FullJoin }
	if slices.ContainsFunc(joins, keepsRight) {
		s.Joins = []*syntax.Join{{Pos: own.Pos, Table: &syntax.From{Pos: own.Pos, Joined: &syntax.Joined{From: own, Joins: s.Joins}}}}
		return
	}
	s.Joins = each(joins, func(j *syntax.Join) *syntax.Join {
		if j.Table.Query == nil || j.Table.AsOf != nil || j.Using != nil || j.Natural {
			return j
		}
		lateral, table := *j, *j.Table
		table.Lateral = true
		lateral.Table = &table
		return &lateral
	})
}
