// Package demo runs the whole pipeline on a machine where nothing is set up: a
// throwaway Postgres and broker, made-up rides, and the example job with
// 10-second windows.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"pgweir/examples"
	"pgweir/internal/embedded"
	"pgweir/internal/engine"
	"pgweir/internal/produce"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/web"
)

const (
	jobFile    = "live_revenue.sql"
	partitions = 3
	rate       = 20 // rides a second
	lateShare  = 0.2
	headStart  = 30 * time.Second // of rides from before the start, so that rows appear at once
)

const welcome = `Rides are streaming into Kafka, %d a second, and a fifth of them are 3-10 s late.
examples/%s counts them by pickup zone in 10-second windows.
Ctrl-C stops everything and deletes the data.
`

const signpost = `
  The page    %s
  The rows    psql '%s' -c 'SELECT * FROM live_revenue ORDER BY 1 DESC, 2 LIMIT 20'
  The job     psql '%[2]s' -xc 'SELECT * FROM pgweir.status'
  The broker  %[3]s, with the topic %[4]s
`

// Options say how to run the demo.
type Options struct {
	HTTP    string // the page's address
	AnyPort bool   // if that is taken, another will do
	Out     io.Writer
	Log     *slog.Logger
	JobLog  *slog.Logger // the engine's
}

// Run runs the demo until ctx ends, and leaves nothing behind.
func Run(ctx context.Context, options Options) (err error) {
	fmt.Fprintln(options.Out, "Starting a throwaway Postgres and Kafka broker...")
	postgres, err := embedded.StartPostgres(ctx, options.Log)
	if errors.Is(err, embedded.ErrNoTempDir) {
		return fmt.Errorf("%w; the demo needs the host, so run it outside a container, or set TMPDIR to a folder that it can write to", err)
	}
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	defer func() {
		err = errors.Join(err, postgres.Close())
		if err == nil {
			fmt.Fprintln(options.Out, "\nStopped, and the data is deleted.")
		}
	}()
	broker, err := embedded.StartKafka()
	if err != nil {
		return err
	}
	defer broker.Close()
	text, err := examples.FS.ReadFile(jobFile)
	if err != nil {
		return err
	}
	job, err := plan.Compile([]syntax.File{{Name: jobFile, Text: text}}, plan.Options{Postgres: postgres.URL(), Kafka: broker.Brokers()})
	if err != nil {
		return err
	}
	return unlessInterrupted(ctx, runJob(ctx, job, options))
}

// Ctrl-C is how the demo ends, and whatever it cuts short is no failure.
func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func runJob(ctx context.Context, job *plan.Job, options Options) error {
	page, err := web.Listen(options.HTTP, nil, job, options.Log)
	if err != nil && options.AnyPort {
		page, err = web.Listen("127.0.0.1:0", nil, job, options.Log)
	}
	if err != nil {
		return err
	}
	defer page.Close()
	producer, err := produce.Open(job.Sources[0].Kafka, job.Sources[0].Topics[0], partitions)
	if err != nil {
		return err
	}
	changed := make(chan struct{}, 1)
	running, err := engine.New(job, engine.Options{Log: options.JobLog, OnCommit: announce(page, changed)})
	if err != nil {
		return errors.Join(err, producer.Close())
	}
	page.Serve(running.Health)
	fmt.Fprintf(options.Out, "\n"+welcome, rate, jobFile)
	where := fmt.Sprintf(signpost, page.URL(), job.Postgres, job.Sources[0].Kafka.Brokers[0], job.Sources[0].Topics[0])
	fmt.Fprint(options.Out, where)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return cmp.Or(sendRides(ctx, producer), producer.Close()) })
	group.Go(func() error { return narrate(ctx, job, changed, options.Out, where) })
	group.Go(func() error {
		_, err := running.Run(ctx)
		return err
	})
	return group.Wait()
}

func sendRides(ctx context.Context, producer *produce.Producer) error {
	past := time.Now().Add(-headStart)
	earlier := produce.Rides(rand.Uint64(), 0, int(rate*headStart.Seconds()), func() time.Time {
		past = past.Add(time.Second / rate)
		return past
	})
	if err := producer.Send(ctx, produce.Feed{}, earlier); err != nil {
		return err
	}
	return producer.Send(ctx, produce.Feed{Rate: rate}, produce.Rides(rand.Uint64(), lateShare, 0, time.Now))
}
