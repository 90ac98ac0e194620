package plan

import (
	"cmp"
	"fmt"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// selection binds what follows the WHERE of one SELECT.
//
// Whether it aggregates is known only when all is bound. So its expressions are
// first bound over the input's columns, with the group's own columns after
// those and the row number at rankColumn, and then rewritten by
// regroup and rankNode.attach.
type selection struct {
	width     int // of the input
	group     *groupNode
	legacy    *syntax.Expr  // the window in GROUP BY
	sets      *groupingSets // nil for a plain GROUP BY
	rank      *rankNode
	inRank    bool // the PARTITION BY or ORDER BY of a ranking function is being bound
	over      overNode
	inOver    bool // a call with OVER is being bound
	windows   []syntax.NamedWindow
	positions map[*expr.Expr]syntax.Pos // of references to the input
}

const rankColumn = -1

func (p *planner) selection(q *syntax.Select, n *names) (*relation, error) {
	if hasSubqueries(q) {
		return p.selectionWithSubqueries(q, n)
	}
	rows, err := p.input(q, n)
	if err != nil {
		return nil, err
	}
	rows, err = p.addProctime(rows, q.GroupBy)
	if err != nil {
		return nil, err
	}
	sel := &selection{width: len(rows.columns), group: &groupNode{pos: q.Items[0].Expr.Pos, input: rows.node}, positions: map[*expr.Expr]syntax.Pos{}}
	sel.windows = q.Windows
	s := &scope{planner: p, columns: rows.columns, selection: sel}
	if err := s.groupBy(q); err != nil {
		return nil, err
	}
	s.clause = "HAVING"
	s.aliases = q.Items
	having, err := s.conditions(q.Having)
	if err != nil {
		return nil, err
	}
	if sel.rank != nil {
		return nil, sel.rank.pos.Errorf("%s can't stand in HAVING; use QUALIFY", sel.rank.function)
	}
	s.clause = "QUALIFY"
	qualify, err := s.conditions(q.Qualify)
	if err != nil {
		return nil, err
	}
	s.clause = "the select list"
	s.aliases = nil
	columns, values, err := s.items(q.Items)
	if err != nil {
		return nil, err
	}
	if q.GroupBy != nil || sel.sets != nil || q.Having != nil || sel.group.aggregates != nil {
		rows = &relation{&filterNode{sel.group, having}, sel.group.columns(rows.columns)}
		lists := [][]*expr.Expr{values, having, qualify}
		if sel.rank != nil {
			lists = append(lists, sel.rank.partition, sel.rank.orderBy)
		}
		if err := cmp.Or(sel.regroup(lists), sel.over.regroup(sel)); err != nil {
			return nil, err
		}
		if err := sel.expandGroupingSets(p); err != nil {
			return nil, err
		}
	}
	rows = sel.attachOver(rows, values, qualify)
	if sel.rank != nil {
		rows = sel.rank.attach(rows, values, qualify)
	}
	rows = project(filter(rows, qualify), columns, values)
	if q.Distinct {
		return distinct(rows), nil
	}
	return rows, nil
}

// input binds FROM, the joins and WHERE.
func (p *planner) input(q *syntax.Select, n *names) (*relation, error) {
	rows, err := p.tables(q, n)
	if err != nil {
		return nil, err
	}
	where, err := p.scope(rows.columns, "WHERE").conditions(q.Where)
	return filter(rows, where), err
}

// tables binds FROM and the joins.
func (p *planner) tables(q *syntax.Select, n *names) (*relation, error) {
	if q.From == nil {
		return p.oneRow(q.Items[0].Expr.Pos)
	}
	return p.joined(q.From, q.Joins, n)
}

// conditions binds a clause that may be missing, and splits it at its ANDs.
func (s *scope) conditions(e *syntax.Expr) ([]*expr.Expr, error) {
	if e == nil {
		return nil, nil
	}
	condition, err := s.condition(e)
	if err != nil {
		return nil, err
	}
	return conjuncts(condition), nil
}

func filter(rows *relation, conditions []*expr.Expr) *relation {
	rows, conditions = pushIntoJoins(rows, conditions)
	var remaining []*expr.Expr
	for _, condition := range conditions {
		limitRank(condition, rows.columns)
		if !moveIntoRank(condition, rows) {
			remaining = append(remaining, condition)
		}
	}
	return &relation{&filterNode{rows.node, remaining}, rows.columns}
}

// project makes the select list, in which a bare column stays what it was.
func project(rows *relation, columns []column, values []*expr.Expr) *relation {
	for i, e := range values {
		if e.Op == expr.OpColumn {
			from := rows.columns[e.Index]
			columns[i].timeAttribute = from.timeAttribute
			columns[i].isWindowTime = from.isWindowTime
			columns[i].rank = from.rank
		}
	}
	return &relation{&projectNode{rows.node, values}, columns}
}

func distinct(rows *relation) *relation {
	g := &groupNode{pos: rows.columns[0].pos, input: rows.node}
	for i, c := range rows.columns {
		g.keys = append(g.keys, groupKey{c.reference(i), c.pos})
	}
	grouped := g.columns(rows.columns)
	values := make([]*expr.Expr, len(rows.columns))
	for i, c := range rows.columns {
		values[i] = c.reference(operator.WindowColumns + i)
	}
	return project(&relation{g, grouped}, rows.columns, values)
}

func (s *scope) items(items []syntax.Item) (columns []column, values []*expr.Expr, err error) {
	for _, item := range items {
		e := item.Expr
		if e.Kind == syntax.Star {
			before := len(columns)
			for i, c := range s.columns {
				if e.Path == nil && !c.isMerged || e.Path != nil && c.table == e.Path.Last().Text {
					columns = append(columns, column{name: c.name, typ: c.typ, pos: e.Pos})
					values = append(values, s.column(i, e.Pos))
				}
			}
			if len(columns) == before {
				columns, values, err = s.appendFields(columns, values, e)
				if err != nil {
					return nil, nil, err
				}
			}
		} else {
			bound, err := s.bind(e)
			if err != nil {
				return nil, nil, err
			}
			c := column{name: fmt.Sprintf("EXPR$%d", len(columns)), typ: bound.Type, pos: e.Pos}
			if e.Kind == syntax.Reference {
				c.name = e.Path.Last().Text
			}
			c.name = cmp.Or(item.Alias, c.name)
			if isProctime(e) {
				c.timeAttribute = processingTime
			}
			columns = append(columns, c)
			values = append(values, bound)
		}
		if len(columns) > maxColumns {
			return nil, nil, e.Errorf("a query can have at most %d columns", maxColumns)
		}
	}
	return columns, values, s.spend(len(columns))
}

// appendFields selects each field of the ROW that a star follows.
func (s *scope) appendFields(columns []column, values []*expr.Expr, star *syntax.Expr) ([]column, []*expr.Expr, error) {
	row, err := s.bind(&syntax.Expr{Pos: star.Pos, Kind: syntax.Reference, Path: star.Path})
	if err != nil || row.Type.Kind != value.KindRow {
		return nil, nil, star.Errorf("FROM has no table or ROW column named %s", star.Path)
	}
	for _, field := range row.Type.Fields {
		path := append(slices.Clip(star.Path), syntax.Name{Pos: star.Pos, Text: field.Name})
		bound, err := s.bind(&syntax.Expr{Pos: star.Pos, Kind: syntax.Reference, Path: path})
		if err != nil {
			return nil, nil, err
		}
		columns = append(columns, column{name: field.Name, typ: bound.Type, pos: star.Pos})
		values = append(values, bound)
	}
	return columns, values, nil
}

func (s *scope) groupBy(q *syntax.Select) error {
	plain := &scope{planner: s.planner, columns: s.columns, clause: "GROUP BY", aliases: q.Items}
	sel := s.selection
	if len(q.GroupBy) > maxColumns {
		return q.GroupBy[0].Errorf("GROUP BY can have at most %d keys", maxColumns)
	}
	for _, e := range q.GroupBy {
		if _, windowed := windowKinds[e.Text]; windowed && e.Kind == syntax.Call {
			if sel.legacy != nil {
				return e.Errorf("GROUP BY can have only one window; put the first in a view")
			}
			window, err := plain.legacyWindow(e, e.Text)
			if err != nil {
				return err
			}
			sel.legacy = e
			sel.group.window = window
			continue
		}
		key, err := plain.bind(e)
		if err != nil {
			return err
		}
		sel.group.keys = append(sel.group.keys, groupKey{key, e.Pos})
	}
	return sel.bindGroupingSets(q)
}

func (s *scope) aggregate(e *syntax.Expr) (*expr.Expr, error) {
	if s.selection == nil {
		return nil, e.Errorf("the aggregate %s can't stand in %s; use it in the select list or in HAVING", e.Text, s.clause)
	}
	call, err := s.bindAggregate(e, s.scope(s.columns, "another aggregate"))
	if err != nil {
		return nil, err
	}
	call.orderByEventTime(s.columns)
	g := s.selection.group
	g.aggregates = append(g.aggregates, call)
	if len(g.aggregates) > maxColumns {
		return nil, e.Errorf("a query can have at most %d aggregates", maxColumns)
	}
	return expr.Column(s.selection.width+g.width()-1, e.Text, call.typ), nil
}

// regroup rewrites expressions over the input into ones over the group's row.
func (sel *selection) regroup(lists [][]*expr.Expr) (err error) {
	replace := func(e *expr.Expr) *expr.Expr {
		if i := sel.group.findKey(e); i >= 0 && e.Op != expr.OpLiteral {
			return expr.Column(operator.WindowColumns+i, e.Name, e.Type)
		}
		switch {
		case e.Op != expr.OpColumn || e.Index == rankColumn || e.Index <= firstOverColumn:
			return nil
		case e.Index >= sel.width:
			return expr.Column(e.Index-sel.width, e.Name, e.Type)
		case err == nil:
			err = cmp.Or(sel.positions[e], sel.group.pos).Errorf("%s is not grouped; add it to GROUP BY, or put it in an aggregate such as MAX(%[1]s)", e.Name)
		}
		return e
	}
	for _, list := range lists {
		for i, e := range list {
			list[i] = rewrite(e, replace)
		}
	}
	return err
}
