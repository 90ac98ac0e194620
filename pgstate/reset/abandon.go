package reset

import (
	"context"
	"fmt"

	"pgweir/pgstate/db"
	"pgweir/pgstate/schema"
	"pgweir/pgstate/statement"
)

// ShadowIDLength is how many letters and digits end a shadow job's name, and tell it from others.
const ShadowIDLength = 10

// ShadowTable names the table in the schema pgweir that stands in for one of a job's sinks.
func ShadowTable(shadow string, sink int) string {
	return fmt.Sprint(shadowTablePrefix(shadow), sink+1)
}

func shadowTablePrefix(shadow string) string {
	return "rebuild_" + shadow[len(shadow)-ShadowIDLength:] + "_result"
}

// Abandon deletes a job's rebuild with all that is left of its shadow job, and reports whether
// there was one. The transaction must hold the job's lock. The shadow job's replication slots
// become the job's OrphanedSlots.
func Abandon(tx *db.Tx, name string) (found bool, err error) {
	var shadow string
	if err := tx.Query(endRebuildSQL, []any{name}, []any{&shadow}, nil); err != nil || shadow == "" {
		return false, err
	}
	// Its commit of a snapshot may hold the lock for long, while this holds up the job itself.
	tx.Later(interruptShadowSQL, shadow)
	if err := tx.LockToo(shadow); err != nil {
		return false, err
	}
	var prefix, table, drops string
	if err := tx.Query(findPrefixSQL, []any{shadow}, []any{&prefix}, nil); err != nil {
		return false, err
	}
	err = tx.Query(shadowTablesSQL, []any{shadowTablePrefix(shadow)}, []any{&table}, func() {
		drops += "DROP TABLE " + statement.Ident("pgweir", table) + ";"
	})
	if err != nil {
		return false, err
	}
	tx.Later(orphanShadowSlotsSQL, name, shadow)
	if err := tx.Script(drops); err != nil || prefix == "" {
		return true, err
	}
	return true, forget(tx, shadow, prefix)
}

// AbandonRebuild is Abandon in a transaction of its own.
func AbandonRebuild(ctx context.Context, url, name string) (found bool, err error) {
	conn, err := db.New(url)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	conn.Timeout = db.LongestTimeout // it waits for the commit in progress
	err = conn.Use(ctx, func(tx *db.Tx) error { return schema.MigrateFor(tx, name) })
	if err == nil {
		err = conn.Locked(ctx, name, func(tx *db.Tx) (err error) {
			tx.Later(orphanUnusedRelaySQL, name)
			found, err = Abandon(tx, name)
			return err
		})
	}
	return found, db.AtStart(err)
}
