package lineage

import (
	"slices"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/statement"
)

// weightedRowsCompete reports whether two rows of some flows, which come from weighted stages or
// from sources, can have one key in a sink.
func weightedRowsCompete(sink *plan.Sink, flows []*plan.Flow) bool {
	if len(sink.Key) == 0 || sink.Topic != nil && !sink.Topic.Upsert {
		return false
	}
	flow := flows[0]
	if len(flows) > 1 || flow.Stage.UniqueColumns == nil || flow.Multiplies() {
		return true
	}
	key := statement.Pick(flow.TraceRow(), sink.Key)
	return slices.ContainsFunc(flow.Stage.UniqueColumns, func(column int) bool {
		return !slices.ContainsFunc(key, func(e *expr.Expr) bool { return CopiedColumn(e) == column })
	})
}

// weightedLocator is Locator for the rows of weighted stages, of which nothing is known but
// their types. It takes the first few columns that are likely to tell rows apart: those whose
// values an index can always hold, and then text.
func weightedLocator(flows []*plan.Flow) (locator RowLocator) {
	const most = 4
	i := slices.IndexFunc(flows, func(flow *plan.Flow) bool { return flow.Stage != nil && flow.Stage.TakesRowsBack() })
	if i < 0 {
		return locator
	}
	stage := flows[i].Stage
	traced := flows[i].TraceRow()
	for position, column := range stage.Insert.Sink.Columns {
		t := column.Type
		isShort := t.IsInteger() || t.IsTimestamp() || t.Kind == value.KindDecimal || t.Kind == value.KindDate
		isKey := t.Kind == value.KindString && stage.Weighted && slices.Contains(stage.UniqueColumns, CopiedColumn(traced[position]))
		switch {
		case isShort || isKey:
			locator.Positions = append(locator.Positions, position)
		case t.Kind == value.KindString:
			locator.LongText = append(locator.LongText, position)
		}
	}
	locator.Positions = append(locator.Positions, locator.LongText...)
	locator.Positions = locator.Positions[:min(len(locator.Positions), most)]
	return locator
}
