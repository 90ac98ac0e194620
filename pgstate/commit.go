package pgstate

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/batch"
	"pgweir/windows"
)

// Report says what a commit did.
type Report struct {
	batch.Counts
	Published, Corrected int64 // result rows
	Refused              int64
	Reason               string // of one record or row that was set aside

	Watermark int64            // the job's, on the wall clock; windows.Dawn if it has none
	Lag       int64            // offsets left to read, in all the job's partitions
	Progress  []batch.Progress // for the collector
	Started   bool             // the job's startup modes have been applied
	Finished  bool             // the job is at its end, and every window is published
	Took      time.Duration
}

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

// queueProgress queues nothing if nothing has changed, so that an idle job writes
// no WAL.
func (s *Store) queueProgress(c *commit) {
	name, report := s.job.Name, c.report
	for _, column := range c.batch.Filled {
		c.final.Queue(fixed("fill column"), name, column.Source, column.Name)
	}
	for _, st := range s.stages {
		if st.times != st.stored {
			c.final.Queue(fixed("advance stage"), name, st.Stage.Number, mark(st.watermark), mark(st.published), mark(st.lastEnd), st.longest)
		}
	}
	var timed []string
	for _, source := range s.job.Sources {
		if source.Time != nil {
			timed = append(timed, source.Name)
		}
	}
	report.Watermark, _ = windows.Advance(c.watermark, c.partitions(timed))
	report.Started, report.Lag = c.started, c.lag()
	report.Add(c.batch.Counts)
	if c.final.Len() > 0 || c.republish || c.troubled && len(c.batch.Cursors) > 0 ||
		report.Counts != (batch.Counts{}) || report.Published+report.Corrected > 0 {
		c.final.Queue(fixed("advance job"), name, mark(report.Watermark), report.Records, report.Counted, report.Filtered,
			report.Late, report.Rejected-int64(len(c.batch.Replayed)), report.Published, report.Corrected)
	}
}

func (s *Store) progress() []batch.Progress {
	progress := make([]batch.Progress, len(s.stages))
	for i, st := range s.stages {
		progress[i] = batch.Progress{Watermark: st.watermark, Expired: st.expired, NextSession: st.nextSession}
	}
	return progress
}
