package groupby

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/windows"
)

// View implements operator.Viewer. It shows the windows that the watermark has not closed.
func (g *groupBy) View(names operator.ViewNames) operator.View {
	var view operator.ViewBuilder
	from, groupBy := names.Table(g.state.Groups.Table)+" AS s", "s.key_hash"
	if g.Window.Kind != windows.None {
		view.AddWindow("w")
		from += g.openWindowsSQL(names)
		groupBy = "w.window_start, w.window_end, " + groupBy
	}
	for _, key := range view.AddKeys("s", g.Keys) {
		groupBy += ", " + key
	}
	for i, call := range g.calls {
		view.AddAggregate(i, call.ViewName(), g.resultSQL(i, names))
	}
	rows := "sum(s." + aggregate.RowsColumn + ")::bigint"
	view.AddRowCount(rows)
	return view.Build(fmt.Sprintf("FROM %s\nGROUP BY %s\nHAVING %s > 0", from, groupBy, rows))
}

// openWindowsSQL joins each slice s to the open windows w that it counts in.
func (g *groupBy) openWindowsSQL(names operator.ViewNames) string {
	const sql = `,
LATERAL (
    SELECT {start} AS window_start, e AS window_end
    FROM generate_series(date_bin({stride}, s.slice_start, {origin} + {size}) + {stride}, s.slice_start + {size}, {stride}) AS e
) AS w
WHERE s.slice_start > {closed} - {size}
  AND w.window_start <= s.slice_start AND w.window_end > {closed}`
	text, start := sql, "e - {size}"
	if g.Window.Kind == windows.Cumulate {
		start = "date_bin({size}, e - interval '1 millisecond', {origin})"
	}
	if !g.Window.Single() {
		text += " AND w.window_end >= s.first_window_end"
	}
	interval := func(millis int64) string { return fmt.Sprintf("interval '%d milliseconds'", millis) }
	return strings.NewReplacer(
		"{size}", interval(g.Window.Size), "{stride}", interval(g.Window.Stride()), "{closed}", names.Closed,
		"{origin}", time.UnixMilli(g.Window.Offset).UTC().Format("timestamp '2006-01-02 15:04:05.000'"),
	).Replace(strings.Replace(text, "{start}", start, 1))
}

// resultSQL computes a call over a window's slices s, or over its values if it must.
func (g *groupBy) resultSQL(call int, names operator.ViewNames) string {
	set := slices.Index(g.state.Layout.Distinct, call)
	if set < 0 || g.overlapping == nil {
		return g.state.Layout.SQL(call)
	}
	var arguments []string
	for i := range g.calls[call].Args {
		arguments = append(arguments, fmt.Sprintf("v.value_%d", i+1))
	}
	where := "v.slice_start >= w.window_start AND v.slice_start < w.window_end AND v.first_window_end <= w.window_end" +
		"\n        AND v.key_hash >> 31 = s.key_hash"
	for _, key := range operator.KeyColumns(g.Keys) {
		where += fmt.Sprintf(" AND v.%s IS NOT DISTINCT FROM s.%[1]s", operator.Quote(key.Name))
	}
	if g.Retracts {
		where += " AND v.row_count > 0"
	}
	return fmt.Sprintf("(SELECT %s FROM %s AS v WHERE %s)",
		aggregate.DirectSQL(g.calls[call], arguments, "", ""), names.Table(g.state.Distinct[set].Table.Table), where)
}
