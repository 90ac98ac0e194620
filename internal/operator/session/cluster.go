package session

import (
	"cmp"
	"slices"
	"sort"

	"pgweir/internal/operator"
	"pgweir/windows"
)

// cluster is some events of one partition, with the stored sessions that they join into one.
// It results in that one session, unless events that are taken back shrink, split or empty it.
type cluster struct {
	windows.Span
	events []event // in order of time
	stored []*numberedSession

	// host is the session that everything is gathered in. It has the number of the largest
	// stored session, so that only the smaller ones are moved.
	host    *numberedSession
	results []*numberedSession // the host, unless it is emptied, and any that split from it
}

// findClusters groups sorted events with the stored sessions that they change. It also
// returns the places that several partitions' sessions were seen to share.
func (o *numbered) findClusters(events []event) (clusters []*cluster, collided map[place]bool, err error) {
	scan := o.sessions.scanByHash()
	for sameHash := range operator.Runs(events, func(a, b event) bool { return a.hash == b.hash }) {
		askNear(scan, int64(sameHash[0].hash), o.spansOf(sameHash, true), o.env.Timeline.Progress)
	}
	reached := map[string]windows.Spans{}
	for ofPartition := range operator.Runs(events, samePartition) {
		reached[string(ofPartition[0].partition())] = o.spansOf(ofPartition, true)
	}

	stored := map[string][]*numberedSession{}
	collided = map[place]bool{}
	lastPlace := place{hash: -1}
	err = o.sessions.scan(scan, func(s *session) {
		if s.place() == lastPlace {
			collided[lastPlace] = true
		}
		lastPlace = s.place()
		// Widened, the session overlaps the spans that it only touches.
		if _, touched := reached[string(s.partition)].Overlap(windows.Span{Start: s.Start - 1, End: s.End + 1}); touched {
			stored[string(s.partition)] = append(stored[string(s.partition)], readNumbered(s))
		}
	}, nil)

	for ofPartition := range operator.Runs(events, samePartition) {
		clusters = append(clusters, o.clustersOf(ofPartition, stored[string(ofPartition[0].partition())])...)
	}
	return clusters, collided, err
}

// spansOf returns the sessions that some events would make on their own.
func (o *numbered) spansOf(events []event, withRetractions bool) windows.Spans {
	var spans []windows.Span
	for i := range events {
		span := o.env.Window.Session(events[i].time)
		switch last := len(spans) - 1; {
		case events[i].weight < 0 && !withRetractions:
		case last >= 0 && spans[last].Touches(span):
			spans[last] = spans[last].Join(span)
		default:
			spans = append(spans, span)
		}
	}
	return windows.Union(spans)
}

// clustersOf divides one partition's events and stored sessions, both in order of time.
func (o *numbered) clustersOf(events []event, stored []*numberedSession) (clusters []*cluster) {
	spans := o.spansOf(events, false)
	for _, s := range stored {
		spans = append(spans, s.Span)
	}
	firstEventFrom := func(time int64) int {
		return sort.Search(len(events), func(i int) bool { return events[i].time >= time })
	}
	firstStoredFrom := func(time int64) int {
		return sort.Search(len(stored), func(i int) bool { return stored[i].Start >= time })
	}
	for _, span := range windows.Union(spans) {
		c := &cluster{
			Span:   span,
			events: events[firstEventFrom(span.Start):firstEventFrom(span.End-o.env.Window.Size+1)],
			stored: stored[firstStoredFrom(span.Start):firstStoredFrom(span.End)],
		}
		if len(c.events) > 0 {
			clusters = append(clusters, c)
		}
	}
	return clusters
}

// setResults makes the cluster's sessions, which have some spans. It returns those that need
// a number.
func (c *cluster) setResults(spans []windows.Span, published int64) (unnumbered []*numberedSession) {
	newSession := func() *numberedSession {
		return &numberedSession{session: session{partition: c.events[0].partition(), hash: int64(c.events[0].hash)}}
	}
	c.host = newSession()
	if len(c.stored) == 0 {
		unnumbered = append(unnumbered, c.host)
	} else {
		largest := slices.MaxFunc(c.stored, func(a, b *numberedSession) int { return cmp.Compare(a.size(), b.size()) })
		c.host.number = largest.number
		c.host.groups = largest.groups
		c.host.values = largest.values
	}
	if len(spans) == 0 {
		return unnumbered
	}
	// The longest part of a split session is likely to have the most events, so it stays put.
	longest := slices.MaxFunc(spans, func(a, b windows.Span) int { return cmp.Compare(a.End-a.Start, b.End-b.Start) })
	wasPublished := slices.ContainsFunc(c.stored, func(s *numberedSession) bool { return s.isPublished(published) })
	for _, span := range spans {
		result := c.host
		if span != longest {
			result = newSession()
			unnumbered = append(unnumbered, result)
		}
		result.Span = span
		result.flushed = wasPublished && span.End > published
		c.results = append(c.results, result)
	}
	return unnumbered
}

// keepsOrigins reports whether the cluster is one session before and after, with the same
// origins, so that only the groups of its events change.
func (c *cluster) keepsOrigins() bool {
	return len(c.stored) == 1 && len(c.results) == 1 && c.stored[0].Span == c.host.Span && !c.stored[0].oneOrigin
}
