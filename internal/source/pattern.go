package source

import (
	"regexp"
	"slices"
)

// Pattern selects the topics whose whole name matches a regular expression.
type Pattern struct {
	text  string
	whole *regexp.Regexp
}

// NewPattern compiles a regular expression.
func NewPattern(text string) (*Pattern, error) {
	// Within a group, a text such as a)|(b would compile too.
	if _, err := regexp.Compile(text); err != nil {
		return nil, err
	}
	whole, err := regexp.Compile("^(?:" + text + ")$")
	if err != nil {
		return nil, err
	}
	return &Pattern{text: text, whole: whole}, nil
}

// Matches reports whether the pattern selects a topic. A nil pattern selects none.
func (p *Pattern) Matches(topic string) bool { return p != nil && p.whole.MatchString(topic) }

func (p *Pattern) String() string { return p.text }

// Patterns select the topics that any of them does.
type Patterns []*Pattern

// Match reports whether one of the patterns selects a topic.
func (patterns Patterns) Match(topic string) bool {
	return slices.ContainsFunc(patterns, func(p *Pattern) bool { return p.Matches(topic) })
}
