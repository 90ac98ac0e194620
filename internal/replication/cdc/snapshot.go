package cdc

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
)

// snapshot delivers the table's rows as of some position, and moves to that position.
//
// The snapshot is that of a temporary slot. The lasting slot is older, so it can
// stream from there, and never has to be made anew when a snapshot is cut short.
func (r *Reader) snapshot(ctx context.Context, conn *pgx.Conn, out *chunkWriter) error {
	if _, err := r.describe(ctx, conn); err != nil { // which can't drop a publication within the snapshot
		return err
	}
	position, err := r.beginSnapshot(ctx, conn)
	if err != nil {
		return replication.AtStart(err)
	}
	t, err := r.inspect(ctx, conn)
	if err == nil && t.partitioned {
		err = r.store.WritePartitions(ctx, r.slot.Purpose, t.partitions)
	}
	if err != nil {
		return err
	}
	r.Clear()
	r.Log.Info("taking a snapshot", "table", r.partition.Topic)
	columns := make([]*column, len(t.columns))
	for i := range t.columns {
		columns[i] = &t.columns[i]
	}
	selected := newLayout(columns, t.key)
	row := make([]replication.Field, len(columns))
	out.begin(transaction{timestamp: time.Now().UnixMilli()})
	reading, cancel := context.WithCancel(ctx)
	defer cancel()
	rows := conn.PgConn().ExecParams(reading, t.selectFrom(columns), nil, nil, nil, nil)
	for out.failure == nil && rows.NextRow() {
		for i, text := range rows.Values() {
			row[i].Text = text
		}
		out.addSnapshotRow(&selected, row)
		if out.full() && out.deliverPart(ctx, 1) != nil {
			cancel() // or Close would read the rest
		}
	}
	if _, err := rows.Close(); err != nil || out.failure != nil {
		return replication.AtStart(cmp.Or(out.failure, err))
	}
	if _, err := conn.Exec(ctx, "COMMIT"); err != nil {
		return err
	}
	return out.deliver(ctx, int64(position), int64(position)+1)
}

func (r *Reader) beginSnapshot(ctx context.Context, conn *pgx.Conn) (replication.LSN, error) {
	stream, err := r.server.Dial(ctx)
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	slot, err := stream.CreateTemporary(ctx, r.slot.Job.SlotPrefix()+"snapshot_", r.Waiter)
	if err != nil {
		return 0, err
	}
	_, err = conn.Exec(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT '"+slot.Snapshot+"'")
	if err != nil {
		// Not wrapped: its code would say that it lasts, and it means only that the stream was cut.
		return 0, errors.New("the snapshot was lost before it was read: " + err.Error())
	}
	return slot.Start, nil
}

// selectFrom returns a query for some columns of the rows that the publication covers.
func (t *table) selectFrom(columns []*column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = pgx.Identifier{c.Name}.Sanitize()
	}
	from := " FROM ONLY "
	if t.partitioned {
		from = " FROM "
	}
	return "SELECT " + strings.Join(names, ", ") + from + t.name
}
