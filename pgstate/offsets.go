package pgstate

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/ingest"
	"pgweir/pgstate/db"
	"pgweir/windows"
)

// offset is a row of pgweir.offsets: how far the job has read a partition, and which instance reads it.
type offset struct {
	ingest.Cursor
	owner string
}

// advance is the compare-and-set that makes delivery exactly once: a batch commits
// only on top of the offsets that it was read from, and only for their owner. It
// moves the snapshot's offsets, and returns those that changed.
func (stored *snapshot) advance(cursors []ingest.Cursor, owner string) (changed []*offset, err error) {
	for _, cursor := range cursors {
		row := stored.offsets[cursor.Place]
		switch {
		case row == nil || row.owner != owner:
			return nil, fmt.Errorf("%w %s", ErrNotOwner, cursor.Partition)
		case row.Next != cursor.From:
			return nil, fmt.Errorf("%w in %s", ErrStale, cursor.Partition)
		}
		cursor.From = row.From
		if cursor != row.Cursor {
			row.Cursor = cursor
			changed = append(changed, row)
		}
	}
	return changed, nil
}

// partitions lists the partitions of some source tables.
func (stored *snapshot) partitions(sources []string) (list []windows.Partition) {
	for _, row := range stored.offsets {
		if slices.Contains(sources, row.Source) {
			list = append(list, windows.Partition{Watermark: row.Watermark, Idle: row.Idle})
		}
	}
	return list
}

// reached reports whether every partition has been read up to its end.
func (stored *snapshot) reached(ends map[ingest.Place]int64) bool {
	for place, end := range ends {
		if row := stored.offsets[place]; row == nil || row.Next < end {
			return false
		}
	}
	return ends != nil
}

// caughtUp reports whether no other instance was last seen with a backlog.
func (stored *snapshot) caughtUp(owner string) bool {
	for _, row := range stored.offsets {
		if row.owner != owner && row.Next < row.End {
			return false
		}
	}
	return true
}

// queueOffsets queues the storing of some partitions' rows.
func (s *Store) queueOffsets(queries *pgx.Batch, rows []*offset) {
	if len(rows) == 0 {
		return
	}
	var (
		sources, topics, ids, owners []string
		numbers                      []int32
		nexts, ends                  []int64
		landmarks, checksums         []int64
		watermarks                   []db.ReachedTime
		idle                         []bool
	)
	for _, row := range rows {
		sources = append(sources, row.Source)
		topics = append(topics, row.Topic)
		numbers = append(numbers, row.Number)
		ids = append(ids, row.TopicID)
		nexts = append(nexts, row.Next)
		ends = append(ends, row.End)
		watermarks = append(watermarks, db.ReachedTime(row.Watermark))
		idle = append(idle, row.Idle)
		owners = append(owners, row.owner)
		landmarks = append(landmarks, row.Landmark.Offset)
		checksums = append(checksums, row.Landmark.Checksum)
	}
	queries.Queue(writeOffsetsSQL, s.job.Name, sources, topics, numbers, ids, nexts, ends, watermarks, idle, owners, landmarks, checksums)
}

// Cursors returns how far the job has read each partition, whoever owns it.
func (s *Store) Cursors(ctx context.Context) (cursors []ingest.Cursor, err error) {
	err = s.conn.Use(ctx, func(tx *db.Tx) error {
		stored, err := s.read(tx, tx.Send)
		if err != nil {
			return err
		}
		for _, row := range stored.offsets {
			cursors = append(cursors, row.Cursor)
		}
		return nil
	})
	return cursors, err
}

// lag is how many offsets are left to read.
func (stored *snapshot) lag() (lag int64) {
	for _, row := range stored.offsets {
		lag += max(row.End-row.Next, 0)
	}
	return lag
}

func (stored *snapshot) scanOffsets(rows pgx.Rows) error {
	var row offset
	return db.ScanEach(rows, []any{&row.Source, &row.Topic, &row.Number, &row.TopicID, &row.Next, &row.End,
		(*db.WallTime)(&row.Watermark), &row.Idle, &row.owner, &row.Landmark.Offset, &row.Landmark.Checksum}, func() { stored.offsets[row.Place] = new(row) })
}
