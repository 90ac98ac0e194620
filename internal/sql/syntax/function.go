package syntax

import (
	"slices"
	"strings"

	"pgweir/internal/sql/value"
)

// function parses a call, with the keywords that some functions take in place of commas.
func (p *parser) function() *Expr {
	pos := p.pos()
	shown := p.describeNext()
	name := strings.ToUpper(p.take().text)
	p.expect("(")
	var e *Expr
	switch name {
	case "CAST", "TRY_CAST":
		arg := p.expr()
		p.expect("AS")
		e = p.cast(pos, name, arg, p.dataType())
	case "EXTRACT", "TIMESTAMPDIFF", "TIMESTAMPADD":
		unit := p.unit()
		p.oneOf(",", "FROM")
		e = p.call(pos, name, append([]*Expr{unit}, commaList(p, p.expr)...)...)
	case "FLOOR", "CEIL", "CEILING":
		args := []*Expr{p.expr()}
		if p.accept("TO") {
			args = append(args, p.unit())
		}
		e = p.call(pos, name, args...)
	case "CURRENT_TIMESTAMP":
		e = p.clock(pos, name, value.InstantType)
	case "LOCALTIMESTAMP":
		e = p.clock(pos, name, value.TimestampType)
	case "TRIM":
		e = p.call(pos, name, p.trimArguments()...)
	case "POSITION":
		e = p.call(pos, name, p.arguments(p.sum(), "IN", "FROM")...)
	case "SUBSTRING":
		e = p.call(pos, name, p.arguments(p.expr(), "FROM", "FOR")...)
	case "OVERLAY":
		e = p.call(pos, name, p.arguments(p.expr(), "PLACING", "FROM", "FOR")...)
	case "JSON_VALUE":
		e = p.call(pos, name, p.jsonArguments()...)
	case "JSON_EXISTS":
		e = p.call(pos, name, p.jsonExistsArguments()...)
	case "JSON_QUERY":
		e = p.call(pos, name, p.jsonQueryArguments()...)
	case "JSON_OBJECT":
		e = p.jsonConstructor(pos, name, "NULL", p.jsonMember)
	case "JSON_ARRAY":
		e = p.jsonConstructor(pos, name, "ABSENT", func() []*Expr { return []*Expr{p.asJSON(p.expr())} })
	case "LISTAGG", "ARRAY_AGG", "JSON_ARRAYAGG", "JSON_OBJECTAGG":
		e = p.listCall(pos, name)
	default:
		e = p.plainCall(pos, name)
	}
	if !p.accept(")") {
		p.expected("a comma or ) in the arguments of " + shown)
	}
	if name == "FIRST_VALUE" || name == "LAST_VALUE" {
		p.accept("IGNORE", "NULLS") // as they always do
	}
	if name == "ARRAY_AGG" {
		p.nullTreatment(e)
	}
	if name == "LAG" || name == "LEAD" {
		p.accept("RESPECT", "NULLS") // as they always do
	}
	if p.is("IGNORE", "NULLS", "OVER") || p.is("RESPECT", "NULLS", "OVER") {
		p.fail("%s NULLS is not supported for %s; FIRST_VALUE and LAST_VALUE always pass over NULLs, and LAG and LEAD never do", p.peek(0).keyword, name)
	}
	if p.is("WITHIN", "GROUP") {
		p.fail(noListOrder, name)
	}
	if p.accept("FILTER", "(") {
		p.expect("WHERE")
		e.Filter = p.expr()
		p.expect(")")
	}
	if p.accept("OVER") {
		e.Over = p.over()
	}
	return e
}

// clock parses the precision that the clock may be read to.
func (p *parser) clock(pos Pos, name string, typed func(precision int) value.Type) *Expr {
	if p.is(")") {
		return p.call(pos, name)
	}
	return p.cast(pos, "CAST", p.call(pos, name), Type{Type: typed(p.integer("the precision of a time", 0, maxTimePrecision))})
}

func (p *parser) plainCall(pos Pos, name string) *Expr {
	if p.is(")") || name == "COUNT" && p.accept("*") {
		return p.call(pos, name)
	}
	distinct := !p.accept("ALL") && p.accept("DISTINCT")
	e := p.call(pos, name, commaList(p, p.expr)...)
	e.Distinct = distinct
	return e
}

// arguments parses those after the first, each after its keyword or a comma.
func (p *parser) arguments(first *Expr, keywords ...string) []*Expr {
	args := []*Expr{first}
	for _, word := range keywords {
		if !p.accept(word) && !p.accept(",") {
			break
		}
		args = append(args, p.expr())
	}
	return args
}

func (p *parser) unit() *Expr {
	if t := p.peek(0); t.kind != tokenWord && t.kind != tokenString {
		p.expected("a unit of time such as HOUR")
	}
	return keyword(p.pos(), singular(strings.TrimPrefix(strings.ToUpper(p.take().text), "SQL_TSI_")))
}

func singular(unit string) string { return strings.TrimSuffix(unit, "S") }

func (p *parser) trimArguments() []*Expr {
	side := keyword(p.pos(), "BOTH")
	characters := keyword(p.pos(), " ")
	if p.isAny("BOTH", "LEADING", "TRAILING") {
		side = keyword(p.pos(), p.take().keyword)
	}
	if p.accept("FROM") {
		return []*Expr{side, characters, p.expr()}
	}
	first := p.expr()
	if p.accept("FROM") {
		return []*Expr{side, first, p.expr()}
	}
	return []*Expr{side, characters, first}
}

func (p *parser) jsonArguments() []*Expr {
	args := commaList(p, p.expr)
	if p.is(")") {
		return args
	}
	pos := p.pos()
	returning := constant(pos, value.Null, value.StringType)
	if p.accept("RETURNING") {
		returning.Type = p.dataType()
	}
	onEmpty := []*Expr{keyword(pos, "NULL"), null(pos)}
	onError := onEmpty
	for p.isAny("NULL", "ERROR", "DEFAULT") {
		behaviour := []*Expr{keyword(pos, p.peek(0).keyword), null(pos)}
		if p.take().keyword == "DEFAULT" {
			behaviour[1] = p.expr()
		}
		p.expect("ON")
		if p.oneOf("EMPTY", "ERROR") == "EMPTY" {
			onEmpty = behaviour
		} else {
			onError = behaviour
		}
	}
	return slices.Concat(args, []*Expr{returning}, onEmpty, onError)
}

// jsonConstructor parses the parts of a JSON_OBJECT or JSON_ARRAY. What becomes of NULL is the call's first argument.
func (p *parser) jsonConstructor(pos Pos, name, onNull string, part func() []*Expr) *Expr {
	var args []*Expr
	if !p.is(")") && !p.is("NULL", "ON") && !p.is("ABSENT", "ON") {
		args = slices.Concat(commaList(p, part)...)
	}
	return p.call(pos, name, append([]*Expr{keyword(pos, p.onNull(onNull))}, args...)...)
}

// onNull parses NULL ON NULL or ABSENT ON NULL, if either follows, and returns the first word.
func (p *parser) onNull(otherwise string) string {
	if !p.isAny("NULL", "ABSENT") {
		return otherwise
	}
	word := p.take().keyword
	p.expect("ON")
	p.expect("NULL")
	return word
}

func (p *parser) jsonMember() []*Expr {
	if !p.is("KEY", "VALUE") { // a column can be called key
		p.accept("KEY")
	}
	key := p.expr()
	p.oneOf("VALUE", ":", ",")
	return []*Expr{key, p.asJSON(p.expr())}
}

// asJSON makes JSON text of a value, unless it is a constructor's.
func (p *parser) asJSON(e *Expr) *Expr {
	if e.Kind == Call && slices.Contains([]string{"JSON", "JSON_OBJECT", "JSON_ARRAY", "JSON_OBJECTAGG", "JSON_ARRAYAGG"}, e.Text) {
		return e
	}
	return p.call(e.Pos, "JSON_STRING", e)
}
