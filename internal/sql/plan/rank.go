package plan

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/operator/rank"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// rankNode is a ROW_NUMBER: its input's row, then the number.
type rankNode struct {
	pos        syntax.Pos
	input      node
	columns    []column // of the input
	partition  []*expr.Expr
	orderBy    []*expr.Expr
	directions []syntax.Order
	limit      int64 // noLimit until a WHERE around it gives one
}

const noLimit = math.MaxInt64

func (s *scope) rowNumber(e *syntax.Expr) (*expr.Expr, error) {
	sel := s.selection
	switch {
	case e.Over == nil || len(e.Args) > 0:
		return nil, e.Errorf("write ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY ...)")
	case sel == nil:
		return nil, e.Errorf("ROW_NUMBER can't stand in %s; select it in a subquery, and filter outside that", s.clause)
	case sel.over != nil && (sel.over != e.Over || sel.rank == nil):
		return nil, e.Errorf("a SELECT can have only one ROW_NUMBER; put the first in a subquery")
	case sel.over == nil:
		sel.over = e.Over
		partition, err := tryEach(e.Over.Partition, s.bind)
		if err != nil {
			return nil, err
		}
		orderBy, err := tryEach(e.Over.Order, func(o syntax.Order) (*expr.Expr, error) { return s.bind(o.Expr) })
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(slices.Concat(partition, orderBy), func(e *expr.Expr) bool { return !storable(e.Type) }) {
			return nil, e.Errorf("ROW_NUMBER can't partition or order by an interval or a bare NULL; CAST it")
		}
		sel.rank = &rankNode{pos: e.Pos, partition: partition, orderBy: orderBy, directions: e.Over.Order, limit: noLimit}
	}
	return expr.Column(rankColumn, "row_number", value.BigIntType), nil
}

// attach puts the node on top of its rows, and points expressions at its column.
func (n *rankNode) attach(rows *relation, lists ...[]*expr.Expr) *relation {
	n.input = rows.node
	n.columns = rows.columns
	columns := append(slices.Clone(rows.columns), column{name: "row_number", typ: value.BigIntType})
	for i := range columns {
		columns[i].rank = nil
	}
	last := len(rows.columns)
	columns[last].rank = n
	for _, list := range lists {
		for i, e := range list {
			list[i] = substitute(e, func(c *expr.Expr) *expr.Expr {
				if c.Index != rankColumn {
					return nil
				}
				return columns[last].reference(last)
			})
		}
	}
	return &relation{n, columns}
}

// limitRank takes the N of a Top-N from a condition such as rank <= 3.
func limitRank(condition *expr.Expr, columns []column) {
	var subject, bound *expr.Expr
	switch condition.Op {
	case "<", "<=", "=", "BETWEEN":
		subject = condition.Args[0]
		bound = condition.Args[len(condition.Args)-1]
	case ">", ">=":
		subject = condition.Args[1]
		bound = condition.Args[0]
	default:
		return
	}
	if condition.Op == "=" && bound.Op == expr.OpColumn {
		subject, bound = bound, subject
	}
	if bound.Op == "CAST" {
		bound = bound.Args[0]
	}
	if subject.Op != expr.OpColumn || columns[subject.Index].rank == nil || bound.Op != expr.OpLiteral || !bound.Type.IsInteger() {
		return
	}
	limit := min(bound.Value.Int(), math.MaxInt32)
	rank := columns[subject.Index].rank
	if condition.Op == "<" || condition.Op == ">" {
		limit = max(limit, 1) - 1
	}
	rank.limit = min(rank.limit, limit)
}

// inputs lowers the rows to rank, which must come from stages.
func (n *rankNode) inputs(p *planner, need columnSet) ([]*flowDraft, error) {
	flows, err := p.lower(n.input, maps.Clone(need))
	if err != nil || !slices.ContainsFunc(flows, func(f *flowDraft) bool { return f.window != nil && f.window.expand != nil }) {
		return flows, err
	}
	return p.keepRows(n.pos, n.input, n.columns, need, nil)
}

func (n *rankNode) lower(p *planner, need columnSet, _ bool) ([]*flowDraft, error) {
	width := len(n.columns)
	flows, err := n.inputs(p, need.below(width).add(n.partition...).add(n.orderBy...))
	if err != nil {
		return nil, err
	}
	selected := slices.Sorted(maps.Keys(need.below(width)))
	terms, err := p.terms(slices.Concat(n.partition, n.orderBy, each(selected, func(i int) *expr.Expr { return n.columns[i].reference(i) })), flows)
	if err != nil {
		return nil, err
	}
	partition := terms[:len(n.partition)]
	has := groupedWindowColumns(partition, flows)
	if !identifiesStageWindow(has, flows) || !has[operator.WindowStart] && !endGivesStart(flows) {
		return nil, n.pos.Errorf("Top-N and deduplication are supported only within windows; " +
			"select from a window function and PARTITION BY window_start, window_end, or to keep each key's last row give the result table a PRIMARY KEY")
	}
	if n.limit == noLimit || n.limit < 1 {
		return nil, n.pos.Errorf("ROW_NUMBER needs a limit of 1 or more; select it in a subquery, and add a condition such as WHERE row_num <= 10")
	}

	// The stage's keys are the window's start and the rest of PARTITION BY. Its values are the
	// other terms, and any key that ORDER BY needs.
	name := func(t term) namedTerm { return p.nameTerm(t, flows) }
	windowColumn := func(i int) term { return each(flows, func(f *flowDraft) *expr.Expr { return f.window.columns[i] }) }
	others := slices.DeleteFunc(slices.Clone(partition), func(t term) bool { return t.windowColumn(flows) >= 0 })
	keys := append([]namedTerm{name(windowColumn(operator.WindowStart))}, canonicalTerms(each(others, name))...)
	terms = append(terms, windowColumn(operator.WindowEnd), windowColumn(operator.WindowStart))
	named := each(terms, name)
	orderBy := named[len(partition):][:len(n.orderBy)]
	values := slices.DeleteFunc(canonicalTerms(named), func(t namedTerm) bool {
		return slices.ContainsFunc(keys, t.same) && !slices.ContainsFunc(orderBy, t.same)
	})

	s, err := p.inheritWindow(flows)
	if err != nil {
		return nil, err
	}
	stored := slices.Concat(keys, values)
	stage, err := p.newStage(flows, s, stored)
	if err != nil {
		return nil, err
	}
	names := identifiers{"row_number": true}
	stage.Keys = names.fields(keys)
	stage.Values = names.fields(values)
	spec := rank.Spec{Limit: n.limit}
	for i, d := range n.directions {
		spec.Order = append(spec.Order, groupstore.OrderBy{Value: slices.IndexFunc(values, orderBy[i].same), Descending: d.Descending, NullsFirst: d.NullsFirst})
	}
	stage.Operator = spec
	stage.Editable = true
	stage.title = "Top-N of each window"
	stage.output = describeRank(spec, stage.Values)
	stage.row = p.newColumns(spec.Columns(&stage.Shape))
	row := stage.row[operator.WindowColumns:] // the window's own columns come first in every stage's row, and are not used here

	columns := each(named, func(t namedTerm) *expr.Expr { return row[slices.IndexFunc(stored, t.same)] })
	out := &flowDraft{stage: stage, columns: make([]*expr.Expr, width+1), window: windowAfterStage(flows, terms, columns)}
	for i, position := range selected {
		out.columns[position] = columns[len(partition)+len(orderBy)+i]
	}
	out.columns[width] = row[len(stored)]
	return []*flowDraft{out}, nil
}

// endGivesStart reports whether rows with the same window_end have the same, known window_start.
func endGivesStart(flows []*flowDraft) bool {
	return sameWindow(flows) && flows[0].window.spec.Kind != windows.Session && flows[0].window.spec.Kind != windows.None &&
		!slices.ContainsFunc(flows, func(f *flowDraft) bool { return f.window.columns[operator.WindowStart] == nil })
}

func describeRank(spec rank.Spec, values []value.Field) string {
	items := each(spec.Order, func(item groupstore.OrderBy) string {
		text := values[item.Value].Name
		if item.Descending {
			text += " DESC"
		}
		if item.NullsFirst && item.Descending {
			text += " NULLS FIRST"
		} else if !item.NullsFirst && !item.Descending {
			text += " NULLS LAST"
		}
		return text
	})
	return fmt.Sprintf("the first %d by %s", spec.Limit, strings.Join(items, ", "))
}
