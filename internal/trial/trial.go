// Package trial runs a job over files, for pgweir try. The engine is the real one:
// the files go into a broker inside this process, one partition each, and the
// results into a database that is dropped afterwards.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"pgweir/internal/embedded"
	"pgweir/internal/engine"
	"pgweir/internal/format/datafile"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate"
	"pgweir/pgstate/status"
)

// Options say what to try.
type Options struct {
	Paths []string     // the job files
	Plan  plan.Options // its Postgres, if any, holds the lookup tables and the throwaway database
	// File is read as the first source table that Inputs doesn't name. It is "" if none needs it.
	File   string
	Inputs map[string]string // files by source table
	Layout datafile.Layout   // of every file
	Log    *slog.Logger
	// Check, if set, may refuse the job before any work is done.
	Check func(*plan.Job) error
}

// Result is what a job made of its files.
type Result struct {
	Job    *plan.Job
	Totals engine.Totals
	Tables []*status.Rows // for each of the job's sinks
	Notes  []string       // rejected records by line, and whatever else looks wrong
	// Failure is set if the job could make nothing of a file: every record was
	// rejected, or none has a value for any column.
	Failure error
}

// Run tries a job. It writes to no table or topic of the user's.
func Run(ctx context.Context, options Options) (result *Result, err error) {
	broker, err := embedded.StartKafka()
	if err != nil {
		return nil, err
	}
	defer broker.Close()
	// The file's own addresses are all replaced, so it need have none. Nothing
	// connects to the stand-in: the throwaway database takes its place.
	offline := options.Plan
	offline.Kafka = broker.Brokers()
	offline.PlainKafka = true
	offline.Offline = true
	offline.Selects = plan.ShowSelects
	offline.Postgres = cmp.Or(offline.Postgres, "postgres://stand-in.invalid/none")
	job, err := plan.Load(options.Paths, offline)
	if err != nil {
		return nil, err
	}
	if err := adapt(job, options.Plan.Postgres != ""); err != nil {
		return nil, err
	}
	if options.Check != nil {
		if err := options.Check(job); err != nil {
			return nil, err
		}
	}
	inputs, err := load(ctx, broker, job, options)
	if err != nil {
		return nil, err
	}

	scratch, drop, err := openScratch(ctx, job, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, drop()) }()
	job.Postgres = scratch.URL
	result = &Result{Job: job, Notes: job.Notes}
	result.Totals, err = run(ctx, job)
	if err != nil {
		return nil, err
	}
	for _, sink := range job.Sinks {
		rows, err := scratch.AllRows(ctx, sink, len(sink.Key) > 0 || aggregated(job, sink))
		if err != nil {
			return nil, err
		}
		result.Tables = append(result.Tables, rows)
	}
	return result, result.explain(ctx, scratch, inputs)
}

func aggregated(job *plan.Job, sink *plan.Sink) bool {
	for _, stage := range job.Stages {
		if stage.Insert.Sink == sink {
			return true
		}
	}
	return false
}

// openScratch makes the throwaway database in the given Postgres, or in one of its own.
func openScratch(ctx context.Context, job *plan.Job, options Options) (scratch *status.Scratch, drop func() error, err error) {
	if options.Plan.Postgres != "" {
		scratch, err = status.NewScratch(ctx, job.Postgres)
		if !errors.Is(err, status.ErrNoScratch) {
			return scratch, scratch.Drop, err
		}
		options.Log.Info("starting a throwaway Postgres", "cause", err)
	}
	server, err := embedded.StartPostgres(ctx, options.Log)
	if err != nil && ctx.Err() == nil {
		return nil, nil, fmt.Errorf("%w; here try needs --postgres URL, with a login that may create databases", err)
	} else if err != nil {
		return nil, nil, err
	}
	scratch, err = status.NewScratch(ctx, server.URL())
	if err != nil {
		return nil, nil, errors.Join(err, server.Close())
	}
	return scratch, func() error { return errors.Join(scratch.Drop(), server.Close()) }, nil
}

// run runs the job to the end. Unlike a real run, it doesn't wait out trouble for ever.
func run(ctx context.Context, job *plan.Job) (engine.Totals, error) {
	const patience = 2 * time.Minute
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	stuck := time.NewTimer(patience)
	running, err := engine.New(job, engine.Options{UntilEnd: true, Log: slog.New(slog.DiscardHandler), OnCommit: func(report *pgstate.Report) {
		if report.Records > 0 {
			stuck.Reset(patience)
		}
	}})
	if err != nil {
		return engine.Totals{}, err
	}
	go func() {
		select {
		case <-stuck.C:
			giveUp(errors.Join(fmt.Errorf("the job has made no progress for %s", patience), running.Health()))
		case <-ctx.Done():
		}
	}()
	totals, err := running.Run(ctx)
	if err == nil && !totals.Finished {
		err = context.Cause(ctx)
	}
	return totals, err
}
