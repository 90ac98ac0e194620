package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"pgweir/internal/ingest"
	"pgweir/internal/source"
	"pgweir/pgstate"
)

// grace is how long the last commit may take once the job has been told to stop.
const grace = 8 * time.Second

var errReassigned = errors.New("the partitions have been shared out again")

// session loads the job and commits batches, while the readers fill the next. It
// returns nil when the job has come to its end.
func (e *Engine) session(ctx context.Context, group *membership, share share) error {
	reading, stop := context.WithCancelCause(ctx)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop(nil)
	collector, cursors, err := e.load(ctx, group, share)
	if err != nil {
		return err
	}
	readers.Go(func() {
		if group.awaitChange(reading, share) {
			stop(errReassigned)
		}
	})
	for _, f := range e.feeds {
		if from := f.positions(cursors, e.ends); len(from) > 0 {
			readers.Go(func() { stop(final(f.Read(reading, from, func() source.Lane { return collector.NewLane(f.sources) }))) })
		}
	}

	committing, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, abandon) })()
	for {
		b := collector.Next(reading)
		cause, serial := context.Cause(reading), group.serial()
		if cause != nil && b.Unfinished {
			return cause
		}
		report, err := e.commit(committing, b)
		if err != nil {
			return err
		}
		collector.Committed(report.Progress)
		group.confirm(serial, share)
		e.committed(report, b)
		if report.Finished || cause == nil && !b.Unfinished && e.store.LettersDue() {
			if err := e.retryWaiting(committing, collector.Wiring, report); err != nil {
				return err
			}
		}
		if report.Finished {
			return nil
		}
		if cause != nil {
			return cause
		}
	}
}

// commit commits a batch. A standby has none, and only looks that the job is still
// there.
func (e *Engine) commit(ctx context.Context, b *ingest.Batch) (*pgstate.Report, error) {
	if len(b.Cursors) == 0 && b.Ends == nil {
		return e.store.Look(ctx)
	}
	report, err := e.store.Commit(ctx, b)
	if err == nil && !b.Unfinished {
		for _, f := range e.feeds {
			f.Committed(f.offsets(b.Cursors))
		}
	}
	return report, err
}

// load claims the share's partitions, and returns a collector that starts where they
// were last committed.
func (e *Engine) load(ctx context.Context, group *membership, share share) (*ingest.Collector, []ingest.Cursor, error) {
	partitions, err := e.survey(ctx)
	if err != nil {
		return nil, nil, final(err)
	}
	share.presume(partitions)
	collector, cursors, err := e.store.Load(ctx, pgstate.Claim{
		Partitions: partitions, Own: share.has, Take: group.unclaimed(share), Skip: e.gap,
	})
	if err != nil {
		return nil, nil, err
	}
	group.confirm(share.serial, share)
	collector.Ends, collector.Final = e.ends, e.bounded()
	return collector, cursors, nil
}

// final marks a reader's error as one that needs a person: readers wait out outages
// by themselves.
func final(err error) error {
	if _, passing := errors.AsType[*pgstate.LookupError](err); passing || err == nil || errors.Is(err, source.ErrInterrupted) {
		return err
	}
	return &pgstate.Stop{Err: err}
}
