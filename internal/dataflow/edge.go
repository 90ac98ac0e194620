package dataflow

import (
	"pgweir/internal/budget"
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
	e.env.Now = e.from.graph.Now.Cut.UnixMicro()
	if err := e.end.withdraw(&e.env, chunk.Withdrawn); err != nil {
		return err
	}
	for first := 0; first < len(chunk.Changes); first += e.portion {
		e.env.Arena.Reset()
		if err := e.runSteps(chunk, first, min(first+e.portion, len(chunk.Changes))); err != nil {
			return err
		}
	}
	return e.end.finish()
}

// runSteps gives the edge's end what the steps make of some of a chunk's rows.
func (e *edge) runSteps(chunk *operator.Chunk, first, after int) error {
	e.input = flow.Rows{Width: chunk.Width, Values: chunk.Values[first*chunk.Width : after*chunk.Width], From: e.input.From[:0]}
	for i := first; i < after; i++ {
		e.input.From = append(e.input.From, int32(i))
	}
	now := &e.from.graph.Now
	refuse := func(from int32, err error) { e.from.refusals.Refuse(chunk.Origins[from], err.Error()) }
	return e.runner.Stream(now.Context, flow.Input{Rows: &e.input, Arrived: now.Cut, Fail: refuse}, func(rows *flow.Rows) error {
		return e.end.add(&e.env, rows, chunk)
	})
}

// sinkEnd is the end of an edge at a sink.
type sinkEnd struct{ Outlet }

func (s sinkEnd) withdraw(env *expr.Env, origins []operator.Origin) error {
	for _, origin := range origins {
		if err := s.Withdraw(env, origin); err != nil {
			return err
		}
	}
	return nil
}

func (s sinkEnd) add(env *expr.Env, rows *flow.Rows, chunk *operator.Chunk) error {
	for i, from := range rows.From {
		if err := s.Put(env, chunk.Origins[from], rows.Row(i)); err != nil {
			return err
		}
		if s.Full() {
			if err := s.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s sinkEnd) finish() error { return s.Flush() }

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
		in.from.refusals.Refuse(source.Origins[rows.From[row]], err.Error())
	})
	for i, from := range rows.From {
		change := &chunk.Changes[i]
		change.Weight *= source.Changes[from].Weight
		change.Order.Time = change.Time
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

func (in *inlet) finish() error {
	if !in.to.isFull() {
		return nil
	}
	return in.to.apply(in.to.takeWaiting(), nil)
}
