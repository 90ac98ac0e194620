package syntax

import (
	"slices"
	"strings"

	"pgweir/internal/suggest"
)

var windowFunctions = []string{"TUMBLE", "HOP", "CUMULATE", "SESSION"}

// isQuery reports whether a query, perhaps in parentheses, starts some tokens ahead.
func (p *parser) isQuery(ahead int) bool {
	for ahead < MaxNesting && p.peek(ahead).keyword == "(" {
		ahead++
	}
	key := p.peek(ahead).keyword
	return key == "SELECT" || key == "WITH" || key == "VALUES" && p.peek(ahead+1).keyword == "("
}

func (p *parser) query() *Query {
	defer p.nest()()
	q := &Query{Pos: p.pos()}
	if p.accept("WITH") {
		if p.is("RECURSIVE") {
			p.fail("WITH RECURSIVE is not supported")
		}
		q.With = commaList(p, func() *CreateView { return p.view(Creation{Name: Path{p.name()}}) })
	}
	q.Union = []*Query{p.queryTerm()}
	for p.accept("UNION", "ALL") {
		q.Union = append(q.Union, p.queryTerm())
	}
	switch {
	case p.is("UNION"):
		p.fail("UNION without ALL is not supported; write UNION ALL, with SELECT DISTINCT around it if rows repeat")
	case p.isAny("INTERSECT", "EXCEPT"):
		p.fail("%s is not supported; write both sides to tables and compare them in Postgres", p.peek(0).keyword)
	case p.is("ORDER"):
		p.fail("ORDER BY is not supported on a stream; sort when you read the result table, or use a window Top-N")
	case p.isAny("LIMIT", "FETCH"):
		p.fail("%s is not supported on a stream; limit when you read the result table, or use a window Top-N", p.peek(0).keyword)
	}
	return q
}

func (p *parser) queryTerm() *Query {
	pos := p.pos()
	switch {
	case p.accept("("):
		q := p.query()
		p.expect(")")
		return q
	case p.is("VALUES"):
		p.fail("VALUES is not supported; select from a kafka or postgres-cdc table")
	}
	return &Query{Pos: pos, Select: p.selectClauses()}
}

func (p *parser) selectClauses() *Select {
	p.expect("SELECT")
	s := &Select{Distinct: !p.accept("ALL") && p.accept("DISTINCT")}
	s.Items = commaList(p, p.item)
	if !p.accept("FROM") {
		p.expected("a comma or FROM")
	}
	s.From = p.from()
	for p.isAny("JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL", ",") {
		s.Joins = append(s.Joins, p.join())
	}
	s.Where = p.clause("WHERE")
	if p.accept("GROUP") {
		p.expect("BY")
		s.GroupBy = slices.Concat(commaList(p, p.groupItem)...)
	}
	s.Having = p.clause("HAVING")
	if p.is("WINDOW") {
		p.fail(noOverWindows)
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

func (p *parser) groupItem() []*Expr {
	if p.is("GROUPING", "SETS") || p.is("ROLLUP", "(") || p.is("CUBE", "(") {
		p.fail("GROUPING SETS, ROLLUP and CUBE are not supported; write a query for each grouping, with UNION ALL between them")
	}
	if p.accept("(", ")") {
		return nil
	}
	e := p.expr()
	if e.Kind == Call && e.Text == "ROW" {
		return e.Args
	}
	return []*Expr{e}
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
	if p.accept("AS") || p.isName() {
		return p.name().Text
	}
	return ""
}

func (p *parser) from() *From {
	defer p.nest()()
	f := &From{Pos: p.pos()}
	switch {
	case p.is("LATERAL"), p.is("UNNEST", "("):
		p.fail("%s is not supported; read an array's elements by position, as in items[1]", p.peek(0).keyword)
	case p.accept("TABLE", "("):
		f.Pos = p.pos()
		f.Window = p.window()
		p.expect(")")
	case p.accept("("):
		f.Query = p.query()
		p.expect(")")
	case p.peek(0).kind == tokenWord && p.peek(1).keyword == "(":
		f.Window = p.window()
	default:
		f.Table = p.path()
		f.Hints = p.hints()
	}
	if p.accept("FOR") {
		p.expect("SYSTEM_TIME", "AS", "OF")
		f.AsOf = p.expr()
	}
	f.Alias = p.alias()
	if f.Alias != "" && p.is("(") {
		f.Columns = parenthesized(p, p.name)
	}
	f.Hints = append(f.Hints, p.hints()...)
	if p.is("MATCH_RECOGNIZE") {
		p.fail("MATCH_RECOGNIZE is not supported; a SESSION window can group related events")
	}
	return f
}

func (p *parser) join() *Join {
	j := &Join{Pos: p.pos()}
	switch kind := p.peek(0).keyword; kind {
	case ",", "CROSS":
		p.take()
		p.accept("JOIN")
		p.from()
		p.failAt(j.Pos, "a cross join is not supported; join a jdbc table with JOIN ... FOR SYSTEM_TIME AS OF ... ON")
	case "RIGHT", "FULL", "NATURAL":
		p.fail("%s JOIN is not supported; use JOIN or LEFT JOIN with FOR SYSTEM_TIME AS OF", kind)
	case "LEFT":
		j.Left = p.accept("LEFT", "OUTER") || p.accept("LEFT")
	case "INNER":
		p.take()
	}
	p.expect("JOIN")
	j.Table = p.from()
	if p.is("USING") {
		p.fail("JOIN ... USING is not supported; write ON a.column = b.column")
	}
	p.expect("ON")
	j.On = p.expr()
	return j
}

func (p *parser) window() *Window {
	pos := p.pos()
	if !p.isAny(windowFunctions...) {
		p.fail("the table function %s is not supported; there are TUMBLE, HOP, CUMULATE and SESSION%s", p.describeNext(), suggest.Hint(p.peek(0).keyword, windowFunctions))
	}
	w := &Window{Function: p.take().keyword}
	parenthesized(p, func() *Window {
		p.windowArgument(w)
		return w
	})
	if w.Data == nil || w.Time == nil {
		p.failAt(pos, "%s needs a table and its time column, as in %[1]s(TABLE events, DESCRIPTOR(event_time), ...)", w.Function)
	}
	return w
}

func (p *parser) windowArgument(w *Window) {
	var label string
	if p.peek(1).keyword == "=>" {
		label = strings.ToUpper(p.anyName().Text)
		p.take()
	}
	switch {
	case w.Data == nil && (label == "DATA" || label == ""):
		w.Data = &From{Pos: p.pos()}
		p.accept("TABLE")
		if p.is("(", "TABLE") {
			p.expect("(", "TABLE")
			w.Data.Table = p.path()
			p.expect(")")
		} else if p.accept("(") {
			w.Data.Query = p.query()
			p.expect(")")
		} else {
			w.Data.Table = p.path()
			w.Data.Hints = p.hints()
		}
		if p.accept("PARTITION", "BY") {
			w.Partition = p.partitionKeys()
		}
	case w.Time == nil && (label == "TIMECOL" || label == ""):
		p.expect("DESCRIPTOR", "(")
		w.Time = p.path()
		p.expect(")")
	default:
		w.Intervals = append(w.Intervals, Item{Expr: p.expr(), Alias: label})
	}
}

// partitionKeys reads a list that, without parentheses, ends at the next argument.
func (p *parser) partitionKeys() []*Expr {
	if p.is("(") {
		return parenthesized(p, p.expr)
	}
	keys := []*Expr{p.expr()}
	for p.peek(2).keyword != "(" && p.peek(2).keyword != "=>" && p.accept(",") {
		keys = append(keys, p.expr())
	}
	return keys
}

const noOverWindows = "OVER windows are not supported, except ROW_NUMBER() OVER (...) for a window Top-N; aggregate with TUMBLE, HOP or CUMULATE"

func (p *parser) over() *Over {
	o := &Over{}
	if !p.accept("(") {
		p.fail(noOverWindows)
	}
	if p.accept("PARTITION", "BY") {
		o.Partition = slices.Concat(commaList(p, p.groupItem)...)
	}
	p.expect("ORDER", "BY")
	o.Order = commaList(p, func() Order {
		order := Order{Expr: p.expr(), Descending: !p.accept("ASC") && p.accept("DESC")}
		// Flink sorts NULL as the least value.
		order.NullsFirst = !order.Descending
		if p.accept("NULLS") {
			order.NullsFirst = p.oneOf("FIRST", "LAST") == "FIRST"
		}
		return order
	})
	p.expect(")")
	return o
}
