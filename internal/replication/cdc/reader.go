// Package cdc reads a Postgres table as a source: a snapshot of its rows, and then
// its changes through logical replication, with no gap or overlap.
//
// The table is a log with one partition, whose offsets follow the positions in the
// write-ahead log. Offset 0 is the first snapshot. A change has the offset of its
// transaction's commit, and is written as a Debezium event, so that a dead letter can
// be read and replayed.
//
// Some things change a table's rows without a trace in the log, and the log itself can
// be lost. The reader watches for both. It then takes a new snapshot, which it sends
// as a TRUNCATE and every row, for the job to compare with the rows that it has stored.
package cdc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/slotstore"
)

// Reader is a source.Reader for one table.
type Reader struct {
	*replication.Waiter
	job       *plan.Job
	needs     needs
	store     *slotstore.Store
	server    *replication.Server
	partition source.Partition

	lockName      string // of the advisory lock that the reading instance holds
	tableMetadata []byte // for a recordBuffer
	end           int64  // where a bounded run ends; 0 until Resolve has been asked

	// After Open, these two belong to the goroutine that calls Read.
	slot        slotstore.Slot
	lastWarning string

	streaming atomic.Pointer[startedStream] // the last one that was started
}

// startedStream is a stream, with what it takes to acknowledge an offset on it.
type startedStream struct {
	*replication.Stream
	snapshotOffset, offsetShift int64
}

// Open checks the table that some of a job's sources name, and at the job's first
// start makes its slot and publication. It waits out outages.
func Open(ctx context.Context, job *plan.Job, sources []*plan.Source, store *slotstore.Store, log *slog.Logger) (*Reader, error) {
	server, err := replication.NewServer(sources[0].CDC.URL)
	if err != nil {
		return nil, err
	}
	name := sources[0].Topics[0]
	r := &Reader{
		Waiter:    &replication.Waiter{Log: log, Subject: "reading " + name},
		job:       job,
		needs:     needsOf(job, sources),
		store:     store,
		server:    server,
		partition: source.Partition{Topic: name},
	}
	err = r.Retry(ctx, func() error {
		return replication.AtStart(server.Visit(ctx, func(conn *pgx.Conn) error { return r.prepare(ctx, conn) }))
	})
	if err != nil {
		return nil, fmt.Errorf("table %s: %w", name, err)
	}
	r.lockName = "pgweir reader " + r.slot.Name
	if r.needs.metadata {
		r.tableMetadata = tableMetadata(r.slot.Database, r.needs.Schema, r.needs.Table)
	}
	return r, nil
}

// prepare is one attempt of Open.
func (r *Reader) prepare(ctx context.Context, conn *pgx.Conn) error {
	if err := replication.Check(ctx, conn); err != nil {
		return err
	}
	if err := r.loadSlot(ctx); err != nil {
		return err
	}
	t, err := r.describe(ctx, conn)
	if err != nil {
		return err
	}
	if r.slot.Ready {
		err = r.checkLogAtStart(ctx, conn)
	} else {
		err = r.needs.check(t) // before anything has been published or has to be cleaned up
	}
	if err != nil {
		return err
	}
	if err := r.provideSlot(ctx, conn, t); err != nil {
		return err
	}
	if r.slot.Source.Baseline.Columns != nil {
		return nil
	}
	// A job that takes no snapshot goes by the table as it is now.
	return r.writeBaseline(ctx, r.needs.baselineOf(t))
}

// checkLogAtStart does before Resolve what Read does again. A restored server's log may
// end before the job's offset, and may have grown past it by the time that Read looks.
func (r *Reader) checkLogAtStart(ctx context.Context, conn *pgx.Conn) error {
	next, err := r.store.SourceOffset(ctx, r.partition.Topic, r.needs.sources)
	if err != nil || next == 0 || r.snapshotDue(next) {
		return err
	}
	err = r.checkLog(ctx, conn, next)
	if cause, ok := errors.AsType[*outOfSync](err); ok {
		return r.requireSnapshot(ctx, next, cause)
	}
	return err
}

// Extents returns the one partition. It ends past the snapshot; where exactly is for Read to tell.
func (r *Reader) Extents(context.Context) ([]source.Extent, error) {
	return []source.Extent{{Partition: r.partition, End: 1}}, nil
}

// Resolve returns the snapshot's offset for the earliest, and otherwise that of the log's end.
func (r *Reader) Resolve(ctx context.Context, _ []string, bound source.Bound) (map[source.Partition]int64, error) {
	var offset int64
	var err error
	switch {
	case bound.Mode == source.FromEarliest:
	case bound.Opening:
		offset, err = r.markEnd(ctx)
	default:
		// The sources that name the table move through its log together, so they have one end.
		if r.end == 0 {
			r.end, err = r.markEnd(ctx)
		}
		offset = r.end
	}
	return map[source.Partition]int64{r.partition: offset}, err
}

// markEnd returns an offset past every transaction so far. It is past the job's own offset
// even if the log has gone back, so that a bounded run doesn't end before it has read.
func (r *Reader) markEnd(ctx context.Context) (offset int64, err error) {
	err = r.Retry(ctx, func() error {
		next, err := r.store.SourceOffset(ctx, r.partition.Topic, r.needs.sources)
		if err != nil {
			return err
		}
		end, err := r.server.Mark(ctx)
		offset = max(r.offsetAt(end), next+1)
		return replication.AtStart(err)
	})
	return offset, err
}

func (r *Reader) offsetAt(position replication.LSN) int64 {
	return int64(position) + r.slot.Source.OffsetShift
}

func (r *Reader) positionOf(offset int64) replication.LSN {
	return replication.LSN(offset - r.slot.Source.OffsetShift)
}

// Read delivers a snapshot whenever one is due, and otherwise the changes. If it has to
// give up a snapshot or a transaction that has been delivered in part, it returns
// source.ErrInterrupted.
func (r *Reader) Read(ctx context.Context, from []source.Position, newLane func() source.Lane) error {
	out := &chunkWriter{lane: newLane(), chunk: source.Chunk{Partition: r.partition, Next: from[0].Next}}
	out.tableMetadata = r.tableMetadata
	err := r.Retry(ctx, func() error {
		err := r.readUntilFailure(ctx, out, from[0].Until)
		if out.failure == nil && out.chunk.Unfinished && !replication.IsStop(err) {
			out.failure = fmt.Errorf("%w: table %s: %w", source.ErrInterrupted, r.partition.Topic, db.Explain(err))
		}
		if out.failure != nil {
			return &db.Stop{Err: out.failure}
		}
		return err
	})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case out.failure != nil:
		return out.failure
	default:
		return fmt.Errorf("table %s: %w", r.partition.Topic, err)
	}
}

// readUntilFailure reads, and starts again at once after what is no outage: a new
// partition, or a cause for a new snapshot.
func (r *Reader) readUntilFailure(ctx context.Context, out *chunkWriter, until int64) error {
	for {
		out.discard()
		err := r.read(ctx, out, until)
		if cause, ok := errors.AsType[*outOfSync](err); ok {
			if err := r.requireSnapshot(ctx, out.chunk.Next, cause); err != nil {
				return err
			}
		} else if !errors.Is(err, errNewPartition) {
			return err
		}
		if out.chunk.Unfinished {
			return err
		}
	}
}

// read goes on from the last finished chunk until something fails.
func (r *Reader) read(ctx context.Context, out *chunkWriter, until int64) error {
	if err := r.loadSlot(ctx); err != nil {
		return err
	}
	next := out.chunk.Next
	if r.snapshotDue(next) && next >= until {
		// This run takes no more records, so the snapshot is left to the next.
		if err := out.deliver(ctx, next, next); err != nil {
			return err
		}
		<-ctx.Done()
		return context.Cause(ctx)
	}
	if r.snapshotDue(next) {
		if err := r.snapshot(ctx, out, until); err != nil {
			return err
		}
	}
	return r.server.Visit(ctx, func(conn *pgx.Conn) error {
		if err := r.checkLog(ctx, conn, out.chunk.Next); err != nil {
			return err
		}
		return r.follow(ctx, conn, out, until)
	})
}

// Committed lets the server forget the log before the offset.
func (r *Reader) Committed(next map[source.Partition]int64) {
	stream := r.streaming.Load()
	offset := next[r.partition]
	// An offset from before the last snapshot may belong to another log.
	if stream != nil && offset > 0 && offset >= stream.snapshotOffset {
		stream.Ack(replication.LSN(offset - stream.offsetShift))
	}
}

// Close has nothing to release: Read and Share close their connections as they return.
func (r *Reader) Close() error { return nil }

// Share gives the partition to the instance that holds an advisory lock in the
// table's database, and nothing to the others.
func (r *Reader) Share(ctx context.Context, _ source.Member, own func(context.Context, []source.Partition) error) error {
	sole := replication.SoleReader{Waiter: r.Waiter, Server: r.server, LockName: r.lockName}
	return sole.Share(ctx, []source.Partition{r.partition}, own)
}
