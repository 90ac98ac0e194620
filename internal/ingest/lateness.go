package ingest

import (
	"slices"
	"time"

	"pgweir/internal/flow"
	"pgweir/internal/groups"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Lateness returns a stage's rule for late events.
func Lateness(settings plan.Settings, stage *plan.Stage, expired windows.Spans) windows.Lateness {
	switch {
	case stage.Window.Kind == windows.None:
		return windows.Lateness{}
	case stage.Final:
		return windows.Lateness{Strict: true, AllOrNone: !settings.Strict, Expired: expired}
	default:
		return windows.Lateness{Strict: settings.Strict && !stage.Proctime, Allowed: settings.Lateness.Milliseconds(), Expired: expired}
	}
}

// judge finds the rows that are late. Under allowed-lateness a record counts
// wherever it still can; otherwise it counts everywhere or nowhere.
func (b *branch) judge(batch *Batch, outcomes []outcome) {
	r := b.reading
	progress := &r.progress[b.index]
	rule := Lateness(r.Job.Settings, b.stage, progress.Expired)
	if !rule.Strict && len(rule.Expired) == 0 && b.later == nil {
		return
	}
	for i := range b.events {
		e := &b.events[i]
		if e.unit < 0 || outcomes[e.unit] == rejected {
			continue
		}
		watermark := progress.Watermark
		if !b.stage.Proctime {
			watermark = max(watermark, r.units[e.unit].watermark)
		}
		var live bool
		e.firstEnd, live = rule.Live(b.stage.Window, e.time, watermark)
		if b.later != nil {
			live = b.later.admits(r, batch, b.rows.Row(i)[1:][:len(b.codec)])
		}
		unit := e.unit
		if !live {
			e.unit = -1
		}
		outcomes[unit] = judged(outcomes[unit], live, r.Job.Settings.Strict)
	}
}

// judged returns a record's outcome once a further row of it is known to be live or late.
func judged(before outcome, live, countsInPart bool) outcome {
	switch {
	case live && before == filtered:
		return counted
	case live && before == late && countsInPart, !live && before != filtered && before != late && countsInPart:
		return partlyLate
	case live:
		return before
	default:
		return late
	}
}

// hasClosed reports whether a watermark has closed the first window of an event.
func (b *branch) hasClosed(eventTime, watermark int64) bool {
	window := b.stage.Window
	switch {
	case window.Kind == windows.None || b.stage.Proctime:
		return false
	case window.Kind == windows.Session:
		return window.Session(eventTime).End <= windows.Closed(watermark)
	default:
		return window.EndAfter(eventTime) <= windows.Closed(watermark)
	}
}

// laterWindow is a stage with windows that takes its time from the keys of a stage
// without. That one keeps its state for good, so only the later stage can tell that an
// event is late.
type laterWindow struct {
	index int // of the later stage, in the job
	stage *plan.Stage
	time  expr.Eval // over the first stage's output row
	clock *flow.Clock
	row   []value.Value
}

// newLaterWindow returns nil if the stage has windows, or no later stage has any.
func newLaterWindow(job *plan.Job, first *plan.Stage, zone *time.Location) *laterWindow {
	if first.Window.Kind != windows.None {
		return nil
	}
	stage, eventTime := job.LaterWindow(first)
	if stage == nil {
		return nil
	}
	return &laterWindow{
		index: slices.Index(job.Stages, stage), stage: stage, time: expr.Compile(eventTime),
		clock: flow.NewClock(stage.Time, zone), row: make([]value.Value, plan.WindowColumns+len(first.Keys)),
	}
}

// admits reports whether the later stage still takes the row of a group. It leaves the
// slice in that stage's partials, for the commit to check again.
func (l *laterWindow) admits(r *reading, batch *Batch, key []value.Value) bool {
	copy(l.row[plan.WindowColumns:], key)
	t, err := l.time(&r.env, l.row)
	if err != nil || t.IsNull() {
		return true // the row is refused when it is published
	}
	wall := l.clock.Wall(t.Int())
	if r.progress[l.index].Expired.Covers(windows.Span{Start: wall, End: wall + 1}) {
		return false
	}
	batch.Partials[l.index].Part(groups.Slice{Start: l.stage.Window.SliceOf(wall), FirstEnd: windows.Dawn})
	return true
}
