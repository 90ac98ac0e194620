package db

import "time"

const unhurriedTimeout = 24 * time.Hour

// AllowLongWork lifts, for the rest of a transaction, the limits that suit a job's commits. It is
// for work that reads whole tables, such as that of an edit.
func (tx *Tx) AllowLongWork() error {
	tx.unhurried = true
	return tx.Script(`SET LOCAL enable_seqscan = on; SET LOCAL enable_bitmapscan = on; SET LOCAL statement_timeout = 0`)
}

// LockToo takes the lock of a further job, in a transaction that Begin has started.
func (tx *Tx) LockToo(job string) error {
	_, err := tx.Exec(takeLockSQL, lockOf(job))
	return err
}
