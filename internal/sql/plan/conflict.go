package plan

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// ON CONFLICT chooses among the rows that have one PRIMARY KEY. Flink goes by their arrival.
// Here a Top-N ranks them by time, by message and then by value, so that any arrival gives the
// same table, and the next row takes over when the chosen one is taken back.

// mostConflicts is how many of a key's rows DO ERROR keeps as refused rows.
const mostConflicts = 1000

// resolveConflicts returns flows that have one row for each of a sink's keys.
func (p *planner) resolveConflicts(action syntax.Name, flows []*flowDraft, sink *Sink) ([]*flowDraft, error) {
	switch {
	case len(sink.Key) == 0 || sink.appendOnly():
		return nil, action.Errorf("ON CONFLICT needs a table that replaces rows by their PRIMARY KEY, which %s doesn't; declare one, or remove the clause", sink.Name)
	case len(flows) == 1 && flows[0].isUniqueIn(sink.Key):
		return flows, nil
	}
	width := len(sink.Columns)
	rank := &rankNode{pos: action.Pos, limit: 1}
	for _, field := range sink.Columns {
		rank.columns = append(rank.columns, column{name: field.Name, typ: field.Type})
	}
	rank.partition = rank.references(sink.Key)
	order, err := p.conflictOrder(flows)
	if err != nil {
		return nil, err
	}
	for _, t := range order {
		rank.columns = append(rank.columns, column{name: "place", typ: t[0].Type})
		for i, f := range flows {
			f.columns = append(f.columns, t[i])
		}
	}
	// The columns that were added come first in the order, and then the sink's own.
	for i := range rank.columns {
		position := (width + i) % len(rank.columns)
		rank.orderBy = append(rank.orderBy, rank.columns[position].reference(position))
		last := action.Text == "DEDUPLICATE"
		rank.directions = append(rank.directions, syntax.Order{Expr: &syntax.Expr{Pos: action.Pos}, Descending: last, NullsFirst: !last})
	}
	need := allColumns(width)
	if action.Text == "ERROR" {
		rank.limit = 1 + mostConflicts
		need[len(rank.columns)] = true
	}
	flows, err = rank.lowerTopN(p, flows, need)
	if err != nil {
		return nil, err
	}
	out := flows[0]
	if action.Text == "ERROR" {
		check := expr.RequireFirst(out.columns[len(rank.columns)], "an earlier row has the same PRIMARY KEY, and the INSERT says ON CONFLICT DO ERROR")
		out.steps = append(out.steps, stepDraft{Step: &Filter{check}})
	}
	out.columns = out.columns[:width]
	return flows, nil
}

// conflictOrder returns the terms by which one row is earlier than another: its time, and then
// its message's place. It leaves out those that no flow has.
func (p *planner) conflictOrder(flows []*flowDraft) ([]term, error) {
	times := each(flows, (*flowDraft).rowTime)
	order := p.messageOrder(flows, nil)
	if known := slices.IndexFunc(times, func(e *expr.Expr) bool { return e != nil }); known >= 0 {
		t := times[known].Type
		time, err := tryEach(times, func(e *expr.Expr) (*expr.Expr, error) {
			if e == nil {
				return expr.Literal(value.Null, t), nil
			}
			return expr.Cast(e, t)
		})
		if err != nil {
			return nil, err
		}
		order = slices.Insert(order, 0, time)
	}
	return slices.DeleteFunc(order, func(t term) bool {
		return !slices.ContainsFunc(t, func(e *expr.Expr) bool { return e.Op != expr.OpLiteral })
	}), nil
}

// rowTime returns the end of a row's window, or else its source's event time, or nil.
func (f *flowDraft) rowTime() *expr.Expr {
	switch {
	case f.window != nil && f.window.columns[operator.WindowEnd] != nil:
		return f.window.columns[operator.WindowEnd]
	case f.source != nil && f.source.time != nil:
		return expr.Column(f.source.timeID(), f.source.timeColumn, f.source.time.Type)
	default:
		return nil
	}
}

// isUniqueIn reports whether it is known that no two of a flow's rows agree in some columns.
func (f *flowDraft) isUniqueIn(positions []int) bool {
	stage := f.stage
	onlyFilters := !slices.ContainsFunc(f.steps, func(s stepDraft) bool {
		_, isFilter := s.Step.(*Filter)
		return !isFilter
	})
	if stage == nil || !onlyFilters {
		return false
	}
	has := func(column int) bool {
		return slices.ContainsFunc(itemsAt(f.columns, positions), func(e *expr.Expr) bool { return expr.Equal(e, stage.row[column]) })
	}
	needed := stage.UniqueColumns
	if stage.OneRowPerGroup {
		isWindowed := stage.Window.Kind != windows.None
		if isWindowed && !has(operator.WindowEnd) && (!has(operator.WindowStart) || stage.Window.Kind == windows.Cumulate || stage.Inherits) {
			return false
		}
		needed = []int{}
		for i := range stage.Keys {
			needed = append(needed, operator.WindowColumns+i)
		}
	}
	return needed != nil && !slices.ContainsFunc(needed, func(column int) bool { return !has(column) })
}
