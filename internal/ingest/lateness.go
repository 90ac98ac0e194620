package ingest

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// judge finds the rows that are late. Under allowed-lateness a record counts
// wherever it still can; otherwise it counts everywhere or nowhere.
func (b *branch) judge(batch *Batch, outcomes []outcome) {
	r := b.reading
	progress := &r.progress[b.index]
	rule := b.stage.Lateness
	rule.Expired = progress.Expired
	if b.viaTable {
		rule = windows.Lateness{} // only the commit knows whether a change alters anything
	}
	if !rule.Strict && len(rule.Expired) == 0 && b.later == nil {
		return
	}
	for i := range b.chunk.Changes {
		change, unit := &b.chunk.Changes[i], b.unitOf(i)
		if change.Weight == 0 || outcomes[unit] == rejected {
			continue
		}
		watermark := progress.Watermark
		if !b.stage.Proctime {
			watermark = max(watermark, r.units[unit].watermark)
		}
		var live bool
		change.FirstEnd, live = rule.Live(b.stage.Window, change.Time, watermark)
		if b.later != nil {
			live = b.later.admits(r, batch, b.chunk.Row(i)[1:][:len(b.stage.Keys)])
		}
		if !live {
			change.Weight = 0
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

// Admitted reports whether the batch's events would still be judged as they were in a stage,
// by its place in the job. While the batch filled, a commit may have made their windows final.
func (b *Batch) Admitted(stage int, timeline *operator.Timeline) bool {
	rule := timeline.Lateness()
	for start := range b.laterSlices[stage] {
		if rule.Expired.Covers(windows.Span{Start: start, End: start + 1}) {
			return false
		}
	}
	return !rule.Strict && len(rule.Expired) == 0 || b.Buffers[stage].Admitted(&rule, timeline.Watermark)
}

// laterWindow judges events by a plan.LaterWindow.
type laterWindow struct {
	index  int // of the later stage, in the job
	window windows.Spec
	time   expr.Eval
	clock  *operator.Clock
	row    []value.Value
}

func newLaterWindow(job *plan.Job, first *plan.Stage) *laterWindow {
	if first.Later == nil {
		return nil
	}
	later := first.Later.Stage
	return &laterWindow{
		index: slices.Index(job.Stages, later), window: later.Window, time: expr.Compile(first.Later.Time),
		clock: operator.NewClock(later.Time, later.Zone), row: make([]value.Value, len(first.GroupFields())),
	}
}

// admits reports whether the later stage still takes the row of a group. It notes the slice in
// the batch, for the commit to check again.
func (l *laterWindow) admits(r *reading, batch *Batch, key []value.Value) bool {
	copy(l.row[operator.WindowColumns:], key)
	t, err := l.time(&r.env, l.row)
	if err != nil || t.IsNull() {
		return true // the row is refused when it is published
	}
	wall := l.clock.Wall(t.Int())
	if r.progress[l.index].Expired.Covers(windows.Span{Start: wall, End: wall + 1}) {
		return false
	}
	if batch.laterSlices[l.index] == nil {
		batch.laterSlices[l.index] = map[int64]bool{}
	}
	batch.laterSlices[l.index][l.window.SliceOf(wall)] = true
	return true
}
