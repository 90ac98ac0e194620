package slotstore

import (
	"cmp"
	"context"

	"pgweir/internal/replication/outbox"
	"pgweir/pgstate/db"
)

// Store is one job's records. Any goroutine may use it.
type Store struct {
	url  string
	job  string
	uuid string
}

// New returns the records of a job that is registered in the database at a URL.
func New(url, job string, uuid outbox.Job) *Store {
	return &Store{url: url, job: job, uuid: string(uuid)}
}

// UUID identifies the job.
func (s *Store) UUID() outbox.Job { return outbox.Job(s.uuid) }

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
	err = db.Visit(ctx, s.url, func(tx *db.Tx) error {
		found := false
		err := tx.Query(readSlotSQL, []any{s.uuid, purpose}, targets, func() { found = true })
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
	return db.Visit(ctx, s.url, func(tx *db.Tx) error {
		rows, err := tx.Exec(writeSlotSQL, s.uuid, slot.Purpose, slot.Name, slot.SystemID, slot.Address, slot.Database, slot.Ready,
			slot.NamedPublication)
		if err == nil && rows == 0 {
			return s.wasReset()
		}
		return err
	})
}

// AbandonSlot records that a slot has to be made again. It may be called from any goroutine.
func (s *Store) AbandonSlot(ctx context.Context, purpose string) error {
	return db.Visit(ctx, s.url, func(tx *db.Tx) error {
		_, err := tx.Exec(abandonSlotSQL, s.uuid, purpose)
		return err
	})
}

// SlotNames lists the lasting slots that the job has made.
func (s *Store) SlotNames(ctx context.Context) (names []string, err error) {
	err = db.Visit(ctx, s.url, func(tx *db.Tx) error {
		var name string
		return tx.Query(slotNamesSQL, []any{s.uuid}, []any{&name}, func() { names = append(names, name) })
	})
	return names, err
}

func (s *Store) wasReset() error {
	return db.Stopf("job %q has been reset; run it again to start afresh", s.job)
}

// OrphanedSlots lists the slots that jobs of this name had when they were reset,
// and that are not known to be dropped.
func OrphanedSlots(ctx context.Context, url, name string) (slots []Slot, err error) {
	err = db.Visit(ctx, url, func(tx *db.Tx) error {
		var listed bool
		if err := tx.Query(hasSlotsSQL, nil, []any{&listed}, nil); err != nil || !listed {
			return err
		}
		var s Slot
		return tx.Query(orphanedSlotsSQL, []any{name}, []any{&s.Job, &s.Purpose, &s.Name, &s.SystemID, &s.Address, &s.Database, &s.NamedPublication},
			func() { slots = append(slots, s) })
	})
	return slots, db.AtStart(err)
}

// ForgetSlot removes the record of a slot that has been dropped.
func ForgetSlot(ctx context.Context, url string, slot Slot) error {
	return db.Visit(ctx, url, func(tx *db.Tx) error {
		_, err := tx.Exec(forgetSlotSQL, string(slot.Job), slot.Purpose)
		return err
	})
}
