package syntax

import (
	"math"
	"slices"
)

// Match is a MATCH_RECOGNIZE clause, with the table that it follows.
type Match struct {
	Pos
	Input     *From
	Partition []*Expr
	Order     []Order
	Measures  []Item
	Skip      Skip
	Pattern   []PatternVariable
	Within    *Expr
	Define    []Definition
}

// Skip is AFTER MATCH SKIP.
type Skip struct {
	To       string // NEXT, PAST, FIRST or LAST
	Variable Name   // of FIRST and LAST
}

// PatternVariable is a variable in PATTERN, with its quantifier.
type PatternVariable struct {
	Name
	Min, Max  int
	Reluctant bool
}

// AnyNumber is the Max of a quantifier that has none.
const AnyNumber = math.MaxInt32

// Definition is an entry of DEFINE.
type Definition struct {
	Variable  Name
	Condition *Expr
}

// matchRecognize parses the MATCH_RECOGNIZE that follows a table.
func (p *parser) matchRecognize(input *From) *From {
	m := &Match{Pos: p.pos(), Input: input, Skip: Skip{To: "NEXT"}}
	p.expect("MATCH_RECOGNIZE", "(")
	if p.accept("PARTITION", "BY") {
		m.Partition = slices.Concat(commaList(p, p.keys)...)
	}
	if !p.accept("ORDER", "BY") {
		p.expected("ORDER BY and the event time")
	}
	m.Order = commaList(p, p.order)
	if p.accept("MEASURES") {
		m.Measures = commaList(p, p.measure)
	}
	if p.is("ALL", "ROWS") {
		p.fail("ALL ROWS PER MATCH is not supported; write ONE ROW PER MATCH, and gather a match's values with ARRAY_AGG or LISTAGG")
	}
	p.accept("ONE", "ROW", "PER", "MATCH")
	if p.accept("AFTER") {
		m.Skip = p.skip()
	}
	p.expect("PATTERN", "(")
	for m.Pattern == nil || !p.done() && !p.accept(")") {
		m.Pattern = append(m.Pattern, p.patternVariable())
	}
	if p.accept("WITHIN") {
		m.Within = p.sum()
	}
	if p.is("SUBSET") {
		p.fail("SUBSET is not supported; name the variables one by one, or name none to mean all rows")
	}
	if p.accept("DEFINE") {
		m.Define = commaList(p, p.definition)
	}
	p.expect(")")
	return &From{Pos: m.Pos, Match: m}
}

func (p *parser) measure() Item {
	p.refuseSemantics()
	item := Item{Expr: p.expr()}
	p.expect("AS")
	item.Alias = p.anyName().Text
	return item
}

func (p *parser) definition() Definition {
	d := Definition{Variable: p.name()}
	p.expect("AS")
	p.refuseSemantics()
	d.Condition = p.expr()
	return d
}

func (p *parser) refuseSemantics() {
	if p.isAny("RUNNING", "FINAL") && p.peek(1).kind == tokenWord && p.peek(2).keyword == "(" {
		p.fail("%s is not supported; remove it, since MEASURES see the whole match and DEFINE the rows so far", p.peek(0).keyword)
	}
}

func (p *parser) skip() Skip {
	p.expect("MATCH", "SKIP")
	if p.accept("PAST") {
		p.expect("LAST", "ROW")
		return Skip{To: "PAST"}
	}
	p.expect("TO")
	switch {
	case p.accept("NEXT", "ROW"):
		return Skip{To: "NEXT"}
	case p.isAny("FIRST", "LAST") && p.peek(1).keyword != "PATTERN":
		return Skip{To: p.take().keyword, Variable: p.name()}
	default:
		return Skip{To: "LAST", Variable: p.name()}
	}
}

func (p *parser) patternVariable() PatternVariable {
	switch {
	case p.is("("):
		p.fail("a group in PATTERN is not supported; write its variables out")
	case p.isAny("|", "||"):
		p.fail("alternatives in PATTERN are not supported; give one variable a condition with OR")
	case p.is("PERMUTE", "("):
		p.fail("PERMUTE is not supported; write a MATCH_RECOGNIZE for each order, with UNION ALL between them")
	case p.is("{", "-"):
		p.fail("an exclusion {- ... -} in PATTERN is not supported; remove the braces, since a match gives one row")
	case p.isAny("^", "$"):
		p.fail("the anchors ^ and $ in PATTERN are not supported")
	}
	v := PatternVariable{Name: p.name(), Min: 1, Max: 1}
	switch {
	case p.accept("*"):
		v.Min = 0
		v.Max = AnyNumber
	case p.accept("+"):
		v.Max = AnyNumber
	case p.accept("?"):
		v.Min = 0
	case p.is("{") && p.peek(1).keyword != "-":
		v.Min, v.Max = p.repetitions()
	default:
		return v
	}
	v.Reluctant = p.accept("?")
	return v
}

// repetitions parses {n}, {n,}, {,m} or {n,m}.
func (p *parser) repetitions() (least, most int) {
	const what = "a number of repetitions"
	p.expect("{")
	if !p.is(",") {
		least = p.integer(what, 0, AnyNumber-1)
	}
	switch {
	case !p.accept(","):
		most = least
	case p.is("}"):
		most = AnyNumber
	default:
		most = p.integer(what, max(least, 1), AnyNumber-1)
	}
	if most == 0 {
		p.fail("a variable that takes no rows has no effect; remove it")
	}
	p.expect("}")
	return least, most
}
