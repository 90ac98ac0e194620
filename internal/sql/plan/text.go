package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// hide keeps a string out of definitions, plans and errors. They show the stand-in
// and two bytes of the string's hash, which reveal a change of the string but not its text.
func (p *planner) hide(text, standIn string) {
	if _, done := p.hidden[text]; !done && text != "" {
		sum := sha256.Sum256([]byte(text))
		p.hidden[text] = fmt.Sprintf("%s#%x", standIn, sum[:2])
	}
}

// hiddenAs returns what to print in place of a hidden literal, or "".
func (p *planner) hiddenAs(e *expr.Expr) string {
	if e.Op != expr.OpLiteral || !e.Type.IsText() {
		return ""
	}
	return p.hidden[e.Value.Text()]
}

// hideFolded hides a constant that was computed from a hidden one.
func (p *planner) hideFolded(result *expr.Expr, args ...*expr.Expr) {
	if result.Op == expr.OpLiteral && result.Type.IsText() && slices.ContainsFunc(args, func(arg *expr.Expr) bool { return p.hiddenAs(arg) != "" }) {
		p.hide(result.Value.Text(), "${...}")
	}
}

// typeError gives an error of the type checker a position, and masks the hidden strings that it quotes.
func (p *planner) typeError(pos syntax.Pos, err error) error {
	message := err.Error()
	for text, shown := range p.hidden {
		for _, quote := range []string{`'`, `"`} {
			message = strings.ReplaceAll(message, quote+text+quote, quote+shown+quote)
		}
	}
	return pos.Errorf("%s", message)
}

// text spells an expression out, without what came from the environment.
func (p *planner) text(e *expr.Expr) string {
	return rewrite(e, func(part *expr.Expr) *expr.Expr {
		if shown := p.hiddenAs(part); shown != "" {
			return expr.Literal(value.String(shown), value.StringType)
		}
		return nil
	}).String()
}

func (p *planner) texts(exprs []*expr.Expr) string { return strings.Join(each(exprs, p.text), ", ") }

// outline spells an expression with computed columns by their names, as a job's identity has them.
func (p *planner) outline(e *expr.Expr) string {
	return p.text(rewrite(e, func(part *expr.Expr) *expr.Expr {
		if name, ok := p.computed[part]; ok {
			return expr.Column(0, name, part.Type)
		}
		return nil
	}))
}
