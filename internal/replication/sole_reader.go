package replication

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/retry"
	"pgweir/internal/source"
)

const lockPoll = 500 * time.Millisecond

// ownFunc is what Share calls with this instance's partitions.
type ownFunc = func(context.Context, []source.Partition) error

// ownError wraps the error of an ownFunc, which ends Share as it is.
type ownError struct{ error }

// SoleReader chooses the one instance of a job that reads a source, by an advisory lock.
type SoleReader struct {
	*Waiter
	Server   *Server
	LockName string
}

// Share gives the partitions to the instance that holds the lock, and nothing to the others.
func (r *SoleReader) Share(ctx context.Context, partitions []source.Partition, own ownFunc) error {
	for {
		err := r.Server.Visit(ctx, func(conn *pgx.Conn) error {
			lock := &readerLock{conn: conn, name: r.LockName}
			if err := lock.try(ctx); err != nil {
				return err
			}
			r.Clear()
			for {
				if err := assign(ctx, lock, partitions, own); err != nil {
					return err
				}
			}
		})
		if failure, ok := errors.AsType[ownError](err); ok {
			return failure.error
		}
		if IsStop(err) {
			return err
		}
		if ctx.Err() == nil {
			r.Note(fmt.Sprintf("can't tell which instance is to read: %v", err))
		}
		if err := retry.Sleep(ctx, lockPoll); err != nil {
			return err
		}
	}
}

// assign runs own with what the lock entitles this instance to. It returns once the lock
// has been gained, the connection has failed, or own has returned.
func assign(ctx context.Context, lock *readerLock, partitions []source.Partition, own ownFunc) error {
	var assigned []source.Partition
	if lock.held {
		assigned = partitions
	}
	owning, revoke := context.WithCancel(ctx)
	result := make(chan error)
	go func() {
		err := own(owning, assigned)
		revoke()
		result <- err
	}()
	lockErr := lock.awaitChange(ctx, owning)
	endedUnasked := owning.Err() != nil
	revoke()
	ownErr := <-result
	if endedUnasked && ownErr != nil {
		return ownError{ownErr}
	}
	return lockErr
}

// readerLock is the advisory lock that says which instance reads a table.
type readerLock struct {
	conn *pgx.Conn
	name string
	held bool
}

// try takes the lock if it is free. It also shows the server that this instance is alive:
// the server ends a connection that has been silent for ten seconds, which frees the lock.
func (l *readerLock) try(ctx context.Context) error {
	return Scan(ctx, l.conn, `SELECT set_config('idle_session_timeout', '10s', false),
		$2 OR pg_try_advisory_lock(hashtextextended($1, 0))`, []any{l.name, l.held}, nil, &l.held)
}

// awaitChange keeps trying until the lock is newly held, a try fails, or waiting ends.
// Only ctx cancels a query, which would close the connection.
func (l *readerLock) awaitChange(ctx, waiting context.Context) error {
	wasHeld := l.held
	for l.held == wasHeld && waiting.Err() == nil {
		_ = retry.Sleep(waiting, lockPoll) // the loop's condition looks at waiting
		if err := l.try(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}
