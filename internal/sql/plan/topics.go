package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/source"
	"pgweir/internal/sql/option"
)

var topicName = regexp.MustCompile(`^[\w.-]{1,249}$`)

// topics returns the topics that a table names, sorted.
func (p *planner) topics(o *option.Set) []string {
	if o.Has("topic-pattern") {
		o.Fail("topic-pattern", "'topic-pattern' is for a table that is read; name the one topic to write with 'topic'")
	}
	o.Require("topic", "rides")
	var topics []string
	for topic := range strings.SplitSeq(strings.TrimRight(p.address(o, "topic", ""), "; "), ";") {
		topic = strings.TrimSpace(topic)
		if !topicName.MatchString(topic) {
			o.Fail("topic", "a topic's name is made of letters, digits, '.', '_' and '-'; put ';' between several, or use 'topic-pattern'")
		}
		topics = append(topics, topic)
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

// subscribe reads which topics a source takes, by name or by pattern.
func (p *planner) subscribe(s *Source, o *option.Set) {
	const key = "topic-pattern"
	if !o.Has(key) {
		s.Topics = p.topics(o)
		return
	}
	if o.Has("topic") {
		o.Fail(key, "'topic' and 'topic-pattern' can't be used together; keep one")
	}
	for _, offsets := range []string{"scan.startup.specific-offsets", "scan.bounded.specific-offsets"} {
		if o.Has(offsets) {
			o.Fail(offsets, "'%s' is for a table with one topic, not for a 'topic-pattern'", offsets)
		}
	}
	o.Require(key, "rides-.*")
	text := p.address(o, key, "")
	s.Topics = []string{text}
	var err error
	s.Pattern, err = source.NewPattern(text)
	if err != nil {
		o.Fail(key, "'%s' takes a regular expression, without lookaround or back references: %v", key, err)
	}
}

// Reads reports whether a topic of the source's reader is one of the source's.
func (s *Source) Reads(topic string) bool {
	if s.Pattern != nil {
		return s.Pattern.Matches(topic)
	}
	return s.Files != nil || slices.Contains(s.Topics, topic)
}

// FindsTopics reports whether the source's topics are found as the job runs, and so may come and go.
func (s *Source) FindsTopics() bool { return s.Pattern != nil || s.Files != nil }

// TopicNumber tells the source's topics apart in the stored rows of a table of changes. It is
// a topic's place in the list, or under a pattern a hash of its name. Both are part of the
// stored format. All files hold the changes of one table, and have the number 0.
func (s *Source) TopicNumber(topic string) int32 {
	switch {
	case s.Files != nil:
		return 0
	case s.Pattern != nil:
		return int32(xxhash.Sum64String(topic) >> 33)
	}
	return int32(max(slices.Index(s.Topics, topic), 0))
}
