package db

import (
	"context"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"
)

// Tx is one piece of work on a connection: a transaction, or a few statements outside
// one. Each call to the server has a deadline.
type Tx struct {
	*Conn
	Context   context.Context
	longest   time.Duration      // of its calls
	OpenScans int                // how many SQL cursors are open, which numbers the next
	lastCall  time.Time          // when the server last heard from us
	unhurried bool               // its calls may take hours; see AllowLongWork
	deferred  []Request          // to go ahead of the next statement
	queued    []*pgx.QueuedQuery // the same, after the deferred

	running       chan error // gives the outcome of the call in the background, if there is one
	backgroundErr error
}

// Call sends the queued statements, and then runs do under the deadline of one call.
func (tx *Tx) Call(do func(context.Context) error) error {
	if err := tx.sendQueued(); err != nil {
		return err
	}
	return tx.timed(do)
}

func (tx *Tx) timed(do func(context.Context) error) error {
	if err := tx.await(); err != nil {
		return err
	}
	return tx.within(tx.callTimeout(), do)
}

func (tx *Tx) callTimeout() time.Duration {
	if tx.unhurried {
		return unhurriedTimeout
	}
	return tx.Timeout
}

func (tx *Tx) within(timeout time.Duration, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(tx.Context, timeout)
	defer cancel()
	start := time.Now()
	err := do(ctx)
	tx.lastCall = time.Now()
	tx.longest = max(tx.longest, tx.lastCall.Sub(start))
	return err
}

// KeepAlive runs work that may take long and doesn't use the connection. Meanwhile it
// pings the server, so that neither Postgres nor another instance takes the transaction
// for abandoned.
func (tx *Tx) KeepAlive(work func() error) error {
	const pingEvery = 2 * time.Second
	if err := tx.await(); err != nil {
		return err
	}
	// With a result pending, the next ping waits for the next call.
	if tx.Pgx.PgConn().IsBusy() {
		return work()
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(pingEvery - time.Since(tx.lastCall)):
		}
		if err := tx.Script("SELECT"); err != nil {
			<-done
			return err
		}
	}
}

// Begin starts a transaction and takes the lock that orders a job's commits. It
// waits as long as the holder is working, and ends one that has stopped. The queries
// in then go in the same round trip, and see all that the last holder committed.
func (tx *Tx) Begin(job string, then ...*pgx.QueuedQuery) error {
	lock := lockOf(job)
	for {
		var start pgx.Batch
		start.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
		start.Queue(commitSettingsSQL, tx.serverTimeout())
		start.Queue(takeLockSQL, lock)
		start.Queue(liftLockTimeoutSQL)
		start.Queue("SET CONSTRAINTS ALL IMMEDIATE") // so that the row at fault can be found
		start.QueuedQueries = append(start.QueuedQueries, then...)
		err := tx.Send(&start)
		if !HasCode(err, CodeLockTimeout) {
			return err
		}
		if err := tx.Script("ROLLBACK"); err != nil {
			return err
		}
		if _, err := tx.Exec(evictHolderSQL, lock); err != nil {
			return err
		}
	}
}

// lockOf returns the key of a job's advisory lock.
func lockOf(job string) int64 { return int64(xxhash.Sum64String("pgweir job " + job)) }

// Script runs statements that have no parameters.
func (tx *Tx) Script(sql string) error {
	return tx.Call(func(ctx context.Context) error { return tx.Pgx.PgConn().Exec(ctx, sql).Close() })
}

// Send runs a batch. The statements that Later has queued share its round trip.
func (tx *Tx) Send(batch *pgx.Batch) error {
	all := &pgx.Batch{QueuedQueries: append(tx.queued, batch.QueuedQueries...)}
	tx.queued = nil
	return tx.Call(func(ctx context.Context) error { return tx.Pgx.SendBatch(ctx, all).Close() })
}

// Exec runs a statement, and returns how many rows it affected.
func (tx *Tx) Exec(sql string, args ...any) (rows int64, err error) {
	err = tx.Call(func(ctx context.Context) error {
		tag, err := tx.Pgx.Exec(ctx, sql, args...)
		rows = tag.RowsAffected()
		return err
	})
	return rows, err
}

// Query scans each row into the targets and then calls each, unless that is nil.
func (tx *Tx) Query(sql string, args, targets []any, each func()) error {
	var one pgx.Batch
	one.Queue(sql, args...).Query(func(rows pgx.Rows) error { return ScanEach(rows, targets, each) })
	return tx.Send(&one)
}

// ScanEach scans each row into the targets and then calls each, unless that is nil.
func ScanEach(rows pgx.Rows, targets []any, each func()) error {
	_, err := pgx.ForEachRow(rows, targets, func() error {
		if each != nil {
			each()
		}
		return nil
	})
	return err
}
