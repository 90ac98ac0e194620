package cdc

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
	"pgweir/pgstate/slotstore"
)

// The log says nothing of the rows that come or go with a whole partition. So the baseline
// lists the partitions whose rows the job knows, and the job reads no row of another. A
// partition that was empty when it was attached joins the list without a snapshot.

// partitions are a table's, at any depth, by oid.
type partitions = map[uint32]slotstore.SourcePartition

// errNewPartition asks for the stream to be started again, which audits the partition.
var errNewPartition = errors.New("it has a new partition")

// newPartitions returns the table's partitions that the baseline lacks.
func (f *follower) newPartitions() partitions {
	added := maps.Clone(f.table.partitions)
	for oid := range f.slot.Source.Baseline.Partitions {
		delete(added, oid)
	}
	return added
}

// adoptNewPartitions adds the new partitions to the baseline, if they brought no rows.
func (f *follower) adoptNewPartitions(ctx context.Context) error {
	added := f.newPartitions()
	if len(added) == 0 {
		return nil
	}
	if err := f.audit(ctx, added); err != nil {
		return err
	}
	return f.writeBaseline(ctx, f.needs.baselineOf(f.table))
}

// audit makes sure that some partitions brought no rows with them. It counts their rows
// now, and reads ahead in the log, without acknowledging, to undo the inserts and deletes
// that went into the counts.
func (f *follower) audit(ctx context.Context, added partitions) error {
	counts, err := countRows(ctx, f.conn, added)
	if err != nil {
		return err
	}
	end, err := f.server.Mark(ctx)
	if err != nil {
		return err
	}
	stream, err := f.subscribe(ctx, f.conn, f.progress.reached)
	if err != nil {
		return err
	}
	defer stream.Close()
	for {
		event, err := f.nextEvent(stream)
		if err != nil {
			return err
		}
		if event.Kind == replication.Truncate && slices.ContainsFunc(event.Tables, f.table.hasPartition) {
			return outOfSyncf("it or a partition of it has been truncated, and the log doesn't report the rows that it held")
		}
		counts.undo(event)
		if (event.Kind == replication.Commit || event.Kind == replication.Keepalive) && event.Position >= end {
			break
		}
	}
	for oid, p := range added {
		if counts.rows[oid] != 0 {
			return outOfSyncf("%s has been attached as a partition with rows in it, which the log doesn't report", p.Name)
		}
	}
	return nil
}

// rowCounts is how many rows some partitions had at one moment.
type rowCounts struct {
	rows    map[uint32]int64 // by oid
	nextXid uint32           // the first transaction that began after that moment
	running []uint32         // the earlier ones that had not ended
}

// undo takes an insert or a delete out of the counts, if it went into them.
func (c *rowCounts) undo(event *replication.Event) {
	beganEarlier := int32(event.Xid-c.nextXid) < 0 // ids wrap around
	if !beganEarlier || slices.Contains(c.running, event.Xid) {
		return
	}
	switch event.Kind {
	case replication.Insert:
		c.rows[event.Table]--
	case replication.Delete:
		c.rows[event.Table]++
	default:
	}
}

// countRows takes as long as the partitions are large.
func countRows(ctx context.Context, conn *pgx.Conn, some partitions) (*rowCounts, error) {
	oids := slices.Collect(maps.Keys(some))
	queries := make([]string, len(oids))
	for i, oid := range oids {
		queries[i] = "(SELECT count(*) FROM ONLY " + some[oid].Name + ")"
	}
	counts := &rowCounts{rows: map[uint32]int64{}}
	var rows []int64
	err := conn.QueryRow(ctx, `
		SELECT pg_snapshot_xmax(s)::xid, ARRAY(SELECT pg_snapshot_xip(s)::xid), ARRAY[`+strings.Join(queries, ", ")+`]
		FROM pg_current_snapshot() AS s`, pgx.QueryExecModeDescribeExec).Scan(&counts.nextXid, &counts.running, &rows)
	for i, n := range rows {
		counts.rows[oids[i]] = n
	}
	return counts, err
}
