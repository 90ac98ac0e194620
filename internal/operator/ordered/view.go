package ordered

import (
	"slices"
	"strings"

	"pgweir/internal/operator"
)

// View implements operator.Viewer. It unpacks the pages, and the rows that wait.
func (o *Operator) View(names operator.ViewNames) operator.View {
	keys, values := operator.KeyColumns(o.Keys), packedColumns(o.Values)
	query := "SELECT " + listColumns("", keys) + listColumns("unnest", values) +
		"false AS pgweir_waits, 1::bigint AS pgweir_weight\nFROM " + names.Table(o.pages.Table)
	if o.rowsWait() {
		query += "\nUNION ALL\nSELECT " + listColumns("unnest", slices.Concat(keys, values)) +
			"true, unnest(pgweir_weight)\nFROM " + names.Table(o.waiting.Table)
	}
	return operator.View{
		Name: "rows", Comment: "The rows that a stage reads in their order", Query: query,
		Columns: slices.Concat(keys, values, []operator.Column{
			{Name: "pgweir_waits", Comment: "Whether the row waits for the watermark."},
			{Name: "pgweir_weight", Comment: "How many copies of the row this stands for. A row that waits may take some back."},
		}),
	}
}

// listColumns selects a function of each column, under the column's name. Each item ends in a comma.
func listColumns(function string, columns []operator.Column) string {
	var list strings.Builder
	for _, column := range columns {
		name := operator.Quote(column.Name)
		list.WriteString(function + "(" + name + ") AS " + name + ",\n    ")
	}
	return list.String()
}
