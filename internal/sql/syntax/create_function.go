package syntax

import "pgweir/internal/sql/value"

// The languages of users' functions.
const (
	Postgres = "POSTGRES"
	Python   = "PYTHON"
)

// CreateFunction is CREATE FUNCTION.
type CreateFunction struct {
	Creation
	System     bool         // it takes the place of a built-in function of its name
	Parameters []value.Type // nil if they are not declared, and so are the types of each call's arguments
	Result     value.Type   // for a table function, the ROW of its columns
	IsTable    bool
	Volatile   bool // NOT DETERMINISTIC
	Body       Name // what follows AS
	Language   string
}

func (*CreateFunction) statement() {}

// createFunction parses what follows CREATE [OR REPLACE] [TEMPORARY].
func (p *parser) createFunction(c Creation) *CreateFunction {
	f := &CreateFunction{Creation: c, System: p.accept("SYSTEM")}
	p.expect("FUNCTION")
	f.IfNotExists = p.accept("IF", "NOT", "EXISTS")
	f.Name = p.path()
	if p.accept("(", ")") {
		f.Parameters = []value.Type{}
	} else if p.is("(") {
		f.Parameters = parenthesized(p, func() value.Type { return p.dataType().Type })
	}
	if !p.accept("RETURNS") {
		p.fail("a function is declared as f(BIGINT) RETURNS STRING AS 'schema.name' LANGUAGE POSTGRES, or with udf in a .py job file; " +
			"user-defined functions in Java or Scala are not supported")
	}
	f.IsTable = p.accept("TABLE")
	if f.IsTable {
		f.Result = p.nestedType("ROW")
	} else {
		f.Result = p.dataType().Type
	}
	f.Volatile = p.accept("NOT", "DETERMINISTIC")
	p.accept("DETERMINISTIC")
	p.expect("AS")
	f.Body = Name{Pos: p.pos(), Text: p.text()}
	p.expect("LANGUAGE")
	f.Language = p.oneOf(Postgres, Python)
	return f
}

// dropFunction parses what follows DROP [TEMPORARY]. It has no effect, as a function is declared for the whole job.
func (p *parser) dropFunction() {
	p.accept("SYSTEM")
	p.expect("FUNCTION")
	p.accept("IF", "EXISTS")
	p.path()
}
