package statement

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/pgwire"
)

// Ident quotes a name, or the parts of a qualified one.
func Ident(parts ...string) string { return pgx.Identifier(parts).Sanitize() }

// Literal quotes text, whatever the server's standard_conforming_strings.
func Literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(pgwire.Printable(text)) + "'"
}

// Names lists the columns' quoted names.
func Names(columns []Column) string {
	quoted := make([]string, len(columns))
	for i, column := range columns {
		quoted[i] = Ident(column.Name)
	}
	return strings.Join(quoted, ", ")
}

// Unnest is a select list that turns array parameters, from the given number on,
// into rows. In FROM, unnest would first store them all.
func Unnest(first int, columns []Column) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = fmt.Sprintf("unnest($%d::%s[]) AS %s", first+i, column.Type.Name, Ident(column.Name))
	}
	return strings.Join(items, ", ")
}
