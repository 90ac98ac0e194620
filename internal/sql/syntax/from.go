package syntax

import (
	"strings"

	"pgweir/internal/suggest"
)

var windowFunctions = []string{"TUMBLE", "HOP", "CUMULATE", "SESSION"}

func (p *parser) from() *From {
	defer p.nest()()
	f := &From{Pos: p.pos(), Lateral: p.accept("LATERAL")}
	switch {
	case p.is("UNNEST", "("):
		p.take()
		f.Unnest = &Unnest{Collections: parenthesized(p, p.expr), Ordinality: p.accept("WITH", "ORDINALITY")}
	case p.accept("TABLE", "("):
		f.Pos = p.pos()
		p.tableFunction(f)
		p.expect(")")
	case p.isSubquery():
		f.Query = p.subquery()
	case p.accept("("):
		f.Joined = &Joined{From: p.from(), Joins: p.joins()}
		p.expect(")")
	case p.peek(0).kind == tokenWord && p.peek(1).keyword == "(":
		p.tableFunction(f)
	default:
		f.Table = p.path()
		f.Hints = p.hints()
	}
	if p.accept("FOR") {
		p.expect("SYSTEM_TIME", "AS", "OF")
		f.AsOf = p.expr()
	}
	p.refuseTableOperator()
	p.tableAlias(f)
	p.refuseTableOperator()
	f.Hints = append(f.Hints, p.hints()...)
	if p.is("MATCH_RECOGNIZE") {
		f = p.matchRecognize(f)
		p.tableAlias(f)
	}
	return f
}

// refuseTableOperator names what may follow a table, and would otherwise be taken for its alias.
func (p *parser) refuseTableOperator() {
	switch {
	case p.is("TABLESAMPLE") && p.peek(2).keyword == "(":
		p.fail("TABLESAMPLE is not supported; use a condition such as WHERE RAND() < 0.1")
	case p.is("PIVOT", "(") && p.peek(3).keyword == "(":
		p.fail("PIVOT is not supported; use GROUP BY, and an aggregate with FILTER for each column")
	case p.is("UNPIVOT", "(") && p.peek(3).keyword == "FOR", p.is("UNPIVOT", "INCLUDE"), p.is("UNPIVOT", "EXCLUDE"):
		p.fail("UNPIVOT is not supported; join LATERAL (VALUES ...), with a row for each column")
	}
}

func (p *parser) tableAlias(f *From) {
	f.Alias = p.alias()
	if f.Alias != "" && p.is("(") {
		f.Columns = parenthesized(p, p.name)
	}
}

// tableFunction parses a window function or, after LATERAL, one of the user's.
func (p *parser) tableFunction(f *From) {
	if f.Lateral && !p.isAny(windowFunctions...) && p.peek(1).keyword == "(" {
		f.Function = p.function()
		return
	}
	f.Window = p.window()
}

func (p *parser) joins() (joins []*Join) {
	for p.isAny("JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL", ",") {
		joins = append(joins, p.join())
	}
	return joins
}

var outerJoins = map[string]JoinKind{"LEFT": LeftJoin, "RIGHT": RightJoin, "FULL": FullJoin}

func (p *parser) join() *Join {
	j := &Join{Pos: p.pos()}
	if p.accept(",") || p.accept("CROSS", "JOIN") {
		j.Table = p.from()
		return j
	}
	j.Natural = p.accept("NATURAL")
	if kind, isOuter := outerJoins[p.peek(0).keyword]; isOuter {
		j.Kind = kind
		p.take()
		p.accept("OUTER")
	} else {
		p.accept("INNER")
	}
	p.expect("JOIN")
	j.Table = p.from()
	switch {
	case j.Natural:
	case p.accept("USING"):
		j.Using = parenthesized(p, p.name)
	default:
		p.expect("ON")
		j.On = p.expr()
	}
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
