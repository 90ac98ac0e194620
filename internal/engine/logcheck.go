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
		if f.sources[0].Kafka == nil {
			continue
		}
		err := CheckLandmarks(ctx, f.Reader, f.positions(finished, nil))
		if errors.Is(err, source.ErrRecreated) {
			return e.adviseReset(err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// adviseReset adds the remedy to the error for a recreated topic.
func (e *Engine) adviseReset(recreated error) error {
	return fmt.Errorf("%w, so the stored offsets mean nothing in it; to go on from its beginning with the state that the job has: "+
		"pgweir seek JOB.sql --to earliest; or to start again: pgweir reset %s, with --keep-rows to keep the results of the old topic or --truncate to delete them", recreated, e.job.Name)
}

// CheckLandmarks fails if a reader's partitions are not the logs that were read up to the
// positions. It starts to read there, takes no record, and returns once each has answered.
func CheckLandmarks(ctx context.Context, reader source.Reader, positions []source.Position) error {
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
	err := reader.Read(ctx, positions, func() source.Lane { return lane })
	if errors.Is(err, errLogsChecked) {
		return nil
	}
	return err
}
