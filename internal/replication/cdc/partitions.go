package cdc

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
	"pgweir/pgstate"
)

// The log says nothing of the rows that come or go with a whole partition. So the job
// keeps a list of the partitions whose rows it knows, and holds the catalog against it.
// It reads no row of another partition until that is on the list.

// partitions are a table's, by oid.
type partitions = map[uint32]pgstate.SourcePartition

// errNewPartition asks for the stream to be started again, which audits the partition.
var errNewPartition = errors.New("it has a new partition")

// checkTruncate passes over a TRUNCATE only if all of its tables are others'.
func (f *follower) checkTruncate(event *replication.Event) error {
	if slices.ContainsFunc(event.Tables, func(oid uint32) bool { return !f.others[oid] }) {
		return f.truncated()
	}
	return nil
}

func (f *follower) truncated() error {
	return f.broken("it or a partition of it has been truncated, and the rows that it held can't be taken back")
}

func (t *table) hasPartition(oid uint32) bool {
	_, has := t.partitions[oid]
	return has
}

// checkPartitions makes sure that each known partition has been attached all along.
func (f *follower) checkPartitions() error {
	for oid, p := range f.known {
		if f.table.partitions[oid].AttachedBy != p.AttachedBy {
			return f.broken("its partition %s has been detached or dropped, and the rows that it held can't be taken back", p.Name)
		}
	}
	return nil
}

// meet returns what follows from a change in a partition or table that is not known.
func (f *follower) meet(ctx context.Context, oid uint32) error {
	shared := f.slot.NamedPublication != ""
	if shared && !f.table.partitioned {
		f.others[oid] = true
		return nil
	}
	if err := f.awaitVisible(ctx); err != nil {
		return err
	}
	if err := f.refresh(ctx); err != nil {
		return err
	}
	if _, attached := f.table.partitions[oid]; attached {
		return errNewPartition
	}
	if shared {
		f.others[oid] = true
		return nil
	}
	return f.broken("the change at %s was made in a partition that has been detached or dropped since, or in another table that the publication %s has been given",
		replication.LSN(f.offset), f.slot.Name)
}

// learnPartitions reads the list, which another instance may have added to, and adds the
// partitions that were empty when they were attached.
func (f *follower) learnPartitions(ctx context.Context) error {
	if !f.table.partitioned {
		return nil
	}
	slot, err := f.store.ReadSlot(ctx, f.slot.Purpose)
	if err != nil {
		return err
	}
	f.known = slot.Partitions
	if err := f.checkPartitions(); err != nil {
		return err
	}
	added := maps.Clone(f.table.partitions)
	maps.DeleteFunc(added, func(oid uint32, _ pgstate.SourcePartition) bool { return f.known[oid].Name != "" })
	switch {
	case f.known == nil: // a job that takes no snapshot starts from those that there are
	case len(added) == 0:
		return nil
	default:
		if err := f.audit(ctx, added); err != nil {
			return err
		}
	}
	f.known = f.table.partitions
	return f.store.WritePartitions(ctx, f.slot.Purpose, f.known)
}

// audit makes sure that some partitions brought no rows with them. It counts their rows
// now, and reads ahead in the log, without acknowledging, to undo the inserts and deletes
// that went into the counts.
func (f *follower) audit(ctx context.Context, added partitions) error {
	census, err := f.count(ctx, added)
	if err != nil {
		return err
	}
	end, err := f.server.Mark(ctx)
	if err != nil {
		return err
	}
	stream, err := f.subscribe(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	for counted, done := false, false; !done; {
		event, err := stream.Next()
		if err != nil {
			return err
		}
		switch {
		case event.Kind == replication.Begin:
			counted = census.saw(event.Xid)
		case event.Kind == replication.Commit, event.Kind == replication.Keepalive:
			done = event.Position >= end
		case event.Kind == replication.Insert && counted:
			census.rows[event.Table]--
		case event.Kind == replication.Delete && counted:
			census.rows[event.Table]++
		case event.Kind == replication.Truncate && slices.ContainsFunc(event.Tables, f.table.hasPartition):
			return f.truncated()
		}
	}
	for oid, p := range added {
		if census.rows[oid] != 0 {
			return f.broken("%s has been attached as a partition with rows in it, which the log doesn't report", p.Name)
		}
	}
	return nil
}

// census is how many rows some partitions had at one moment.
type census struct {
	rows    map[uint32]int64
	next    uint32   // the first transaction id that was past that moment
	running []uint32 // the earlier ones that had not ended
}

// saw reports whether a transaction's changes are in the counts. Ids wrap around.
func (c *census) saw(xid uint32) bool {
	return int32(xid-c.next) < 0 && !slices.Contains(c.running, xid)
}

func (f *follower) count(ctx context.Context, some partitions) (*census, error) {
	var (
		oids    []uint32
		queries []string
		counts  []int64
	)
	for oid, p := range some {
		oids, queries = append(oids, oid), append(queries, "(SELECT count(*) FROM ONLY "+p.Name+")")
	}
	c := &census{rows: map[uint32]int64{}}
	// This takes as long as the partitions are large.
	err := f.conn.QueryRow(ctx, `
		SELECT pg_snapshot_xmax(s)::xid, ARRAY(SELECT pg_snapshot_xip(s)::xid), ARRAY[`+strings.Join(queries, ", ")+`]
		FROM pg_current_snapshot() AS s`, pgx.QueryExecModeDescribeExec).Scan(&c.next, &c.running, &counts)
	for i, n := range counts {
		c.rows[oids[i]] = n
	}
	return c, err
}
