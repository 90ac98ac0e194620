package pgstate

import (
	"errors"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/dataflow"
	"pgweir/internal/ingest"
	"pgweir/internal/operator"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/sink"
	"pgweir/pgstate/state"
	"pgweir/windows"
)

// stageNode is a node of the job's graph, with what Postgres has of it in pgweir.stages.
type stageNode struct {
	*dataflow.Node
	store     *Store
	state     *state.Store
	publisher *sink.Publisher

	stored         operator.Progress
	storedExpiries int64 // the version of the expired times in Postgres
}

// host is the dataflow.Host of a job's graph.
type host struct {
	store  *Store
	stages map[*plan.Stage]*stageNode
}

// newGraph builds the job's operators over its sinks.
func (s *Store) newGraph() {
	h := host{store: s, stages: map[*plan.Stage]*stageNode{}}
	s.stages = nil
	s.scope = &state.Scope{Job: s.job.Name, Prefix: s.prefix}
	for _, planned := range s.job.Stages {
		stage := &stageNode{store: s, state: state.New(s.scope, planned), publisher: sink.NewPublisher(s.sinks, planned)}
		h.stages[planned] = stage
		s.stages = append(s.stages, stage)
	}
	s.graph = dataflow.New(s.job, h, s.lookups.Tables)
	for i, stage := range s.stages {
		stage.Node = s.graph.Nodes[i]
		stage.state.Declare(stage.Operator)
	}
}

func (h host) Store(planned *plan.Stage) operator.Store       { return h.stages[planned].state }
func (h host) Refusals(planned *plan.Stage) dataflow.Refusals { return h.stages[planned].publisher }
func (h host) KeepAlive(work func() error) error              { return h.store.scope.Tx.KeepAlive(work) }

func (h host) Changes(planned *plan.Stage) dataflow.Changes {
	return sink.NewChanges(h.store.sinks, planned)
}

// Commit is the node's, but for an error that trying again won't mend.
func (s *stageNode) Commit(fromSources operator.Buffer, republish bool) error {
	err := s.Node.Commit(fromSources, republish)
	if errors.Is(err, operator.ErrInheritedRows) {
		return db.Stopf("table %s: %v; start it afresh with: pgweir reset %s", s.Stage.Sources[0], err, s.store.job.Name)
	}
	return err
}

func (h host) Outlet(insert *plan.Insert, from *plan.Flow) dataflow.Outlet {
	if h.store.sinks == nil {
		return nil // the graph is only looked at
	}
	return h.stages[from.Stage].publisher.NewOutlet(insert.Sink, from)
}

func (h host) WeightedOutlet(insert *plan.Insert, from *plan.Flow) dataflow.WeightedOutlet {
	if h.store.sinks == nil {
		return nil // the graph is only looked at
	}
	return h.stages[from.Stage].publisher.NewWeightedOutlet(insert.Sink)
}

// readStages gives the stages their stored time, in one round trip with other queries.
func (s *Store) readStages(tx *db.Tx, queries *pgx.Batch, send func(*pgx.Batch) error) error {
	queries.Queue(readStagesSQL, s.job.Name).Query(s.scanStages)
	if err := send(queries); err != nil {
		return err
	}
	for _, stage := range s.stages {
		if err := stage.loadExpired(tx); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) scanStages(rows pgx.Rows) error {
	var (
		number      int
		row         stageNode
		hasRefusals bool
	)
	targets := []any{
		&number, (*db.WallTime)(&row.stored.Watermark), (*db.WallTime)(&row.stored.Published), (*db.WallTime)(&row.stored.LastEnd),
		&row.stored.Longest, &row.storedExpiries, &hasRefusals,
	}
	return db.ScanEach(rows, targets, func() {
		for _, stage := range s.stages {
			if stage.Stage.Number == number {
				stage.Timeline.Restore(row.stored)
				stage.stored = stage.Timeline.Progress
				stage.storedExpiries = row.storedExpiries
				stage.publisher.HasRefusals = hasRefusals
			}
		}
	})
}

// loadExpired reads the stage's expired times, if some commit has changed them.
func (s *stageNode) loadExpired(tx *db.Tx) error {
	if s.Expiries == s.storedExpiries {
		return nil
	}
	var span windows.Span
	s.Timeline.Expired = nil
	s.Expiries = s.storedExpiries
	return tx.Query(readExpiredSQL, []any{s.store.job.Name, s.Stage.Number},
		[]any{(*db.WallTime)(&span.Start), (*db.WallTime)(&span.End)}, func() { s.Timeline.Expired = append(s.Timeline.Expired, span) })
}

// queueTimelines stores what has changed of the stages' time.
func (s *Store) queueTimelines(writes *pgx.Batch) {
	for _, stage := range s.stages {
		if now := stage.Timeline.Progress; now != stage.stored {
			writes.Queue(advanceStageSQL, s.job.Name, stage.Stage.Number, db.ReachedTime(now.Watermark), db.ReachedTime(now.Published), db.ReachedTime(now.LastEnd), now.Longest)
		}
		if stage.Expiries != stage.storedExpiries {
			starts, ends := db.SplitSpans(stage.Timeline.Expired)
			writes.Queue(writeExpiredSQL, s.job.Name, stage.Stage.Number, starts, ends, stage.Expiries)
		}
	}
}

// progress returns what the lanes need to know of the stages' time.
func (s *Store) progress() []ingest.Progress {
	progress := make([]ingest.Progress, len(s.stages))
	for i, stage := range s.stages {
		progress[i] = ingest.Progress{Watermark: stage.Timeline.Watermark, Expired: stage.Timeline.Expired, NextEnd: stage.Timeline.NextEnd}
	}
	return progress
}
