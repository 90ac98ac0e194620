package operator

import (
	"slices"
	"time"

	"pgweir/windows"
)

// Time is what a commit knows of time, at one operator's input.
type Time struct {
	Watermark int64 // of the partitions whose rows reach the operator
	Idle      bool  // all of those are idle
	Clock     int64 // the wall clock
	// Pending is a time that no row is before which an earlier operator has yet to publish.
	Pending int64
	// Finished is set if the input has ended, for now, and all that waits is to be published.
	Finished bool
	// Unfinished is set if the transaction stays open, since a snapshot or a source's
	// transaction goes on in the next batch.
	Unfinished bool
}

// Progress says how far an operator has come, on the wall clock. It is stored with each commit.
type Progress struct {
	Watermark int64
	Published int64 // windows that end by then are in the result, and changes correct them
	LastEnd   int64 // no window with state ends later
	Longest   int64 // no session is longer
}

// NoProgress is where a new operator stands.
var NoProgress = Progress{Watermark: windows.MinTime, Published: windows.MinTime, LastEnd: windows.MinTime}

// Timeline decides when an operator's windows are published, and knows which are final.
type Timeline struct {
	Progress
	// Expired is the times whose state retention has deleted.
	Expired windows.Spans
	// NextEnd is the end of the first open window, if only the operator's state can tell it.
	NextEnd int64

	shape *Shape
}

// NewTimeline returns the timeline of an operator that has seen nothing.
func NewTimeline(shape *Shape) *Timeline {
	return &Timeline{Progress: NoProgress, NextEnd: windows.MaxTime, shape: shape}
}

// Restore sets the progress to what is stored.
func (t *Timeline) Restore(stored Progress) {
	t.Progress = stored
	t.seal()
}

// Lateness returns the rule for late events, as it stands.
func (t *Timeline) Lateness() windows.Lateness {
	rule := t.shape.Lateness
	rule.Expired = t.Expired
	return rule
}

// Advance moves the watermark, and Published to the last window that is due. LastEnd must
// include the changes that are being applied. A nil time moves nothing.
func (t *Timeline) Advance(now *Time) {
	if now == nil {
		return
	}
	shape := t.shape
	switch {
	case shape.Window.Kind == windows.None:
	case shape.Proctime:
		t.Watermark = max(t.Watermark, t.EndBy(min(now.Clock-t.clockGrace(), t.LastEnd))-1)
	default:
		t.Watermark = max(t.Watermark, now.Watermark)
	}
	due := windows.Closed(t.Watermark)
	switch {
	case t.publishesOnce() && !now.Finished:
		due = min(due, now.Pending) - t.sessionGrace()
	case shape.OnUpdate || now.Finished:
		due = max(due, t.LastEnd)
	case now.Idle && !shape.Proctime && !shape.Lateness.Strict:
		due = max(due, min(now.Clock-shape.Delay, t.LastEnd))
	}
	t.Published = max(t.Published, t.EndBy(due))
	t.seal()
}

// PublishedAt returns where Advance would leave Published, and moves nothing.
func (t *Timeline) PublishedAt(now *Time) int64 {
	ahead := *t
	ahead.Advance(now)
	return ahead.Published
}

func (t *Timeline) publishesOnce() bool { return t.shape.Final && t.shape.Window.Kind != windows.None }

// seal moves a final operator's watermark past all that a flush has published, so that
// later events for those windows are late.
func (t *Timeline) seal() {
	if t.publishesOnce() && t.Published != windows.MinTime {
		t.Watermark = max(t.Watermark, t.Published-1+t.sessionGrace())
	}
}

// sessionGrace is how long a final operator holds a closed session back. An event at the
// watermark is in time, and joins a session that ends there.
func (t *Timeline) sessionGrace() int64 {
	if t.shape.Window.Kind == windows.Session {
		return 2
	}
	return 0
}

// clockGrace is how long a final operator holds back a window that the clock has passed,
// for the records that were read in it and are in the next batch.
func (t *Timeline) clockGrace() int64 {
	if t.shape.Final {
		return time.Second.Milliseconds()
	}
	return 0
}

// EndBy returns the last window end that isn't after a time.
func (t *Timeline) EndBy(limit int64) int64 {
	window := t.shape.Window
	switch {
	case limit <= windows.MinTime/2:
		return windows.MinTime
	case window.Kind == windows.None || window.Kind == windows.Session:
		return limit
	default:
		return window.EndAfter(limit) - window.Stride()
	}
}

// EndsIn returns the windows that end after one time and by another.
func (t *Timeline) EndsIn(after, by int64) windows.Ends {
	return windows.Ends{First: t.shape.Window.EndAfter(after), Last: by}
}

// Pending returns a time that no row is before which the operator has yet to publish.
func (t *Timeline) Pending() int64 {
	switch {
	case t.LastEnd <= t.Published:
		return windows.MaxTime
	case t.shape.Window.Kind == windows.Session:
		return t.Published
	default:
		return t.shape.Window.EndAfter(t.Published) - 1
	}
}

// IsFinal reports whether a published window may have lost state, and so must be left as it is.
func (t *Timeline) IsFinal(window windows.Span) bool { return t.Expired.Covers(window) }

// Horizon says which state is past use. Retention waits until the job has caught up, unless
// rows are final anyway. pending is as in Time; windows.MaxTime if only sources feed the operator.
func (t *Timeline) Horizon(retention time.Duration, caughtUp bool, pending int64) Horizon {
	rule := t.shape.Lateness
	if t.shape.KeepsStateForGood() || t.Watermark == windows.MinTime || !rule.Strict && !caughtUp {
		return Horizon{Passed: windows.MinTime}
	}
	horizon := Horizon{Passed: windows.Closed(t.Watermark), Untouched: retention}
	if rule.Strict {
		horizon = Horizon{Passed: horizon.Passed - rule.Allowed}
	}
	switch {
	case t.shape.AfterWindows:
		// A session takes events until just after its end, and its row's time is just before.
		horizon.Passed = min(horizon.Passed, pending) - 2
	case t.shape.Window.Kind == windows.Session:
		horizon.Passed-- // an event at the watermark itself is in time
	}
	horizon.Passed = min(horizon.Passed, t.Published)
	return horizon
}

// Expire adds to the times that have expired, and returns the spans that have grown.
func (t *Timeline) Expire(spans []windows.Span) (grown []windows.Span) {
	const maxSpans = 10_000 // past so many, the nearest are joined
	if len(spans) == 0 {
		return nil
	}
	expired := windows.Union(slices.Concat(t.Expired, spans)).Limit(maxSpans)
	if t.shape.Lateness.Strict && !t.shape.Proctime {
		expired = windows.Spans{{Start: windows.MinTime, End: expired[len(expired)-1].End}}
	}
	grown = slices.DeleteFunc(slices.Clone(expired), t.Expired.Covers)
	t.Expired = expired
	return grown
}

// Feeding is Operator.Feeding for windows that lie on a grid, whose rows' time is their
// last millisecond.
func (t *Timeline) Feeding(spans []windows.Span) (feeding []windows.Span) {
	for _, span := range spans {
		if ends := t.EndsIn(span.Start, t.EndBy(span.End)); !ends.Empty() {
			start := max(t.shape.Window.Start(ends.First), windows.MinTime)
			feeding = append(feeding, windows.Span{Start: start, End: ends.Last})
		}
	}
	return feeding
}
