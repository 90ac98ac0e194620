package operator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/sql/value"
)

// Viewer is an Operator whose open windows or packed rows people can read in psql.
type Viewer interface {
	View(names ViewNames) View
}

// ViewNames is what a view's query needs to know of the database.
type ViewNames struct {
	Table  func(*Table) string // quoted, with the schema
	Closed string              // an expression for the last window end that the watermark has closed
}

// View is a query for people. No operator depends on it.
type View struct {
	// Name follows the job and the stage in the view's name, and Comment says what it shows. Both
	// are empty in a view of open windows.
	Name, Comment string

	Query   string
	Columns []Column // their types are not used
}

// Quote returns a column's name as SQL.
func Quote(name string) string { return pgx.Identifier{name}.Sanitize() }

// ViewBuilder gathers the select list that all views of open windows have.
type ViewBuilder struct {
	items   []string
	columns []Column
}

func (b *ViewBuilder) add(sql, name, comment string) {
	b.items = append(b.items, sql+" AS "+Quote(name))
	b.columns = append(b.columns, Column{Name: name, Comment: comment})
}

// AddWindow adds the window_start and window_end of a table.
func (b *ViewBuilder) AddWindow(table string) {
	b.add(table+".window_start", "window_start", "The window's start.")
	b.add(table+".window_end", "window_end", "The window's end.")
}

// AddKeys adds a table's KeyColumns, and returns them as SQL.
func (b *ViewBuilder) AddKeys(table string, keys []value.Field) (sql []string) {
	for _, key := range KeyColumns(keys) {
		sql = append(sql, table+"."+Quote(key.Name))
		b.add(sql[len(sql)-1], key.Name, key.Comment)
	}
	return sql
}

// AddAggregate adds the result of the call at some position. Add the keys first.
func (b *ViewBuilder) AddAggregate(position int, name, sql string) {
	if Reserved(name) || slices.ContainsFunc(b.columns, func(c Column) bool { return c.Name == name }) {
		name = fmt.Sprintf("a%d_%s", position+1, name)
	}
	b.add(sql, name, "The aggregate, over the events so far.")
}

// AddRowCount adds the number of a group's rows.
func (b *ViewBuilder) AddRowCount(sql string) {
	b.add(sql, "row_count", "How many rows the group holds so far.")
}

// Build returns the view, given its query from FROM on.
func (b *ViewBuilder) Build(rest string) View {
	return View{Query: "SELECT " + strings.Join(b.items, ",\n    ") + "\n" + rest, Columns: b.columns}
}
