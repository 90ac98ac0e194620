// Package cdc reads a Postgres table as a source: a snapshot of its rows, and then
// its changes through logical replication, with no gap or overlap.
//
// The table is a log with one partition, whose offsets are positions in the
// write-ahead log. Offset 0 is the snapshot. A change has the position of its
// transaction's commit, and is spelt as a Debezium event, so that a dead letter can be
// read and replayed.
package cdc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate"
)

// Reader is a source.Reader for one table.
type Reader struct {
	*replication.Waiter
	job       *plan.Job
	needs     needs
	store     *pgstate.Store
	server    *replication.Server
	partition source.Partition
	slot      pgstate.Slot
	stream    atomic.Pointer[replication.Stream] // the last one that was started
	advised   string                             // the last warning of inspect
}

// Open checks the table that some of a job's sources name, and at the job's first
// start makes its slot and publication. It waits out outages.
func Open(ctx context.Context, job *plan.Job, sources []*plan.Source, store *pgstate.Store, log *slog.Logger) (*Reader, error) {
	server, err := replication.NewServer(sources[0].CDC.URL)
	if err != nil {
		return nil, err
	}
	name := sources[0].Topics[0]
	r := &Reader{
		Waiter: &replication.Waiter{Log: log, Subject: "reading " + name},
		job:    job, needs: needsOf(job, sources), store: store, server: server, partition: source.Partition{Topic: name},
	}
	err = r.Retry(ctx, func() error {
		return replication.AtStart(server.Visit(ctx, func(conn *pgx.Conn) error { return r.prepare(ctx, conn) }))
	})
	if err != nil {
		return nil, fmt.Errorf("table %s: %w", name, err)
	}
	return r, nil
}

func (r *Reader) prepare(ctx context.Context, conn *pgx.Conn) (err error) {
	if err := replication.Check(ctx, conn); err != nil {
		return err
	}
	if r.slot, err = r.store.ReadSlot(ctx, "source "+r.partition.Topic); err != nil {
		return err
	}
	table, err := r.describe(ctx, conn)
	if err != nil {
		return err
	}
	if r.slot.Ready {
		err = r.checkResumable(ctx, conn)
	} else {
		err = r.admit(ctx, conn, table)
	}
	if err != nil {
		return err
	}
	if !r.slot.Ready && r.needs.Publication != "" {
		if err := r.provideNamedPublication(ctx, conn); err != nil {
			return err
		}
	}
	name := cmp.Or(r.needs.Slot, fmt.Sprintf("%s%016x", r.store.UUID().SlotPrefix(), xxhash.Sum64String(r.partition.Topic)))
	request := replication.Request{Purpose: r.slot.Purpose, Name: name, NamedPublication: r.needs.Publication, Tables: table.publication()}
	if r.slot, err = r.server.Provide(ctx, conn, r.store, r.Waiter, request); err != nil {
		return err
	}
	columns := map[string]pgstate.SourceColumn{}
	for _, c := range table.columns {
		if c.read {
			columns[c.Name] = pgstate.SourceColumn{Number: c.Number, Type: c.Type}
		}
	}
	maps.Copy(columns, r.slot.Columns)
	if r.slot.Table != 0 && maps.Equal(columns, r.slot.Columns) {
		return nil
	}
	r.slot.Columns = columns
	r.slot.Table = cmp.Or(r.slot.Table, table.oid)
	return r.store.WriteSlot(ctx, r.slot)
}

// checkResumable makes sure that the server still has the log that the job goes on in.
// Read can't be left to find out: a restored server's log may end before the job's
// position, and a bounded run would take that for the end of its work.
func (r *Reader) checkResumable(ctx context.Context, conn *pgx.Conn) error {
	if _, err := replication.Confirmed(ctx, conn, r.slot.Name); err != nil {
		return r.explain(err)
	}
	position, err := r.store.SourcePosition(ctx, r.partition.Topic, r.needs.sources)
	if err != nil {
		return err
	}
	end, err := replication.LogEnd(ctx, conn)
	if err == nil && replication.LSN(position) > end {
		return r.broken("the job has read the log up to %s, and the server's ends at %s, as after a restore", replication.LSN(position), end)
	}
	return err
}

// explain makes a Stop of a lost slot.
func (r *Reader) explain(err error) error {
	if errors.Is(err, replication.ErrSlotLost) {
		return r.broken("the replication slot %s can't deliver the changes that the job has yet to read: %w", r.slot.Name, err)
	}
	return err
}

// admit refuses a table before anything has been published or has to be cleaned up.
func (r *Reader) admit(ctx context.Context, conn *pgx.Conn, t *table) error {
	if err := r.needs.check(t); err != nil || !r.needs.fromEmpty {
		return err
	}
	var hasRows bool
	if err := replication.Scan(ctx, conn, "SELECT EXISTS ("+t.selectFrom(nil)+")", nil, &hasRows); err != nil || !hasRows {
		return err
	}
	return replication.Stop("it has rows that the job is told to skip, and an UPDATE or DELETE of one would take back what was never counted; " +
		"set 'scan.startup.mode' = 'initial', or if no row is ever updated or deleted, 'pgweir.append-only' = 'true'")
}

// broken is an error after which the job's results can't be brought up to date.
func (r *Reader) broken(format string, args ...any) error {
	return replication.Stop("%w; to start again from a new snapshot: pgweir reset %s --truncate", fmt.Errorf(format, args...), r.job.Name)
}

// Extents returns the one partition. It ends past the snapshot; where exactly is for Read to tell.
func (r *Reader) Extents(context.Context) ([]source.Extent, error) {
	return []source.Extent{{Partition: r.partition, End: 1}}, nil
}

// Resolve returns the snapshot's offset for the earliest, and otherwise the log's end.
func (r *Reader) Resolve(ctx context.Context, _ []string, bound source.Bound) (map[source.Partition]int64, error) {
	var end replication.LSN
	var err error
	// The snapshot of a table that was empty holds just the rows that have come since.
	if bound.Mode != source.FromEarliest && (!bound.Opening || !r.needs.fromEmpty) {
		err = r.Retry(ctx, func() (err error) {
			end, err = r.server.Mark(ctx)
			return replication.AtStart(err)
		})
	}
	return map[source.Partition]int64{r.partition: int64(end)}, err
}

// Read delivers the snapshot if it is due, and then the changes. If the connection
// is lost in the middle of either the snapshot or a transaction that has been
// delivered in part, it returns source.ErrInterrupted.
func (r *Reader) Read(ctx context.Context, from []source.Position, newLane func() source.Lane) error {
	out := &chunkWriter{lane: newLane(), chunk: source.Chunk{Partition: r.partition, Next: from[0].Next}}
	if r.needs.metadata {
		out.tableMetadata = tableMetadata(r.slot.Database, r.needs.Schema, r.needs.Table)
	}
	err := r.Retry(ctx, func() error {
		out.discard()
		err := r.server.Visit(ctx, func(conn *pgx.Conn) error {
			if err := r.checkResumable(ctx, conn); err != nil {
				return err
			}
			if out.chunk.Next == 0 {
				if err := r.snapshot(ctx, conn, out); err != nil {
					return err
				}
			}
			for {
				if err := r.follow(ctx, conn, out, from[0].Until); !errors.Is(err, errNewPartition) || out.chunk.Unfinished {
					return err
				}
				out.discard()
			}
		})
		if errors.Is(err, replication.ErrSlotLost) {
			return r.explain(err)
		}
		if out.failure == nil && out.chunk.Unfinished && !replication.IsStop(err) {
			out.failure = fmt.Errorf("%w: table %s: %w", source.ErrInterrupted, r.partition.Topic, err)
		}
		if out.failure != nil {
			return &pgstate.Stop{Err: out.failure}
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

// Committed lets the server forget the log before the offset.
func (r *Reader) Committed(next map[source.Partition]int64) {
	if stream := r.stream.Load(); stream != nil && next[r.partition] > 0 {
		stream.Ack(replication.LSN(next[r.partition]))
	}
}

// Close has nothing to release: Read and Share close their connections as they return.
func (r *Reader) Close() error { return nil }
