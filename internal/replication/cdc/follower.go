package cdc

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
)

const (
	inspectEvery = time.Second
	reportEvery  = 500 * time.Millisecond
)

// follower reads one replication connection. It decides when the catalog is inspected and
// when a chunk is delivered, and leaves the rows to a translator.
type follower struct {
	*Reader
	conn       *pgx.Conn // for the catalog, and for values that the log lacks
	out        *chunkWriter
	translator *translator
	progress   progress

	inTransaction bool
	unconfirmed   uint32 // the open transaction's id, until queries are known to see it

	table       *table
	inspectedAt time.Time
	// behind is set while the stream is working off a backlog: at the last inspection it had
	// not even reached the log's end of the inspection before.
	behind bool
}

// follow delivers changes until it fails.
func (r *Reader) follow(ctx context.Context, conn *pgx.Conn, out *chunkWriter, until int64) error {
	f := &follower{Reader: r, conn: conn, out: out, progress: newProgress(out.chunk.Next, until, time.Now())}
	if err := f.refresh(ctx); err != nil {
		return err
	}
	if err := f.adoptNewPartitions(ctx); err != nil {
		return err
	}
	f.translator = newTranslator(&r.needs, &r.slot, f, &out.recordBuffer)
	stream, err := r.subscribe(ctx, conn, out.chunk.Next)
	if err != nil {
		return err
	}
	defer stream.Close()
	r.streaming.Store(&startedStream{stream, r.slot.Source.SnapshotOffset, r.slot.Source.OffsetShift})
	r.Clear()
	for {
		event, err := r.nextEvent(stream)
		if err != nil {
			return err
		}
		if err := f.take(ctx, event); err != nil {
			return err
		}
		if !f.chunkDue(event.Kind, stream.Buffered()) {
			continue
		}
		if err := f.deliver(ctx); err != nil {
			return err
		}
	}
}

func (f *follower) take(ctx context.Context, event *replication.Event) error {
	if f.progress.ended() {
		return nil
	}
	offset := f.offsetAt(event.Position)
	switch event.Kind {
	case replication.Begin:
		if offset >= f.progress.until {
			f.progress.reach(f.progress.until, false, time.Now())
			return nil
		}
		f.inTransaction = true
		f.unconfirmed = event.Xid
		f.translator.begin(event, offset)
	case replication.Commit:
		f.inTransaction = false
		// A named publication may have the job's own tables, which storing an offset writes.
		f.progress.reach(offset, f.translator.tableChanged, time.Now())
	case replication.Keepalive:
		if !f.inTransaction {
			f.progress.reach(offset, false, time.Now())
		}
	default:
		return f.translator.translate(ctx, event)
	}
	return nil
}

// chunkDue reports whether to deliver after an event, or to wait for those that follow.
func (f *follower) chunkDue(last replication.Kind, moreHasArrived bool) bool {
	if f.out.full() {
		return true
	}
	if f.inTransaction {
		return false
	}
	// A transaction that has been delivered in part holds up the job's commits until its end.
	return !moreHasArrived || f.out.chunk.Unfinished || last == replication.Keepalive
}

// deliver hands over a chunk, unless it would say nothing new.
func (f *follower) deliver(ctx context.Context) error {
	out := f.out
	if time.Since(f.inspectedAt) >= inspectEvery {
		if err := f.refresh(ctx); err != nil {
			return err
		}
		if !f.inTransaction && !out.chunk.Unfinished && len(f.newPartitions()) > 0 {
			return errNewPartition
		}
	}
	next := f.progress.next
	end := next
	f.behind = f.behind && !f.reachedLogEnd()
	if f.behind {
		end = f.offsetAt(f.table.logEnd)
	}
	switch {
	case f.inTransaction:
		return out.deliverPart(ctx, end)
	case next != out.chunk.Next || end != out.chunk.End || time.Since(out.sentAt) >= reportEvery:
		return out.deliver(ctx, next, end)
	}
	return nil
}

// refresh inspects the table again.
func (f *follower) refresh(ctx context.Context) error {
	t, err := f.inspect(ctx, f.conn)
	if err != nil {
		return err
	}
	f.behind = f.table == nil || !f.reachedLogEnd()
	f.table = t
	f.inspectedAt = time.Now()
	return nil
}

// reachedLogEnd reports whether the stream has come to where the log ended at the last inspection.
func (f *follower) reachedLogEnd() bool { return f.progress.reached >= f.offsetAt(f.table.logEnd) }
