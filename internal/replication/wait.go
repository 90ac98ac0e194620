package replication

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"pgweir/internal/retry"
)

// Waiter waits out outages, and knows what it is waiting for. It logs each once.
type Waiter struct {
	Log     *slog.Logger
	Subject string // what is held up, such as "reading public.orders"

	setUp sync.Once
	state *retry.Outage
}

func (w *Waiter) outage() *retry.Outage {
	w.setUp.Do(func() {
		w.state = &retry.Outage{Log: w.Log, Began: w.Subject + " has to wait", Ended: w.Subject + " goes on"}
	})
	return w.state
}

// Retry calls attempt until it succeeds or returns a Stop, or ctx ends.
func (w *Waiter) Retry(ctx context.Context, attempt func() error) error {
	loop := retry.Loop{FirstPause: 50 * time.Millisecond, LongestPause: time.Second, Permanent: IsStop, Failed: w.outage().Note}
	if err := loop.Do(ctx, attempt); err != nil {
		return err
	}
	w.Clear()
	return nil
}

// Note records why there is no progress.
func (w *Waiter) Note(cause string) { w.outage().Note(errors.New(cause)) }

// Clear records that the wait is over.
func (w *Waiter) Clear() { w.outage().Clear() }

// Waiting says in a sentence what is being waited for, or returns "".
func (w *Waiter) Waiting() string {
	cause := w.outage().Cause()
	if cause == nil {
		return ""
	}
	return w.outage().Began + ": " + cause.Error()
}

// whileCreating explains the wait if making a slot takes long, until done is called.
func (w *Waiter) whileCreating() (done func() bool) {
	return time.AfterFunc(2*time.Second, func() {
		w.Note("a replication slot can be made only once the write transactions that are open now have ended; see xact_start in pg_stat_activity")
	}).Stop
}
