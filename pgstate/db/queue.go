package db

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/budget"
)

// A statement whose result isn't needed waits for the next one, and shares its round trip where
// the protocol allows. Statements always run in the order in which they were given. The error of
// one that waited is returned for the statement that it went with.

// Later queues a statement.
func (tx *Tx) Later(sql string, args ...any) {
	tx.queued = append(tx.queued, &pgx.QueuedQuery{SQL: sql, Arguments: args})
}

// Defer queues a bulk statement. Once a chunk's worth of parameters is waiting, they go in the background.
func (tx *Tx) Defer(request Request) error {
	tx.deferQueued()
	if len(tx.queued) > 0 {
		if err := tx.sendQueued(); err != nil {
			return err
		}
	}
	tx.deferred = append(tx.deferred, request)
	if parameterBytes(tx.deferred) < budget.Chunk {
		return nil
	}
	requests := tx.takeRequests()
	return tx.startInBackground(func(ctx context.Context) error { return tx.runMany(ctx, requests, nil) })
}

func parameterBytes(requests []Request) (bytes int) {
	for _, request := range requests {
		for _, parameter := range request.Parameters {
			bytes += len(parameter)
		}
	}
	return bytes
}

// deferQueued makes requests of the queued statements, unless one has arguments, which only pgx can encode.
func (tx *Tx) deferQueued() {
	if slices.ContainsFunc(tx.queued, func(q *pgx.QueuedQuery) bool { return len(q.Arguments) > 0 }) {
		return
	}
	for _, queued := range tx.queued {
		tx.deferred = append(tx.deferred, Request{SQL: queued.SQL})
	}
	tx.queued = nil
}

// takeRequests returns the waiting statements, if they can all go ahead of a bulk statement.
func (tx *Tx) takeRequests() []Request {
	tx.deferQueued()
	if len(tx.queued) > 0 {
		return nil
	}
	requests := tx.deferred
	tx.deferred = nil
	return requests
}

// takeScript returns the waiting statements as a script, if none has parameters. It ends in a semicolon.
func (tx *Tx) takeScript() (script string) {
	if parameterBytes(tx.deferred) > 0 {
		return ""
	}
	for _, request := range tx.takeRequests() {
		script += request.SQL + "\n;"
	}
	return script
}

// sendQueued runs the waiting statements now.
func (tx *Tx) sendQueued() error {
	if len(tx.deferred) > 0 {
		tx.deferQueued()
		requests := tx.deferred
		tx.deferred = nil
		if err := tx.timed(func(ctx context.Context) error { return tx.runMany(ctx, requests, nil) }); err != nil {
			return err
		}
	}
	if len(tx.queued) > 0 {
		return tx.Send(&pgx.Batch{})
	}
	return nil
}
