package engine

import (
	"context"
	"time"

	"pgweir/internal/replication/relay"
)

// relayGrace is how long the relay may take to end its Kafka transaction. Sarama's
// calls can't be cancelled, and the next instance ends whatever is left.
const relayGrace = 2 * time.Second

// startRelays sends the records of the job's Kafka sinks on, until stop is called. It
// must come before the first commit. Drain waits until all that has been committed is
// in Kafka, and an error that needs a person goes to fail.
func (e *Engine) startRelays(ctx context.Context, fail context.CancelCauseFunc) (drain func(context.Context) error, stop func(), err error) {
	sender, err := relay.Open(ctx, e.job, e.store.Slots(), e.log)
	if sender == nil {
		return func(context.Context) error { return nil }, func() {}, err
	}
	e.relayWaiting = sender.Waiting
	// It outlives ctx, so that the last commit of a job that is told to stop gets out too.
	relaying, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := sender.Run(relaying); relaying.Err() == nil {
			fail(err)
		}
	}()
	return sender.Drain, func() {
		last, giveUp := context.WithTimeout(relaying, relayGrace)
		defer giveUp()
		if !e.totals.Finished && sender.Waiting() == "" {
			_ = sender.Drain(last) // the rest is sent at the next start
		}
		cancel()
		select {
		case <-done:
		case <-time.After(relayGrace):
		}
	}, nil
}
