package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"pgweir/internal/ingest"
	"pgweir/internal/source"
	"pgweir/pgstate"
	"pgweir/pgstate/db"
	"pgweir/pgstate/lookup"
)

// grace is how long the last commit may take once the job has been told to stop.
const grace = 8 * time.Second

var errReassigned = errors.New("the partitions have been assigned again")

// consume loads the job and commits batches, while the readers fill the next. It
// returns nil when the job has come to its end.
func (e *Engine) consume(ctx context.Context, group *membership, assigned assignment) error {
	reading, stop := context.WithCancelCause(ctx)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop(nil)
	collector, cursors, err := e.load(ctx, group, assigned)
	if err != nil {
		return err
	}
	readers.Go(func() {
		if group.awaitChange(reading, assigned) {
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
		cause := context.Cause(reading)
		serial := group.serial()
		if cause != nil && b.Unfinished {
			return cause
		}
		report, err := e.commit(committing, b)
		if err != nil {
			return err
		}
		collector.Committed(report.Progress)
		group.confirm(serial, assigned)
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

// load claims the assigned partitions, and returns a collector that starts where they
// were last committed.
func (e *Engine) load(ctx context.Context, group *membership, assigned assignment) (*ingest.Collector, []ingest.Cursor, error) {
	found, err := e.foundPlaces(ctx)
	if err != nil {
		return nil, nil, err
	}
	partitions, err := e.survey(ctx)
	if err != nil {
		return nil, nil, final(err)
	}
	assigned.presume(partitions)
	collector, cursors, err := e.store.Load(ctx, pgstate.Claim{
		Partitions: partitions, Vanished: vanished(found, partitions), Own: assigned.has, Take: group.unclaimed(assigned), Skip: e.gap,
	})
	if err != nil {
		return nil, nil, err
	}
	group.confirm(assigned.serial, assigned)
	collector.Ends = e.ends
	collector.Final = e.bounded()
	return collector, cursors, nil
}

// final marks a reader's error as one that needs a person: readers wait out outages
// by themselves.
func final(err error) error {
	if _, passing := errors.AsType[*lookup.Error](err); passing || err == nil || errors.Is(err, source.ErrInterrupted) {
		return err
	}
	return &db.Stop{Err: err}
}
