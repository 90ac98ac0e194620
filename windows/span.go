package windows

import (
	"cmp"
	"slices"
	"sort"
)

// Span is the time from Start up to, but not including, End.
type Span struct {
	Start, End int64
}

// Touches reports whether two spans overlap or meet. Sessions that touch are
// one session: events exactly one gap apart belong together.
func (s Span) Touches(other Span) bool { return s.Start <= other.End && other.Start <= s.End }

// Join returns the shortest span that covers both.
func (s Span) Join(other Span) Span { return Span{min(s.Start, other.Start), max(s.End, other.End)} }

// Session returns the session that an event at t forms on its own.
func (s Spec) Session(t int64) Span { return Span{t, t + s.Size} }

// SessionReach returns the times at which an event would join a session.
func (s Spec) SessionReach(session Span) Span { return Span{session.Start - s.Size, session.End + 1} }

// Spans is a set of times, as spans in order that don't touch.
type Spans []Span

// Union returns the set of all times in the given spans, which it reorders.
func Union(spans []Span) Spans {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	set := spans[:0]
	for _, span := range spans {
		if last := len(set) - 1; last >= 0 && set[last].Touches(span) {
			set[last] = set[last].Join(span)
		} else {
			set = append(set, span)
		}
	}
	return set
}

// Overlap returns the set's first span that shares a time with span.
func (s Spans) Overlap(span Span) (Span, bool) {
	i := sort.Search(len(s), func(i int) bool { return s[i].End > span.Start })
	if i < len(s) && s[i].Start < span.End {
		return s[i], true
	}
	return Span{}, false
}

// Covers reports whether every time in span is in the set.
func (s Spans) Covers(span Span) bool {
	found, ok := s.Overlap(span)
	return ok && found.Start <= span.Start && span.End <= found.End
}

// Limit closes the narrowest gaps until the set has at most n spans.
func (s Spans) Limit(n int) Spans {
	if len(s) <= n {
		return s
	}
	gaps := make([]Span, len(s)-1)
	for i := range gaps {
		gaps[i] = Span{s[i].End, s[i+1].Start}
	}
	slices.SortStableFunc(gaps, func(a, b Span) int { return cmp.Compare(a.End-a.Start, b.End-b.Start) })
	return Union(slices.Concat(s, gaps[:len(s)-n]))
}
