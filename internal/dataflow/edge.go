package dataflow

import (
	"cmp"

	"pgweir/internal/flow"
	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
)

// edge takes a node's rows through a flow's steps to where the flow ends.
type edge struct {
	from    *Node
	end     edgeEnd
	env     expr.Env
	runner  *flow.Runner
	portion int
	input   flow.Rows
}

// edgeEnd is a sink or a later node.
type edgeEnd interface {
	withdraw(env *expr.Env, origins []operator.Origin) error
	// add takes rows whose From says which of a chunk's changes each was made from.
	add(env *expr.Env, rows *flow.Rows, chunk *operator.Chunk) error
	// finish ends a chunk, after which nothing of it may be held.
	finish() error
}

func (n *Node) connect(f *plan.Flow, end edgeEnd) {
	e := &edge{from: n, end: end, env: expr.Env{Zone: n.Stage.Zone}, portion: flow.Portion(f.Steps)}
	e.runner = flow.NewRunner(f.Steps, &e.env, n.graph.lookups)
	// A lookup may take longer than a transaction may idle.
	e.runner.AroundLookup = n.graph.host.KeepAlive
	n.edges = append(n.edges, e)
}

// carry takes a chunk to the edge's end, a portion at a time.
func (e *edge) carry(chunk *operator.Chunk) error {
	defer e.env.Arena.Reset()
	e.env.Watermark = operator.WatermarkValue(e.from.Timeline.Watermark)
	e.env.Now = e.from.graph.Now.Cut.UnixMicro()
	if err := e.end.withdraw(&e.env, chunk.Withdrawn); err != nil {
		return err
	}
	for first := 0; first < len(chunk.Changes); {
		after := min(first+e.portion, len(chunk.Changes))
		if err := e.runCopies(chunk, first, after); err != nil {
			return err
		}
		first = after
	}
	return e.end.finish()
}

// runCopies runs the steps on each copy of some of a chunk's rows, in their order. What follows
// the steps therefore sees no weights but 1 and -1.
func (e *edge) runCopies(chunk *operator.Chunk, first, after int) error {
	for i := first; i < after; i++ {
		for range max(chunk.Changes[i].Weight, -chunk.Changes[i].Weight) - 1 {
			if err := e.runSteps(chunk, first, i+1); err != nil {
				return err
			}
			first = i
		}
	}
	return e.runSteps(chunk, first, after)
}

// signOf returns the weight of one copy of a chunk's row.
func signOf(chunk *operator.Chunk, row int32) int64 {
	return int64(cmp.Compare(chunk.Changes[row].Weight, 0))
}

// runSteps gives the edge's end what the steps make of some of a chunk's rows.
func (e *edge) runSteps(chunk *operator.Chunk, first, after int) error {
	e.env.Arena.Reset()
	e.input = flow.Rows{Width: chunk.Width, Values: chunk.Values[first*chunk.Width : after*chunk.Width], From: e.input.From[:0]}
	for i := first; i < after; i++ {
		e.input.From = append(e.input.From, int32(i))
	}
	now := &e.from.graph.Now
	refuse := func(from int32, err error) { e.from.refuse(chunk, from, err) }
	return e.runner.Stream(now.Context, flow.Input{Rows: &e.input, Arrived: now.Cut, Fail: refuse}, func(rows *flow.Rows) error {
		return e.end.add(&e.env, rows, chunk)
	})
}
