package ordered

import (
	"strings"

	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
)

// PartialColumns returns the columns of a checkpoint that store the layout of a single call. Each
// name begins with a prefix, so that the columns of several such layouts differ.
func PartialColumns(layout *aggregate.Layout, call *aggregate.Call, prefix, comment string) (columns []operator.Column) {
	for _, field := range layout.Columns {
		suffix, isOwn := strings.CutPrefix(field.Name, "a1_"+call.Name)
		if !isOwn {
			suffix = "_rows"
		}
		columns = append(columns, operator.Column{Name: prefix + suffix, Type: field.Type, Comment: comment})
	}
	return columns
}
