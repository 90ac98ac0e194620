package cdc

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
	"pgweir/internal/source"
	"pgweir/pgstate/slotstore"
)

// outOfSync is the error for something that has changed the table's rows, or may have,
// in a way that the log can't tell. Only a new snapshot mends that.
type outOfSync struct{ cause string }

func (e *outOfSync) Error() string { return e.cause }

func outOfSyncf(format string, args ...any) error { return &outOfSync{fmt.Sprintf(format, args...)} }

// snapshotDue reports whether reading from an offset has to begin with a snapshot. A
// snapshot stays due until the job has committed it, however often it is cut short.
func (r *Reader) snapshotDue(next int64) bool {
	return next == 0 || next < r.slot.Source.SnapshotOffset
}

// requireSnapshot makes a snapshot due at next and at every earlier offset, or stops a job
// that has nothing to compare one with. It is stored before anything is repaired, since
// a repair removes the signs of the cause.
func (r *Reader) requireSnapshot(ctx context.Context, next int64, cause *outOfSync) error {
	if !r.needs.canResync() {
		return r.stopForReset(cause.cause)
	}
	if err := r.store.RequireSnapshot(ctx, r.slot.Purpose, next+1); err != nil {
		return err
	}
	r.Log.Warn("the table needs a new snapshot, which will be compared with the stored rows", "table", r.partition.Topic, "cause", cause.cause)
	return nil
}

// stopForReset returns the error of a job that can't take a new snapshot, and needs one.
func (r *Reader) stopForReset(cause string) error {
	return replication.Stop("%s; %s; to start again: pgweir reset %s", cause, r.needs.noResync, r.job.Name)
}

// snapshot delivers the table's rows as of some position in the log, in one run of
// chunks, and moves to that position.
//
// The snapshot is that of a temporary slot. The lasting slot is older, so it can
// stream from there, and never has to be made anew when a snapshot is cut short.
func (r *Reader) snapshot(ctx context.Context, out *chunkWriter, until int64) error {
	next := out.chunk.Next
	if next > 0 && !r.needs.canResync() {
		return r.stopForReset("it needs a new snapshot")
	}
	err := r.server.Visit(ctx, func(conn *pgx.Conn) error { return replication.AtStart(r.repairSlot(ctx, conn)) })
	if err != nil {
		return err
	}
	return r.server.Visit(ctx, func(conn *pgx.Conn) error {
		position, err := r.beginSnapshot(ctx, conn)
		if err != nil {
			return replication.AtStart(err)
		}
		t, err := r.lockTable(ctx, conn)
		if err != nil {
			return replication.AtStart(err)
		}
		state := stateAfterSnapshot(r.slot.Source, position, next, until)
		state.Baseline = r.needs.baselineOf(t)
		if err := r.writeSourceState(ctx, state); err != nil {
			return err
		}
		r.Clear()
		r.Log.Info("taking a snapshot", "table", r.partition.Topic)
		out.begin(transaction{offset: next, timestamp: time.Now().UnixMilli()})
		if next > 0 {
			out.addTruncate()
		}
		if err := deliverRows(ctx, conn, t, out); err != nil {
			return replication.AtStart(err)
		}
		if _, err := conn.Exec(ctx, "COMMIT"); err != nil {
			return err
		}
		return out.deliver(ctx, state.SnapshotOffset, state.SnapshotOffset+1)
	})
}

// stateAfterSnapshot gives a snapshot at some position its offset. Offsets never go back,
// so if the log has, they are shifted from here on: past the job's own, and past the end
// of a bounded run, which the old log has set.
func stateAfterSnapshot(state slotstore.SourceState, position replication.LSN, next, until int64) slotstore.SourceState {
	offset := max(int64(position)+state.OffsetShift, state.SnapshotOffset, next+1)
	if until != source.NoLimit {
		offset = max(offset, until)
	}
	state.SnapshotOffset = offset
	state.OffsetShift = offset - int64(position)
	return state
}

// beginSnapshot opens a transaction that sees the database as of the position it returns.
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

var errChangedMeanwhile = errors.New("the table was altered as its snapshot began")

// lockTable describes the table as of the snapshot, and keeps DDL away from it. A table
// that was rewritten before the lock would look empty to the snapshot, so a second
// connection makes sure that it wasn't.
func (r *Reader) lockTable(ctx context.Context, conn *pgx.Conn) (*table, error) {
	t, err := r.describe(ctx, conn)
	if errors.Is(err, errNoTable) {
		return nil, errChangedMeanwhile
	}
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, t.selectFrom(nil)+" LIMIT 0"); err != nil {
		return nil, err
	}
	return t, r.server.Visit(ctx, func(other *pgx.Conn) error {
		locked, err := r.describe(ctx, other)
		if err != nil {
			return err
		}
		was := r.needs.baselineOf(t)
		now := r.needs.baselineOf(locked)
		if !t.published || rewritten(was, now) || compareBaselines(was, now) != nil {
			return errChangedMeanwhile
		}
		return nil
	})
}

// deliverRows reads every row of the table, and delivers the chunks that fill up.
func deliverRows(ctx context.Context, conn *pgx.Conn, t *table, out *chunkWriter) error {
	selected := newLayout(t.columns, t.key)
	fields := make(row, len(t.columns))
	reading, cancel := context.WithCancel(ctx)
	defer cancel()
	rows := conn.PgConn().ExecParams(reading, t.selectFrom(t.columns), nil, nil, nil, nil)
	for rows.NextRow() {
		for i, text := range rows.Values() {
			fields[i].Text = text
		}
		out.addSnapshotRow(&selected, fields)
		if !out.full() {
			continue
		}
		if err := out.deliverPart(ctx, out.chunk.Next+1); err != nil {
			cancel()            // or Close would read the rest
			_, _ = rows.Close() // its error is only the cancellation
			return err
		}
	}
	_, err := rows.Close()
	return err
}
