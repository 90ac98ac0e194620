package pgstate

import (
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
)

//go:embed sql/*.sql
var sqlFiles embed.FS

// statements holds all SQL by name. Whatever a user named reaches it through
// ident or literal, and data travels only as parameters.
var statements = template.Must(template.New("").Funcs(template.FuncMap{
	"ident":    ident,
	"literal":  literal,
	"names":    names,
	"unnest":   unnest,
	"concat":   slices.Concat[[]column],
	"add":      func(a, b int) int { return a + b },
	"interval": func(millis int64) string { return fmt.Sprintf("interval '%d milliseconds'", millis) },
	"stored": func(table string, c column) string {
		return fmt.Sprintf("CAST(%s.%s AS %s)", table, ident(c.Name), c.Stored)
	},
}).ParseFS(sqlFiles, "sql/*.sql"))

// render fills in a statement. Only a fault in a template can make that fail, and
// the text it then returns fails as SQL, with the cause in it.
func render[T any](name string, data T) string {
	var sql strings.Builder
	if err := statements.ExecuteTemplate(&sql, name, data); err != nil {
		return literal(err.Error())
	}
	return strings.TrimSpace(sql.String())
}

var fixedStatements sync.Map

// fixed returns a statement that is the same for every job.
func fixed(name string) string {
	known, _ := fixedStatements.Load(name)
	sql, ok := known.(string)
	if !ok {
		sql = render(name, struct{}{})
		fixedStatements.Store(name, sql)
	}
	return sql
}

func ident(parts ...string) string { return pgx.Identifier(parts).Sanitize() }

func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(pgwire.Printable(text)) + "'"
}

func names(columns []column) string {
	quoted := make([]string, len(columns))
	for i, c := range columns {
		quoted[i] = ident(c.Name)
	}
	return strings.Join(quoted, ", ")
}

// unnest is a select list that turns array parameters, from the given number on,
// into rows. In FROM, unnest would first store them all.
func unnest(first int, columns []column) string {
	items := make([]string, len(columns))
	for i, c := range columns {
		items[i] = fmt.Sprintf("unnest($%d::%s[]) AS %s", first+i, c.Type.Name, ident(c.Name))
	}
	return strings.Join(items, ", ")
}

// column is a column of a table, and the type that its values travel in.
type column struct {
	Name    string
	Type    pgwire.Type
	Comment string
	Stored  string // in a user's table, the type that it has there
	Parsed  bool   // Postgres makes that type from our text only if told to
}

func newColumn(name string, t value.Type, comment string) column {
	return column{Name: name, Type: pgwire.For(t), Comment: comment}
}

func typesOf(columns []column) []pgwire.Type {
	types := make([]pgwire.Type, len(columns))
	for i, c := range columns {
		types[i] = c.Type
	}
	return types
}

func pick[T any](all []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = all[position]
	}
	return picked
}

// relation is a table, as the statements see it.
type relation struct {
	Name       string // quoted, with its schema
	Comment    string
	Columns    []column
	Keys       []column
	Partials   []column
	Indexes    [][]column
	Fillfactor int
	KeepNewest bool

	bare     string // the name alone
	rendered map[string]string
}

// ownRelation names a table in the schema pgweir.
func ownRelation(name, comment string) *relation {
	return &relation{Name: ident("pgweir", name), bare: name, Comment: comment, Fillfactor: 100}
}

// sql returns a statement on the table.
func (r *relation) sql(name string) string {
	if r.rendered == nil {
		r.rendered = map[string]string{}
	}
	if r.rendered[name] == "" {
		r.rendered[name] = render(name, r)
	}
	return r.rendered[name]
}
