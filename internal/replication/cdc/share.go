package cdc

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
	"pgweir/internal/source"
)

const sharePoll = 500 * time.Millisecond

// Share gives the partition to the instance that holds an advisory lock in the
// table's database, and nothing to the others. The server takes the lock away from
// one that has been silent for ten seconds.
func (r *Reader) Share(ctx context.Context, _ source.Member, own func(context.Context, []source.Partition) error) error {
	for {
		var failure error
		err := r.server.Visit(ctx, func(conn *pgx.Conn) error {
			var leads bool
			try := func() error {
				return replication.Scan(ctx, conn, `SELECT set_config('idle_session_timeout', '10s', false),
					$2 OR pg_try_advisory_lock(hashtextextended('pgweir reader ' || $1, 0))`, []any{r.slot.Name, leads}, nil, &leads)
			}
			err := try()
			if err == nil {
				r.Clear()
			}
			for err == nil && failure == nil {
				var partitions []source.Partition
				if leads {
					partitions = append(partitions, r.partition)
				}
				holding, revoke := context.WithCancel(ctx)
				done := make(chan error)
				go func() {
					err := own(holding, partitions)
					revoke()
					done <- err
				}()
				for led, over := leads, false; err == nil && leads == led && !over; err = try() {
					over = replication.Sleep(holding, sharePoll) != nil
				}
				revoked := holding.Err() == nil
				revoke()
				if err := <-done; !revoked {
					failure = err
				}
			}
			return err
		})
		if failure != nil {
			return failure
		}
		if replication.IsStop(err) {
			return err
		}
		if err != nil && ctx.Err() == nil {
			r.Note("can't tell which instance is to read: " + err.Error())
		}
		if err := replication.Sleep(ctx, sharePoll); err != nil {
			return err
		}
	}
}
