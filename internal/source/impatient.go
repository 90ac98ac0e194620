package source

import (
	"context"
	"errors"
	"time"
)

// WithoutWaiting returns a context that ends once the reader has to wait for something, with
// that as its cause. It is for a command whose user is waiting too.
func WithoutWaiting(ctx context.Context, reader Reader) (context.Context, context.CancelFunc) {
	const patience = 2 * time.Second
	ctx, giveUp := context.WithCancelCause(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(patience):
			}
			if what := reader.Waiting(); what != "" {
				giveUp(errors.New(what))
			}
		}
	}()
	return ctx, func() { giveUp(nil) }
}
