package syntax

// listCall parses the arguments of an aggregate that makes a list. Those that can keep NULL
// take NULL or ABSENT first, as JSON_ARRAY does.
func (p *parser) listCall(pos Pos, name string) *Expr {
	distinct := !p.accept("ALL") && p.accept("DISTINCT")
	var e *Expr
	switch name {
	case "LISTAGG":
		e = p.call(pos, name, commaList(p, p.expr)...)
	case "ARRAY_AGG":
		e = p.call(pos, name, keyword(pos, "NULL"), p.expr())
		p.nullTreatment(e)
	case "JSON_ARRAYAGG":
		item := p.expr()
		e = p.call(pos, name, keyword(pos, p.onNull("ABSENT")), item, p.asJSON(item))
	default:
		member := p.jsonMember()
		e = p.call(pos, name, keyword(pos, p.onNull("NULL")), member[0], member[1])
	}
	if p.is("ORDER", "BY") {
		p.fail(noListOrder, name)
	}
	e.Distinct = distinct
	return e
}

const noListOrder = "%s takes no ORDER BY or WITHIN GROUP, as in Flink; its values are in the order of event time, and ARRAY_SORT sorts an array"

// nullTreatment parses IGNORE NULLS or RESPECT NULLS, if a call of ARRAY_AGG has one.
func (p *parser) nullTreatment(call *Expr) {
	if p.accept("IGNORE", "NULLS") {
		call.Args[0] = keyword(call.Pos, "ABSENT")
	} else {
		p.accept("RESPECT", "NULLS")
	}
}
