package statement

import (
	"slices"
	"strings"

	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
)

// Column is a column of a table, and the type that its values travel in.
type Column struct {
	Name    string
	Type    pgwire.Type
	Comment string
	Stored  string // in a user's table, the type that it has there
	Parsed  bool   // Postgres makes that type from our text only if told to
	// IndexedByPrefix is set for text of any length, of which an index has only the start.
	IndexedByPrefix bool
}

// NewColumn returns a column in the Postgres type that t has by default.
func NewColumn(name string, t value.Type, comment string) Column {
	return Column{Name: name, Type: pgwire.For(t), Comment: comment}
}

// TypesOf returns the type that each column's values travel in.
func TypesOf(columns []Column) []pgwire.Type {
	types := make([]pgwire.Type, len(columns))
	for i, column := range columns {
		types[i] = column.Type
	}
	return types
}

// Pick returns the items at some positions, such as the columns of a key.
func Pick[T any](all []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = all[position]
	}
	return picked
}

// Relation is a table, as the statements see it.
type Relation struct {
	Name       string // quoted, with its schema
	Comment    string
	Columns    []Column
	Keys       []Column
	Mutable    []Column
	Indexes    [][]Column
	Fillfactor int
	KeepNewest bool

	BareName string // the name alone
	rendered map[*Template[*Relation]]string
}

// OwnRelation names a table in the schema pgweir.
func OwnRelation(name, comment string) *Relation {
	return &Relation{Name: Ident("pgweir", name), BareName: name, Comment: comment, Fillfactor: 100}
}

// SQL returns a statement on the table, which it renders only once.
func (r *Relation) SQL(template *Template[*Relation]) string {
	if r.rendered == nil {
		r.rendered = map[*Template[*Relation]]string{}
	}
	if r.rendered[template] == "" {
		r.rendered[template] = template.Render(r)
	}
	return r.rendered[template]
}

// ColumnsFor returns the columns that an operator has declared.
func ColumnsFor(declared []operator.Column) []Column {
	columns := make([]Column, len(declared))
	for i, c := range declared {
		columns[i] = Column{Name: c.Name, Type: pgwire.ForState(c.Type), Comment: c.Comment}
		if c.Element != nil {
			element := pgwire.ForState(*c.Element)
			columns[i].Type = element.Array()
		}
	}
	return columns
}

// ArrayColumns returns the columns into which the table packs rows.
func (r *Relation) ArrayColumns() []Column {
	return slices.DeleteFunc(slices.Clone(r.Columns), func(c Column) bool { return !strings.HasSuffix(c.Type.Name, "[]") })
}

// MaxIndexColumns is how many columns an index may have in Postgres, as it is normally built.
const MaxIndexColumns = 32
