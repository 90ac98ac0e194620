package cdc

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
)

// complete fills in the TOASTed values that an UPDATE left alone: from the earlier row
// if the log has it, and otherwise from the table. A value there may be newer, and the
// row may be gone, which complete reports; either way a later change says so too.
func (f *follower) complete(ctx context.Context, columns []*column, old, row []replication.Field) (exists bool, err error) {
	var missing []*column
	for i, c := range columns {
		switch {
		case c == nil || !row[i].Unchanged:
		case old[i].Text != nil:
			row[i] = old[i]
		case c.read:
			missing = append(missing, c)
		}
	}
	if missing == nil {
		return true, nil
	}
	if err := f.awaitVisible(ctx); err != nil {
		return false, err
	}
	var conditions []string
	var key [][]byte
	for i, c := range columns {
		if c != nil && c.inKey {
			key = append(key, row[i].Text)
			conditions = append(conditions, fmt.Sprintf("%s = $%d", pgx.Identifier{c.Name}.Sanitize(), len(key)))
		}
	}
	ctx, cancel := context.WithTimeout(ctx, replication.CallTimeout)
	defer cancel()
	found := f.conn.PgConn().ExecParams(ctx, f.table.selectFrom(missing)+" WHERE "+strings.Join(conditions, " AND "), key, nil, nil, nil).Read()
	if found.Err != nil || len(found.Rows) == 0 {
		return false, found.Err
	}
	values := found.Rows[0]
	for i, c := range columns {
		if c != nil && c.read && row[i].Unchanged {
			row[i], values = replication.Field{Text: values[0]}, values[1:]
		}
	}
	return true, nil
}

// awaitVisible waits until queries see the open transaction. It is streamed once its
// commit is in the log, which may be well before a synchronous standby has it.
func (f *follower) awaitVisible(ctx context.Context) error {
	for f.xid != 0 {
		var running bool
		err := replication.Scan(ctx, f.conn, `SELECT EXISTS (SELECT FROM pg_locks WHERE transactionid = $1 AND mode = 'ExclusiveLock')`, []any{f.xid}, &running)
		if err == nil && running {
			err = replication.Sleep(ctx, time.Millisecond)
		} else {
			f.xid = 0
		}
		if err != nil {
			return err
		}
	}
	return nil
}
