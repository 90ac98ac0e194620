package pgstate

import (
	"context"
	"sync"

	"pgweir/internal/replication/outbox"
	"pgweir/migrations"
)

// Status is a row of the view pgweir.status, with the job's partitions, stages and
// replication slots. The view's comments say what each field means. Times are ISO
// 8601 text, and those without an offset are on the wall clock of TimeZone.
type Status struct {
	Name               string   `json:"name"`
	State              string   `json:"state"`
	WaitingFor         string   `json:"waiting_for"`
	Warnings           []string `json:"warnings"`
	Instances          int      `json:"instances"`
	Lag                int64    `json:"lag"`
	LagBytes           int64    `json:"lag_bytes"`
	Rate               float64  `json:"rate"`
	Watermark          *string  `json:"watermark"`
	TimeZone           string   `json:"time_zone"`
	HeldBy             *string  `json:"held_by"`
	OpenWindows        int64    `json:"open_windows"`
	Records            int64    `json:"records"`
	Counted            int64    `json:"counted"`
	Overdue            int64    `json:"overdue"`
	Filtered           int64    `json:"filtered"`
	Late               int64    `json:"late"`
	Rejected           int64    `json:"rejected"`
	Published          int64    `json:"published"`
	Corrected          int64    `json:"corrected"`
	Refused            int64    `json:"refused"`
	CommonestRejection *string  `json:"commonest_rejection"`
	StateRows          int64    `json:"state_rows"`
	StateBytes         int64    `json:"state_bytes"`
	LastCommit         *string  `json:"last_commit"`

	Partitions []PartitionStatus `json:"partitions"`
	Stages     []StageStatus     `json:"stages"`
	Slots      []SlotStatus      `json:"slots"`
}

// PartitionStatus is a row of the view pgweir.partitions.
type PartitionStatus struct {
	Source    string  `json:"source"`
	Topic     string  `json:"topic"`
	Partition int32   `json:"partition"`
	Unit      string  `json:"unit"`
	Lag       int64   `json:"lag"`
	Watermark *string `json:"watermark"`
	Idle      bool    `json:"idle"`
	Owner     *string `json:"owner"`
}

// StageStatus is a row of the view pgweir.stage_status.
type StageStatus struct {
	Stage       int     `json:"stage"`
	Insert      string  `json:"insert_name"`
	Kind        string  `json:"kind"`
	Watermark   *string `json:"watermark"`
	OpenWindows int64   `json:"open_windows"`
	WaitingFor  string  `json:"waiting_for"`
	OpenView    string  `json:"open_view"`
}

// SlotStatus is one of a job's replication slots on the job's own server.
type SlotStatus struct {
	Name          string `json:"name"`
	Active        bool   `json:"active"`
	RetainedBytes int64  `json:"retained_bytes"`
}

// Timeline is a stage's slices around its watermark.
type Timeline struct {
	Stage  int `json:"stage"`
	Slices []struct {
		Start string `json:"start"`
		End   string `json:"end"`
		Rows  int64  `json:"rows"`
		State string `json:"state"` // open, published or corrected
	} `json:"slices"`
}

// LetterText is the beginning of a dead letter, as text.
type LetterText struct {
	Insert    string  `json:"insert_name"`
	Topic     string  `json:"topic"`
	Partition int32   `json:"partition"`
	Offset    int64   `json:"record_offset"`
	Reason    string  `json:"reason"`
	Key       *string `json:"key"`
	Payload   *string `json:"payload"`
}

// Observer reads what jobs are doing, on a connection of its own. It writes nothing
// and takes no job's lock. Any goroutine may use it.
type Observer struct {
	mutex sync.Mutex
	link  *link
}

// NewObserver returns an observer that has not connected yet.
func NewObserver(url string) (*Observer, error) {
	link, err := newLink(url)
	return &Observer{link: link}, err
}

// Close releases the connection.
func (o *Observer) Close() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.link.close()
}

// look runs work on one snapshot, so that a job's figures agree with each other.
func (o *Observer) look(ctx context.Context, work func(*session) error) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return atStart(o.link.use(ctx, func(tx *session) error {
		if err := tx.script(fixed("observe")); err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		return tx.script("COMMIT")
	}))
}

// collect runs a statement that has one column: text, or JSON for a struct.
func collect[T any](tx *session, statement string, args ...any) ([]T, error) {
	var row, zero T
	list := []T{}
	err := tx.query(fixed(statement), args, []any{&row}, func() { list, row = append(list, row), zero })
	return list, err
}

func observe[T any](ctx context.Context, o *Observer, statement string, args ...any) (list []T, err error) {
	err = o.look(ctx, func(tx *session) error {
		list, err = collect[T](tx, statement, args...)
		return err
	})
	return list, err
}

// Status reports on the job with a name, or given "" on all jobs.
func (o *Observer) Status(ctx context.Context, name string) ([]Status, error) {
	jobs := []Status{}
	err := o.look(ctx, func(tx *session) error {
		names, err := jobNames(tx, name)
		for i := 0; i < len(names) && err == nil; i++ {
			var one []Status
			one, err = collect[Status](tx, "status", names[i])
			jobs = append(jobs, one...)
		}
		return err
	})
	return jobs, err
}

func jobNames(tx *session, name string) ([]string, error) {
	if name != "" {
		_, err := findJob(tx, name, new(outbox.Job))
		return []string{name}, err
	}
	var version int
	err := tx.call(func(ctx context.Context) (err error) {
		version, err = migrations.Version(ctx, tx.conn)
		return err
	})
	if err != nil || version <= 0 {
		return nil, err
	}
	return collect[string](tx, "job names")
}

// Timelines returns the timelines of those of a job's stages that have windows.
func (o *Observer) Timelines(ctx context.Context, job *Status) ([]Timeline, error) {
	var numbers []int
	for _, stage := range job.Stages {
		numbers = append(numbers, stage.Stage)
	}
	return observe[Timeline](ctx, o, "timelines", job.Name, numbers)
}

// NewestLetters returns a job's last few dead letters, the newest first.
func (o *Observer) NewestLetters(ctx context.Context, job string, limit int) ([]LetterText, error) {
	return observe[LetterText](ctx, o, "newest letters", job, limit)
}
