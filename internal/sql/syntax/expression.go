package syntax

import (
	"encoding/hex"

	"pgweir/internal/sql/value"
)

func (p *parser) call(pos Pos, name string, args ...*Expr) *Expr {
	e := &Expr{Pos: pos, Kind: Call, Text: name, Args: args}
	for _, arg := range args {
		e.height = max(e.height, arg.height+1)
	}
	if e.height > MaxHeight {
		p.failAt(pos, "this expression chains more than %d operators; shorten it, with IN or a lookup table", MaxHeight)
	}
	return e
}

func (p *parser) cast(pos Pos, name string, arg *Expr, to Type) *Expr {
	e := p.call(pos, name, arg)
	e.Kind = Cast
	e.Type = to
	return e
}

func constant(pos Pos, v value.Value, t value.Type) *Expr {
	return &Expr{Pos: pos, Kind: Constant, Value: v, Type: Type{Type: t}}
}

func keyword(pos Pos, word string) *Expr { return constant(pos, value.String(word), value.StringType) }

func null(pos Pos) *Expr { return constant(pos, value.Null, value.NullType) }

// chain parses operands with operators between them, binding to the left.
func (p *parser) chain(operand func() *Expr, operators ...string) *Expr {
	e := operand()
	for p.isAny(operators...) {
		e = p.call(p.pos(), p.take().keyword, e, operand())
	}
	return e
}

func (p *parser) expr() *Expr {
	defer p.nest()()
	return p.chain(p.conjunction, "OR")
}

func (p *parser) conjunction() *Expr { return p.chain(p.negation, "AND") }

func (p *parser) negation() *Expr {
	pos := p.pos()
	if p.accept("NOT") {
		defer p.nest()()
		return p.call(pos, "NOT", p.negation())
	}
	return p.comparison()
}

func (p *parser) comparison() *Expr {
	e := p.membership()
	for {
		switch pos := p.pos(); {
		case p.is("=", "="):
			p.fail("SQL compares with one =, not ==")
		case p.accept("!="):
			e = p.compared(pos, "<>", e)
		case p.isAny("=", "<>", "<", "<=", ">", ">="):
			e = p.compared(pos, p.take().keyword, e)
		case p.accept("IS"):
			e = p.isPredicate(pos, e)
		default:
			return e
		}
	}
}

// opposites has, for each comparison, the one that is TRUE where it is FALSE.
var opposites = map[string]string{"=": "<>", "<>": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

// compared parses the right side of a comparison.
func (p *parser) compared(pos Pos, operator string, left *Expr) *Expr {
	if !p.isAny("ANY", "SOME", "ALL") || p.peek(1).keyword != "(" || !p.isQuery(1) {
		return p.call(pos, operator, left, p.membership())
	}
	if p.take().keyword == "ALL" {
		return p.call(pos, "NOT", p.subqueryExpr(pos, opposites[operator], left))
	}
	return p.subqueryExpr(pos, operator, left)
}

func (p *parser) subqueryExpr(pos Pos, text string, args ...*Expr) *Expr {
	e := p.call(pos, text, args...)
	e.Kind = Subquery
	e.Query = p.subquery()
	return e
}

func (p *parser) isPredicate(pos Pos, e *Expr) *Expr {
	name := "IS "
	if p.accept("NOT") {
		name = "IS NOT "
	}
	switch {
	case p.accept("DISTINCT", "FROM"):
		return p.call(pos, name+"DISTINCT FROM", e, p.membership())
	case p.accept("UNKNOWN"):
		return p.call(pos, name+"NULL", e)
	case p.accept("JSON"):
		shape := keyword(pos, "VALUE")
		if p.isAny("VALUE", "OBJECT", "ARRAY", "SCALAR") {
			shape = keyword(pos, p.take().keyword)
		}
		e = p.call(pos, "IS JSON", e, shape)
		if name == "IS NOT " {
			return p.call(pos, "NOT", e)
		}
		return e
	}
	return p.call(pos, name+p.oneOf("NULL", "TRUE", "FALSE"), e)
}

func (p *parser) membership() *Expr {
	e := p.sum()
	pos := p.pos()
	negated := p.accept("NOT")
	switch {
	case p.accept("IN"):
		e = p.in(pos, e)
	case p.accept("BETWEEN"):
		e = p.between(pos, e)
	case p.accept("LIKE"):
		e = p.match(pos, "LIKE", e)
	case p.accept("SIMILAR", "TO"):
		e = p.match(pos, "SIMILAR TO", e)
	case p.accept("OVERLAPS"):
		e = p.overlaps(pos, e)
	case p.isAny("ILIKE", "RLIKE"):
		p.fail("%s is not supported; use LIKE, REGEXP or comparisons", p.peek(0).keyword)
	case negated:
		p.expected("IN, BETWEEN or LIKE after NOT")
	}
	if negated {
		return p.call(pos, "NOT", e)
	}
	return e
}

func (p *parser) in(pos Pos, e *Expr) *Expr {
	if p.isSubquery() {
		return p.subqueryExpr(pos, "=", e)
	}
	return p.call(pos, "IN", append([]*Expr{e}, parenthesized(p, p.expr)...)...)
}

func (p *parser) between(pos Pos, e *Expr) *Expr {
	symmetric := !p.accept("ASYMMETRIC") && p.accept("SYMMETRIC")
	low := p.sum()
	p.expect("AND")
	high := p.sum()
	if symmetric {
		return p.call(pos, "OR", p.call(pos, "BETWEEN", e, low, high), p.call(pos, "BETWEEN", e, high, low))
	}
	return p.call(pos, "BETWEEN", e, low, high)
}

func (p *parser) overlaps(pos Pos, first *Expr) *Expr {
	var times []*Expr
	for _, period := range []*Expr{first, p.sum()} {
		if period.Kind != Call || period.Text != "ROW" || len(period.Args) != 2 {
			p.failAt(pos, "write (start, end) OVERLAPS (start, end), where an end may be an INTERVAL")
		}
		times = append(times, period.Args...)
	}
	return p.call(pos, "OVERLAPS", times...)
}

func (p *parser) match(pos Pos, name string, e *Expr) *Expr {
	args := []*Expr{e, p.sum()}
	if p.accept("ESCAPE") {
		args = append(args, p.sum())
	}
	return p.call(pos, name, args...)
}

func (p *parser) sum() *Expr { return p.chain(p.product, "+", "-") }

func (p *parser) product() *Expr { return p.chain(p.signed, "*", "/", "%", "||") }

func (p *parser) signed() *Expr {
	if !p.isAny("-", "+") {
		return p.postfix()
	}
	defer p.nest()()
	pos := p.pos()
	switch {
	case p.take().keyword == "+":
		return p.signed()
	case p.peek(0).kind == tokenNumber:
		return &Expr{Pos: pos, Kind: Number, Text: "-" + p.take().text}
	default:
		return p.call(pos, "-", p.signed())
	}
}

func (p *parser) postfix() *Expr {
	e := p.primary()
	for {
		switch pos := p.pos(); {
		case p.accept("["):
			e = p.call(pos, "ITEM", e, p.expr())
			p.expect("]")
		case !p.is(".", "*") && p.accept("."):
			field := p.anyName()
			e = p.call(field.Pos, "FIELD", e, keyword(field.Pos, field.Text))
		default:
			return e
		}
	}
}

func (p *parser) primary() *Expr {
	pos := p.pos()
	t := p.peek(0)
	next := p.peek(1)
	switch {
	case t.kind == tokenNumber:
		return &Expr{Pos: pos, Kind: Number, Text: p.take().text}
	case t.kind == tokenString:
		return &Expr{Pos: pos, Kind: String, Text: p.take().text}
	case p.accept("NULL"):
		return null(pos)
	case p.isAny("TRUE", "FALSE"):
		return constant(pos, value.Bool(p.take().keyword == "TRUE"), value.BooleanType)
	case p.is("EXISTS", "("):
		return p.subqueryExpr(pos, p.take().keyword)
	case p.isSubquery():
		return p.subqueryExpr(pos, "SCALAR")
	case p.isAny("SELECT", "WITH"):
		p.fail("a subquery needs parentheses of its own around it")
	case p.is("("):
		items := parenthesized(p, p.expr)
		if len(items) > 1 {
			return p.call(pos, "ROW", items...)
		}
		return items[0]
	case p.accept("CASE"):
		return p.caseExpression(pos)
	case t.keyword == "INTERVAL" && (next.kind == tokenString || next.kind == tokenNumber || next.keyword == "-"):
		return p.interval()
	case p.isAny("DATE", "TIME", "TIMESTAMP") && next.kind == tokenString:
		return p.timeLiteral()
	case t.keyword == "X" && next.kind == tokenString:
		p.take()
		bytes, err := hex.DecodeString(p.text())
		if err != nil {
			p.failAt(pos, "X'...' must hold pairs of hexadecimal digits")
		}
		return constant(pos, value.Bytes(bytes), value.BytesType)
	case p.accept("ARRAY", "["), p.accept("MAP", "["):
		e := p.call(pos, t.keyword, commaList(p, p.expr)...)
		p.expect("]")
		return e
	case next.keyword == "(" && (p.isName() || p.isAny("LEFT", "RIGHT")):
		return p.function()
	case p.isName():
		e := &Expr{Pos: pos, Kind: Reference, Path: p.path()}
		if len(e.Path) == 1 {
			e.Text = t.keyword
		}
		return e
	case t.kind == tokenWord:
		p.fail("expected an expression, but found the keyword %s; if it is a column, put it in `backticks`", p.describeNext())
	}
	p.expected("an expression")
	return null(pos)
}

func (p *parser) caseExpression(pos Pos) *Expr {
	var subject *Expr
	if !p.is("WHEN") {
		subject = p.expr()
	}
	var args []*Expr
	for args == nil || p.is("WHEN") {
		p.expect("WHEN")
		var condition *Expr
		if subject == nil {
			condition = p.expr()
		} else {
			condition = p.call(p.pos(), "IN", append([]*Expr{subject}, commaList(p, p.expr)...)...)
		}
		p.expect("THEN")
		args = append(args, condition, p.expr())
	}
	otherwise := null(pos)
	if p.accept("ELSE") {
		otherwise = p.expr()
	}
	p.expect("END")
	return p.call(pos, "CASE", append(args, otherwise)...)
}
