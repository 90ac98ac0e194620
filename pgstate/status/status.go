package status

import (
	"context"
	"encoding/json"
	"sync"

	"pgweir/internal/trouble"
	"pgweir/pgstate/db"
	"pgweir/pgstate/schema"
)

// Observer reads what jobs are doing, on a connection of its own. It writes nothing
// and takes no job's lock. Any goroutine may use it.
type Observer struct {
	mutex sync.Mutex
	conn  *db.Conn
}

// NewObserver returns an observer that has not connected yet.
func NewObserver(url string) (*Observer, error) {
	conn, err := db.New(url)
	return &Observer{conn: conn}, err
}

// Close releases the connection.
func (o *Observer) Close() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.conn.Close()
}

// inSnapshot runs work on one snapshot, so that a job's figures agree with each other.
func (o *Observer) inSnapshot(ctx context.Context, work func(*db.Tx) error) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	err := o.conn.Use(ctx, func(tx *db.Tx) error {
		if err := tx.Script(beginObservingSQL); err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		return tx.Script("COMMIT")
	})
	return db.Explain(db.AtStart(err))
}

// collect runs a statement that has one column: text, or JSON for a struct.
func collect[T any](tx *db.Tx, sql string, args ...any) ([]T, error) {
	var row, zero T
	list := []T{}
	err := tx.Query(sql, args, []any{&row}, func() {
		list = append(list, row)
		row = zero
	})
	return list, err
}

// observe is collect in a transaction of its own.
func observe[T any](ctx context.Context, o *Observer, sql string, args ...any) (list []T, err error) {
	err = o.inSnapshot(ctx, func(tx *db.Tx) error {
		list, err = collect[T](tx, sql, args...)
		return err
	})
	return list, err
}

// Status reports on the job with a name, or given "" on all jobs.
func (o *Observer) Status(ctx context.Context, name string) ([]Job, error) {
	jobs := []Job{}
	err := o.inSnapshot(ctx, func(tx *db.Tx) error {
		names, err := selectJobs(tx, name)
		if err != nil {
			return err
		}
		for _, each := range names {
			job, err := readJob(tx, each)
			if err != nil {
				return err
			}
			// A rebuild is listed as part of its job.
			if job.Rebuilds == nil || each == name {
				jobs = append(jobs, job)
			}
		}
		return nil
	})
	return jobs, err
}

func readJob(tx *db.Tx, name string) (job Job, err error) {
	if err := tx.Query(readStatusSQL, []any{name}, []any{&job}, nil); err != nil {
		return job, err
	}
	// Looking doesn't upgrade the schema, which may be that of an older program's running jobs.
	var hasParts bool
	if err := tx.Query(hasPartsSQL, nil, []any{&hasParts}, nil); err != nil {
		return job, err
	}
	if hasParts {
		var parts []byte
		if err := tx.Query(readPartsSQL, []any{name}, []any{&parts}, nil); err != nil {
			return job, err
		}
		if err := json.Unmarshal(parts, &job); err != nil {
			return job, err
		}
	}
	job.Troubles = job.findTroubles()
	return job, nil
}

func (j *Job) findTroubles() []trouble.Trouble {
	troubles := []trouble.Trouble{}
	if verdict := trouble.New(j.WaitingFor); verdict.Remedy != "" {
		troubles = append(troubles, verdict)
	}
	for _, warning := range j.Warnings {
		troubles = append(troubles, trouble.New(warning))
	}
	switch rebuild := j.Rebuild; {
	case rebuild == nil:
	case rebuild.Trouble != nil:
		troubles = append(troubles, trouble.New("the rebuild is held up: "+*rebuild.Trouble))
	case !rebuild.Running:
		troubles = append(troubles, trouble.New(trouble.RebuildStopped))
	}
	return troubles
}

// Timelines returns the timelines of those of a job's stages that have windows of their own.
func (o *Observer) Timelines(ctx context.Context, job string) ([]Timeline, error) {
	return observe[Timeline](ctx, o, readTimelinesSQL, job)
}

// selectJobs returns the one name if its job exists, or given "" the names of all jobs.
func selectJobs(tx *db.Tx, name string) ([]string, error) {
	if name == "" {
		return schema.JobNames(tx)
	}
	_, err := schema.FindJob(tx, name)
	return []string{name}, err
}
