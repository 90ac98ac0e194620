package pgstate

import (
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/ingest"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/windows"
)

// Claim says what a process wants to read.
type Claim struct {
	// Partitions lists all of the job's, with their topic ids and ends. Next is
	// where to begin one that the job doesn't know yet.
	Partitions []ingest.Cursor
	// Vanished lists the stored partitions that a pattern or a folder no longer has.
	Vanished []ingest.Place
	Own      func(ingest.Place) bool
	// Take makes this process the owner. Without it, it must be so already.
	Take bool
	// Skip, if set, moves a partition past records that are gone.
	Skip *source.GapError
}

// claim queues the rows of the partitions that are new or become this instance's, and returns
// where its own begin.
func (s *Store) claim(stored *snapshot, claim Claim, writes *pgx.Batch) (own []ingest.Cursor, err error) {
	changed, err := s.retire(stored, claim.Vanished, writes)
	if err != nil {
		return nil, err
	}
	for _, seen := range claim.Partitions {
		row, known := stored.offsets[seen.Place]
		if !known {
			seen.Watermark = windows.MinTime
			row = &offset{Cursor: seen}
		}
		if row.TopicID != seen.TopicID && row.TopicID != "" && seen.TopicID != "" {
			return nil, s.explainReplaced(seen.Place)
		}
		if claim.Own(seen.Place) {
			if !claim.Take && row.owner != s.owner {
				return nil, fmt.Errorf("%w %s", ErrNotOwner, seen.Partition)
			}
			if gap := claim.Skip; gap != nil && gap.Partition == seen.Partition && row.Next < gap.To {
				writes.Queue(recordGapSQL, s.job.Name, seen.Source, seen.Topic, seen.Number, row.Next, gap.To-1)
				row.Next = gap.To
			}
			if row.TopicID == "" {
				row.TopicID = seen.TopicID
			}
			// Whether it is idle is for its new owner to see.
			row.owner = s.owner
			row.End = seen.End
			row.Idle = false
			own = append(own, row.Cursor)
		} else if known {
			continue
		}
		changed = append(changed, row)
	}
	s.queueOffsets(writes, changed)
	return own, nil
}

// explainReplaced is the error for a partition that is no longer the log whose offset is stored.
func (s *Store) explainReplaced(place ingest.Place) error {
	if slices.ContainsFunc(s.job.Sources, func(table *plan.Source) bool { return table.Name == place.Source && table.Files != nil }) {
		return db.Stopf("the file %s of table %s has changed since the job read it; put it back, and new rows in a new file; "+
			"or to read everything again: pgweir reset %s", place.Topic, place.Source, s.job.Name)
	}
	return fmt.Errorf("%s: %w", place.Topic, source.ErrRecreated)
}
