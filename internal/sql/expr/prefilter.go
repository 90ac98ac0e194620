package expr

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// A prefiltered regular expression first looks for a literal that every match holds, and starts
// matching just before it. Package regexp does so only if the literal begins the pattern, and
// otherwise tries every position, which is some fifty times slower than the search for a literal.
type prefiltered struct {
	re      *regexp.Regexp
	literal string // empty if the pattern has none
	lead    int    // the most characters of a match that stand before the literal, or anyLength
}

// anyLength is the length of what has no bound, or none that would be of use.
const anyLength = 1 << 20

func compilePrefiltered(pattern string) (prefiltered, error) {
	re, err := compileRegexp(pattern)
	if err != nil {
		return prefiltered{}, err
	}
	tree, err := syntax.Parse(re.String(), syntax.Perl)
	if err != nil {
		return prefiltered{}, err
	}
	p := prefiltered{re: re}
	lead := 0
	for _, part := range sequence(nil, tree) {
		if literal := exactLiteral(part); len(literal) > len(p.literal) {
			p.literal = literal
			p.lead = lead
		}
		lead = min(lead+longestMatch(part), anyLength)
	}
	return p, nil
}

// sequence appends the parts that every match of a pattern is made of, in their order.
func sequence(parts []*syntax.Regexp, pattern *syntax.Regexp) []*syntax.Regexp {
	if pattern.Op != syntax.OpConcat && pattern.Op != syntax.OpCapture {
		return append(parts, pattern)
	}
	for _, sub := range pattern.Sub {
		parts = sequence(parts, sub)
	}
	return parts
}

// exactLiteral returns the only bytes that a pattern matches, or nothing.
func exactLiteral(pattern *syntax.Regexp) string {
	if pattern.Op != syntax.OpLiteral || pattern.Flags&syntax.FoldCase != 0 {
		return ""
	}
	literal := string(pattern.Rune)
	if strings.ContainsRune(literal, utf8.RuneError) { // it also matches any invalid byte
		return ""
	}
	return literal
}

// longestMatch returns the most characters that a pattern can match, or anyLength.
func longestMatch(pattern *syntax.Regexp) (length int) {
	switch pattern.Op {
	case syntax.OpLiteral:
		return len(pattern.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return 1
	case syntax.OpStar, syntax.OpPlus:
		return anyLength
	case syntax.OpRepeat:
		if pattern.Max < 0 {
			return anyLength
		}
		length = pattern.Max * longestMatch(pattern.Sub[0])
	case syntax.OpAlternate:
		for _, sub := range pattern.Sub {
			length = max(length, longestMatch(sub))
		}
	default:
		for _, sub := range pattern.Sub {
			length += longestMatch(sub)
		}
	}
	return min(length, anyLength)
}

// start returns how many bytes of a text can be skipped, or false if the text has no match.
//
// It leaves one character more than a match can reach back. No match can begin at that one, so
// ^ and \b don't mistake it for the text's beginning.
func (p prefiltered) start(s string) (skipped int, possible bool) {
	skipped = strings.Index(s, p.literal)
	if skipped < 0 || p.lead == anyLength {
		return 0, skipped >= 0
	}
	for back := 0; back <= p.lead && skipped > 0; back++ {
		_, size := utf8.DecodeLastRuneInString(s[:skipped])
		skipped -= size
	}
	return skipped, true
}

func (p prefiltered) matches(s string) bool {
	skipped, possible := p.start(s)
	return possible && p.re.MatchString(s[skipped:])
}

// find returns the positions of the first match and of its groups, as FindStringSubmatchIndex does.
func (p prefiltered) find(s string) []int {
	skipped, possible := p.start(s)
	if !possible {
		return nil
	}
	match := p.re.FindStringSubmatchIndex(s[skipped:])
	for i, position := range match {
		if position >= 0 {
			match[i] += skipped
		}
	}
	return match
}
