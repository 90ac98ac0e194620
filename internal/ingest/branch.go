package ingest

import (
	"slices"

	"pgweir/internal/flow"
	"pgweir/internal/operator"
	"pgweir/internal/sql/plan"
)

// branch is one flow from a source table, and its way into a stage if it ends in one.
type branch struct {
	reading *reading
	runner  *flow.Runner
	rows    *flow.Rows // what the steps have made of the portion

	dropped []bool // for each row that is meant for a sink, whether it is left out
	// viaTable is set if the rows go to a table of changes, and only from there to the stage.
	viaTable bool

	stage  *plan.Stage
	index  int // of the stage, in the job
	intake *operator.Intake
	chunk  *operator.Chunk // the rows, ready for the stage
	later  *laterWindow    // nil unless the stage has a plan.LaterWindow
}

func (r *reading) newBranch(f *plan.Flow, stage *plan.Stage) *branch {
	b := &branch{reading: r, runner: flow.NewRunner(f.Steps, &r.env, r.Tables), stage: stage, viaTable: f.Table != nil}
	if stage != nil {
		b.index = slices.Index(r.Job.Stages, stage)
		b.intake = operator.NewIntake(&stage.Shape, stage.Time)
		b.later = newLaterWindow(r.Job, stage)
	}
	return b
}

// prepare makes the rows into a chunk, and fails those that state couldn't hold.
func (b *branch) prepare(fail flow.Fail) {
	r := b.reading
	b.chunk = b.intake.Prepare(b.rows.Values, len(b.rows.From), func(row int, err error) { fail(b.rows.From[row], err) })
	partition := int64(r.place.Number)
	for i, from := range b.rows.From {
		order, unit := &b.chunk.Changes[i].Order, &r.units[r.unitOf[from]]
		record := &r.records[unit.record]
		order.Time = unit.time
		if r.timeOf == nil {
			order.Time = record.Timestamp * 1000
		}
		order.Partition = partition
		order.Offset = record.Offset
	}
}

// unitOf returns the unit that a row was made from.
func (b *branch) unitOf(row int) int32 { return b.reading.unitOf[b.rows.From[row]] }

// gives reports whether a row is to be passed on, if its unit counts.
func (b *branch) gives(row int) bool {
	if b.stage == nil {
		return !b.dropped[row]
	}
	return b.chunk.Changes[row].Weight != 0
}

// fold adds the rows of the units that count to the stage's buffer.
func (b *branch) fold(batch *Batch, outcomes []outcome) {
	r := b.reading
	committed := r.progress[b.index].Watermark
	rows := len(b.chunk.Changes)
	for i := range b.chunk.Changes {
		change, unit := &b.chunk.Changes[i], b.unitOf(i)
		if change.Weight == 0 || outcomes[unit] >= late {
			change.Weight = 0
			rows--
			continue
		}
		outcomes[unit] = max(outcomes[unit], counted)
		if watermark := max(r.units[unit].watermark, committed); change.Time <= watermark && b.hasClosed(change.Time, watermark) {
			outcomes[unit] = max(outcomes[unit], overdue)
		}
	}
	if !b.viaTable {
		batch.Buffers[b.index].Add(b.chunk)
		batch.ByStage[b.stage.Number] += int64(rows)
	}
}
