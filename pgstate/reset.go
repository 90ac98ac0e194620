package pgstate

import (
	"context"
	"errors"

	"pgweir/internal/replication/outbox"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/internal/suggest"
	"pgweir/migrations"
)

// ErrNoJob means that a database has no job of some name.
var ErrNoJob = errors.New("this database has no job")

// CountedRange is the offsets of a Kafka partition that a job has read.
type CountedRange struct {
	source.Partition
	Source      string
	Brokers     []string // nil if the job has not stored them
	TopicID     string
	First, Next int64
	Landmark    source.Landmark
}

// Footprint is what a job has read and written, which a reset would have it do again.
type Footprint struct {
	Ranges []CountedRange
	Tables []ResultTable
}

// ReadFootprint returns a job's footprint. It brings the schema up to date, if the job is there.
func ReadFootprint(ctx context.Context, url, name string) (*Footprint, error) {
	link, err := newLink(url)
	if err != nil {
		return nil, err
	}
	defer link.close()
	link.timeout = lastTimeout // it waits for whoever has locked a result table
	footprint := &Footprint{}
	err = link.use(ctx, func(tx *session) error {
		if _, err := findJob(tx, name, new(outbox.Job)); err != nil {
			return err
		}
		if err := migrate(tx); err != nil {
			return err
		}
		var row CountedRange
		targets := []any{
			&row.Source, &row.Brokers, &row.Topic, &row.Number, &row.TopicID, &row.First, &row.Next,
			&row.Landmark.Offset, &row.Landmark.Checksum,
		}
		err := tx.query(fixed("counted partitions"), []any{name}, targets, func() { footprint.Ranges = append(footprint.Ranges, row) })
		if err != nil {
			return err
		}
		footprint.Tables, err = readResultTables(tx, name)
		return err
	})
	return footprint, atStart(err)
}

// Reset forgets a job: its state, offsets and set-aside records. Without keepRows it
// empties its result tables too. Running instances stop at their next commit. The
// job's replication slots become OrphanedSlots, since no transaction can drop them.
func Reset(ctx context.Context, url, name string, keepRows bool) error {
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
		if !keepRows {
			if err := emptyResults(tx, name); err != nil {
				return err
			}
		}
		var (
			relation, views, drops string // a view reads several tables, so all views go first
			isView                 bool
		)
		err = tx.query(fixed("own tables"), []any{prefix}, []any{&relation, &isView}, func() {
			if isView {
				views += "DROP VIEW " + ident("pgweir", relation) + ";"
			} else {
				drops += "DROP TABLE " + ident("pgweir", relation) + ";"
			}
		})
		if err != nil {
			return err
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
