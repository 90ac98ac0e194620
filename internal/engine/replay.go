package engine

import (
	"context"

	"pgweir/internal/batch"
	"pgweir/pgstate"
)

// Replay tries the job's dead letters and refused rows again, with the job file as it
// is now. It reads no source, and may run beside the job. Totals.Refused is how many
// rows are still refused.
func (e *Engine) Replay(ctx context.Context) (Totals, error) {
	defer e.store.Close()
	var last, done int64
	err := e.retry(ctx, func() (err error) {
		if err = e.store.Find(ctx); err == nil {
			err = e.store.Register(ctx, e.options.AcceptChange)
		}
		if err == nil {
			// Letters that fail again get new ids, so this run doesn't meet them twice.
			last, _, err = e.store.Backlog(ctx)
		}
		return err
	})
	if err != nil {
		return e.totals, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	drain, stopRelays, err := e.startRelays(ctx, fail)
	if err != nil {
		return e.totals, err
	}
	defer stopRelays()
	err = e.retry(ctx, func() error {
		collector, _, err := e.store.Load(ctx, pgstate.Claim{})
		if err != nil {
			return err
		}
		for replayer, more := batch.NewReplayer(collector), true; more; {
			next, err := e.refill(ctx, replayer, done, last)
			if err != nil {
				return err
			}
			b := collector.Cut()
			more = next > done
			b.Retry = !more
			report, err := e.store.Commit(ctx, b)
			if err != nil {
				return err
			}
			collector.Committed(report.Progress)
			e.committed(report, b)
			done = next
		}
		_, e.totals.Refused, err = e.store.Backlog(ctx)
		return err
	})
	if err == nil {
		err = drain(ctx)
	}
	return e.totals, causeOf(ctx, err)
}

// refill replays letters after one id until the batch is full, and returns the id of
// the last.
func (e *Engine) refill(ctx context.Context, replayer *batch.Replayer, after, last int64) (int64, error) {
	letters, err := e.store.Letters(ctx, after, last)
	if err != nil {
		return 0, err
	}
	for _, letter := range letters {
		full, err := replayer.Replay(ctx, letter.ID, letter.Letter)
		if err != nil {
			return 0, final(err)
		}
		if after = letter.ID; full {
			break
		}
	}
	return after, nil
}
