package pgstate

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/batch"
	"pgweir/windows"
)

// commit is one batch on its way into Postgres.
type commit struct {
	*session
	*snapshot
	batch   *batch.Batch
	report  *Report
	clock   int64 // the wall clock when the batch was cut
	written int   // rows added to state
	final   pgx.Batch
}

// Commit makes a batch's effects durable, all or none. After an error the outcome
// is unknown, and Load will tell. An unfinished batch leaves the transaction open
// for the next.
func (s *Store) Commit(ctx context.Context, b *batch.Batch) (*Report, error) {
	start := time.Now()
	c := &commit{batch: b, report: &Report{}, clock: windows.NewZone(s.job.Settings.Zone).Passed(b.Cut.UnixMilli())}
	err := s.link.use(ctx, func(tx *session) error {
		c.session = tx
		return s.commit(c)
	})
	c.report.Progress, c.report.Took = s.progress(), time.Since(start)
	return c.report, err
}

func (s *Store) commit(c *commit) error {
	// 1. Fence: the same job, the same owner and offsets, no state gone since.
	moved, err := s.fence(c)
	if err != nil {
		return err
	}
	c.report.Finished = !c.batch.Unfinished && c.reached(c.batch.Ends)

	// 2. Write the rows that aren't aggregated.
	for i, insert := range s.job.Inserts {
		if err := s.sinks[insert.Sink].copy(c, insert, c.batch.Copies[i]); err != nil {
			return err
		}
	}

	// 3. In each stage: merge partials into state, advance the watermark, and
	// publish the windows that have closed or changed.
	for i, st := range s.stages {
		if err := st.commit(c, c.batch.Partials[i]); err != nil {
			return err
		}
	}

	// 4. Keep the records that were set aside, and delete state that is past use.
	if err := s.writeLetters(c); err != nil {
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

func (s *Store) fence(c *commit) (moved []*offset, err error) {
	send := c.send
	if !c.inTransaction() {
		send = func(reads *pgx.Batch) error { return c.begin(s.job.Name, reads.QueuedQueries...) }
	}
	if c.snapshot, err = s.read(c.session, send); err != nil {
		return nil, err
	}
	for i, st := range s.stages {
		if !st.admits(c.batch.Partials[i]) {
			return nil, ErrStale
		}
	}
	if err := s.takeLetters(c); err != nil {
		return nil, err
	}
	return c.advance(c.batch.Cursors, s.owner)
}
