package slotstore

import (
	"context"

	"pgweir/pgstate/db"
)

const isReusedSQL = `SELECT EXISTS (SELECT FROM pgweir.replication_slots JOIN pgweir.jobs ON uuid = job_uuid WHERE slot_name = $1 AND system_id = $2)`

// IsReused reports whether some job has a slot with an orphaned one's name. The orphan is then
// gone already, and only its record is left.
func IsReused(ctx context.Context, url string, orphan Slot) (reused bool, err error) {
	err = db.Visit(ctx, url, func(tx *db.Tx) error {
		return tx.Query(isReusedSQL, []any{orphan.Name, orphan.SystemID}, []any{&reused}, nil)
	})
	return reused, err
}
