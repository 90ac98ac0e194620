package lineage

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/statement"
	"pgweir/windows"
)

// FlowsInto lists the flows that end in a sink.
func FlowsInto(job *plan.Job, sink *plan.Sink) (flows []*plan.Flow) {
	for _, insert := range job.Inserts {
		if insert.Sink == sink {
			flows = append(flows, insert.Flows...)
		}
	}
	return flows
}

// CopiedColumn returns the position in the stage's row of the column that e copies, with
// no two values becoming one; or -1.
func CopiedColumn(e *expr.Expr) int {
	if e == nil {
		return -1
	}
	if e.Op == expr.OpColumn {
		return e.Index
	}
	if e.Op != "ASSIGN" && e.Op != "CAST" {
		return -1
	}
	from, to := e.Args[0].Type, e.Type
	if from.IsInteger() && (to.IsInteger() && to.Kind >= from.Kind || to.Kind == value.KindString) ||
		from.IsTimestamp() && to.Kind == from.Kind && to.Precision >= from.Precision {
		return CopiedColumn(e.Args[0])
	}
	return -1
}

// NamesWindow reports whether some of a flow's columns tell its windows apart.
func NamesWindow(stage *plan.Stage, columns []*expr.Expr) bool {
	return slices.ContainsFunc(columns, func(e *expr.Expr) bool {
		at := CopiedColumn(e)
		return at == operator.WindowEnd || at == operator.WindowTime && stage.Time.Kind != value.KindInstant ||
			at == operator.WindowStart && stage.Window.Kind != windows.Cumulate
	})
}

// Aggregated reports whether any of the flows comes from a stage.
func Aggregated(flows []*plan.Flow) bool {
	return slices.ContainsFunc(flows, func(flow *plan.Flow) bool { return flow.Stage != nil })
}

// Corrects reports whether any of the flows comes from a stage that can take a row back.
func Corrects(flows []*plan.Flow) bool {
	return slices.ContainsFunc(flows, func(flow *plan.Flow) bool { return flow.Stage != nil && !flow.Stage.Appends })
}

func withdrawsOrigins(flow *plan.Flow) bool { return flow.Stage != nil && !flow.Stage.Weighted }

// NeedsLedger reports whether correcting a sink takes a record of what was written.
// It doesn't if one stage alone writes a table, and the key names exactly one group.
func NeedsLedger(sink *plan.Sink, flows []*plan.Flow) bool {
	switch {
	case !Corrects(flows), sink.Topic != nil && !sink.Topic.Upsert && !sink.Topic.Changes:
		return false
	case !slices.ContainsFunc(flows, withdrawsOrigins):
		return weightedRowsCompete(sink, flows)
	// A topic must get a tombstone or a deletion for just the rows that it had, also after an edit.
	case len(flows) > 1, len(sink.Key) == 0, !flows[0].Stage.OneRowPerGroup, sink.Topic != nil:
		return true
	}
	stage := flows[0].Stage
	key := statement.Pick(flows[0].Trace(), sink.Key)
	for i := range stage.Keys {
		if !slices.ContainsFunc(key, func(e *expr.Expr) bool { return CopiedColumn(e) == operator.WindowColumns+i }) {
			return true
		}
	}
	return slices.Contains(key, nil) || stage.Window.Kind != windows.None && !NamesWindow(stage, key)
}

// RowLocator is the columns that narrow the search for a row in a table without a key.
type RowLocator struct {
	Positions []int
	LongText  []int // the columns whose values may be too long for an index
}

// MarkLongText notes in a table's columns which are indexed by their prefix.
func (l RowLocator) MarkLongText(columns []statement.Column) {
	for _, position := range l.LongText {
		columns[position].IndexedByPrefix = true
	}
}

// Locator returns a column that names the window, and those that copy the group's key.
func Locator(flows []*plan.Flow) RowLocator {
	var positions []int
	i := slices.IndexFunc(flows, withdrawsOrigins)
	if i < 0 {
		return weightedLocator(flows)
	}
	var slots []int
	for _, e := range flows[i].Trace() {
		slots = append(slots, CopiedColumn(e))
	}
	if window := slices.IndexFunc(slots, func(slot int) bool { return 0 <= slot && slot < operator.WindowColumns }); window >= 0 {
		positions = append(positions, window)
	}
	for key := range flows[i].Stage.Keys {
		if position := slices.Index(slots, operator.WindowColumns+key); position >= 0 {
			positions = append(positions, position)
		}
	}
	if positions == nil {
		return weightedLocator(flows)
	}
	return RowLocator{Positions: positions[:min(len(positions), statement.MaxIndexColumns)]}
}
