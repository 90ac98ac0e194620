// Package dataflow runs a job's graph of operators inside a commit. It carries chunks of
// weighted rows from each operator through the steps that follow, into the next operator or a
// sink, and carries time along the same edges. It knows no operator's kind, and no SQL.
package dataflow

import (
	"context"
	"time"

	"pgweir/internal/flow"
	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Host is what the graph needs of the database.
type Host interface {
	// Store returns a stage's state.
	Store(stage *plan.Stage) operator.Store
	// Refusals returns the record of a stage's refused rows.
	Refusals(stage *plan.Stage) Refusals
	// Outlet returns the way from a stage's flow into an INSERT's sink.
	Outlet(insert *plan.Insert, from *plan.Flow) Outlet
	// WeightedOutlet is Outlet for a weighted stage.
	WeightedOutlet(insert *plan.Insert, from *plan.Flow) WeightedOutlet
	// Changes returns the host's side of a stage that stores a table of changes.
	Changes(stage *plan.Stage) Changes
	// KeepAlive runs work that may take long, and that uses none of the above.
	KeepAlive(work func() error) error
}

// Outlet is a sink, as a flow writes it whose stage withdraws origins.
type Outlet interface {
	Queue
	// Withdraw takes back the rows of an origin.
	Withdraw(env *expr.Env, origin operator.Origin) error
	// Put adds a row, or has it refused.
	Put(env *expr.Env, origin operator.Origin, row []value.Value) error
}

// WeightedOutlet is a sink, as a flow from a weighted stage writes it.
type WeightedOutlet interface {
	Queue
	// Add adds a row, or with a weight of -1 takes it back. It may have the row refused.
	Add(env *expr.Env, origin operator.Origin, weight int64, row []value.Value) error
	// Retry writes again the rows that are stored as refused under some origins.
	Retry(origins []operator.Origin) error
}

// Queue is what all outlets have: they hold what they are given until Flush.
type Queue interface {
	// Full reports whether a chunk's worth is queued.
	Full() bool
	// Flush writes the sink.
	Flush() error
	// Forget drops what the outlet remembers of the windows that end in some spans, which are
	// final. It deletes limit rows at a time.
	Forget(ends []windows.Span, limit int) error
}

// Refusals records why some of a stage's groups have no row.
type Refusals interface {
	// Lift forgets the refusals of origins that are being published again.
	Lift(origins []operator.Origin) error
	// Refuse queues a refusal.
	Refuse(origin operator.Origin, reason string)
	// Count queues a refusal of a weighted stage, or with a negative weight the end of one.
	Count(refusal operator.Refusal)
	// RefuseRow is Count for a row that is known by its values.
	RefuseRow(columns []value.Field, row []value.Value, weight int64, reason string)
	Flush() error
}

// Moment is when a commit takes place.
type Moment struct {
	Context context.Context
	Cut     time.Time // when its batch was cut; steps take this for the clock
	// Partitions returns the state of some source tables' partitions, with the batch.
	Partitions func(sources []string) []windows.Partition
	// Finished is set if the job is at its end, so that every window is to be published.
	Finished bool
}

// Graph is a job's operators, wired together.
type Graph struct {
	Nodes []*Node // one for each of the job's stages, in their order

	// Now is the commit in hand. Set it before any operator is called.
	Now Moment

	job       *plan.Job
	host      Host
	lookups   flow.Tables
	stopwatch stopwatch
}

// New wires a job's graph. Its timelines are those of a job that has seen nothing.
func New(job *plan.Job, host Host, lookups flow.Tables) *Graph {
	g := &Graph{job: job, host: host, lookups: lookups}
	nodes := map[*plan.Stage]*Node{}
	for _, stage := range job.Stages {
		node := g.newNode(stage)
		g.Nodes = append(g.Nodes, node)
		nodes[stage] = node
		for _, input := range stage.Inputs {
			if from := nodes[input.Stage]; from != nil {
				node.upstream = append(node.upstream, from)
				from.connect(input, newInlet(from, input, node))
			}
		}
	}
	for _, insert := range job.Inserts {
		for _, last := range insert.Flows {
			if from := nodes[last.Stage]; from != nil {
				from.connect(last, g.newSinkEnd(insert, last))
			}
		}
	}
	g.connectChanges(nodes)
	return g
}
