package engine

import (
	"context"
	"slices"

	"pgweir/internal/ingest"
	"pgweir/pgstate"
	"pgweir/pgstate/deadletter"
)

// Replay tries the job's dead letters and refused rows again, with the job file as it
// is now. It reads no source, and may run beside the job. Totals.Refused is how many
// rows are still refused.
func (e *Engine) Replay(ctx context.Context) (Totals, error) {
	defer e.store.Close()
	var last, done int64
	err := e.retry(ctx, func() (err error) {
		err = e.store.Find(ctx)
		if err == nil {
			err = e.register(ctx)
		}
		if err == nil {
			// A running job may go on adding letters.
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
		for replayer, more := ingest.NewReplayer(collector), true; more; {
			letters, err := e.store.Letters(ctx, done, last)
			if err != nil {
				return err
			}
			b, err := refill(ctx, replayer, letters)
			if err != nil {
				return err
			}
			more = len(letters) > 0
			b.Retry = !more
			report, err := e.store.CommitReplay(ctx, b, letters, false)
			if err != nil {
				return err
			}
			collector.Committed(report.Progress)
			e.committed(report, b)
			if more {
				done = slices.Max(b.Replayed)
			}
		}
		_, e.totals.Refused, err = e.store.Backlog(ctx)
		return err
	})
	if err == nil {
		err = drain(ctx)
	}
	return e.totals, causeOf(ctx, err)
}

// retryWaiting tries again the dead letters that wait for a partition or another row, and
// are due. At the job's end it tries all that wait, refused rows too, for as long as
// that gets any further.
func (e *Engine) retryWaiting(ctx context.Context, wiring ingest.Wiring, last *pgstate.Report) error {
	collector := ingest.NewCollector(wiring, nil, last.Progress)
	replayer := ingest.NewReplayer(collector)
	var done int64
	progressed := false
	for {
		letters, err := e.store.ClaimLetters(ctx, done, last.Finished)
		if err != nil || len(letters) == 0 && !last.Finished {
			return err
		}
		b, err := refill(ctx, replayer, letters)
		if err != nil {
			return err
		}
		report, err := e.store.CommitReplay(ctx, b, letters, len(letters) == 0)
		if err != nil {
			return err
		}
		collector.Committed(report.Progress)
		e.totals.retried(report, len(b.Replayed))
		progressed = progressed || report.Rejected < int64(len(b.Replayed))
		switch {
		case !last.Finished:
			return nil // the rest waits for the next commit, so that reading goes on
		case len(letters) > 0:
			done = slices.Max(b.Replayed)
		case progressed:
			done = 0
			progressed = false
		default:
			return nil
		}
	}
}

// retried moves the records that a retry has counted out of Rejected. An earlier run may
// have rejected them.
func (t *Totals) retried(report *pgstate.Report, letters int) {
	t.Add(report.Counts)
	t.Rejected = max(t.Rejected-int64(letters), 0)
	t.Published += report.Published
	t.Corrected += report.Corrected
}

// refill replays letters until the batch is full, and returns it. The letters of one record
// share an id, and go into one batch, since the next batch begins after that id.
func refill(ctx context.Context, replayer *ingest.Replayer, letters []deadletter.Stored) (*ingest.Batch, error) {
	for i, letter := range letters {
		full, err := replayer.Replay(ctx, letter.ID, letter.Letter)
		if err != nil {
			return nil, final(err)
		}
		if full && i+1 < len(letters) && letters[i+1].ID != letter.ID {
			break
		}
	}
	return replayer.Cut(), nil
}
