package syntax

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// parser descends through the tokens. Its first error sticks and moves it to
// the end of the file, where every loop stops, so rules need not check for one.
type parser struct {
	src    *source
	tokens []token // the last is a tokenEnd
	at     int
	depth  int
	err    error
}

// reserved words are never bare names. They are far fewer than Flink's: only
// those that would make the grammar ambiguous.
var reserved = strings.Fields(`ALL AND AS BETWEEN BY CASE CREATE CROSS DISTINCT ELSE END EXCEPT FALSE FETCH FOR FROM FULL
	GROUP HAVING IN INNER INSERT INTERSECT INTO IS JOIN LATERAL LEFT LIKE LIMIT MATCH_RECOGNIZE NATURAL NOT NULL ON OR ORDER
	OUTER OVER QUALIFY RIGHT SELECT TABLE THEN TRUE UNION USING WHEN WHERE WINDOW WITH`)

func (p *parser) peek(ahead int) token { return p.tokens[min(p.at+ahead, len(p.tokens)-1)] }

func (p *parser) pos() Pos { return Pos{p.src, p.peek(0).from} }

func (p *parser) take() token {
	t := p.peek(0)
	p.at = min(p.at+1, len(p.tokens)-1)
	return t
}

func (p *parser) done() bool { return p.peek(0).kind == tokenEnd }

// is reports whether these keywords or signs come next.
func (p *parser) is(keys ...string) bool {
	for i, key := range keys {
		if p.peek(i).keyword != key {
			return false
		}
	}
	return true
}

func (p *parser) isAny(keys ...string) bool { return slices.Contains(keys, p.peek(0).keyword) }

// accept steps over these keywords or signs if they come next, and reports whether they did.
func (p *parser) accept(keys ...string) bool {
	if !p.is(keys...) {
		return false
	}
	p.at += len(keys)
	return true
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			p.expected(key)
		}
	}
}

// oneOf takes one of the keywords and returns it.
func (p *parser) oneOf(keys ...string) string {
	if !p.isAny(keys...) {
		p.expected(strings.Join(keys, " or "))
	}
	return p.take().keyword
}

func (p *parser) failAt(pos Pos, format string, args ...any) {
	if p.err == nil {
		p.err = pos.Errorf(format, args...)
	}
	p.at = len(p.tokens) - 1
}

func (p *parser) fail(format string, args ...any) { p.failAt(p.pos(), format, args...) }

func (p *parser) expected(what string) {
	if p.err != nil {
		return
	}
	if p.at > 0 {
		if last := p.tokens[p.at-1]; last.kind == tokenString && strings.Contains(last.text, "\n") {
			p.failAt(Pos{p.src, last.from}, "this string runs past its line; is its closing ' missing?")
		}
	}
	p.fail("expected %s, but found %s", what, p.describeNext())
}

// describeNext describes the next token without giving a secret away.
func (p *parser) describeNext() string {
	switch t := p.peek(0); {
	case t.kind == tokenEnd:
		return "the end of the file"
	case t.kind == tokenString:
		return "a string"
	case t.keyword == hintOpen:
		return "an OPTIONS hint, which belongs right after a table's name"
	default:
		return fmt.Sprintf("%.60s", p.src.masked(t.from, t.to))
	}
}

// nest guards a rule that can hold itself; defer its result.
func (p *parser) nest() func() {
	p.depth++
	if p.depth > MaxNesting {
		p.fail("this is nested more than %d levels deep; simplify it", MaxNesting)
	}
	return func() { p.depth-- }
}

func (p *parser) isName() bool {
	t := p.peek(0)
	return t.kind == tokenQuoted || t.kind == tokenWord && !slices.Contains(reserved, t.keyword)
}

func (p *parser) name() Name {
	if p.peek(0).kind == tokenWord && !p.isName() {
		p.fail("expected a name, but found the keyword %s; if it is a name, put it in `backticks`", p.describeNext())
	}
	return p.anyName()
}

// anyName takes a name where a reserved word can't be mistaken.
func (p *parser) anyName() Name {
	if kind := p.peek(0).kind; kind != tokenWord && kind != tokenQuoted {
		p.expected("a name")
	}
	return Name{p.pos(), p.take().text}
}

func (p *parser) path() Path {
	path := Path{p.name()}
	for !p.is(".", "*") && p.accept(".") {
		path = append(path, p.anyName())
		if len(path) > MaxNesting {
			p.fail("this name has more than %d parts", MaxNesting)
		}
	}
	return path
}

func (p *parser) text() string {
	if p.peek(0).kind != tokenString {
		p.expected("a 'string'")
	}
	return p.take().text
}

func (p *parser) integer(what string, least, most int) int {
	n, err := strconv.Atoi(p.peek(0).text)
	if p.peek(0).kind != tokenNumber || err != nil || n < least || n > most {
		p.fail("%s must be a whole number from %d to %d", what, least, most)
	}
	p.take()
	return n
}

// commaList parses items with commas between them.
func commaList[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.is(",") {
		if next := p.peek(1).keyword; next == ")" || next == "FROM" || next == ";" {
			p.fail("nothing follows this comma; remove it")
		}
		p.take()
		items = append(items, item())
	}
	return items
}

// parenthesized parses a list in parentheses.
func parenthesized[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := commaList(p, item)
	if !p.accept(")") {
		p.expected("a comma or )")
	}
	return items
}
