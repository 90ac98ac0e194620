package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"pgweir/internal/ingest"
	"pgweir/internal/source"
)

var errLogsChecked = errors.New("every partition has answered")

// checkLogs makes sure that the partitions are the logs that the job has read. Readers do
// that as they start, but a bounded job with nothing left to read would end before they had.
func (e *Engine) checkLogs(ctx context.Context) error {
	var stored []ingest.Cursor
	err := e.retry(ctx, func() (err error) {
		stored, err = e.store.Cursors(ctx)
		return err
	})
	if err != nil {
		return err
	}
	finished := slices.DeleteFunc(stored, func(c ingest.Cursor) bool {
		end, exists := e.ends[c.Place]
		return !exists || c.Next < end
	})
	for _, f := range e.feeds {
		if f.sources[0].CDC != nil {
			continue
		}
		err := f.check(ctx, f.positions(finished, nil))
		if errors.Is(err, source.ErrRecreated) {
			return fmt.Errorf("%w, so the stored offsets mean nothing in it; to start again from its beginning: pgweir reset %s", err, e.job.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// check starts to read at some positions, takes no record, and returns once each has answered.
func (f *feed) check(ctx context.Context, positions []source.Position) error {
	if len(positions) == 0 {
		return nil
	}
	var mutex sync.Mutex
	silent := map[source.Partition]bool{}
	for i := range positions {
		positions[i].Until = positions[i].Next
		positions[i].InStep = false
		silent[positions[i].Partition] = true
	}
	lane := func(_ context.Context, chunk *source.Chunk) error {
		mutex.Lock()
		defer mutex.Unlock()
		delete(silent, chunk.Partition)
		if len(silent) == 0 {
			return errLogsChecked
		}
		return nil
	}
	err := f.Read(ctx, positions, func() source.Lane { return lane })
	if errors.Is(err, errLogsChecked) {
		return nil
	}
	return err
}
