package dataflow

import (
	"pgweir/internal/operator"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Changes is the host's side of a stage that stores a table of changes. What goes wrong with
// one of its rows is the fault of the change that the row's origin names, and sets that aside.
type Changes interface {
	// Unfinished reports whether the transaction stays open for a further batch.
	Unfinished() bool
	// Watermark returns that of the change's partition, before the change. It returns false
	// if the row is the effect of a truncation.
	Watermark(origin operator.Origin) (int64, bool)
	// Late records that the change has come too late for a window.
	Late(origin operator.Origin)
	// Reject makes the change a dead letter.
	Reject(origin operator.Origin, reason string)
	// Mirror writes rows to the sink, and deletes those of weight -1.
	Mirror(chunk *operator.Chunk) error
}

// changeEdge takes the rows of a table of changes to their stage or sink. They have been
// through their steps already.
type changeEdge struct {
	changes Changes
	to      *Node // nil for a sink
	intake  *operator.Intake
	ordered bool
	values  []value.Value
}

// connectChanges wires a node's tables of changes to it.
func (g *Graph) connectChanges(nodes map[*plan.Stage]*Node) {
	for _, from := range g.Nodes {
		planned := from.Stage.Changes
		if planned == nil {
			continue
		}
		from.changes = &changeEdge{changes: g.host.Changes(from.Stage), to: nodes[planned.Consumer], ordered: planned.Ordered}
		if to := from.changes.to; to != nil {
			to.upstream = append(to.upstream, from)
			from.changes.intake = operator.NewIntake(&to.Stage.Shape, to.Stage.Time)
		}
	}
}

func (e *changeEdge) carry(chunk *operator.Chunk, refused []operator.Refusal) error {
	for _, refusal := range refused {
		e.changes.Reject(refusal.Origin, refusal.Reason)
	}
	if e.to == nil {
		return e.changes.Mirror(chunk)
	}
	// A few hundred rows at a time stay in the processor's cache.
	const portion = 256
	for first := 0; first < len(chunk.Changes); first += portion {
		e.to.take(e.prepare(chunk, first, min(first+portion, len(chunk.Changes))))
	}
	if !e.to.isFull() {
		return nil
	}
	return e.to.apply(e.to.takeWaiting(), nil)
}

// prepare makes some of a chunk's rows into the stage's input, and judges their lateness.
func (e *changeEdge) prepare(from *operator.Chunk, first, after int) *operator.Chunk {
	values := from.Values[first*from.Width : after*from.Width]
	if e.ordered {
		e.values = e.values[:0]
		for i := first; i < after; i++ {
			e.values = append(e.values, from.Row(i)[:from.Width-1]...)
		}
		values = e.values
	}
	chunk := e.intake.Prepare(values, after-first, func(row int, err error) { e.changes.Reject(from.Origins[first+row], err.Error()) })
	rule := e.to.Timeline.Lateness()
	mayBeLate := rule.Strict || len(rule.Expired) > 0
	for i := range chunk.Changes {
		change := &chunk.Changes[i]
		change.Weight *= from.Changes[first+i].Weight
		if e.ordered {
			change.Order.Time = from.Row(first + i)[from.Width-1].Int()
		}
		if mayBeLate && change.Weight != 0 {
			e.judge(change, from.Origins[first+i], &rule)
		}
	}
	return chunk
}

// judge leaves a row out of the windows that are final. Watermarks only rise, so a row is
// never taken back from a window that it was too late for.
func (e *changeEdge) judge(change *operator.Change, origin operator.Origin, rule *windows.Lateness) {
	stage := e.to.Stage
	watermark := e.to.Timeline.Watermark
	if own, known := e.changes.Watermark(origin); known && !stage.Proctime {
		watermark = max(watermark, own)
	} else if !stage.Proctime {
		for _, partition := range e.to.graph.Now.Partitions(stage.Sources) {
			watermark = max(watermark, partition.Watermark)
		}
	}
	var live bool
	change.FirstEnd, live = rule.Live(stage.Window, change.Time, watermark)
	if !live || change.Weight < 0 && change.FirstEnd != windows.MinTime {
		e.changes.Late(origin)
	}
	if !live {
		change.Weight = 0
	}
}
