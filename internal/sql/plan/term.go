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

func (p *planner) terms(exprs []*expr.Expr, flows []*flowDraft) ([]term, error) {
	return tryEach(exprs, func(e *expr.Expr) (term, error) {
		return tryEach(flows, func(f *flowDraft) (*expr.Expr, error) { return p.inline(e, f.columns) })
	})
}

func (t term) equal(other term) bool { return slices.EqualFunc(t, other, expr.Equal) }

// windowColumn returns which of the WindowColumns the term is in every flow, or -1.
func (t term) windowColumn(flows []*flowDraft) int {
	which := flows[0].window.columnIndex(t[0].Index)
	for i, f := range flows {
		if t[i].Op != expr.OpColumn || f.window.columnIndex(t[i].Index) != which {
			return -1
		}
	}
	return which
}

// determinedByWindow reports whether the term is one function of the window's columns in every flow.
func (t term) determinedByWindow(p *planner, flows []*flowDraft) bool {
	for i, f := range flows {
		if !f.window.determines(t[i]) || p.text(t[i]) != p.text(t[0]) {
			return false
		}
	}
	return true
}

// namedTerm is a term with what it is known by.
type namedTerm struct {
	term
	label   string // the first of its outlines in alphabetical order
	sortKey string // all of its outlines, each with where its flow starts
}

func (p *planner) nameTerm(t term, flows []*flowDraft) namedTerm {
	outlines := each(t, p.outline)
	label := slices.Min(outlines)
	for i, f := range flows {
		outlines[i] += " of " + f.startLabel()
	}
	slices.Sort(outlines)
	return namedTerm{t, label, label + "\x00" + strings.Join(outlines, "\x00")}
}

func (t namedTerm) same(other namedTerm) bool {
	return t.sortKey == other.sortKey && t.equal(other.term)
}

// canonicalTerms returns the different terms, in an order that only their meaning decides.
func canonicalTerms(terms []namedTerm) []namedTerm {
	var unique []namedTerm
	for _, t := range terms {
		if !slices.ContainsFunc(unique, t.same) {
			unique = append(unique, t)
		}
	}
	slices.SortStableFunc(unique, func(a, b namedTerm) int { return cmp.Compare(a.sortKey, b.sortKey) })
	return unique
}

// identifiers hands out the names of one stage's columns.
type identifiers map[string]bool

var notIdentifier = regexp.MustCompile(`[^a-z0-9]+`)

func (taken identifiers) take(label string) string {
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
	return each(terms, func(t namedTerm) value.Field { return value.Field{Name: taken.take(t.label), Type: t.term[0].Type} })
}
