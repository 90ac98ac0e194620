// Package engine runs a job: it joins the job's group, reads the partitions that it
// is given, and commits batch after batch. It has one way to recover from any doubt,
// which is to drop what is in memory and load the job from Postgres again.
package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"pgweir/internal/ingest"
	"pgweir/internal/retry"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate"
	"pgweir/pgstate/db"
)

// Options say how to run a job.
type Options struct {
	UntilEnd     bool // stop at the ends that the partitions have at the start
	AcceptChange bool // take an edit before the GROUP BY
	Alone        bool // no other instance will run, so join no consumer group
	Log          *slog.Logger
	// Shadow is set if the job computes a rebuild.
	Shadow *pgstate.Shadow
	// OnCommit, if set, is called after each commit, also those that change nothing.
	OnCommit func(*pgstate.Report)
}

// Totals is what a run has committed, as far as it has heard.
type Totals struct {
	ingest.Counts
	Published, Corrected, Refused int64
	Finished                      bool // the job came to its end
}

// Engine is one process' part in a job. Run or Replay it once.
type Engine struct {
	job     *plan.Job
	options Options
	log     *slog.Logger
	store   *pgstate.Store
	health  *health
	totals  Totals
	notices *notices

	published atomic.Bool // this run has written a result row

	relayWaiting func() string // what the relays to Kafka are waiting for; nil without any

	feeds  []*feed
	starts map[ingest.Place]int64 // at the job's first start
	ends   map[ingest.Place]int64 // of the sources that are bounded
	gap    *source.GapError       // to skip at the next load
}

// New returns an engine that has not connected to anything yet.
func New(job *plan.Job, options Options) (*Engine, error) {
	log := options.Log.With("job", job.Name)
	store, err := pgstate.New(job, log)
	if err != nil {
		return nil, err
	}
	store.Shadow = options.Shadow
	return &Engine{job: job, options: options, log: log, store: store, health: newHealth(log), notices: newNotices(log)}, nil
}

// Health returns nil while the job is committing and takes most of what it reads, and
// otherwise what is wrong. It may be called from any goroutine.
func (e *Engine) Health() error { return e.health.check() }

// Run runs the job until it ends, or ctx does: then it commits what it has, and
// returns no error. Outages are waited out, so an error needs a person.
func (e *Engine) Run(ctx context.Context) (Totals, error) {
	defer e.store.Close()
	err := db.Redact(e.run(ctx))
	switch {
	case ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))):
		err = nil
	case err != nil && e.feeds != nil:
		e.store.Complain(context.WithoutCancel(ctx), "stopped: "+err.Error())
	}
	if err != nil && e.store.UUID() != "" && e.options.Shadow == nil {
		e.warnOfSlots(context.WithoutCancel(ctx))
	}
	return e.totals, err
}

// warnOfSlots tells whoever gives up on a job that has failed what it leaves behind.
func (e *Engine) warnOfSlots(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if slots, err := e.store.Slots().SlotNames(ctx); err == nil && len(slots) > 0 {
		e.log.Warn("Postgres keeps its log for the job's replication slots until the job runs again or is reset", "slots", slots)
	}
}

func (e *Engine) run(ctx context.Context) error {
	var (
		number int
		alone  bool
		found  *pgstate.Report
	)
	err := e.retry(ctx, func() (err error) {
		err = e.register(ctx)
		if err == nil {
			number, alone, err = e.store.Enlist(ctx)
		}
		if err == nil {
			found, err = e.store.Look(ctx)
		}
		return err
	})
	if err != nil {
		return err
	}
	if e.options.Shadow != nil { // one process rebuilds, though its last round's connection may linger
		number = 1
		alone = true
	}
	for _, note := range e.job.Notes {
		e.log.Warn(note)
	}
	e.log.Info("running", "instance", number, "resumed", found.Started)

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	drain, stopRelays, err := e.startRelays(ctx, fail)
	if err != nil {
		return err
	}
	defer stopRelays()
	e.feeds, err = e.openFeeds(ctx)
	if err != nil {
		return causeOf(ctx, err)
	}
	defer e.closeFeeds()
	go e.watchFeeds(ctx)
	go e.explainWait(ctx)
	go e.explainLocks(ctx)
	err = e.locate(ctx, found.Started)
	if err == nil {
		err = e.work(ctx, e.join(ctx, fail, number, alone))
	}
	if err == nil && e.totals.Finished {
		err = drain(ctx)
		e.totals.Finished = err == nil
	}
	if e.totals.Finished && found.Started && e.totals.Records == 0 {
		e.log.Info("there was nothing new to read: a job resumes from its stored offsets, whatever scan.startup.mode says; " +
			"to compute its results again: pgweir reset " + e.job.Name)
	}
	return causeOf(ctx, err)
}

// causeOf returns err, or if ctx has ended, the reason for that, which err follows from.
func causeOf(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// isStop reports whether an error needs a person.
func isStop(err error) bool {
	_, stop := errors.AsType[*db.Stop](err)
	return stop
}

// retry calls attempt until it succeeds or fails for good.
func (e *Engine) retry(ctx context.Context, attempt func() error) error {
	loop := retry.Loop{
		FirstPause:   firstPause,
		LongestPause: longestPause,
		Permanent:    isStop,
		Failed:       func(err error) { e.reportTrouble(ctx, err) },
	}
	return loop.Do(ctx, attempt)
}

// reportTrouble passes a failure on to the log, the health check and status. A stale
// view of the job is no trouble: the next load mends it.
func (e *Engine) reportTrouble(ctx context.Context, trouble error) {
	if errors.Is(trouble, pgstate.ErrStale) {
		return
	}
	trouble = db.Explain(db.Redact(trouble))
	e.store.ShowReadOnly(ctx, trouble)
	e.health.outage.Note(trouble)
	if e.feeds != nil {
		e.store.Complain(ctx, trouble.Error())
	}
}

// work consumes one assignment after another, and loads the job again after each doubt,
// until the job is done.
func (e *Engine) work(ctx context.Context, group *membership) error {
	for {
		assigned, err := group.await(ctx)
		if err != nil {
			return err
		}
		err = e.consume(ctx, group, assigned)
		gap, isGap := errors.AsType[*source.GapError](err)
		switch {
		case err == nil, ctx.Err() != nil:
			return err
		case errors.Is(err, errReassigned):
		case errors.Is(err, pgstate.ErrNotOwner):
			e.log.Info("asking the group again", "cause", err)
			group.doubt()
		case errors.Is(err, source.ErrRecreated):
			return e.adviseReset(err)
		case isGap && e.job.Settings.SkipGaps:
			e.log.Warn("skipping records that are gone, and noting them in pgweir.gaps", "cause", gap)
			e.gap = gap
		case isGap:
			return fmt.Errorf("%w; to go on without them, and have the gap recorded: --set pgweir.on-data-loss=skip", gap)
		case isStop(err):
			return err
		default:
			if err := e.outlast(ctx, group, err); err != nil {
				return err
			}
		}
	}
}

// outlast returns once Postgres answers again. It may be that only this process is cut
// off, so one that gets no answer soon leaves its partitions to the others meanwhile.
func (e *Engine) outlast(ctx context.Context, group *membership, trouble error) error {
	const stepAside = time.Second
	e.reportTrouble(ctx, trouble)
	if err := retry.Sleep(ctx, e.health.pauses.Next()); err != nil {
		return err
	}
	gone := make(chan struct{})
	leaving := time.AfterFunc(stepAside, func() {
		group.withdraw()
		close(gone)
	})
	err := e.retry(ctx, func() error {
		_, err := e.store.Look(ctx)
		return err
	})
	if !leaving.Stop() {
		<-gone
		if err == nil {
			group.enter(ctx)
		}
	}
	return err
}

// committed takes note of a commit.
func (e *Engine) committed(report *pgstate.Report, b *ingest.Batch) {
	e.totals.Add(report.Counts)
	e.totals.Published += report.Published
	e.totals.Corrected += report.Corrected
	e.totals.Refused += report.Refused
	e.totals.Finished = report.Finished
	behind := slices.ContainsFunc(b.Cursors, func(c ingest.Cursor) bool { return c.Next < c.End })
	e.health.committed(report.Records > 0 || !behind)
	e.health.judge(report.Failing)
	e.notices.consider(report)
	if report.Published+report.Corrected > 0 {
		e.published.Store(true)
	}
	if e.options.OnCommit != nil {
		e.options.OnCommit(report)
	}
}
