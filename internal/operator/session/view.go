package session

import (
	"fmt"
	"slices"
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
	columns := []operator.Column{
		{Name: "window_start", Comment: "The window's start."},
		{Name: "window_end", Comment: "The window's end."},
	}
	grouping := []string{"s.window_start", "s.window_end"}
	keys := operator.KeyColumns(c.env.Keys)
	for _, key := range keys {
		columns = append(columns, key)
		grouping = append(grouping, groups+"."+quote(key.Name))
	}
	selected := slices.Clone(grouping)
	for i, call := range c.spec.Calls {
		name := call.Name
		if operator.Reserved(name) || slices.ContainsFunc(keys, func(key operator.Column) bool { return key.Name == name }) {
			name = callPrefix(i) + name
		}
		columns = append(columns, operator.Column{Name: name, Comment: "The aggregate, over the events so far."})
		selected = append(selected, c.layout.SQL(i)+" AS "+quote(name))
	}
	rows := fmt.Sprintf("sum(%s.%s)::bigint", groups, aggregate.RowsColumn)
	columns = append(columns, operator.Column{Name: aggregate.RowsColumn, Comment: "How many rows the group holds so far."})
	selected = append(selected, rows+" AS "+aggregate.RowsColumn)

	query := fmt.Sprintf("SELECT %s\nFROM %s\nWHERE s.window_end > %s\nGROUP BY %s\nHAVING %s > 0",
		strings.Join(selected, ",\n    "), tables, closed, strings.Join(grouping, ", "), rows)
	return operator.View{Query: query, Columns: columns}
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
