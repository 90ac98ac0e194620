package pgstate

import (
	"cmp"
	"context"

	"pgweir/internal/replication/outbox"
)

// Slot is a job's record of a lasting replication slot, and of its publication.
type Slot struct {
	Job                         outbox.Job
	Purpose                     string // unique within the job
	Name                        string
	SystemID, Address, Database string
	Ready                       bool
	// NamedPublication is the publication that the job file names, which is the user's
	// to drop. If it is empty, the job has its own, with the slot's name.
	NamedPublication string
	// Source is set for the slot of a source table. WriteSlot leaves it alone.
	Source SourceState
}

// Publication returns the name of the publication that the slot is read through.
func (s Slot) Publication() string { return cmp.Or(s.NamedPublication, s.Name) }

// ReadSlot returns the record of the job's slot for a purpose, but for its
// server. The name is empty if there is none. It may be called from any goroutine.
func (s *Store) ReadSlot(ctx context.Context, purpose string) (slot Slot, err error) {
	slot = Slot{Job: s.UUID(), Purpose: purpose}
	baseline := &slot.Source.Baseline
	targets := []any{
		&slot.Name, &slot.Ready, &slot.NamedPublication, &slot.Source.SnapshotOffset, &slot.Source.OffsetShift,
		&baseline.Table, &baseline.Columns, &baseline.Partitions, &baseline.Key, &baseline.Files, &baseline.Publication,
	}
	err = visit(ctx, s.job.Postgres, func(tx *session) error {
		found := false
		err := tx.query(fixed("read slot"), []any{s.uuid, purpose}, targets, func() { found = true })
		if err == nil && !found {
			return s.wasReset()
		}
		return err
	})
	return slot, err
}

// WriteSlot records a slot. It returns a *Stop only if the job has been reset, and may
// be called from any goroutine.
func (s *Store) WriteSlot(ctx context.Context, slot Slot) error {
	return visit(ctx, s.job.Postgres, func(tx *session) error {
		rows, err := tx.exec(fixed("write slot"), s.uuid, slot.Purpose, slot.Name, slot.SystemID, slot.Address, slot.Database, slot.Ready,
			slot.NamedPublication)
		if err == nil && rows == 0 {
			return s.wasReset()
		}
		return err
	})
}

// AbandonSlot records that a slot has to be made again. It may be called from any goroutine.
func (s *Store) AbandonSlot(ctx context.Context, purpose string) error {
	return visit(ctx, s.job.Postgres, func(tx *session) error {
		_, err := tx.exec(fixed("abandon slot"), s.uuid, purpose)
		return err
	})
}

// SlotNames lists the lasting slots that the job has made.
func (s *Store) SlotNames(ctx context.Context) (names []string, err error) {
	err = visit(ctx, s.job.Postgres, func(tx *session) error {
		var name string
		return tx.query(fixed("slot names"), []any{s.uuid}, []any{&name}, func() { names = append(names, name) })
	})
	return names, err
}

func (s *Store) wasReset() error {
	return stop("job %q has been reset; run it again to start afresh", s.job.Name)
}

// FindJob returns the uuid of a job that has run in a database.
func FindJob(ctx context.Context, url, name string) (job outbox.Job, err error) {
	err = visit(ctx, url, func(tx *session) error {
		_, err := findJob(tx, name, &job)
		return err
	})
	return job, atStart(err)
}

// OrphanedSlots lists the slots that jobs of this name had when they were reset,
// and that are not known to be dropped.
func OrphanedSlots(ctx context.Context, url, name string) (slots []Slot, err error) {
	err = visit(ctx, url, func(tx *session) error {
		var listed bool
		if err := tx.query(fixed("has slots"), nil, []any{&listed}, nil); err != nil || !listed {
			return err
		}
		var s Slot
		return tx.query(fixed("orphaned slots"), []any{name}, []any{&s.Job, &s.Purpose, &s.Name, &s.SystemID, &s.Address, &s.Database, &s.NamedPublication},
			func() { slots = append(slots, s) })
	})
	return slots, atStart(err)
}

// ForgetSlot removes the record of a slot that has been dropped.
func ForgetSlot(ctx context.Context, url string, slot Slot) error {
	return visit(ctx, url, func(tx *session) error {
		_, err := tx.exec(fixed("forget slot"), string(slot.Job), slot.Purpose)
		return err
	})
}

// visit runs work on a connection of its own.
func visit(ctx context.Context, url string, work func(*session) error) error {
	link, err := newLink(url)
	if err != nil {
		return err
	}
	defer link.close()
	return link.use(ctx, work)
}
