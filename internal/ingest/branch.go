package ingest

import (
	"slices"

	"pgweir/internal/flow"
	"pgweir/internal/groups"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// branch is one flow from a source table, and how its rows are folded if it ends
// in a stage.
type branch struct {
	reading *reading
	runner  *flow.Runner
	rows    *flow.Rows

	stage *plan.Stage
	index int // of the stage, in the job
	clock *flow.Clock
	codec groups.Codec
	texts []int        // the columns whose text goes into state
	later *laterWindow // nil unless a stage without windows feeds one with

	keys   []byte
	hints  []uint64
	events []event // for each row
	event  aggregate.Event
}

// event is a stage's input row, ready to fold.
type event struct {
	time     int64 // on the wall clock
	firstEnd int64
	keyEnd   int32 // the key runs from the one before's end
	unit     int32 // negative if the row doesn't count
}

func (r *reading) newBranch(f *plan.Flow, stage *plan.Stage) *branch {
	b := &branch{reading: r, runner: flow.NewRunner(f.Steps, &r.env, r.Tables), stage: stage}
	if stage == nil {
		return b
	}
	b.index = slices.Index(r.Job.Stages, stage)
	b.clock, b.codec = flow.NewClock(stage.Time, r.env.Zone), r.Shapes[b.index].Key
	b.later = newLaterWindow(r.Job, stage, r.env.Zone)
	for i, field := range slices.Concat(stage.Keys, stage.Values) {
		if field.Type.Kind == value.KindString {
			b.texts = append(b.texts, 1+i)
		}
	}
	return b
}

// prepare encodes the keys, and fails the rows that state couldn't hold.
func (b *branch) prepare(fail flow.Fail) {
	b.keys, b.events = b.keys[:0], b.events[:0]
	window := &b.stage.Window
	for i, from := range b.rows.From {
		row, start := b.rows.Row(i), len(b.keys)
		b.keys = b.codec.Append(b.keys, row[1:])
		e := event{firstEnd: windows.Dawn, keyEnd: int32(len(b.keys)), unit: b.reading.unitOf[from]}
		if len(b.keys)-start > groups.MaxKeyBytes {
			fail(from, groups.ErrLongKey)
		}
		for _, column := range b.texts {
			if !pgwire.Storable(row[column].Text()) {
				fail(from, pgwire.ErrText)
			}
		}
		if window.Kind != windows.None {
			if row[0].IsNull() {
				fail(from, flow.ErrNoTime)
			}
			e.time = b.clock.Wall(row[0].Int())
		}
		if window.Kind == windows.Hop && window.Step > window.Size && window.Ends(e.time).Empty() {
			e.unit = -1
		}
		b.events = append(b.events, e)
	}
}

func (b *branch) fold(batch *Batch, outcomes []outcome) {
	r, partials := b.reading, batch.Partials[b.index]
	b.event = aggregate.Event{Partition: int64(r.place.Number)}
	if table := partials.Cold(); table != nil {
		b.warm(table)
	}
	committed := r.progress[b.index].Watermark
	var keyStart int32
	for i, e := range b.events {
		key := b.keys[keyStart:e.keyEnd]
		if keyStart = e.keyEnd; e.unit < 0 || outcomes[e.unit] >= late {
			continue
		}
		unit := &r.units[e.unit]
		outcomes[e.unit] = max(outcomes[e.unit], counted)
		if watermark := max(unit.watermark, committed); e.time <= watermark && b.hasClosed(e.time, watermark) {
			outcomes[e.unit] = max(outcomes[e.unit], overdue)
		}
		record := &r.records[unit.record]
		b.event.Weight, b.event.Time, b.event.Offset = int64(r.rows.Weights[b.rows.From[i]]), unit.time, record.Offset
		if r.timeOf == nil {
			b.event.Time = record.Timestamp * 1000
		}
		partials.Add(e.time, e.firstEnd, key, b.rows.Row(i)[1+len(b.codec):], &b.event)
	}
	partials.Settle()
	partials.Bytes += b.event.Kept
}

func (b *branch) warm(table *groups.Table) {
	var keyStart int32
	b.hints = b.hints[:0]
	for _, e := range b.events {
		b.hints, keyStart = append(b.hints, groups.Hint(b.keys[keyStart:e.keyEnd])), e.keyEnd
	}
	table.Warm(b.hints)
}
