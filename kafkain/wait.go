package kafkain

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"pgweir/internal/retry"
)

const (
	firstPause   = 20 * time.Millisecond
	longestPause = time.Second
	// grace is how long a fault may last unreported: leaders move, and brokers drop
	// idle connections, as a matter of course.
	grace = time.Second
)

// waits lists the loops that are held up. An outage holds up several at once, and is
// logged when the first meets it and when the last gets past it. Each missing topic is
// an outage of its own.
type waits struct {
	log *slog.Logger

	mu   sync.Mutex
	held []*waiter
}

// waiter reports what holds one loop up.
type waiter struct {
	all    *waits
	pauses retry.Pauses
	since  time.Time // of the first failure in a row

	// These are set while the waiter is in all.held, and guarded by all.mu.
	topic  missingTopic // "" if the loop waits for anything else
	reason string
	outage *retry.Outage // the same for all that have the same topic
}

func (w *waits) current() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.held) == 0 {
		return ""
	}
	return w.held[0].reason
}

func (w *waits) newWaiter() *waiter {
	return &waiter{all: w, pauses: retry.NewPauses(firstPause, longestPause)}
}

// outageOf returns the outage of the loops that wait for a topic, or nil if none does.
func (w *waits) outageOf(topic missingTopic) *retry.Outage {
	for _, other := range w.held {
		if other.topic == topic {
			return other.outage
		}
	}
	return nil
}

// failed records a failure and returns the pause before the next attempt. It is for
// the loops that untilAnswered doesn't run.
func (w *waiter) failed(err error) time.Duration {
	w.note(err)
	return w.pauses.Next()
}

// note records a failure, and reports it unless it may still be a matter of course.
func (w *waiter) note(err error) {
	if w.since.IsZero() {
		w.since = time.Now()
	}
	topic, _ := errors.AsType[missingTopic](err)
	if topic == "" && time.Since(w.since) < grace {
		return
	}
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	w.outage = w.all.outageOf(topic)
	if w.outage == nil {
		w.outage = &retry.Outage{Log: w.all.log, Began: "waiting for Kafka", Ended: "no longer waiting for Kafka"}
	}
	w.outage.Note(err)
	w.topic = topic
	w.reason = err.Error()
	if !slices.Contains(w.all.held, w) {
		w.all.held = append(w.all.held, w)
	}
}

// finish ends a run of failures, by recovery or because the loop is ending.
func (w *waiter) finish(recovered bool) {
	if w.since.IsZero() {
		return
	}
	w.since = time.Time{}
	w.pauses.Reset()
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	at := slices.Index(w.all.held, w)
	if at < 0 {
		return
	}
	w.all.held = slices.Delete(w.all.held, at, at+1)
	if recovered && w.all.outageOf(w.topic) == nil {
		w.outage.Clear()
	}
}

// untilAnswered repeats attempt until it succeeds, fails for good or ctx ends.
func untilAnswered[T any](ctx context.Context, r *Reader, attempt func(context.Context) (T, error)) (answer T, err error) {
	ctx, cancel := r.whileOpen(ctx)
	defer cancel()
	wait := r.waits.newWaiter()
	loop := retry.Loop{FirstPause: firstPause, LongestPause: longestPause, Permanent: isFatal, Failed: wait.note}
	err = loop.Do(ctx, func() (err error) {
		answer, err = attempt(ctx)
		return err
	})
	wait.finish(err == nil)
	return answer, withoutCause(ctx, err)
}

func sleep(ctx context.Context, d time.Duration) error {
	return withoutCause(ctx, retry.Sleep(ctx, d))
}

// withoutCause replaces an error with that of ctx, once ctx has ended. A source.Reader's
// callers tell an end that they asked for by that error, whatever cause they gave.
func withoutCause(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
