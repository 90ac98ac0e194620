package dataflow

import (
	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Node is one stage's operator, with the edges that leave it.
type Node struct {
	Stage    *plan.Stage
	Operator operator.Operator
	Timeline *operator.Timeline
	// Expiries counts the times that Timeline.Expired has grown. The host stores it when it has.
	Expiries int64

	graph    *Graph
	columns  []value.Field
	out      *operator.Emitter
	refusals Refusals
	upstream []*Node
	edges    []*edge
	changes  *changeEdge     // in place of edges, if the node is a table of changes
	waiting  operator.Buffer // what the nodes upstream have given since the last Apply
	work     Work

	// watch, if set, sees each chunk before it is delivered.
	watch func(*operator.Chunk)
	// muted is set while the state is made anew, which must change nothing downstream.
	muted bool
}

func (g *Graph) newNode(stage *plan.Stage) *Node {
	n := &Node{
		Stage: stage, Timeline: operator.NewTimeline(&stage.Shape),
		graph: g, columns: stage.Operator.Columns(&stage.Shape), refusals: g.host.Refusals(stage),
	}
	n.out = operator.NewEmitter(stage.Number, &stage.Shape, n.columns, n.deliver)
	n.Operator = stage.Operator.New(&operator.Env{
		Shape: &stage.Shape, Store: g.host.Store(stage), Timeline: n.Timeline, Out: n.out,
		InheritsRows: g.job.Definition.InheritsRows, PacksDistinct: g.job.Definition.PacksDistinct,
	})
	return n
}

// Commit applies what a batch has for the node and what the nodes before it have given it,
// and advances it to the graph's moment. With republish, it publishes all its rows again first.
func (n *Node) Commit(fromSources operator.Buffer, republish bool) error {
	defer n.out.Release()
	if len(n.upstream) > 0 && fromSources.Bytes() > 0 {
		if err := n.apply(fromSources, nil); err != nil {
			return err
		}
	}
	last := fromSources
	if len(n.upstream) > 0 {
		last = n.takeWaiting()
	}
	if republish && !n.Stage.Final {
		if err := n.apply(last, nil); err != nil {
			return err
		}
		if err := n.do(n.Operator.Republish); err != nil {
			return err
		}
		last = n.Operator.NewBuffer()
	}
	return n.apply(last, n.now())
}

// Retry publishes again some origins whose rows were refused. Call it before the nodes
// downstream commit. An origin with Replaces has a row that is yet to be deleted. If the
// operator has no state of it, as of a session that has since grown, the node withdraws it.
func (n *Node) Retry(origins []operator.Origin) error {
	if n.Stage.Weighted {
		return n.retryStored(origins)
	}
	type place struct {
		windows.Span
		hash int64
	}
	var undeleted []operator.Origin
	places := make([]operator.Origin, len(origins))
	for i, origin := range origins {
		places[i] = operator.Origin{Stage: origin.Stage, Span: origin.Span, Hash: origin.Hash}
		if origin.Replaces && !n.Timeline.IsFinal(origin.Span) {
			undeleted = append(undeleted, origin)
		}
	}
	withdrawn := map[place]bool{}
	n.watch = func(chunk *operator.Chunk) {
		for _, origin := range chunk.Withdrawn {
			withdrawn[place{origin.Span, origin.Hash}] = true
		}
	}
	defer func() { n.watch = nil }()
	if err := n.do(func() error { return n.Operator.Retry(places) }); err != nil {
		return err
	}
	for _, origin := range undeleted {
		if !withdrawn[place{origin.Span, origin.Hash}] {
			n.out.Withdraw(origin)
		}
	}
	return n.out.Flush()
}

// retryStored has the sinks try the rows again that they have stored with their refusals.
func (n *Node) retryStored(origins []operator.Origin) error {
	for _, edge := range n.edges {
		if sink, ok := edge.end.(sinkEnd); ok {
			if err := sink.weighted.Retry(origins); err != nil {
				return err
			}
		}
	}
	return nil
}

// refuse records that one of a chunk's rows has failed on its way along an edge.
func (n *Node) refuse(chunk *operator.Chunk, row int32, err error) {
	if n.Stage.Weighted {
		n.refusals.RefuseRow(n.columns, chunk.Row(int(row)), signOf(chunk, row), err.Error())
	} else {
		n.refusals.Refuse(chunk.Origins[row], err.Error())
	}
}

// do calls the operator, and delivers all that it has emitted.
func (n *Node) do(call func() error) error {
	outer := n.graph.stopwatch.charge(&n.work.Applying)
	defer n.graph.stopwatch.charge(outer)
	if err := call(); err != nil {
		return err
	}
	return n.out.Flush()
}

func (n *Node) apply(changes operator.Buffer, now *operator.Time) error {
	return n.do(func() error { return n.Operator.Apply(changes, now) })
}

func (n *Node) takeWaiting() operator.Buffer {
	taken := n.waiting
	n.waiting = nil
	if taken == nil {
		return n.Operator.NewBuffer()
	}
	return taken
}

// take adds a chunk from a node upstream to the buffer.
func (n *Node) take(chunk *operator.Chunk) {
	if n.waiting == nil {
		n.waiting = n.Operator.NewBuffer()
	}
	n.work.In += countRows(chunk)
	n.waiting.Add(chunk)
}

func (n *Node) isFull() bool { return n.waiting != nil && n.waiting.Bytes() >= budget.Buffer }

// now returns the time at the node's input.
func (n *Node) now() *operator.Time {
	moment := &n.graph.Now
	now := &operator.Time{
		Clock:   windows.NewZone(n.Stage.Zone).Passed(moment.Cut.UnixMilli()),
		Pending: n.pendingUpstream(), Finished: moment.Finished,
	}
	now.Unfinished = n.changes != nil && n.changes.changes.Unfinished()
	now.Watermark, now.Idle = windows.Advance(windows.MinTime, moment.Partitions(n.Stage.Sources))
	if now.Watermark != windows.MinTime {
		now.Watermark -= n.Stage.Behind
	}
	return now
}

// pendingUpstream returns a time that no row is before which an earlier node has yet to
// publish. A node whose source is idle may be far behind this one's watermark.
func (n *Node) pendingUpstream() int64 {
	pending := windows.MaxTime
	for _, from := range n.upstream {
		pending = min(pending, from.pendingUpstream(), from.Timeline.Pending())
	}
	return pending
}

// deliver takes a chunk that the operator has emitted along each edge.
func (n *Node) deliver(chunk *operator.Chunk, refused []operator.Refusal) error {
	if n.watch != nil {
		n.watch(chunk)
	}
	if n.muted {
		return nil
	}
	n.work.Out += int64(len(chunk.Changes))
	outer := n.graph.stopwatch.charge(&n.work.Delivering)
	defer n.graph.stopwatch.charge(outer)
	if n.changes != nil {
		return n.changes.carry(chunk, refused)
	}
	if err := n.refusals.Lift(chunk.Withdrawn); err != nil {
		return err
	}
	for _, refusal := range refused {
		if n.Stage.Weighted {
			n.refusals.Count(refusal)
		} else {
			n.refusals.Refuse(refusal.Origin, refusal.Reason)
		}
	}
	for _, edge := range n.edges {
		if err := edge.carry(chunk); err != nil {
			return err
		}
	}
	return n.refusals.Flush()
}
