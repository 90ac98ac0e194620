package pgstate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"pgweir/internal/outbox"
	"pgweir/internal/plan"
	"pgweir/internal/suggest"
	"pgweir/migrations"
)

// ErrNoJob means that a database has no job of some name.
var ErrNoJob = errors.New("this database has no job")

// Reset forgets a job: its state, offsets and set-aside records. With truncate it
// empties its result tables too. Running instances stop at their next commit. The
// job's replication slots become OrphanedSlots, since no transaction can drop them.
func Reset(ctx context.Context, url, name string, truncate bool) error {
	link, err := newLink(url)
	if err != nil {
		return err
	}
	defer link.close()
	link.timeout = lastTimeout // it waits for the commit in progress, and for readers of the tables
	err = link.locked(ctx, name, func(tx *session) error {
		var job outbox.Job
		prefix, err := findJob(tx, name, &job)
		if err != nil {
			return err
		}
		if err := clearResults(tx, name, truncate); err != nil {
			return err
		}
		var table string
		var tables []string
		if err := tx.query(fixed("own tables"), []any{prefix}, []any{&table}, func() { tables = append(tables, table) }); err != nil {
			return err
		}
		var views, drops string // a view reads several tables, so all views go first
		for _, table := range tables {
			drops += "DROP TABLE " + ident("pgweir", table) + ";"
			if stage, isState := strings.CutSuffix(table, "_state"); isState {
				views += "DROP VIEW IF EXISTS " + ident("pgweir", stage+"_open") + ";"
			}
		}
		if err := tx.script(views + drops); err != nil {
			return err
		}
		if err := tx.script(render("drop tail publication", job.TailPublication())); err != nil {
			return err
		}
		_, err = tx.exec(fixed("forget job"), name)
		return err
	})
	return atStart(err)
}

// Find fails unless the job has run in this database.
func (s *Store) Find(ctx context.Context) error {
	return atStart(s.link.use(ctx, func(tx *session) error {
		_, err := findJob(tx, s.job.Name, new(outbox.Job))
		return err
	}))
}

// findJob returns a job's prefix and sets its uuid, or says which jobs there are.
func findJob(tx *session, name string, uuid *outbox.Job) (prefix string, err error) {
	var version, revision int
	if err := tx.call(func(ctx context.Context) (err error) {
		version, err = migrations.Version(ctx, tx.conn)
		return err
	}); err != nil {
		return "", err
	}
	var known []string
	if version > 0 {
		var other string
		if err := tx.query(fixed("find job"), []any{name}, []any{uuid, &prefix, new(plan.Definition), &revision}, nil); err != nil || prefix != "" {
			return prefix, err
		}
		if err := tx.query(fixed("job names"), nil, []any{&other}, func() { known = append(known, other) }); err != nil {
			return "", err
		}
	}
	return "", stop("%w named %q%s", ErrNoJob, name, suggest.Hint(name, known))
}

// clearResults makes sure that running the job again won't double its rows.
func clearResults(tx *session, name string, truncate bool) error {
	type result struct {
		schema, name string
		keyed        bool
		others       []string
	}
	var row result
	var results []result
	err := tx.query(fixed("read result tables"), []any{name}, []any{&row.schema, &row.name, &row.keyed, &row.others},
		func() { results = append(results, row) })
	for _, r := range results {
		table, hasRows := ident(r.schema, r.name), false
		switch {
		case err != nil:
		case truncate && len(r.others) > 0:
			err = stop("table %s is also written by job %q, so it can't be truncated; delete this job's rows yourself", table, r.others[0])
		case truncate:
			err = tx.script("TRUNCATE " + table)
		case !r.keyed:
			err = tx.query(fmt.Sprintf("SELECT EXISTS (SELECT FROM %s)", table), nil, []any{&hasRows}, nil)
		}
		if hasRows {
			err = stop("table %s has no primary key and holds rows, which running the job again would double; add --truncate to empty it", table)
		}
	}
	return err
}
