package reset

import (
	"context"

	"pgweir/internal/source"
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
	"pgweir/pgstate/result"
	"pgweir/pgstate/schema"
)

// CountedRange is the offsets of a Kafka partition that a job has read.
type CountedRange struct {
	source.Partition
	Source      string
	Brokers     []string // nil if the job has not stored them
	TopicID     string
	First, Next int64
	Landmark    source.Landmark
	Local       bool // it is a file, or generated rows
}

// Footprint is what a job has read and written, which a reset would have it do again.
type Footprint struct {
	Ranges []CountedRange
	Tables []result.Recorded
}

// ReadFootprint returns a job's footprint. It brings the schema up to date, if the job is there.
func ReadFootprint(ctx context.Context, url, name string) (*Footprint, error) {
	conn, err := db.New(url)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	conn.Timeout = db.LongestTimeout // it waits for whoever has locked a result table
	footprint := &Footprint{}
	err = conn.Use(ctx, func(tx *db.Tx) error {
		if _, err := schema.FindJob(tx, name); err != nil {
			return err
		}
		if err := schema.Migrate(tx); err != nil {
			return err
		}
		var row CountedRange
		targets := []any{
			&row.Source, &row.Brokers, &row.Topic, &row.Number, &row.TopicID, &row.First, &row.Next,
			&row.Landmark.Offset, &row.Landmark.Checksum, &row.Local,
		}
		err := tx.Query(countedPartitionsSQL, []any{name}, targets, func() { footprint.Ranges = append(footprint.Ranges, row) })
		if err != nil {
			return err
		}
		footprint.Tables, err = result.ReadRecorded(tx, name)
		return err
	})
	return footprint, db.AtStart(err)
}

// Run forgets a job: its state, offsets and set-aside records. Without keepRows it
// empties its result tables too. Running instances stop at their next commit. The
// job's replication slots become OrphanedSlots, since no transaction can drop them.
func Run(ctx context.Context, url, name string, keepRows bool) error {
	conn, err := db.New(url)
	if err != nil {
		return err
	}
	defer conn.Close()
	conn.Timeout = db.LongestTimeout // it waits for the commit in progress, and for readers of the tables
	err = conn.Locked(ctx, name, func(tx *db.Tx) error {
		job, err := schema.FindJob(tx, name)
		if err != nil {
			return err
		}
		if !keepRows {
			if err := emptyResults(tx, name); err != nil {
				return err
			}
		}
		if _, err := Abandon(tx, name); err != nil {
			return err
		}
		if err := tx.Script(dropTailPublicationSQL.Render(job.UUID.TailPublication())); err != nil {
			return err
		}
		return forget(tx, name, job.Prefix)
	})
	return db.AtStart(err)
}

// forget drops a job's own tables and views, and deletes its rows from the shared ones.
func forget(tx *db.Tx, name, prefix string) error {
	relations, err := edit.Relations(tx, prefix)
	if err != nil {
		return err
	}
	for _, relation := range relations {
		tx.Later(relation.DropSQL())
	}
	_, err = tx.Exec(forgetJobSQL, name)
	return err
}
