package statement

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"
)

var functions = template.FuncMap{
	"ident":   Ident,
	"literal": Literal,
	"names":   Names,
	"unnest":  Unnest,
	"concat":  slices.Concat[[]Column],
	"add":     func(a, b int) int { return a + b },
	// Four such prefixes fit an index's entry, whatever their characters.
	"prefix": func(text string) string { return "left(" + text + "::text, 120)" },
	"stored": func(table string, column Column) string {
		return fmt.Sprintf("CAST(%s.%s AS %s)", table, Ident(column.Name), column.Stored)
	},
}

// Template is a statement whose text depends on a value of type Data.
type Template[Data any] struct{ parsed *template.Template }

// Parse reads a template, with the fragments that it includes. It is for package
// variables, and panics on a syntax error or a fragment that is missing.
func Parse[Data any](text string, fragments ...string) *Template[Data] {
	parsed := template.Must(template.New("").Funcs(functions).Parse(text))
	for _, fragment := range fragments {
		template.Must(parsed.New("fragments").Parse(fragment))
	}
	for _, include := range includePattern.FindAllStringSubmatch(text+strings.Join(fragments, ""), -1) {
		if parsed.Lookup(include[1]) == nil {
			panic(fmt.Sprintf("no SQL fragment is named %q", include[1]))
		}
	}
	return &Template[Data]{parsed}
}

// includePattern finds the names of included fragments, which text/template looks up only as it runs.
var includePattern = regexp.MustCompile(`\{\{-? *template "([^"]*)"`)

// Render fills in the statement. Only a fault in the template can make that fail. The
// text that Render then returns fails as SQL, with the cause in it.
func (t *Template[Data]) Render(data Data) string {
	var sql strings.Builder
	if err := t.parsed.Execute(&sql, data); err != nil {
		return Literal(err.Error())
	}
	return strings.TrimSpace(sql.String())
}

// Expand returns a statement that is the same for every job, with its fragments put in.
func Expand(text string, fragments ...string) string {
	return Parse[struct{}](text, fragments...).Render(struct{}{})
}
