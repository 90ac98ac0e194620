// Package rebuild takes a job through an edit that its state doesn't fit. It runs the edited INSERTs
// as a shadow job, in bounded rounds, until little is left to read. It then holds the old job's
// lock for one last round, and for the transaction that swaps the two.
package rebuild

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"pgweir/internal/engine"
	"pgweir/internal/retry"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate"
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
	"pgweir/pgstate/schema"
	"pgweir/pgstate/shadow"
)

// Options say how to rebuild.
type Options struct {
	engine.Options
	// Replan plans the job file again. A rebuild makes its shadow job of that second plan.
	Replan func() (*plan.Job, error)
}

// rebuilder is one process' work on one job's rebuild.
type rebuilder struct {
	Options
	job  *plan.Job
	log  *slog.Logger
	conn *db.Conn

	// These belong to one attempt.
	rebuild *shadow.Rebuild
	shadow  *plan.Job
	ends    map[string]*source.Bound // those that the job file gives its sources

	overtaken int // how often Kafka has deleted records just before they were read
}

// Run returns once the stored job fits the job file, having rebuilt it if that was needed. It waits
// out outages, and for another process that is rebuilding the job.
func Run(ctx context.Context, job *plan.Job, options Options) error {
	conn, err := db.New(job.Postgres)
	if err != nil {
		return err
	}
	defer conn.Close()
	r := &rebuilder{Options: options, job: job, log: options.Log.With("job", job.Name), conn: conn}
	outage := retry.Outage{Log: r.log, Began: "the rebuild is held up; nothing is lost, and it keeps trying", RepeatEvery: time.Minute}
	loop := retry.Loop{
		FirstPause:   50 * time.Millisecond,
		LongestPause: 2 * time.Second,
		Permanent:    isStop,
		Failed:       func(err error) { outage.Note(db.Redact(err)) },
	}
	return db.Redact(loop.Do(ctx, func() error { return db.AtStart(r.attemptAlone(ctx)) }))
}

func isStop(err error) bool {
	_, stop := errors.AsType[*db.Stop](err)
	return stop
}

// attemptAlone makes an attempt under a lock that only rebuilds of the job take.
func (r *rebuilder) attemptAlone(ctx context.Context) error {
	var needed bool
	err := r.conn.Use(ctx, func(tx *db.Tx) error {
		if err := schema.Migrate(tx); err != nil {
			return err
		}
		change, err := edit.Assess(tx, r.job, false)
		needed = change != nil && change.NeedsRebuild(r.AcceptChange)
		return err
	})
	if err != nil || !needed {
		return err
	}
	guard := db.FromConfig(r.conn.Config.Copy())
	defer guard.Close()
	return guard.Locked(ctx, "\nthe rebuild of "+r.job.Name, func(tx *db.Tx) error {
		return tx.KeepAlive(func() error { return r.attempt(ctx) })
	})
}

// attempt begins or resumes the rebuild, and sees it through.
func (r *rebuilder) attempt(ctx context.Context) error {
	needed, err := r.prepare(ctx)
	if err != nil || !needed {
		return err
	}
	r.log.Info("rebuilding, while the job as it was goes on", "inserts", r.rebuild.InsertNames(), "shadow", r.shadow.Name)
	r.logReach()
	err = r.catchUp(ctx)
	if err == nil {
		err = r.finish(ctx)
	}
	if _, isGap := errors.AsType[*source.GapError](err); isGap || errors.Is(err, source.ErrRecreated) {
		return r.beginAgain(ctx, err)
	}
	return err
}

func (r *rebuilder) logReach() {
	for _, sentence := range r.rebuild.Reach() {
		r.log.Info(sentence)
	}
}

// prepare plans the rebuild, and makes the shadow job. It reports whether one is still needed.
func (r *rebuilder) prepare(ctx context.Context) (needed bool, err error) {
	var resumed bool
	var history []edit.Read
	err = r.conn.Use(ctx, func(tx *db.Tx) error {
		change, err := edit.Assess(tx, r.job, false)
		needed = change != nil && change.NeedsRebuild(r.AcceptChange)
		if err != nil || !needed {
			return err
		}
		r.rebuild, err = shadow.Plan(tx, change, r.AcceptChange)
		if err != nil {
			return err
		}
		resumed, err = r.rebuild.Resume(tx)
		if err != nil {
			return err
		}
		history, err = r.rebuild.History(tx)
		return err
	})
	if err != nil || !needed {
		return false, err
	}
	var starts startOffsets
	if !resumed {
		starts, err = survey(ctx, r.rebuild, history, r.log)
		if err != nil {
			return false, err
		}
	}
	if err := r.rebuild.Cut(); err != nil {
		return false, err
	}
	if !resumed {
		if err := r.conn.Locked(ctx, r.job.Name, r.rebuild.Begin); err != nil {
			return false, err
		}
	}
	return true, r.makeShadow(starts)
}

func (r *rebuilder) makeShadow(starts startOffsets) (err error) {
	r.shadow, err = r.Replan()
	if err != nil {
		return &db.Stop{Err: err}
	}
	if r.shadow.Definition.Compare(r.job.Definition).Kind != plan.Unchanged {
		return db.Stopf("the job file has changed while it was being read; run this again")
	}
	r.rebuild.Disguise(r.shadow)
	r.ends = map[string]*source.Bound{}
	for _, table := range r.shadow.Sources {
		r.ends[table.Name] = table.End
		if offsets, surveyed := starts[table.Name]; surveyed {
			table.Start = source.Bound{Mode: source.FromOffsets, Offsets: offsets}
		}
	}
	return nil
}

// beginAgain gives up a shadow job whose records Kafka has deleted, and returns an error that has
// the rebuild tried again, from what is left.
func (r *rebuilder) beginAgain(ctx context.Context, cause error) error {
	const mostTries = 5
	if err := r.conn.Locked(ctx, r.job.Name, r.rebuild.Discard); err != nil {
		return err
	}
	r.overtaken++
	if r.overtaken == mostTries {
		return db.Stopf("Kafka deletes records faster than the rebuild reads them, so it has been given up; raise the topic's retention for a while")
	}
	r.log.Debug("a rebuild has lost its records", "cause", cause)
	return errors.New("Kafka has deleted records that were yet to be read, so the rebuild begins again")
}

// catchUp runs rounds until one is short, or they get no shorter.
func (r *rebuilder) catchUp(ctx context.Context) error {
	const short = 2 * time.Second
	var last time.Duration
	for {
		var history []edit.Read
		err := r.conn.Use(ctx, func(tx *db.Tx) (err error) {
			history, err = r.rebuild.History(tx)
			return err
		})
		if err != nil {
			return err
		}
		began := time.Now()
		if err := r.readUpTo(ctx, history, &pgstate.Shadow{}); err != nil {
			return err
		}
		took := time.Since(began)
		if took < short || last > 0 && took >= last {
			return nil
		}
		last = took
	}
}

// readUpTo runs the shadow job to the end of its sources, and in those that are pinned, as far as
// the old job has read.
func (r *rebuilder) readUpTo(ctx context.Context, history []edit.Read, ending *pgstate.Shadow) error {
	if err := r.eraseForgotten(ctx); err != nil {
		return err
	}
	for _, table := range r.shadow.Sources {
		table.End = r.ends[table.Name]
		if !r.rebuild.IsPinned(table.Name) {
			continue
		}
		table.End = &source.Bound{Mode: source.FromOffsets, Offsets: map[source.Partition]int64{}}
		for _, read := range history {
			if read.Source == table.Name {
				table.End.Offsets[read.Partition] = read.Next
			}
		}
	}
	return r.runShadow(ctx, ending)
}

// runShadow runs the shadow job to the ends that its sources have been given.
func (r *rebuilder) runShadow(ctx context.Context, ending *pgstate.Shadow) error {
	running, err := engine.New(r.shadow, engine.Options{
		UntilEnd: true, Alone: true, Shadow: ending, Log: slog.New(warningsOnly{r.Log.Handler()}), OnCommit: r.OnCommit,
	})
	if err != nil {
		return err
	}
	totals, err := running.Run(ctx)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil && totals.Finished:
		return nil
	}
	var stands bool
	if lookErr := r.conn.Use(ctx, func(tx *db.Tx) (err error) {
		stands, err = r.rebuild.Stands(tx)
		return err
	}); lookErr == nil && !stands {
		return shadow.ErrAbandoned
	}
	return &db.Stop{Err: err}
}

// warningsOnly keeps each round from announcing itself in the log.
type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}

func (w warningsOnly) WithAttrs(attributes []slog.Attr) slog.Handler {
	return warningsOnly{w.Handler.WithAttrs(attributes)}
}
