package syntax

import "pgweir/internal/sql/value"

// jsonExistsArguments parses those of JSON_EXISTS. Any ON ERROR gives a third.
func (p *parser) jsonExistsArguments() []*Expr {
	args := commaList(p, p.expr)
	if p.isAny("TRUE", "FALSE", "UNKNOWN", "ERROR") {
		args = append(args, keyword(p.pos(), p.take().keyword))
		p.expect("ON")
		p.expect("ERROR")
	}
	return args
}

// jsonQueryArguments parses those of JSON_QUERY. With any clause, all four become arguments.
func (p *parser) jsonQueryArguments() []*Expr {
	args := commaList(p, p.expr)
	if p.is(")") {
		return args
	}
	pos := p.pos()
	returning := constant(pos, value.Null, value.StringType)
	if p.accept("RETURNING") {
		returning.Type = p.dataType()
	}
	wrapper := p.jsonWrapper()
	behaviours := map[string]string{"EMPTY": "NULL", "ERROR": "NULL"}
	for p.isAny("NULL", "ERROR", "EMPTY") {
		behaviour := p.take().keyword
		if behaviour == "EMPTY" {
			behaviour += " " + p.oneOf("ARRAY", "OBJECT")
		}
		p.expect("ON")
		behaviours[p.oneOf("EMPTY", "ERROR")] = behaviour
	}
	return append(args, returning, keyword(pos, wrapper), keyword(pos, behaviours["EMPTY"]), keyword(pos, behaviours["ERROR"]))
}

func (p *parser) jsonWrapper() (wrapper string) {
	switch {
	case p.accept("WITH", "CONDITIONAL"):
		wrapper = "CONDITIONAL"
	case p.accept("WITH", "UNCONDITIONAL"), p.accept("WITH"):
		wrapper = "UNCONDITIONAL"
	case p.accept("WITHOUT"):
		wrapper = "WITHOUT"
	default:
		return "WITHOUT"
	}
	p.accept("ARRAY")
	p.expect("WRAPPER")
	return wrapper
}
