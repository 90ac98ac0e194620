package slotstore

import (
	"context"
	"errors"

	"pgweir/pgstate/db"
)

// SourceState is what a job remembers of a Postgres table that it reads, besides its offset.
type SourceState struct {
	Baseline Baseline
	// SnapshotOffset is where the last snapshot leads. A job whose offset is lower has
	// not committed that snapshot, and has to take another.
	SnapshotOffset int64
	// OffsetShift is added to a position in the server's log to give an offset. It is 0
	// unless the log has gone back, as in a restore.
	OffsetShift int64
}

// Baseline is what the catalog said of a source table when the job last knew all of its
// rows. A field that is nil or zero is not known.
type Baseline struct {
	Table       uint32                     // its oid
	Columns     map[string]SourceColumn    // those that the job depends on, by name
	Key         []string                   // the columns that rows are stored by
	Partitions  map[uint32]SourcePartition // by oid
	Files       map[uint32]uint32          // the relfilenode of it or of each partition, by oid
	Publication string                     // the oids of the publication and of its entry for the table
}

// SourceColumn is a column of a source table.
type SourceColumn struct {
	Number    int               `json:"number"`
	Type      string            `json:"type"`
	TypeID    uint32            `json:"type_oid,omitempty"`
	AlteredBy string            `json:"altered_by,omitempty"` // a transaction's id
	Default   uint32            `json:"default_oid,omitempty"`
	Labels    map[uint32]string `json:"labels,omitempty"` // of the enums in its type, by oid
}

// SourcePartition is a partition of a source table, at any depth.
type SourcePartition struct {
	Name       string `json:"name"`        // quoted, with its schema
	AttachedBy string `json:"attached_by"` // a transaction's id
}

// WriteSourceState records the state of a slot's table, unless a later snapshot is on
// record. It may be called from any goroutine.
func (s *Store) WriteSourceState(ctx context.Context, purpose string, state SourceState) error {
	baseline := state.Baseline
	return db.Visit(ctx, s.url, func(tx *db.Tx) error {
		rows, err := tx.Exec(writeSourceStateSQL, s.uuid, purpose, state.SnapshotOffset, state.OffsetShift,
			baseline.Table, baseline.Columns, baseline.Partitions, baseline.Key, baseline.Files, baseline.Publication)
		if err == nil && rows == 0 {
			return errors.New("another instance has changed the job's record of the table")
		}
		return err
	})
}

// RequireSnapshot records that a slot's table needs a snapshot for as long as the job's
// offset is below some offset. It may be called from any goroutine.
func (s *Store) RequireSnapshot(ctx context.Context, purpose string, below int64) error {
	return db.Visit(ctx, s.url, func(tx *db.Tx) error {
		rows, err := tx.Exec(requireSnapshotSQL, s.uuid, purpose, below)
		if err == nil && rows == 0 {
			return s.wasReset()
		}
		return err
	})
}

// SourceOffset returns how far the job has read a Postgres table that some of its
// sources name. It may be called from any goroutine.
func (s *Store) SourceOffset(ctx context.Context, table string, sources []string) (offset int64, err error) {
	err = db.Visit(ctx, s.url, func(tx *db.Tx) error {
		return tx.Query(sourceOffsetSQL, []any{s.job, table, sources}, []any{&offset}, nil)
	})
	return offset, err
}
