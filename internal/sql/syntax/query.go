package syntax

// isQuery reports whether a query, perhaps in parentheses, starts some tokens ahead.
func (p *parser) isQuery(ahead int) bool {
	for ahead < MaxNesting && p.peek(ahead).keyword == "(" {
		ahead++
	}
	return p.isQueryKeyword(ahead)
}

func (p *parser) isQueryKeyword(ahead int) bool {
	key, next := p.peek(ahead).keyword, p.peek(ahead+1)
	startsRow := next.keyword == "(" || next.keyword == "ROW" || next.kind == tokenNumber || next.kind == tokenString
	return key == "SELECT" || key == "WITH" || key == "VALUES" && startsRow || key == "TABLE" && next.keyword != "("
}

// isSubquery reports whether the parenthesis that comes next holds a query and nothing else.
// That of ((SELECT ...) + 1) doesn't, nor that of ((SELECT ...) a JOIN b).
func (p *parser) isSubquery() bool {
	if !p.is("(") || !p.isQuery(0) {
		return false
	}
	opened := 0
	for p.peek(opened).keyword == "(" {
		opened++
	}
	depth := opened
	for ahead := opened; opened > 1 && p.peek(ahead).kind != tokenEnd; ahead++ {
		switch p.peek(ahead).keyword {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth == opened {
			continue
		}
		if depth < opened {
			opened = depth
			switch p.peek(ahead + 1).keyword {
			case ")", "UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT", "OFFSET", "FETCH":
			default:
				return false
			}
		}
	}
	return true
}

func (p *parser) query() *Query {
	defer p.nest()()
	pos := p.pos()
	var with []*CreateView
	if p.accept("WITH") {
		if p.is("RECURSIVE") {
			p.fail("WITH RECURSIVE is not supported")
		}
		with = commaList(p, func() *CreateView { return p.view(Creation{Name: Path{p.name()}}) })
	}
	q := p.unions()
	q.Pos = pos
	q.With = with
	p.orderAndLimit(q)
	return q
}

// unions parses queries with UNION or EXCEPT between them. It returns a Union, which may
// be of one query.
func (p *parser) unions() *Query {
	q := &Query{Pos: p.pos(), Union: []*Query{p.intersections()}}
	for operations := 0; p.isAny("UNION", "EXCEPT"); {
		if p.accept("UNION", "ALL") {
			q.Union = append(q.Union, p.intersections())
			continue
		}
		operations++
		q = &Query{Pos: q.Pos, Union: []*Query{p.setOperation(q, operations, p.intersections)}}
	}
	return q
}

func (p *parser) intersections() *Query {
	q := p.queryTerm()
	for operations := 1; p.is("INTERSECT"); operations++ {
		q = p.setOperation(q, operations, p.queryTerm)
	}
	return q
}

// setOperation parses the operator that comes next, and its right side. It is the last of so
// many operations in a row.
func (p *parser) setOperation(left *Query, operations int, right func() *Query) *Query {
	if operations > MaxNesting {
		p.fail("more than %d set operations follow each other; write UNION ALL, with one SELECT DISTINCT around it", MaxNesting)
	}
	set := &SetOperation{Pos: p.pos(), Operator: p.take().keyword, Left: left}
	set.All = !p.accept("DISTINCT") && p.accept("ALL")
	set.Right = right()
	return &Query{Pos: left.Pos, Set: set}
}

func (p *parser) orderAndLimit(q *Query) {
	if p.accept("ORDER") {
		p.expect("BY")
		q.OrderBy = commaList(p, p.order)
	}
	if p.accept("LIMIT") && !p.accept("ALL") {
		q.Limit = p.expr()
	}
	if p.accept("OFFSET") {
		q.Offset = p.expr()
		if p.isAny("ROW", "ROWS") {
			p.take()
		}
	}
	if pos := p.pos(); q.Limit == nil && p.accept("FETCH") {
		p.oneOf("FIRST", "NEXT")
		q.Limit = &Expr{Pos: pos, Kind: Number, Text: "1"}
		if !p.isAny("ROW", "ROWS") {
			q.Limit = p.expr()
		}
		p.oneOf("ROW", "ROWS")
		p.expect("ONLY")
	}
}

func (p *parser) order() Order {
	order := Order{Expr: p.expr(), Descending: !p.accept("ASC") && p.accept("DESC")}
	// Flink sorts NULL as the least value.
	order.NullsFirst = !order.Descending
	if p.accept("NULLS") {
		order.NullsFirst = p.oneOf("FIRST", "LAST") == "FIRST"
	}
	return order
}

func (p *parser) queryTerm() *Query {
	pos := p.pos()
	switch {
	case p.is("("):
		return p.subquery()
	case p.accept("VALUES"):
		return &Query{Pos: pos, Values: commaList(p, p.valuesRow)}
	case p.accept("TABLE"):
		return &Query{Pos: pos, Select: &Select{Items: []Item{{Expr: &Expr{Pos: pos, Kind: Star}}}, From: &From{Pos: p.pos(), Table: p.path()}}}
	}
	return &Query{Pos: pos, Select: p.selectClauses()}
}

func (p *parser) subquery() *Query {
	p.expect("(")
	q := p.query()
	p.expect(")")
	return q
}

func (p *parser) valuesRow() *Expr {
	pos := p.pos()
	if p.accept("ROW") || p.is("(") {
		return p.call(pos, "ROW", parenthesized(p, p.expr)...)
	}
	return p.call(pos, "ROW", p.expr())
}

func (p *parser) selectClauses() *Select {
	p.expect("SELECT")
	lifetimes := p.stateTTLHint()
	s := &Select{Distinct: !p.accept("ALL") && p.accept("DISTINCT")}
	s.Items = commaList(p, p.item)
	switch {
	case p.accept("FROM"):
		s.From = p.from()
		s.Joins = p.joins()
	case !p.done() && !p.isAny(";", ")", "WHERE", "UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT"):
		p.expected("a comma or FROM")
	}
	s.Where = p.clause("WHERE")
	p.completeJoins(s, lifetimes)
	if p.accept("GROUP") {
		p.expect("BY")
		p.groupBy(s)
	}
	s.Having = p.clause("HAVING")
	if p.accept("WINDOW") {
		s.Windows = commaList(p, p.namedWindow)
	}
	s.Qualify = p.clause("QUALIFY")
	return s
}

func (p *parser) clause(keyword string) *Expr {
	if !p.accept(keyword) {
		return nil
	}
	return p.expr()
}

func (p *parser) item() Item {
	pos := p.pos()
	if p.accept("*") {
		return Item{Expr: &Expr{Pos: pos, Kind: Star}}
	}
	e := p.expr()
	if e.Kind == Reference && p.accept(".", "*") {
		e.Kind = Star
		return Item{Expr: e}
	}
	return Item{Expr: e, Alias: p.alias()}
}

func (p *parser) alias() string {
	startsOffset := p.is("OFFSET") && p.peek(1).kind == tokenNumber
	if p.accept("AS") || p.isName() && !startsOffset {
		return p.name().Text
	}
	return ""
}
