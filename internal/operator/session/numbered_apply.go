package session

import (
	"math"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// applyEvents stores a buffer's events, a portion at a time, and corrects published sessions.
func (o *numbered) applyEvents(buffer *eventBuffer) error {
	writer := o.sessions.newWriter()
	for events := buffer.sorted(); len(events) > 0; {
		length := o.portionLength(events)
		if err := o.applyPortion(events[:length], buffer.valueCodec, writer); err != nil {
			return err
		}
		events = events[length:]
		if len(events) == 0 {
			break
		}
		// The next portion may withdraw this one's rows, and a chunk's withdrawals apply first.
		if err := o.env.Out.Flush(); err != nil {
			return err
		}
	}
	return writer.finish()
}

// maxSessions is how many sessions are changed together. Each takes a few kilobytes.
const maxSessions = 2000

// portionLength is how many of the first events are applied together.
func (o *numbered) portionLength(events []event) int {
	sessions := 1
	for i := 1; i < len(events); i++ {
		if !samePartition(events[i-1], events[i]) || events[i].time-events[i-1].time > o.env.Window.Size {
			sessions++
		}
		if sessions > maxSessions {
			return i
		}
	}
	return len(events)
}

func (o *numbered) applyPortion(events []event, valueCodec groups.Codec, writer *sessionWriter) error {
	clusters, collided, err := o.findClusters(events)
	if err != nil {
		return err
	}
	if err := o.decideResults(clusters, valueCodec); err != nil {
		return err
	}
	before, after := o.changedRows(clusters)
	correction := o.newCorrection()
	if err := correction.remember(before); err != nil {
		return err
	}
	if err := o.moveContents(clusters, valueCodec); err != nil {
		return err
	}
	if err := writeSessions(clusters, writer); err != nil {
		return err
	}
	if err := correction.publish(after); err != nil {
		return err
	}
	return o.republishShared(before, collided)
}

// decideResults sets the sessions that each cluster results in. Where rows can be taken
// back, that is read from the table of events, so it first brings that up to date.
func (o *numbered) decideResults(clusters []*cluster, valueCodec groups.Codec) error {
	var silences map[*cluster][]silence
	if o.events != nil {
		err := o.events.merge(clusters, valueCodec)
		if err != nil {
			return err
		}
		silences, err = o.events.findSilences(clusters)
		if err != nil {
			return err
		}
	}
	var unnumbered []*numberedSession
	for _, c := range clusters {
		spans := cutAtSilences(c.Span, silences[c], o.env.Window.Size)
		unnumbered = append(unnumbered, c.setResults(spans, o.env.Timeline.Published)...)
	}
	return o.giveNumbers(unnumbered)
}

// changedRows selects the published rows that the clusters replace, and their replacements.
func (o *numbered) changedRows(clusters []*cluster) (before, after []selection) {
	published := o.env.Timeline.Published
	for number, c := range clusters {
		hashes := allHashes
		if c.keepsOrigins() && c.host.isPublished(published) {
			hashes = hashesOf(c.events)
		}
		for _, s := range c.stored {
			if s.isPublished(published) {
				before = append(before, selection{session: s, hashes: hashes, family: number})
			}
		}
		for _, s := range c.results {
			if s.isPublished(published) {
				after = append(after, selection{session: s, hashes: hashes, family: number})
			}
		}
	}
	return before, after
}

// moveContents gathers each cluster's groups and values in its host, adds its events, and
// moves out what belongs to the sessions that split from it.
func (o *numbered) moveContents(clusters []*cluster, valueCodec groups.Codec) error {
	var merges, splits []move
	for _, c := range clusters {
		for _, s := range c.stored {
			if s.number != c.host.number {
				merges = append(merges, move{from: s, to: c.host})
			}
		}
		for _, s := range c.results {
			if s != c.host {
				splits = append(splits, move{from: c.host, to: s})
			}
		}
	}
	f := o.newFolder()
	if err := f.mergeSessions(merges); err != nil {
		return err
	}
	values := make([]value.Value, len(valueCodec))
	for _, c := range clusters {
		for _, e := range c.events {
			valueCodec.Decode(e.row[e.keyLength:], values)
			f.addRow(c.host, e.key(), values, e.order, int64(e.weight))
			if err := f.flushIfFull(); err != nil {
				return err
			}
		}
	}
	if err := f.flush(); err != nil {
		return err
	}
	if err := f.splitSessions(splits); err != nil {
		return err
	}
	return o.dropEmptied(clusters)
}

// dropEmptied deletes what is left of sessions that have lost all their events. A group
// outlives its rows if a sum in it has overflowed, or keeps a rounding error.
func (o *numbered) dropEmptied(clusters []*cluster) error {
	var emptied []*numberedSession
	for _, c := range clusters {
		if len(c.results) == 0 && c.host.size() > 0 {
			emptied = append(emptied, c.host)
		}
	}
	if len(emptied) == 0 {
		return nil
	}
	for _, scan := range o.contentScans(emptied) {
		if _, err := o.env.Store.Delete(scan, math.MaxInt32); err != nil {
			return err
		}
	}
	return nil
}

func writeSessions(clusters []*cluster, writer *sessionWriter) error {
	for _, c := range clusters {
		for _, s := range c.stored {
			writer.remove(&s.session)
		}
		for _, s := range c.results {
			s.write(writer)
		}
		if err := writer.flushIfFull(); err != nil {
			return err
		}
	}
	return writer.Flush()
}

// republishShared restores the rows that other partitions had under a withdrawn origin.
func (o *numbered) republishShared(withdrawn []selection, collided map[place]bool) error {
	var shared []operator.Origin
	for _, rows := range withdrawn {
		if s := rows.session; s.oneOrigin && collided[s.place()] {
			shared = append(shared, s.origin())
		}
	}
	return o.republishOrigins(shared, func(s *session) bool { return s.isPublished(o.env.Timeline.Published) })
}

// cutAtSilences returns the sessions that are left of one after some silences, which are in order.
func cutAtSilences(whole windows.Span, silences []silence, gap int64) (spans []windows.Span) {
	start := whole.Start
	for _, between := range silences {
		if between.last != windows.MinTime {
			spans = append(spans, windows.Span{Start: start, End: between.last + gap})
		}
		start = between.next
	}
	if start != windows.MaxTime {
		spans = append(spans, windows.Span{Start: start, End: whole.End})
	}
	return spans
}
