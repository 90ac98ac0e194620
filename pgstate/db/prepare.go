package db

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// Prepare has the server keep some statements, and those that begin a transaction. Behind
// a pooler it does nothing.
func (tx *Tx) Prepare(statements ...string) error {
	// A pooler gives its clients process ids of its own, and may change the server's
	// process between transactions.
	var pid uint32
	err := tx.Query(processIDSQL, nil, []any{&pid}, nil)
	if err != nil || pid != tx.Pgx.PgConn().PID() {
		return err
	}
	tx.prepared = map[string]*pgconn.StatementDescription{}
	for _, sql := range slices.Concat([]string{commitSettingsSQL, takeLockSQL, liftLockTimeoutSQL}, statements) {
		if err := tx.PrepareOnce(sql); err != nil {
			return err
		}
	}
	return nil
}

// PrepareOnce has the server keep a statement, if the connection keeps any.
func (tx *Tx) PrepareOnce(sql string) error {
	if tx.prepared == nil || tx.prepared[sql] != nil {
		return nil
	}
	return tx.Call(func(ctx context.Context) (err error) {
		tx.prepared[sql], err = tx.Pgx.Prepare(ctx, sql, sql)
		return err
	})
}
