package pgstate

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/dataflow"
	"pgweir/internal/ingest"
	"pgweir/internal/sql/plan"
)

// commit is one batch on its way into Postgres.
type commit struct {
	*session
	*snapshot
	batch   *ingest.Batch
	report  *Report
	written int // rows added to state
	final   pgx.Batch

	// replayed holds the letters that the batch was made from. Each has a Place of its
	// own, by which the batch's records lead back to it.
	replayed map[*ingest.Place]*StoredLetter
	scope    retryScope
	rowsDue  bool // some refused rows are to be tried again
}

// Commit makes a batch's effects durable, all or none. After an error the outcome
// is unknown, and Load will tell. An unfinished batch leaves the transaction open
// for the next.
func (s *Store) Commit(ctx context.Context, b *ingest.Batch) (*Report, error) {
	return s.run(ctx, &commit{batch: b, scope: retryScope{all: b.Retry}})
}

func (s *Store) run(ctx context.Context, c *commit) (*Report, error) {
	start := time.Now()
	c.report = &Report{}
	s.c = c
	defer func() { s.c = nil }() // which lets go of the batch
	err := s.link.use(ctx, func(tx *session) error {
		c.session = tx
		return s.commit(c)
	})
	c.report.Progress = s.progress()
	c.report.Took = time.Since(start)
	return c.report, err
}

func (s *Store) commit(c *commit) error {
	// 1. Fence: the same job, the same owner and offsets, no state gone since.
	moved, err := s.fence(c)
	if err != nil {
		return err
	}
	c.report.Finished = !c.batch.Unfinished && c.reached(c.batch.Ends)
	s.graph.Now = dataflow.Moment{Context: c.ctx, Cut: c.batch.Cut, Partitions: c.partitions, Finished: c.report.Finished}
	defer func() { s.graph.Now = dataflow.Moment{} }()

	// 2. Write the sinks, parents first.
	sinks := s.orderSinks()
	var copied []*passThrough
	for _, sink := range sinks {
		passes := s.newPassThroughs(c, sink)
		copied = append(copied, passes...)
		for _, p := range passes {
			if err := p.write(c); err != nil {
				return err
			}
			if err := s.commitStages(c, p.insert); err != nil {
				return err
			}
		}
	}

	// 3. Write the rows that need each other, and delete from parents, children first.
	if err := writeCycles(c, copied); err != nil {
		return err
	}
	for _, sink := range slices.Backward(sinks) {
		if err := sink.finishRemovals(c); err != nil {
			return err
		}
	}

	// 4. Keep the records that were set aside, and delete state that is past use.
	if err := s.writeLetters(c, copied); err != nil {
		return err
	}
	if err := s.retain(c); err != nil {
		return err
	}

	// 5. Store the offsets, watermarks and counts that all this is the result of.
	s.queueOffsets(&c.final, moved)
	s.queueProgress(c)
	if !c.batch.Unfinished {
		c.final.Queue("COMMIT")
	}
	return c.send(&c.final)
}

// commitStages takes each stage of an INSERT in turn: it applies the stage's changes,
// advances its watermark, and publishes the windows that have closed or changed.
func (s *Store) commitStages(c *commit, insert *plan.Insert) error {
	for i, st := range s.stages {
		if st.Stage.Insert != insert {
			continue
		}
		before := *c.report
		if err := st.Commit(c.batch.Buffers[i], c.republish); err != nil {
			return err
		}
		c.followRows(insert, &before, c.republish)
		if st.hasRefusals && (c.batch.Retry || c.scope.waiting || c.rowsDue) {
			before = *c.report
			if err := st.retry(c); err != nil {
				return err
			}
			c.followRows(insert, &before, true)
		}
	}
	return nil
}

func (s *Store) fence(c *commit) (moved []*offset, err error) {
	send := func(reads *pgx.Batch) error {
		s.queueWaiting(c, reads)
		if c.inTransaction() {
			return c.send(reads)
		}
		return c.begin(s.job.Name, reads.QueuedQueries...)
	}
	if c.snapshot, err = s.read(c.session, send); err != nil {
		return nil, err
	}
	for i, st := range s.stages {
		if !c.batch.Admitted(i, st.Timeline) {
			return nil, ErrStale
		}
	}
	if err := s.takeLetters(c); err != nil {
		return nil, err
	}
	return c.advance(c.batch.Cursors, s.owner)
}
