package status

import (
	"context"
	"sync"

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
	return db.AtStart(o.conn.Use(ctx, func(tx *db.Tx) error {
		if err := tx.Script(beginObservingSQL); err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		return tx.Script("COMMIT")
	}))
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
		for _, name := range names {
			found, err := collect[Job](tx, readStatusSQL, name)
			if err != nil {
				return err
			}
			jobs = append(jobs, found...)
		}
		return nil
	})
	return jobs, err
}

// Timelines returns the timelines of those of a job's stages that have windows.
func (o *Observer) Timelines(ctx context.Context, job *Job) ([]Timeline, error) {
	var numbers []int
	for _, stage := range job.Stages {
		numbers = append(numbers, stage.Stage)
	}
	return observe[Timeline](ctx, o, readTimelinesSQL, job.Name, numbers)
}

// NewestLetters returns a job's last few dead letters, the newest first.
func (o *Observer) NewestLetters(ctx context.Context, job string, limit int) ([]LetterText, error) {
	return observe[LetterText](ctx, o, newestLettersSQL, job, limit)
}

// selectJobs returns the one name if its job exists, or given "" the names of all jobs.
func selectJobs(tx *db.Tx, name string) ([]string, error) {
	if name == "" {
		return schema.JobNames(tx)
	}
	_, err := schema.FindJob(tx, name)
	return []string{name}, err
}
