package syntax

import (
	"strings"

	"pgweir/internal/sql/value"
)

// Statement is a *Set, *Reset, *Use, *CreateTable, *CreateView, *Drop or
// *Insert. Statements without effect, such as ADD JAR, are left out.
type Statement interface{ statement() }

func (*Set) statement()         {}
func (*Reset) statement()       {}
func (*Use) statement()         {}
func (*CreateTable) statement() {}
func (*CreateView) statement()  {}
func (*Drop) statement()        {}
func (*Insert) statement()      {}

// Name is an identifier.
type Name struct {
	Pos
	Text string
}

// Path is a name with those that qualify it, as in catalog.database.table.
type Path []Name

// Last returns the name without its qualifiers.
func (p Path) Last() Name { return p[len(p)-1] }

func (p Path) String() string {
	parts := make([]string, len(p))
	for i, name := range p {
		parts[i] = name.Text
	}
	return strings.Join(parts, ".")
}

// Option is 'key' = 'value'. A ${VAR} in it is as written.
type Option struct {
	Key, Value       string
	KeyPos, ValuePos Pos
}

// Set is SET 'key' = 'value'.
type Set struct{ Option }

// Reset is RESET 'key', or without a Key a RESET of everything.
type Reset struct{ Key Name }

// Use is USE database or USE CATALOG catalog.
type Use struct {
	Path    Path
	Catalog bool
}

// Creation is what CREATE TABLE and CREATE VIEW share.
type Creation struct {
	Name                            Path
	Replace, IfNotExists, Temporary bool
}

// CreateTable is CREATE TABLE.
type CreateTable struct {
	Creation
	Columns   []*Column
	Key       []Name
	Watermark *Watermark
	Options   []Option
	Like      *Like
	As        *Query
}

// Column is a physical, computed or metadata column.
type Column struct {
	Name     Name
	Type     value.Type // unless Computed
	NotNull  bool
	Computed *Expr
	Metadata string // the METADATA key
	Virtual  bool
}

// Watermark is WATERMARK FOR Column AS Expr.
type Watermark struct {
	Column Name
	Expr   *Expr
}

// Like is the LIKE clause of CREATE TABLE.
type Like struct {
	Table    Path
	Excluded map[string]bool // of CONSTRAINTS, GENERATED, METADATA, OPTIONS and WATERMARKS
}

// CreateView is CREATE VIEW.
type CreateView struct {
	Creation
	Columns []Name
	Query   *Query
}

// Drop is DROP TABLE or DROP VIEW.
type Drop struct {
	Name     Path
	IfExists bool
}

// Insert is INSERT INTO.
type Insert struct {
	Pos
	Table   Path
	Hints   []Option
	Columns []Name
	Query   *Query
	Shown   bool // it stands for a BareQuery whose rows are printed
	// OnConflict is the word after ON CONFLICT DO: ERROR, NOTHING or DEDUPLICATE. It may be nil.
	OnConflict *Name
}

// ExprKind tells the forms of an expression apart.
type ExprKind uint8

// The forms of an expression, with the fields that each fills.
const (
	Reference ExprKind = iota // Path; Text is its upper case if it is one bare word
	Star                      // Path, which may be empty
	Number                    // Text
	String                    // Text, with ${VAR} as written
	Constant                  // Value and Type
	Call                      // Text is the function or operator in upper case; Args
	Cast                      // Text is CAST or TRY_CAST; Args and Type
	// Subquery has a Query. Text is SCALAR or EXISTS; or else the comparison that Args[0] must
	// pass with some row of the query, which is "=" for IN.
	Subquery
)

// Expr is an expression. Special forms such as CASE and EXTRACT are calls, with
// their keywords as STRING constants.
type Expr struct {
	Pos
	Kind     ExprKind
	Text     string
	Path     Path
	Args     []*Expr
	Value    value.Value
	Type     Type
	Distinct bool
	Filter   *Expr
	Over     *Over
	Query    *Query
	height   int
}

// Type is a type with the length of its text, which only CAST heeds.
type Type struct {
	value.Type
	Length  int  // of CHAR(n) and VARCHAR(n); else 0
	Padded  bool // CHAR(n)
	NotNull bool
}
