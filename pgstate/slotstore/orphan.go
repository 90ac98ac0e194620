package slotstore

import (
	"context"

	"pgweir/pgstate/db"
)

const orphanSlotSQL = `UPDATE pgweir.replication_slots SET job_uuid = gen_random_uuid() WHERE job_uuid = $1 AND purpose = $2`

// Orphan makes the job's slot for a purpose, if it has one, one of its OrphanedSlots.
func (s *Store) Orphan(ctx context.Context, purpose string) error {
	return db.Visit(ctx, s.url, func(tx *db.Tx) error {
		_, err := tx.Exec(orphanSlotSQL, s.uuid, purpose)
		return err
	})
}
