package schema

import (
	"context"
	"errors"
	"slices"

	"pgweir/internal/replication/outbox"
	"pgweir/internal/suggest"
	"pgweir/migrations"
	"pgweir/pgstate/db"
)

// ErrNoJob means that a database has no job of some name.
var ErrNoJob = errors.New("this database has no job")

// Job identifies a job that has run in a database.
type Job struct {
	UUID   outbox.Job
	Prefix string // of the names of its tables
}

// JobNames lists the jobs that have run in a database, which may lack the schema.
func JobNames(tx *db.Tx) ([]string, error) {
	var version int
	err := tx.Call(func(ctx context.Context) (err error) {
		version, err = migrations.Version(ctx, tx.Pgx)
		return err
	})
	if err != nil || version <= 0 {
		return nil, err
	}
	var name string
	var known []string
	err = tx.Query(jobNamesSQL, nil, []any{&name}, func() { known = append(known, name) })
	return known, err
}

// FindJob returns the job with a name. If there is none, its error suggests another name.
func FindJob(tx *db.Tx, name string) (job Job, err error) {
	known, err := JobNames(tx)
	if err != nil {
		return job, err
	}
	if slices.Contains(known, name) {
		err = tx.Query(identifyJobSQL, []any{name}, []any{&job.UUID, &job.Prefix}, nil)
	}
	if err == nil && job.UUID == "" {
		return job, db.Stopf("%w named %q%s", ErrNoJob, name, suggest.Hint(name, known))
	}
	return job, err
}

// JobUUID returns the uuid of a job that has run in a database, on a connection of its own.
func JobUUID(ctx context.Context, url, name string) (outbox.Job, error) {
	var job Job
	err := db.Visit(ctx, url, func(tx *db.Tx) (err error) {
		job, err = FindJob(tx, name)
		return err
	})
	return job.UUID, db.AtStart(err)
}
