package pgstate

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/dataflow"
	"pgweir/internal/ingest"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/deadletter"
	"pgweir/pgstate/sink"
)

// openCommit is one batch on its way into Postgres.
type openCommit struct {
	*db.Tx
	*snapshot
	batch  *ingest.Batch
	report *Report
	sinks  *sink.Commit
	final  pgx.Batch // the statements that go with COMMIT, in one round trip

	replayed deadletter.Replayed
	scope    sink.RetryScope
	rowsDue  bool // some refused rows are to be tried again
}

// Commit makes a batch's effects durable, all or none. After an error the outcome
// is unknown, and Load will tell. An unfinished batch leaves the transaction open
// for the next.
func (s *Store) Commit(ctx context.Context, b *ingest.Batch) (*Report, error) {
	return s.run(ctx, &openCommit{batch: b, scope: sink.RetryScope{All: b.Retry}})
}

func (s *Store) run(ctx context.Context, commit *openCommit) (*Report, error) {
	start := time.Now()
	commit.report = &Report{}
	defer s.leave()
	err := s.conn.Use(ctx, func(tx *db.Tx) error {
		s.enter(commit, tx)
		return s.commit(commit)
	})
	commit.report.Progress = s.progress()
	commit.report.Took = time.Since(start)
	return commit.report, err
}

// enter has the stages' stores and outlets work in a commit's transaction.
func (s *Store) enter(commit *openCommit, tx *db.Tx) {
	commit.Tx = tx
	commit.sinks = &sink.Commit{Tx: tx, Batch: commit.batch, Replayed: commit.replayed, Outcome: &commit.report.Outcome}
	s.sinks.Current = commit.sinks
	s.scope.Tx = tx
	s.scope.Written = 0
}

// leave lets go of the commit, and so of its batch.
func (s *Store) leave() {
	s.sinks.Current = nil
	s.scope.Tx = nil
}

// commit is the one transaction in which a job changes.
func (s *Store) commit(commit *openCommit) error {
	// 1. Fence: the same job, the same owner and offsets, no state gone since.
	moved, err := s.fence(commit)
	if err != nil {
		return err
	}
	commit.report.Finished = !commit.batch.Unfinished && commit.reached(commit.batch.Ends)
	s.graph.Now = dataflow.Moment{Context: commit.Context, Cut: commit.batch.Cut, Partitions: commit.partitions, Finished: commit.report.Finished}
	defer func() { s.graph.Now = dataflow.Moment{} }()

	// 2. Write the sinks, parents first.
	sinks := s.sinks.ParentsFirst()
	var copied []*sink.PassThrough
	for _, target := range sinks {
		passes := s.sinks.NewPassThroughs(commit.sinks, target)
		copied = append(copied, passes...)
		for _, pass := range passes {
			if err := pass.Write(commit.sinks); err != nil {
				return err
			}
			if err := s.commitStages(commit, pass.Insert); err != nil {
				return err
			}
		}
	}

	// 3. Write the rows that need each other, and delete from parents, children first.
	if err := sink.WriteCycles(commit.sinks, copied); err != nil {
		return err
	}
	for _, target := range slices.Backward(sinks) {
		if err := target.FinishRemovals(commit.sinks); err != nil {
			return err
		}
	}

	// 4. Keep the records that were set aside, and delete state that is past use.
	if err := s.writeLetters(commit, copied); err != nil {
		return err
	}
	if err := s.retain(commit); err != nil {
		return err
	}

	// 5. Store the offsets, watermarks and counts that all this is the result of.
	s.queueOffsets(&commit.final, moved)
	s.queueProgress(commit)
	if !commit.batch.Unfinished {
		commit.final.Queue("COMMIT")
	}
	return commit.Send(&commit.final)
}

// commitStages takes each stage of an INSERT in turn: it applies the stage's changes,
// advances its watermark, and publishes the windows that have closed or changed.
func (s *Store) commitStages(commit *openCommit, insert *plan.Insert) error {
	for i, stage := range s.stages {
		if stage.Stage.Insert != insert {
			continue
		}
		if s.Shadow != nil {
			s.graph.Now = s.Shadow.momentFor(stage.Stage, commit, s.graph.Now)
		}
		before := *commit.report
		if err := stage.Commit(commit.batch.Buffers[i], commit.republish); err != nil {
			return err
		}
		commit.followRows(insert, &before, commit.republish)
		if stage.publisher.HasRefusals && (commit.batch.Retry || commit.scope.Waiting || commit.rowsDue) {
			before = *commit.report
			if err := stage.publisher.Retry(commit.scope, stage.Retry); err != nil {
				return err
			}
			commit.followRows(insert, &before, true)
		}
	}
	return nil
}

// fence takes the job's lock, and makes sure that the batch was made from what is stored.
// It returns the offsets that the batch moves.
func (s *Store) fence(commit *openCommit) (moved []*offset, err error) {
	send := func(reads *pgx.Batch) error {
		s.queueWaiting(commit, reads)
		if commit.InTransaction() {
			return commit.Send(reads)
		}
		return commit.Begin(s.job.Name, reads.QueuedQueries...)
	}
	commit.snapshot, err = s.read(commit.Tx, send)
	if err != nil {
		return nil, err
	}
	for i, stage := range s.stages {
		if !commit.batch.Admitted(i, stage.Timeline) {
			return nil, ErrStale
		}
	}
	commit.sinks.Tailed = commit.tailed
	commit.sinks.Republish = commit.republish
	taken, err := deadletter.Take(commit.Tx, s.job.Name, commit.batch.Replayed, commit.replayed)
	if err != nil {
		return nil, err
	}
	if !taken {
		return nil, ErrStale
	}
	return commit.advance(commit.batch.Cursors, s.owner)
}

// queueWaiting adds to the fence a look at what waits. It writes nothing.
func (s *Store) queueWaiting(commit *openCommit, queries *pgx.Batch) {
	queries.Queue(readWaitingSQL, s.job.Name).QueryRow(func(row pgx.Row) error {
		return row.Scan(&commit.rowsDue, &s.lettersDue, &commit.sinks.KeyedLetters)
	})
}
