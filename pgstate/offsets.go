package pgstate

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/batch"
	"pgweir/internal/plan"
	"pgweir/internal/source"
	"pgweir/windows"
)

// snapshot is the job as stored, read under its lock.
type snapshot struct {
	started, republish, troubled, tailed bool

	watermark int64
	offsets   map[batch.Place]*offset
}

type offset struct {
	batch.Cursor
	owner string
}

// read takes a snapshot, gives the stages their stored time, and makes sure that
// the job is still the one that this process registered.
func (s *Store) read(tx *session, send func(*pgx.Batch) error) (*snapshot, error) {
	var (
		queries  pgx.Batch
		uuid     string
		revision int
		row      offset
	)
	stored := &snapshot{offsets: map[batch.Place]*offset{}}
	queries.Queue(fixed("read job"), s.job.Name, s.UUID().TailSlotPrefix()).Query(func(rows pgx.Rows) error {
		return scanEach(rows, []any{&uuid, &revision, &stored.started, &stored.republish, &stored.troubled,
			(*wall)(&stored.watermark), &stored.tailed}, nil)
	})
	queries.Queue(fixed("read offsets"), s.job.Name).Query(func(rows pgx.Rows) error {
		return scanEach(rows, []any{&row.Source, &row.Topic, &row.Number, &row.TopicID, &row.Next, &row.End,
			(*wall)(&row.Watermark), &row.Idle, &row.owner}, func() { stored.offsets[row.Place] = new(row) })
	})
	switch err := s.readStages(tx, &queries, send); {
	case err != nil:
		return nil, err
	case uuid != s.uuid:
		return nil, stop("job %q has been reset; run it again to start afresh", s.job.Name)
	case revision != s.revision:
		return nil, stop("another instance has started an edited version of job %q; run this one with that file too", s.job.Name)
	}
	return stored, nil
}

// advance is the compare-and-set that makes delivery exactly once: a batch commits
// only on top of the offsets that it was read from, and only for their owner. It
// moves the snapshot's offsets, and returns those that changed.
func (stored *snapshot) advance(cursors []batch.Cursor, owner string) (changed []*offset, err error) {
	for _, cursor := range cursors {
		row := stored.offsets[cursor.Place]
		switch {
		case row == nil || row.owner != owner:
			return nil, fmt.Errorf("%w %s", ErrNotOwner, cursor.Partition)
		case row.Next != cursor.From:
			return nil, fmt.Errorf("%w in %s", ErrStale, cursor.Partition)
		}
		if cursor.From = row.From; cursor != row.Cursor {
			row.Cursor, changed = cursor, append(changed, row)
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
func (stored *snapshot) reached(ends map[batch.Place]int64) bool {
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

func (s *Store) queueOffsets(queries *pgx.Batch, rows []*offset) {
	if len(rows) == 0 {
		return
	}
	var (
		sources, topics, ids, owners []string
		numbers                      []int32
		nexts, ends                  []int64
		watermarks                   []mark
		idle                         []bool
	)
	for _, row := range rows {
		sources, topics, numbers = append(sources, row.Source), append(topics, row.Topic), append(numbers, row.Number)
		ids, nexts, ends = append(ids, row.TopicID), append(nexts, row.Next), append(ends, row.End)
		watermarks, idle, owners = append(watermarks, mark(row.Watermark)), append(idle, row.Idle), append(owners, row.owner)
	}
	queries.Queue(fixed("write offsets"), s.job.Name, sources, topics, numbers, ids, nexts, ends, watermarks, idle, owners)
}

// lag is how many offsets are left to read.
func (stored *snapshot) lag() (lag int64) {
	for _, row := range stored.offsets {
		lag += max(row.End-row.Next, 0)
	}
	return lag
}

// Look reports on the job without taking its lock. Like a commit, it fails if the job
// has been reset or edited.
func (s *Store) Look(ctx context.Context) (*Report, error) {
	report := &Report{}
	err := s.link.use(ctx, func(tx *session) error {
		stored, err := s.read(tx, tx.send)
		if err == nil {
			report.Started, report.Watermark, report.Lag, report.Progress = stored.started, stored.watermark, stored.lag(), s.progress()
		}
		return err
	})
	return report, err
}

// Claim says what a process wants to read.
type Claim struct {
	// Partitions lists all of the job's, with their topic ids and ends. Next is
	// where to begin one that the job doesn't know yet.
	Partitions []batch.Cursor
	Own        func(batch.Place) bool
	// Take makes this process the owner. Without it, it must be so already.
	Take bool
	// Skip, if set, moves a partition past records that are gone.
	Skip *source.GapError
}

// Load reads the job as it was last committed, and returns a collector that goes
// on from there, with the cursors that it starts at.
func (s *Store) Load(ctx context.Context, claim Claim) (collector *batch.Collector, own []batch.Cursor, err error) {
	if s.link.conn != nil && s.link.conn.PgConn().TxStatus() != 'I' {
		s.link.close() // what an unfinished commit holds is dropped with the rest
	}
	err = s.link.locked(ctx, s.job.Name, func(tx *session) error {
		// The fence comes first: after a reset, the tables may be gone too.
		s.stages = nil
		if _, err := s.read(tx, tx.send); err != nil {
			return err
		}
		if err := s.wire(tx); err != nil {
			return err
		}
		// A result table's column may have been given another type.
		if _, err := s.fitLedgers(tx, nil); err != nil {
			return err
		}
		if err := s.prepare(tx); err != nil {
			return err
		}
		stored, err := s.read(tx, tx.send)
		if err != nil {
			return err
		}
		var writes pgx.Batch
		if own, err = s.claim(stored, claim, &writes); err != nil {
			return err
		}
		if !stored.started && len(claim.Partitions) > 0 {
			writes.Queue(fixed("start job"), s.job.Name)
		}
		return tx.send(&writes)
	})
	if err != nil {
		return nil, nil, err
	}
	wiring := batch.Wiring{
		Job: s.job, Tables: s.lookups.tables, Log: s.log,
		NewEncoder: func(declared *plan.Sink) batch.Encoder { return s.sinks[declared].newEncoder() },
	}
	for _, st := range s.stages {
		wiring.Shapes = append(wiring.Shapes, st.Shape)
	}
	return batch.NewCollector(wiring, own, s.progress()), own, nil
}

func (s *Store) claim(stored *snapshot, claim Claim, writes *pgx.Batch) (own []batch.Cursor, err error) {
	var changed []*offset
	for _, seen := range claim.Partitions {
		row, known := stored.offsets[seen.Place]
		if !known {
			seen.Watermark = windows.Dawn
			row = &offset{Cursor: seen}
		}
		if row.TopicID != seen.TopicID && row.TopicID != "" && seen.TopicID != "" {
			return nil, fmt.Errorf("%s: %w", seen.Topic, source.ErrRecreated)
		}
		if claim.Own(seen.Place) {
			if !claim.Take && row.owner != s.owner {
				return nil, fmt.Errorf("%w %s", ErrNotOwner, seen.Partition)
			}
			if gap := claim.Skip; gap != nil && gap.Partition == seen.Partition && row.Next < gap.To {
				writes.Queue(fixed("record gap"), s.job.Name, seen.Source, seen.Topic, seen.Number, row.Next, gap.To-1)
				row.Next = gap.To
			}
			if row.TopicID == "" {
				row.TopicID = seen.TopicID
			}
			// Whether it is idle is for its new owner to see.
			row.owner, row.End, row.Idle = s.owner, seen.End, false
			own = append(own, row.Cursor)
		} else if known {
			continue
		}
		changed = append(changed, row)
	}
	s.queueOffsets(writes, changed)
	return own, nil
}
