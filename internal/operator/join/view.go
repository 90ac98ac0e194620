package join

import (
	"slices"
	"strings"

	"pgweir/internal/operator"
)

var sideColumn = operator.Column{Name: "side", Comment: "The side of the join that the row belongs to: left or right."}

// View implements operator.Viewer. It unpacks the pages of both sides, and a row has NULL in the
// columns of the other side.
func (j *join) View(names operator.ViewNames) operator.View {
	left, right := j.sides[LeftSide], j.sides[RightSide]
	columns := slices.Concat(j.rowColumns(left)[:len(left.fields)], j.rowColumns(right)[len(j.Keys):len(right.fields)])
	columns = append(columns, countColumn)
	if left.countsMatches || right.countsMatches {
		columns = append(columns, matchesColumn)
	}
	return operator.View{
		Name: "rows", Comment: "The rows that a join keeps",
		Query:   j.selectRows(left, names, columns) + "\nUNION ALL\n" + j.selectRows(right, names, columns),
		Columns: append([]operator.Column{sideColumn}, columns...),
	}
}

func (j *join) selectRows(s *side, names operator.ViewNames, columns []operator.Column) string {
	stored := j.rowColumns(s)
	items := []string{"'" + SideNames[s.number] + "'::text AS " + sideColumn.Name}
	for _, column := range columns {
		name := operator.Quote(column.Name)
		if slices.ContainsFunc(stored, func(own operator.Column) bool { return own.Name == column.Name }) {
			items = append(items, "unnest("+name+") AS "+name)
		} else {
			items = append(items, "NULL AS "+name)
		}
	}
	return "SELECT " + strings.Join(items, ",\n    ") + "\nFROM " + names.Table(s.pages.Table)
}
