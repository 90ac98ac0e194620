package cdc

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
	"pgweir/internal/retry"
)

// A follower is its translator's database.

func (f *follower) lastTable() *table { return f.table }

func (f *follower) currentTable(ctx context.Context) (*table, error) {
	if err := f.awaitVisible(ctx); err != nil {
		return nil, err
	}
	err := f.refresh(ctx)
	return f.table, err
}

func (f *follower) lookUp(ctx context.Context, wanted, keyColumns []*column, key [][]byte) ([][]byte, error) {
	if err := f.awaitVisible(ctx); err != nil {
		return nil, err
	}
	conditions := make([]string, len(keyColumns))
	for i, c := range keyColumns {
		conditions[i] = fmt.Sprintf("%s = $%d", pgx.Identifier{c.Name}.Sanitize(), i+1)
	}
	query := f.table.selectFrom(wanted) + " WHERE " + strings.Join(conditions, " AND ")
	ctx, cancel := context.WithTimeout(ctx, replication.CallTimeout)
	defer cancel()
	found := f.conn.PgConn().ExecParams(ctx, query, key, nil, nil, nil).Read()
	if found.Err != nil {
		// DDL may be the cause, such as a key that is of another type by now.
		if cause := f.refresh(ctx); cause != nil && ctx.Err() == nil {
			return nil, cause
		}
		return nil, found.Err
	}
	if len(found.Rows) == 0 {
		return nil, nil
	}
	return found.Rows[0], nil
}

// awaitVisible waits until queries see the open transaction. It is streamed once its
// commit is in the log, which may be well before a synchronous standby has it.
func (f *follower) awaitVisible(ctx context.Context) error {
	const holdsItsLock = `SELECT EXISTS (SELECT FROM pg_locks WHERE transactionid = $1 AND mode = 'ExclusiveLock')`
	for f.unconfirmed != 0 {
		var running bool
		if err := replication.Scan(ctx, f.conn, holdsItsLock, []any{f.unconfirmed}, &running); err != nil {
			return err
		}
		if !running {
			f.unconfirmed = 0
			break
		}
		if err := retry.Sleep(ctx, time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}
