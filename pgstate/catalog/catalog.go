package catalog

import (
	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// Table is what Postgres' catalog says of a table.
type Table struct {
	Schema, Name string // the schema is where it is, or would be created
	Kind         string // its relkind
	OID          uint32 // 0 if it is missing
	HasSchema    bool   // its schema exists
	Columns      []Column
}

// Column is what the catalog says of a column.
type Column struct {
	Name      string
	OID       uint32 // of its type, or of a domain's base type
	typeName  string
	Category  string // its type's, such as CategoryNumber
	Required  bool   // a row must give it a value
	Identity  bool   // it is GENERATED ALWAYS AS IDENTITY, so a row may not give it a value
	Computed  bool   // it is GENERATED ALWAYS AS an expression, so a row may not either
	defaulted bool
	primary   bool     // it is in the primary key
	Denied    []string // the rights asked about that this role lacks

	BaseName       string // of the type with that OID
	BaseType       string // the same in SQL, with its modifier
	Modifier       int    // such as its precision; -1 if it has none
	LooseCollation string // in SQL, if its collation takes different bytes for equal
}

// Exists reports whether the table was found.
func (t *Table) Exists() bool { return t.OID != 0 }

// Quoted returns the table's name in SQL, with its schema.
func (t *Table) Quoted() string { return statement.Ident(t.Schema, t.Name) }

// Column finds the column that a name in a job file means.
func (t *Table) Column(name string) *Column {
	for i := range t.Columns {
		if t.Columns[i].Name == plan.Fold(name) {
			return &t.Columns[i]
		}
	}
	return nil
}

// Find looks a table up in a schema, or given "" on the search path. Each column lists
// those of the rights that this role lacks. A missing table is no error.
func Find(tx *db.Tx, schema, name string, rights []string) (*Table, error) {
	t := &Table{Name: name}
	err := tx.Query(findTableSQL, []any{schema, name}, []any{&t.Schema, &t.Kind, &t.OID, &t.HasSchema}, nil)
	if err != nil || !t.Exists() {
		return t, err
	}
	var column Column
	targets := []any{
		&column.Name, &column.OID, &column.typeName, &column.Category, &column.Required,
		&column.Identity, &column.Computed, &column.defaulted, &column.primary, &column.Denied,
		&column.BaseName, &column.BaseType, &column.Modifier, &column.LooseCollation,
	}
	err = tx.Query(readColumnsSQL, []any{t.OID, rights}, targets, func() { t.Columns = append(t.Columns, column) })
	return t, err
}

// Postgres' categories of types.
const (
	CategoryArray   = "A"
	CategoryBoolean = "B"
	CategoryTime    = "D"
	CategoryNumber  = "N"
	categoryString  = "S"
)

// IntegerOIDs lists Postgres' integer types.
var IntegerOIDs = []uint32{pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID}

var numberOIDs = append([]uint32{pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID}, IntegerOIDs...)
