package schema

import (
	"context"

	"pgweir/migrations"
	"pgweir/pgstate/db"
)

// RequireLatest fails unless the schema is up to date. It is for work that must not write.
func RequireLatest(tx *db.Tx) error {
	return tx.Call(func(ctx context.Context) error {
		version, err := migrations.Version(ctx, tx.Pgx)
		if err == nil && version < migrations.Latest() {
			return db.Stopf("the schema pgweir is older than this program; run the job as it was with this program first")
		}
		return err
	})
}

// MigrateFor brings the schema up to date, if a job has run in the database, and otherwise fails.
func MigrateFor(tx *db.Tx, job string) error {
	if _, err := FindJob(tx, job); err != nil {
		return err
	}
	return Migrate(tx)
}
