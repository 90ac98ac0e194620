package status

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/lineage"
	"pgweir/windows"
)

// noColumn stands in for the position of a column that a table doesn't have.
const noColumn = -1

// layout says what a result table's columns mean to a reader. It holds their positions in the sink.
type layout struct {
	time    int   // orders the rows, the newest first
	indexed bool  // an index begins with the time
	keys    []int // tell the rows of one time apart, and order them

	// A row's window ends at the column windowEnd plus endAfter milliseconds, and is one of stage's.
	windowEnd int
	endAfter  int64
	stage     *plan.Stage
}

// newLayout works out a table's layout. An index begins with each of the columns named in indexedTimes.
func newLayout(job *plan.Job, sink *plan.Sink, table *resultTable, indexedTimes []string) layout {
	flows := lineage.FlowsInto(job, sink)
	names := make([]string, len(sink.Columns))
	var groupKeys []int
	if len(flows) > 0 && flows[0].Stage != nil {
		names = copiedNames(flows[0])
		for _, key := range flows[0].Stage.Keys {
			groupKeys = appendFound(groupKeys, slices.Index(names, key.Name))
		}
	}
	place := slices.Index(names, "row_number")
	keys := sink.Key
	if place != noColumn || len(keys) == 0 {
		keys = appendFound(groupKeys, place)
		keys = appendFound(keys, sink.Key...)
	}

	// The time is the first of these that holds one. A ranking is not to be broken up by any other column.
	var candidates []int
	for _, name := range indexedTimes {
		candidates = appendFound(candidates, slices.Index(table.names(), name))
	}
	indexed := slices.Clone(candidates)
	candidates = appendFound(candidates, windowColumn(names, "window_start"), windowColumn(names, "window_end"))
	candidates = appendFound(candidates, keys...)
	for i := 0; i < len(names) && place == noColumn; i++ {
		candidates = appendFound(candidates, i)
	}
	l := layout{time: noColumn, windowEnd: noColumn}
	if i := slices.IndexFunc(candidates, table.holdsTime); i >= 0 {
		l.time = candidates[i]
		l.indexed = slices.Contains(indexed, l.time)
	}
	l.keys = slices.DeleteFunc(slices.Clone(keys), func(key int) bool { return key == l.time })
	if len(flows) == 1 {
		l.findWindow(flows[0], names, table)
	}
	return l
}

// findWindow finds the stage whose windows a flow's rows belong to, and the column that tells which.
// It leaves a stage that emits on update alone: all of its rows are written again and again.
func (l *layout) findWindow(flow *plan.Flow, names []string, table *resultTable) {
	stage := flow.Stage
	for stage != nil && stage.Inherits && len(stage.Inputs) == 1 {
		stage = stage.Inputs[0].Stage
	}
	if stage == nil || stage.OnUpdate || stage.Window.Size <= 1 {
		return
	}
	column := windowColumn(names, "window_end")
	if kind := stage.Window.Kind; column == noColumn && (kind == windows.Tumble || kind == windows.Hop) {
		column = windowColumn(names, "window_start")
		l.endAfter = stage.Window.Size
	}
	if column != noColumn && table.columns[column].OID == pgtype.TimestampOID {
		l.windowEnd = column
		l.stage = stage
	}
}

// windowColumn finds a window's column among a stage's. A stage that works within the windows
// of another carries that one's columns under a prefix.
func windowColumn(names []string, column string) int {
	return slices.IndexFunc(names, func(name string) bool { return strings.TrimPrefix(name, "key_") == column })
}

// copiedNames returns, for each column that a flow from a stage ends in, the name of the
// stage's column that it copies, or "".
func copiedNames(flow *plan.Flow) []string {
	names := fieldNames(flow.Stage.Operator.Columns(&flow.Stage.Shape))
	for _, step := range flow.Steps {
		project, ok := step.(*plan.Project)
		if !ok {
			continue
		}
		projected := make([]string, len(project.Columns))
		for i, e := range project.Columns {
			for e.Op == "ASSIGN" || e.Op == "CAST" {
				e = e.Args[0]
			}
			if e.Op == expr.OpColumn && e.Index < len(names) {
				projected[i] = names[e.Index]
			}
		}
		names = projected
	}
	return names
}

func fieldNames(fields []value.Field) (names []string) {
	for _, field := range fields {
		names = append(names, field.Name)
	}
	return names
}

// appendFound appends the positions that are those of a column, and are not in the list yet.
func appendFound(list []int, positions ...int) []int {
	for _, position := range positions {
		if position != noColumn && !slices.Contains(list, position) {
			list = append(list, position)
		}
	}
	return list
}

func (t *resultTable) names() (names []string) {
	for _, column := range t.columns {
		names = append(names, column.Name)
	}
	return names
}

func (t *resultTable) holdsTime(position int) bool {
	return slices.Contains([]uint32{pgtype.TimestampOID, pgtype.TimestamptzOID, pgtype.DateOID}, t.columns[position].OID)
}
