package pgstate

import (
	"fmt"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/ingest"
	"pgweir/internal/source"
)

// retire makes idle the partitions whose topics have been deleted, so that they hold no window
// open. It returns the rows that it has changed. The rows stay, since a topic that was only
// hidden, as by a change of access rights, must not be read twice.
func (s *Store) retire(stored *snapshot, vanished []ingest.Place, writes *pgx.Batch) (changed []*offset, err error) {
	for _, place := range vanished {
		row := stored.offsets[place]
		if row == nil || row.Idle && row.Next >= row.End {
			continue
		}
		if row.Next < row.End {
			if !s.job.Settings.SkipGaps {
				return nil, fmt.Errorf("%s is gone: %w", place.Topic, &source.GapError{Partition: place.Partition, From: row.Next, To: row.End})
			}
			writes.Queue(recordGapSQL, s.job.Name, place.Source, place.Topic, place.Number, row.Next, row.End-1)
			row.Next = row.End
		}
		row.Idle = true
		row.owner = ""
		changed = append(changed, row)
	}
	return changed, nil
}
