package pgstate

import (
	"fmt"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/dataflow"
	"pgweir/internal/ingest"
	"pgweir/internal/operator"
	"pgweir/internal/sql/plan"
	"pgweir/windows"
)

// stage is a node of the job's graph, with what Postgres has of it in pgweir.stages.
type stage struct {
	*dataflow.Node
	store     *Store
	state     *stateStore
	publisher *publisher

	stored         operator.Progress
	storedExpiries int64 // the version of the expired times in Postgres
	hasRefusals    bool
}

// host is the dataflow.Host of a job's graph.
type host struct {
	store  *Store
	stages map[*plan.Stage]*stage
}

// newGraph builds the job's operators over its sinks.
func (s *Store) newGraph() {
	h := host{store: s, stages: map[*plan.Stage]*stage{}}
	s.stages = nil
	for _, planned := range s.job.Stages {
		st := &stage{store: s, state: newStateStore(s, planned)}
		st.publisher = &publisher{st: st}
		h.stages[planned] = st
		s.stages = append(s.stages, st)
	}
	s.graph = dataflow.New(s.job, h, s.lookups.tables)
	for i, st := range s.stages {
		st.Node = s.graph.Nodes[i]
		st.state.declare(st.Operator.Tables())
	}
}

func (h host) Store(planned *plan.Stage) operator.Store       { return h.stages[planned].state }
func (h host) Refusals(planned *plan.Stage) dataflow.Refusals { return h.stages[planned].publisher }
func (h host) KeepAlive(work func() error) error              { return h.store.c.keepAlive(work) }

func (h host) Outlet(insert *plan.Insert, from *plan.Flow) dataflow.Outlet {
	sink := h.store.sinks[insert.Sink]
	if sink == nil {
		return nil // the graph is only looked at
	}
	return &sinkOutlet{st: h.stages[from.Stage], outlet: sink.newOutlet(from), ledger: sink.ledger, groups: operator.NewGroupColumns(&from.Stage.Shape)}
}

// stageName returns the name of one of a stage's tables or views.
func (s *Store) stageName(number int, kind string) string {
	return fmt.Sprintf("%s_q%d_%s", s.prefix, number, kind)
}

// readStages gives the stages their stored time, in one round trip with other queries.
func (s *Store) readStages(tx *session, queries *pgx.Batch, send func(*pgx.Batch) error) error {
	queries.Queue(fixed("read stages"), s.job.Name).Query(s.scanStages)
	if err := send(queries); err != nil {
		return err
	}
	for _, st := range s.stages {
		if err := st.loadExpired(tx); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) scanStages(rows pgx.Rows) error {
	var (
		number int
		row    stage
	)
	targets := []any{
		&number, (*wall)(&row.stored.Watermark), (*wall)(&row.stored.Published), (*wall)(&row.stored.LastEnd),
		&row.stored.Longest, &row.storedExpiries, &row.hasRefusals,
	}
	return scanEach(rows, targets, func() {
		for _, st := range s.stages {
			if st.Stage.Number == number {
				st.Timeline.Restore(row.stored)
				st.stored = st.Timeline.Progress
				st.storedExpiries = row.storedExpiries
				st.hasRefusals = row.hasRefusals
			}
		}
	})
}

// loadExpired reads the stage's expired times, if some commit has changed them.
func (st *stage) loadExpired(tx *session) error {
	if st.Expiries == st.storedExpiries {
		return nil
	}
	var span windows.Span
	st.Timeline.Expired = nil
	st.Expiries = st.storedExpiries
	return tx.query(fixed("read expired"), []any{st.store.job.Name, st.Stage.Number},
		[]any{(*wall)(&span.Start), (*wall)(&span.End)}, func() { st.Timeline.Expired = append(st.Timeline.Expired, span) })
}

// queueTimelines stores what has changed of the stages' time.
func (s *Store) queueTimelines(writes *pgx.Batch) {
	for _, st := range s.stages {
		if now := st.Timeline.Progress; now != st.stored {
			writes.Queue(fixed("advance stage"), s.job.Name, st.Stage.Number, mark(now.Watermark), mark(now.Published), mark(now.LastEnd), now.Longest)
		}
		if st.Expiries != st.storedExpiries {
			starts, ends := bounds(st.Timeline.Expired)
			writes.Queue(fixed("write expired"), s.job.Name, st.Stage.Number, starts, ends, st.Expiries)
		}
	}
}

// progress returns what the lanes need to know of the stages' time.
func (s *Store) progress() []ingest.Progress {
	progress := make([]ingest.Progress, len(s.stages))
	for i, st := range s.stages {
		progress[i] = ingest.Progress{Watermark: st.Timeline.Watermark, Expired: st.Timeline.Expired, NextEnd: st.Timeline.NextEnd}
	}
	return progress
}
