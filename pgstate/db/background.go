package db

import "context"

// A write whose result isn't needed can run in the background, while the caller computes what
// comes next. Any other use of the connection waits for it first. If it has failed, so does each
// later call.

// startInBackground begins a call, once the one before it has ended.
func (tx *Tx) startInBackground(do func(context.Context) error) error {
	if err := tx.await(); err != nil {
		return err
	}
	outcome, timeout := make(chan error, 1), tx.callTimeout()
	tx.running = outcome
	go func() { outcome <- tx.within(timeout, do) }()
	return nil
}

// await waits until nothing runs in the background, and returns the error of what has.
func (tx *Tx) await() error {
	if tx.running != nil {
		tx.backgroundErr = <-tx.running
		tx.running = nil
	}
	return tx.backgroundErr
}

// IsBroken reports whether no further statement can succeed, not even a rollback to a savepoint.
func (tx *Tx) IsBroken() bool { return tx.await() != nil || tx.Pgx.IsClosed() }
