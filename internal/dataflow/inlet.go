package dataflow

import (
	"errors"

	"pgweir/internal/budget"
	"pgweir/internal/flow"
	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/windows"
)

// inlet is the end of an edge at a later node.
type inlet struct {
	from, to *Node
	intake   *operator.Intake
}

func newInlet(from *Node, f *plan.Flow, to *Node) *inlet {
	timeType := to.Stage.Time
	if len(f.Steps) == 0 {
		timeType = from.columns[0].Type
	}
	return &inlet{from: from, to: to, intake: operator.NewIntake(&to.Stage.Shape, timeType)}
}

func (in *inlet) withdraw(_ *expr.Env, origins []operator.Origin) error {
	in.to.take(&operator.Chunk{Withdrawn: origins})
	return nil
}

func (in *inlet) add(_ *expr.Env, rows *flow.Rows, source *operator.Chunk) error {
	chunk := in.intake.Prepare(rows.Values, len(rows.From), func(row int, err error) {
		in.from.refuse(source, rows.From[row], err)
	})
	for i, from := range rows.From {
		change := &chunk.Changes[i]
		change.Weight *= signOf(source, from)
		if in.to.Stage.Tallies {
			change.Time = source.Origins[from].Start
		}
		change.Order.Time = change.Time
		if change.Weight != 0 && in.isTooLate(change.Time) {
			change.Weight = 0
			in.from.refuse(source, from, errExpired)
		}
		chunk.Origins = append(chunk.Origins, source.Origins[from])
	}
	in.to.take(chunk)
	// Steps may have multiplied the rows. Otherwise the buffer waits for the chunk's end, so
	// that a row is not applied apart from the one that it replaces.
	if in.to.waiting.Bytes() >= 2*budget.Buffer {
		return in.finish()
	}
	return nil
}

var errExpired = errors.New("it changes the result of a later stage whose state was deleted")

// isTooLate reports whether a row of a weighted stage would need state that is gone. Such a row is
// rare, since the stage refuses the records that are known to make one.
func (in *inlet) isTooLate(time int64) bool {
	expired := in.to.Timeline.Expired
	return len(expired) > 0 && in.from.Stage.Weighted && expired.Covers(windows.Span{Start: time, End: time + 1})
}

func (in *inlet) finish() error {
	if !in.to.isFull() {
		return nil
	}
	return in.to.apply(in.to.takeWaiting(), nil)
}
