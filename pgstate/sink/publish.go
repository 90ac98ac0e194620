package sink

import (
	"errors"

	"pgweir/internal/budget"
	"pgweir/internal/dataflow"
	"pgweir/internal/ingest"
	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// outlet is a way of correcting a sink's rows: by their key, or through a ledger.
type outlet interface {
	// clear removes what an origin has published. head is the start of one of its
	// rows: the window's columns and the keys.
	clear(commit *Commit, env *expr.Env, origin operator.Origin, head []value.Value) error
	// put adds a row. Its error is the row's fault, unless it is *ingest.Blocked.
	put(commit *Commit, env *expr.Env, origin operator.Origin, row []value.Value) error
	full() bool
	// flush does the clears and then the puts. It tells the publisher of each row's fate.
	flush(commit *Commit, publisher *Publisher) error
}

// outletIsFull leaves room for a whole chunk from an operator, whose puts should be
// written together with the clears that they make up for.
func outletIsFull(rows, bytes int) bool { return budget.ChunkIsFull(rows/2, bytes/2) }

// sinkOutlet is a dataflow.Outlet.
type sinkOutlet struct {
	publisher *Publisher
	outlet    outlet
	ledger    *ledger // nil if the sink has none
	groups    *operator.GroupColumns
	head      []value.Value
}

func (s *sinkOutlet) Withdraw(env *expr.Env, origin operator.Origin) error {
	s.head = s.groups.Append(s.head[:0], origin)
	return s.outlet.clear(s.publisher.sinks.Current, env, origin, s.head)
}

func (s *sinkOutlet) Put(env *expr.Env, origin operator.Origin, row []value.Value) error {
	err := s.outlet.put(s.publisher.sinks.Current, env, origin, row)
	if err != nil && !blocked(err) {
		s.publisher.Refuse(origin, err.Error())
		return nil
	}
	return err
}

func (s *sinkOutlet) Full() bool   { return s.outlet.full() }
func (s *sinkOutlet) Flush() error { return s.outlet.flush(s.publisher.sinks.Current, s.publisher) }

func (s *sinkOutlet) Forget(ends []windows.Span, limit int) error {
	if s.ledger == nil {
		return nil
	}
	return s.ledger.forget(s.publisher, ends, limit)
}

func blocked(err error) bool {
	_, ok := errors.AsType[*ingest.Blocked](err)
	return ok
}

// Publisher counts the rows of a stage that reach a sink, and records those that are
// refused. It is a dataflow.Refusals.
type Publisher struct {
	sinks *Set
	stage *plan.Stage
	// HasRefusals is set if some of the stage's rows are in pgweir.refused_rows.
	HasRefusals bool

	lifted  []operator.Origin
	refused []refusal
	counted []refusal
}

// NewPublisher returns the publisher of a stage.
func NewPublisher(sinks *Set, stage *plan.Stage) *Publisher {
	return &Publisher{sinks: sinks, stage: stage}
}

// NewOutlet returns the way from a flow of the stage into a sink.
func (p *Publisher) NewOutlet(declared *plan.Sink, from *plan.Flow) dataflow.Outlet {
	sink := p.sinks.sinks[declared]
	return &sinkOutlet{publisher: p, outlet: sink.newOutlet(from), ledger: sink.ledger, groups: operator.NewGroupColumns(&from.Stage.Shape)}
}

// wrote counts a row that has reached a sink.
func (p *Publisher) wrote(origin operator.Origin) {
	if origin.Replaces {
		p.sinks.Current.Outcome.Corrected++
	} else {
		p.sinks.Current.Outcome.Published++
	}
}
