package syntax

import "slices"

// MaxGroupingSets is how many sets a GROUP BY can have: a CUBE of eight keys.
const MaxGroupingSets = 256

// groupBy parses the items of a GROUP BY, whose sets multiply.
func (p *parser) groupBy(s *Select) {
	hasSets := false
	sets := [][]int{nil}
	commaList(p, func() bool {
		hasSets = hasSets || p.isGroupingSets()
		sets = p.multiplySets(sets, p.groupingSets(s))
		return true
	})
	if hasSets {
		s.GroupingSets = sets
	}
}

func (p *parser) isGroupingSets() bool {
	return p.is("GROUPING", "SETS") || p.is("ROLLUP", "(") || p.is("CUBE", "(")
}

// groupingSets parses an item of GROUP BY or GROUPING SETS, and returns the sets that it stands for.
func (p *parser) groupingSets(s *Select) (sets [][]int) {
	defer p.nest()()
	addKeys := func() (positions []int) {
		for _, key := range p.keys() {
			positions = append(positions, len(s.GroupBy))
			s.GroupBy = append(s.GroupBy, key)
		}
		return positions
	}
	switch {
	case !p.isGroupingSets():
		return [][]int{addKeys()}
	case p.accept("GROUPING", "SETS"):
		return slices.Concat(parenthesized(p, func() [][]int { return p.groupingSets(s) })...)
	case p.accept("ROLLUP"):
		levels := parenthesized(p, addKeys)
		for kept := len(levels); kept >= 0 && len(sets) <= MaxGroupingSets; kept-- {
			sets = append(sets, slices.Concat(levels[:kept]...))
		}
		return sets
	}
	p.expect("CUBE")
	sets = [][]int{nil}
	for _, keys := range parenthesized(p, addKeys) {
		sets = p.multiplySets(sets, [][]int{keys, nil})
	}
	return sets
}

// multiplySets returns the union of each of the first sets with each of the second.
func (p *parser) multiplySets(first, second [][]int) (product [][]int) {
	if len(first)*len(second) > MaxGroupingSets {
		p.fail("this GROUP BY has more than %d grouping sets", MaxGroupingSets)
		return first
	}
	if len(first) == 1 && len(second) == 1 {
		return [][]int{append(first[0], second[0]...)}
	}
	for _, a := range first {
		for _, b := range second {
			product = append(product, slices.Concat(a, b))
		}
	}
	return product
}

// keys parses one key, or any number of them in parentheses.
func (p *parser) keys() []*Expr {
	if p.accept("(", ")") {
		return nil
	}
	e := p.expr()
	if e.Kind == Call && e.Text == "ROW" {
		return e.Args
	}
	return []*Expr{e}
}
