package replication

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Waiter waits out outages, and knows what it is waiting for. It logs each once.
type Waiter struct {
	Log     *slog.Logger
	Subject string // what is held up, such as "reading public.orders"

	mutex sync.Mutex
	cause string
}

// Retry calls attempt until it succeeds or returns a Stop, or ctx ends.
func (w *Waiter) Retry(ctx context.Context, attempt func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 50*time.Millisecond, time.Second
	for {
		switch err := attempt(); {
		case err == nil:
			w.Clear()
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case IsStop(err):
			return err
		default:
			w.Note(err.Error())
		}
		if err := Sleep(ctx, pauses.NextBackOff()); err != nil {
			return err
		}
	}
}

// Note records why there is no progress.
func (w *Waiter) Note(cause string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.cause == "" {
		w.Log.Warn(w.Subject+" has to wait", "cause", cause)
	}
	w.cause = cause
}

// Clear records that the wait is over.
func (w *Waiter) Clear() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.cause != "" {
		w.Log.Info(w.Subject + " goes on")
	}
	w.cause = ""
}

// Waiting says in a sentence what is being waited for, or returns "".
func (w *Waiter) Waiting() string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.cause == "" {
		return ""
	}
	return w.Subject + " has to wait: " + w.cause
}

// whileCreating explains the wait if making a slot takes long, until done is called.
func (w *Waiter) whileCreating() (done func() bool) {
	return time.AfterFunc(2*time.Second, func() {
		w.Note("a replication slot can be made only once the write transactions that are open now have ended; see xact_start in pg_stat_activity")
	}).Stop
}

// Sleep waits for a time, or returns why ctx has ended.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
