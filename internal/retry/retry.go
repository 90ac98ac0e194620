// Package retry waits out failures that may pass. A Loop repeats an attempt, Pauses
// spaces the attempts out, and an Outage tells people what is being waited for.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Loop says how to repeat an attempt that fails.
type Loop struct {
	// FirstPause and LongestPause bound the pauses between attempts, as for NewPauses.
	FirstPause, LongestPause time.Duration
	// Limit is how long to keep trying. Zero means for ever.
	Limit time.Duration
	// Permanent reports whether waiting won't cure an error.
	Permanent func(error) bool
	// Failed, if set, is given each error that is followed by another attempt.
	// It is typically an Outage's Note.
	Failed func(error)
}

// Do calls attempt until it succeeds, fails permanently or runs into the limit, and
// returns the last attempt's error. An attempt that fails after ctx has ended has most
// likely failed for that reason, so Do then returns the cause of ctx instead.
func (l Loop) Do(ctx context.Context, attempt func() error) error {
	classified := func() (struct{}, error) {
		err := attempt()
		if err != nil && ctx.Err() == nil && l.Permanent(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	notify := func(err error, _ time.Duration) {
		if l.Failed != nil {
			l.Failed(err)
		}
	}
	_, err := backoff.Retry(ctx, classified,
		backoff.WithBackOff(NewPauses(l.FirstPause, l.LongestPause).backoff),
		backoff.WithMaxElapsedTime(l.Limit),
		backoff.WithNotify(notify))
	return err
}

// Pauses gives a longer pause after each failure in a row. It is for code whose
// attempts don't fit in one function, and so can't use a Loop. It is not safe for
// concurrent use.
type Pauses struct {
	backoff *backoff.ExponentialBackOff
}

// NewPauses returns pauses that grow from first to longest. Each is up to a fifth
// shorter or longer, so that the instances of a job don't all try at the same moment.
func NewPauses(first, longest time.Duration) Pauses {
	return Pauses{&backoff.ExponentialBackOff{
		InitialInterval:     first,
		MaxInterval:         longest,
		Multiplier:          1.6,
		RandomizationFactor: 0.2,
	}}
}

// Next returns the pause before the next attempt.
func (p Pauses) Next() time.Duration { return p.backoff.NextBackOff() }

// Reset goes back to the first pause.
func (p Pauses) Reset() { p.backoff.Reset() }

// Sleep waits for a time, or returns why ctx has ended.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
