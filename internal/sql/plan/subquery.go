package plan

import (
	"cmp"
	"fmt"
	"slices"

	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
)

// A subquery in an expression becomes a join. Before a SELECT is bound, each of its subqueries is
// joined to its rows, which gain a hidden column with the subquery's value, and the SELECT is
// rewritten to refer to that column. subquery_join.go makes the joins, and correlation.go
// deals with a subquery's references to the rows around it.

// subqueries is what the planner knows while it rewrites them.
type subqueries struct {
	bound     map[*syntax.From]*relation   // the tables of rewritten queries that are bound already
	redirects map[*syntax.Expr]syntax.Path // references that are to mean a hidden column
	enclosing []*correlation               // the rows around the subqueries in hand, outermost first
	names     int                          // how many hidden columns have been named
}

// hiddenTable qualifies the columns that only rewritten queries can name.
const hiddenTable = "$subquery"

// hideColumn gives a column a name of its own, which no star selects, and returns a reference to it.
func (p *planner) hideColumn(c *column, pos syntax.Pos) *syntax.Expr {
	p.subqueries.names++
	c.name = fmt.Sprintf("$%d", p.subqueries.names)
	c.table = hiddenTable
	c.isMerged = true
	return &syntax.Expr{Pos: pos, Kind: syntax.Reference, Path: syntax.Path{{Pos: pos, Text: hiddenTable}, {Pos: pos, Text: c.name}}}
}

// fromBound returns a FROM that stands for some rows, with their columns' names as they are.
func (p *planner) fromBound(rows *relation, pos syntax.Pos) *syntax.From {
	if p.subqueries.bound == nil {
		p.subqueries.bound = map[*syntax.From]*relation{}
	}
	from := &syntax.From{Pos: pos}
	p.subqueries.bound[from] = rows
	return from
}

// subquery is reached by a subquery that no rewriting has taken out.
func (s *scope) subquery(e *syntax.Expr) (*expr.Expr, error) {
	return nil, e.Errorf("a subquery can't stand in %s; move it to WHERE, or select it in a subquery in FROM", s.clause)
}

// laterClauses lists the expressions of a SELECT that follow its GROUP BY.
func laterClauses(q *syntax.Select) []*syntax.Expr {
	return append(each(q.Items, func(item syntax.Item) *syntax.Expr { return item.Expr }), q.Having, q.Qualify)
}

func hasSubqueries(q *syntax.Select) bool {
	return anySyntax(append(laterClauses(q), q.Where), isSubquery)
}

func isSubquery(e *syntax.Expr) bool { return e.Kind == syntax.Subquery }

func hasSubquery(e *syntax.Expr) bool { return anySyntax([]*syntax.Expr{e}, isSubquery) }

func isAggregate(e *syntax.Expr) bool {
	return e.Kind == syntax.Call && e.Over == nil && aggregate.Exists(e.Text)
}

func hasOver(e *syntax.Expr) bool { return e.Over != nil }

func isAggregated(q *syntax.Select) bool {
	return q.GroupBy != nil || q.GroupingSets != nil || q.Having != nil || anySyntax(laterClauses(q), isAggregate)
}

// selectionWithSubqueries binds a SELECT that has subqueries in its expressions.
func (p *planner) selectionWithSubqueries(q *syntax.Select, n *names) (*relation, error) {
	rows, err := p.tables(q, n)
	if err != nil {
		return nil, err
	}
	joiner := &subqueryJoiner{planner: p, names: n, rows: rows}
	if err := joiner.filter(q.Where); err != nil {
		return nil, err
	}
	aggregated := isAggregated(q)
	rewritten := rewriteLaterClauses(q, func(e *syntax.Expr) *syntax.Expr {
		switch {
		case !aggregated && isSubquery(e), isAggregate(e):
			return joiner.replaceSubqueries(e)
		case isSubquery(e):
			return e // it is joined to the groups
		default:
			return nil
		}
	})
	if joiner.err != nil {
		return nil, joiner.err
	}
	rewritten.From = p.fromBound(joiner.rows, q.Items[0].Expr.Pos)
	rewritten.Joins = nil
	rewritten.Where = nil
	if hasSubqueries(rewritten) {
		return p.groupBeforeSubqueries(rewritten, rows.columns, n)
	}
	return p.selection(rewritten, n)
}

// rewriteLaterClauses returns a copy of a SELECT with parts of its laterClauses replaced. Its
// columns keep their names.
func rewriteLaterClauses(q *syntax.Select, replace func(*syntax.Expr) *syntax.Expr) *syntax.Select {
	rewritten := *q
	rewritten.Items = slices.Clone(q.Items)
	for i, item := range q.Items {
		e := rewriteSyntax(item.Expr, replace)
		if e != item.Expr {
			rewritten.Items[i] = syntax.Item{Expr: e, Alias: itemName(item, i)}
		}
	}
	rewritten.Having = rewriteSyntax(q.Having, replace)
	rewritten.Qualify = rewriteSyntax(q.Qualify, replace)
	return &rewritten
}

func itemName(item syntax.Item, position int) string {
	if item.Expr.Kind == syntax.Reference {
		return cmp.Or(item.Alias, item.Expr.Path.Last().Text)
	}
	return cmp.Or(item.Alias, fmt.Sprintf("EXPR$%d", position))
}

// groupBeforeSubqueries splits a SELECT whose subqueries follow its GROUP BY in two: one that
// groups, and one over the groups that has the subqueries.
func (p *planner) groupBeforeSubqueries(q *syntax.Select, input []column, n *names) (*relation, error) {
	if anySyntax(laterClauses(q), func(e *syntax.Expr) bool { return hasOver(e) || e.Kind == syntax.Star }) {
		return nil, q.From.Errorf("a SELECT with GROUP BY and a subquery can't have OVER or * as well; put the GROUP BY in a subquery in FROM")
	}
	inputScope := p.scope(input, "GROUP BY")
	grouping := &liftedItems{planner: p}
	// A subquery may refer to the columns that are grouped by.
	var keys []column
	for _, key := range q.GroupBy {
		if key.Kind != syntax.Reference {
			continue
		}
		i, err := inputScope.find(key.Path)
		if err == nil && !slices.ContainsFunc(keys, func(c column) bool { return c.name == input[i].name && c.table == input[i].table }) {
			keys = append(keys, input[i])
			grouping.add(key)
		}
	}
	withoutAliases := *q
	withoutAliases.Having = rewriteSyntax(q.Having, func(e *syntax.Expr) *syntax.Expr { return inputScope.aliased(e, q.Items) })
	outer := rewriteLaterClauses(&withoutAliases, func(e *syntax.Expr) *syntax.Expr {
		if hasSubquery(e) {
			return nil
		}
		return grouping.lift(e)
	})
	inner := *q
	inner.Distinct = false
	// COUNT(*) makes it a grouping, even if only HAVING did.
	grouping.add(&syntax.Expr{Pos: q.From.Pos, Kind: syntax.Call, Text: "COUNT"})
	inner.Items = grouping.items
	inner.Having = nil
	groups, err := p.selection(&inner, n)
	if err != nil {
		return nil, err
	}
	grouping.nameColumns(groups.columns)
	for i, key := range keys {
		groups.columns[i].name = key.name
		groups.columns[i].table = key.table
		groups.columns[i].isMerged = key.isMerged
	}
	return p.selection(&syntax.Select{Distinct: q.Distinct, Items: outer.Items, From: p.fromBound(groups, q.From.Pos), Where: outer.Having}, n)
}

// aliased returns the item that an expression names, if it is a name that no column has.
func (s *scope) aliased(e *syntax.Expr, items []syntax.Item) *syntax.Expr {
	if e.Kind != syntax.Reference || len(e.Path) > 1 || slices.ContainsFunc(s.columns, visibleAs(e.Path[0].Text)) {
		return nil
	}
	if i := slices.IndexFunc(items, func(item syntax.Item) bool { return item.Alias == e.Path[0].Text }); i >= 0 {
		return items[i].Expr
	}
	return nil
}

// liftedItems gathers expressions into the select list of an inner query, so that an outer one
// can refer to their values.
type liftedItems struct {
	*planner
	items   []syntax.Item
	columns []column // their hidden names
}

// add makes an expression an item, and returns a reference to its column.
func (l *liftedItems) add(e *syntax.Expr) *syntax.Expr {
	var hidden column
	reference := l.hideColumn(&hidden, e.Pos)
	l.items = append(l.items, syntax.Item{Expr: e})
	l.columns = append(l.columns, hidden)
	return reference
}

// lift is add, but leaves a constant where it is.
func (l *liftedItems) lift(e *syntax.Expr) *syntax.Expr {
	if !anySyntax([]*syntax.Expr{e}, func(part *syntax.Expr) bool {
		return part.Kind == syntax.Reference || isSubquery(part) || isAggregate(part)
	}) {
		return e
	}
	return l.add(e)
}

// nameColumns gives the columns of the bound items their hidden names.
func (l *liftedItems) nameColumns(bound []column) {
	for i, hidden := range l.columns {
		bound[i].name = hidden.name
		bound[i].table = hidden.table
		bound[i].isMerged = true
	}
}
