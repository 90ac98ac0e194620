// Package tail prints a job's result rows as they commit. While its temporary slot
// exists, the job's commits describe what they write in Postgres' log; see outbox.
package tail

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
	"pgweir/internal/replication/outbox"
	"pgweir/pgstate/schema"
	"pgweir/pgstate/slotstore"
)

// checkEvery is how often to look whether the job has been reset.
const checkEvery = 2 * time.Second

// follower prints one job's rows, over one connection after another.
type follower struct {
	replication.Waiter
	url, name string
	job       outbox.Job
	server    *replication.Server
	print     Printer
	followed  bool // an earlier connection has delivered the job's rows
}

// Follow prints rows until ctx ends. It waits out outages, whose rows it misses.
func Follow(ctx context.Context, url, name string, printer Printer, log *slog.Logger) (err error) {
	f := &follower{Waiter: replication.Waiter{Log: log, Subject: "following the job"}, url: url, name: name, print: printer}
	f.server, err = replication.NewServer(url)
	if err != nil {
		return err
	}
	f.job, err = schema.JobUUID(ctx, url, name)
	if err != nil {
		return err
	}
	err = f.server.Visit(ctx, func(conn *pgx.Conn) error {
		if err := replication.Check(ctx, conn); err != nil {
			return err
		}
		return replication.ProvideEmptyPublication(ctx, conn, f.job.TailPublication())
	})
	err = replication.AtStart(err)
	if err == nil {
		err = f.Retry(ctx, func() error { return replication.AtStart(f.follow(ctx)) })
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (f *follower) follow(ctx context.Context) error {
	if err := f.checkNotReset(ctx); err != nil {
		return err
	}
	secret, err := slotstore.MessageSecret(ctx, f.url)
	if err != nil {
		return err
	}
	stream, err := f.server.Dial(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	slot, err := stream.CreateTemporary(ctx, f.job.TailSlotPrefix(), &f.Waiter)
	if err != nil {
		return err
	}
	if err := stream.Start(ctx, replication.Subscription{Slot: slot.Name, Publication: f.job.TailPublication(), Messages: true}); err != nil {
		return err
	}
	f.Clear()
	if f.followed {
		f.Log.Warn("rows that committed while the connection was down are not shown")
	}
	f.Log.Info("following from now on", "job", f.name)
	f.followed = true
	return f.printStream(ctx, stream, slot.Start, secret)
}

// printStream prints the job's messages until the stream fails or the job is reset.
func (f *follower) printStream(ctx context.Context, stream *replication.Stream, position replication.LSN, secret outbox.Secret) error {
	checked := time.Now()
	for {
		event, err := stream.Next()
		if err != nil {
			// A reset drops the publication, which ends the stream.
			if reset := f.checkNotReset(ctx); replication.IsStop(reset) {
				return reset
			}
			return err
		}
		switch {
		case event.Kind == replication.Message && event.Prefix == f.job.TailPrefix():
			lines, genuine := secret.Open(event.Logged())
			if !genuine {
				break
			}
			if err := f.print(lines); err != nil {
				return replication.Stop("%w", err)
			}
		case event.Kind == replication.Commit, event.Kind == replication.Keepalive:
			position = max(position, event.Position)
			stream.Ack(position)
		}
		if time.Since(checked) >= checkEvery {
			if err := f.checkNotReset(ctx); err != nil {
				return err
			}
			checked = time.Now()
		}
	}
}

// checkNotReset returns a Stop if the job has been reset.
func (f *follower) checkNotReset(ctx context.Context) error {
	job, err := schema.JobUUID(ctx, f.url, f.name)
	if errors.Is(err, schema.ErrNoJob) || err == nil && job != f.job {
		return replication.Stop("job %q has been reset", f.name)
	}
	return err
}
