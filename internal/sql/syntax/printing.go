package syntax

import (
	"fmt"
	"strings"
)

// BareQuery is a query that stands alone, without INSERT INTO.
type BareQuery struct {
	Pos
	Query *Query
}

// Inspection is a statement with which Flink's SQL client prints what it knows, such as SHOW TABLES.
type Inspection struct {
	Pos
	Keyword string
}

func (*BareQuery) statement()  {}
func (*Inspection) statement() {}

// inspection steps over such a statement. It stops at the start of another, so that a missing
// semicolon is reported and hides nothing.
func (p *parser) inspection() *Inspection {
	statement := &Inspection{Pos: p.pos(), Keyword: p.take().keyword}
	explains := statement.Keyword == "EXPLAIN"
	p.accept("CREATE")
	for !p.done() && !p.is(";") && (explains || !p.isAny("INSERT", "CREATE", "SELECT", "SET")) {
		p.take()
	}
	return statement
}

// Place returns the position's file and line, as in job.sql:12.
func (p Pos) Place() string {
	if p.offset < 0 {
		return p.src.name
	}
	place := Origin{File: p.src.name, Line: strings.Count(p.src.text[:p.offset], "\n") + 1}
	if p.src.origins != nil {
		place = p.src.origin(place.Line)
	}
	return fmt.Sprintf("%s:%d", place.File, place.Line)
}
