package session

import (
	"fmt"
	"strings"

	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
)

// View implements operator.Viewer.
func (o *inline) View(names operator.ViewNames) operator.View {
	return o.view(names.Table(o.sessions.Table)+" AS s", "s", names.Closed)
}

// View implements operator.Viewer.
func (o *numbered) View(names operator.ViewNames) operator.View {
	tables := fmt.Sprintf("%s AS s JOIN %s AS g USING (%s)",
		names.Table(o.sessions.Table), names.Table(o.aggregates.Groups.Table), numberColumn.Name)
	return o.view(tables, "g", names.Closed)
}

// view shows the open sessions. In tables, s has their bounds, and the one called groups has
// the keys and the partials.
func (c *common) view(tables, groups, closed string) operator.View {
	var view operator.ViewBuilder
	view.AddWindow("s")
	grouping := append([]string{"s.window_start", "s.window_end"}, view.AddKeys(groups, c.env.Keys)...)
	for i, call := range c.spec.Calls {
		view.AddAggregate(i, call.ViewName(), c.layout.SQL(i))
	}
	rows := fmt.Sprintf("sum(%s.%s)::bigint", groups, aggregate.RowsColumn)
	view.AddRowCount(rows)
	return view.Build(fmt.Sprintf("FROM %s\nWHERE s.window_end > %s\nGROUP BY %s\nHAVING %s > 0",
		tables, closed, strings.Join(grouping, ", "), rows))
}
