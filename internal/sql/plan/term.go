package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// term is one column of a stage's input: its value in each of the flows.
type term []*expr.Expr

func (p *planner) terms(exprs []*expr.Expr, flows []*draft) ([]term, error) {
	return tryEach(exprs, func(e *expr.Expr) (term, error) {
		return tryEach(flows, func(f *draft) (*expr.Expr, error) { return p.inline(e, f.columns) })
	})
}

func (t term) equal(other term) bool { return slices.EqualFunc(t, other, expr.Equal) }

// edge returns which of the WindowColumns the term is in every flow, or -1.
func (t term) edge(flows []*draft) int {
	edge := flows[0].window.index(t[0].Index)
	for i, f := range flows {
		if t[i].Op != expr.OpColumn || f.window.index(t[i].Index) != edge {
			return -1
		}
	}
	return edge
}

// decidedByWindow reports whether the term is one function of the window's columns in every flow.
func (t term) decidedByWindow(p *planner, flows []*draft) bool {
	for i, f := range flows {
		if !f.window.decide(t[i]) || p.text(t[i]) != p.text(t[0]) {
			return false
		}
	}
	return true
}

// namedTerm is a term with what it is known by.
type namedTerm struct {
	term
	label string // the first of its outlines in alphabetical order
	order string // all of them, each with its flow's origin
}

func (p *planner) name(t term, flows []*draft) namedTerm {
	outlines := each(t, p.outline)
	label := slices.Min(outlines)
	for i, f := range flows {
		outlines[i] += " of " + f.origin()
	}
	slices.Sort(outlines)
	return namedTerm{t, label, label + "\x00" + strings.Join(outlines, "\x00")}
}

func (t namedTerm) same(other namedTerm) bool { return t.order == other.order && t.equal(other.term) }

// canonical returns the different terms, in an order that only their meaning decides.
func canonical(terms []namedTerm) []namedTerm {
	var unique []namedTerm
	for _, t := range terms {
		if !slices.ContainsFunc(unique, t.same) {
			unique = append(unique, t)
		}
	}
	slices.SortStableFunc(unique, func(a, b namedTerm) int { return cmp.Compare(a.order, b.order) })
	return unique
}

// identifiers hands out the names of one stage's columns.
type identifiers map[string]bool

var notIdentifier = regexp.MustCompile(`[^a-z0-9]+`)

func (taken identifiers) make(label string) string {
	const longest = 40 - len("_2000")
	base := strings.Trim(notIdentifier.ReplaceAllString(strings.ToLower(label), "_"), "_")
	if base == "" || base[0] <= '9' || slices.Contains(windowColumnNames[:], base) {
		base = "key_" + base
	}
	base = strings.TrimRight(base[:min(len(base), longest)], "_")
	name := base
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	taken[name] = true
	return name
}

func (taken identifiers) fields(terms []namedTerm) []value.Field {
	return each(terms, func(t namedTerm) value.Field { return value.Field{Name: taken.make(t.label), Type: t.term[0].Type} })
}
