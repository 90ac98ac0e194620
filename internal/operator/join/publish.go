package join

import (
	"math"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/windows"
)

// isDue reports whether a side's row has waited long enough to appear without a match.
func (j *join) isDue(s *side, r *row) bool {
	return j.times == nil || j.times.due(s.number, r.time) < j.Timeline.Published
}

// isJoined reports whether a change is matched as it comes. One in an open window is only stored.
func (j *join) isJoined(r *row) bool {
	return j.times == nil || !j.times.HoldsMatches || r.time < j.Timeline.Published
}

// await tells the timeline of a stored row that may wait, so that a flush publishes it. A
// watermark of processing time goes no further than the timeline knows of rows, either.
func (j *join) await(s *side, r *row) {
	if j.times != nil && (s.waits || j.times.HoldsMatches || j.Proctime) {
		j.Timeline.LastEnd = max(j.Timeline.LastEnd, j.times.due(s.number, r.time)+1)
	}
}

// advance moves the timeline, and publishes what has waited for that.
func (j *join) advance(now *operator.Time) error {
	before := j.Timeline.Published
	j.Timeline.Advance(now)
	passed := windows.Span{Start: before, End: j.Timeline.Published}
	if passed.End == before || j.Timeline.LastEnd <= before {
		return nil
	}
	if j.times.HoldsMatches {
		// Rows without a match aren't due until all of a window's matches have been counted.
		j.Timeline.Published = before
		if err := j.joinWindows(passed); err != nil {
			return err
		}
		j.Timeline.Published = passed.End
	}
	for _, s := range j.sides {
		if err := j.publishUnmatched(s, passed); err != nil {
			return err
		}
	}
	j.index.write()
	return nil
}

// joinWindows matches the rows of the windows whose times are in a span.
func (j *join) joinWindows(span windows.Span) error {
	for {
		list, err := j.Store.ListSlices(windows.Spans{span}, budget.ChunkRows)
		if err != nil {
			return err
		}
		// Each window is joined by reading one side whole, and looking its rows up in the other.
		scans := [2]*operator.Scan{j.sides[LeftSide].pages.newRangeScan(), j.sides[RightSide].pages.newRangeScan()}
		for _, window := range list {
			j.index.stored[window.Start] = window
			if window.Rows > 0 && window.Values > 0 {
				s := j.sideToRead(window)
				s.pages.addRange(scans[s.number], window.Start, math.MinInt64, math.MaxInt64)
			}
		}
		for _, s := range j.sides {
			if err := j.joinStored(s, scans[s.number]); err != nil {
				return err
			}
		}
		j.index.write()
		if len(list) < budget.ChunkRows {
			return nil
		}
		span.Start = list[len(list)-1].Start + 1
	}
}

// sideToRead returns the side that has fewer pages in a window.
func (j *join) sideToRead(window operator.Slice) *side {
	if window.Rows <= window.Values {
		return j.sides[LeftSide]
	}
	return j.sides[RightSide]
}

// joinStored matches the rows that a scan of a side finds, as if they had just come.
func (j *join) joinStored(s *side, scan *operator.Scan) error {
	var found queue
	joinFound := func() error {
		found.sort()
		return found.drain(s, func(changes []change) error {
			if err := j.joinChanges(s, changes, func(*row) bool { return true }, doNothing); err != nil || !s.countsMatches {
				return err
			}
			return j.store(s, changes)
		})
	}
	err := s.pages.read(scan, func(p *page) error {
		for _, r := range p.rows {
			found.add(entry{address: r.address, time: r.time, weight: s.copiesSeen(r)}, s.pages.encode(r.values), nil)
		}
		if s.countsMatches {
			s.pages.remove(p) // its rows are stored again with their matches
		}
		if found.bytes() < budget.Buffer {
			return nil
		}
		return joinFound()
	})
	if err != nil {
		return err
	}
	return joinFound()
}

// publishUnmatched emits a side's rows without a match that have come due in a span.
func (j *join) publishUnmatched(s *side, passed windows.Span) error {
	if !s.waits {
		return nil
	}
	scan := &operator.Scan{Table: s.pages.Table, Index: byDue, Between: true}
	scan.Add(operator.Timestamp(passed.Start), operator.Timestamp(passed.End-1))
	return s.pages.read(scan, func(p *page) error {
		for _, r := range p.rows {
			if r.matches > 0 || j.times.due(s.number, r.time) < passed.Start {
				continue
			}
			if err := j.emitAlone(s, r, false, r.weight); err != nil {
				return err
			}
		}
		// A page with nothing left to wait for keeps its old time, which no later scan covers.
		if s.pages.firstDue(p.rows) == windows.MaxTime {
			return nil
		}
		return s.pages.rewrite(p)
	})
}
