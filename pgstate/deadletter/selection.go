package deadletter

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/migrations"
	"pgweir/pgstate/db"
	"pgweir/pgstate/schema"
)

// Filter selects among a job's letters. A field with its zero value selects all.
type Filter struct {
	Late      bool // late events instead of dead letters
	Insert    string
	Reason    string // a part of the reason, in any case, in which ... stands for anything
	OlderThan time.Duration
	NewerThan time.Duration
	IDs       []int64
}

// Narrows reports whether the filter may leave out some letters of its kind.
func (f Filter) Narrows() bool {
	return f.Insert != "" || f.Reason != "" || f.OlderThan != 0 || f.NewerThan != 0 || f.IDs != nil
}

// Table names the table that the filter selects from.
func (f Filter) Table() string {
	if f.Late {
		return lateTable
	}
	return deadTable
}

// likePattern turns Filter.Reason into the middle of a pattern for LIKE.
var likePattern = strings.NewReplacer(`"..."`, `%`, `...`, `%`, `\`, `\\`, `%`, `\%`, `_`, `\_`)

// Selection is the letters of a job that a filter selects, on a connection of its own.
type Selection struct {
	conn   *db.Conn
	job    string
	filter Filter
}

// Select connects to the database, and fails unless that has the job.
func Select(ctx context.Context, url, job string, filter Filter) (*Selection, error) {
	conn, err := db.New(url)
	if err != nil {
		return nil, err
	}
	conn.Timeout = db.LongestTimeout // a summary reads all of the job's letters
	err = conn.Use(ctx, func(tx *db.Tx) error {
		if _, err := schema.FindJob(tx, job); err != nil {
			return err
		}
		version, err := migrations.Version(ctx, tx.Pgx)
		if err == nil && version < migrations.Latest() {
			return db.Stopf("the schema pgweir is from an earlier version of this program; pgweir run upgrades it")
		}
		return err
	})
	if err != nil {
		return nil, db.AtStart(err)
	}
	return &Selection{conn: conn, job: job, filter: filter}, nil
}

// Close releases the connection.
func (s *Selection) Close() { s.conn.Close() }

// arguments returns the six parameters that the fragments "record matches" and
// "outcome matches" use, followed by a statement's own.
func (s *Selection) arguments(own ...any) []any {
	f := s.filter
	return append([]any{s.job, f.OlderThan, f.NewerThan, f.IDs, f.Insert, "%" + likePattern.Replace(f.Reason) + "%"}, own...)
}

// Summary counts the selected records.
type Summary struct {
	Records     int64         `json:"records"`
	Reasons     []ReasonCount `json:"reasons"`      // the commonest first; a record may be in several
	MoreReasons int64         `json:"more_reasons"` // how many the limit has left out
}

// ReasonCount counts the records that the same INSERTs have set aside for one kind of reason.
type ReasonCount struct {
	Reason  string    `json:"reason"` // with ... for values and positions
	Inserts []string  `json:"inserts"`
	Records int64     `json:"records"`
	Oldest  time.Time `json:"oldest"`
	Newest  time.Time `json:"newest"`
}

// Summarize counts the records, and those of the commonest reasons. A limit of 0 is none.
func (s *Selection) Summarize(ctx context.Context, limit int) (*Summary, error) {
	var summary Summary
	err := s.conn.Use(ctx, func(tx *db.Tx) error {
		return tx.Query(summarizeTemplate.Render(s.filter), s.arguments(limit), []any{&summary}, nil)
	})
	return &summary, err
}

// Record is a record that is set aside, with its bytes as text.
type Record struct {
	ID         int64      `json:"id"`
	Source     string     `json:"source"`
	Topic      string     `json:"topic"`
	Partition  int32      `json:"partition"`
	Offset     int64      `json:"record_offset"`
	RecordTime *time.Time `json:"record_time"`
	SetAsideAt time.Time  `json:"set_aside_at"`
	Outcomes   []Outcome  `json:"outcomes"` // those that the filter selects
	Key        *string    `json:"key"`
	Payload    *string    `json:"payload"`
	Headers    []Header   `json:"headers"`
}

// Outcome says why an INSERT has set a record aside.
type Outcome struct {
	Insert string `json:"insert_name"`
	Reason string `json:"reason"`
}

// Header is a header of a Kafka message, as text.
type Header struct {
	Key   *string `json:"key"`
	Value *string `json:"value"`
}

// List gives the records to each, the newest first and one at a time. A limit of 0 is none.
// It reads in pages, so that a slow reader doesn't hold one snapshot for long.
func (s *Selection) List(ctx context.Context, limit int, each func(*Record) error) error {
	const pageRecords = 1000
	sql := listTemplate.Render(s.filter)
	before := int64(math.MaxInt64)
	for left := cmp.Or(limit, math.MaxInt); left > 0; left -= pageRecords {
		var record Record
		read := 0
		var page pgx.Batch
		page.Queue(sql, s.arguments(before, min(left, pageRecords))...).Query(func(rows pgx.Rows) error {
			_, err := pgx.ForEachRow(rows, []any{
				&record.ID, &record.Source, &record.Topic, &record.Partition, &record.Offset, &record.RecordTime,
				&record.SetAsideAt, &record.Outcomes, &record.Key, &record.Payload, &record.Headers,
			}, func() error {
				read++
				return each(&record)
			})
			return err
		})
		err := s.conn.Use(ctx, func(tx *db.Tx) error { return tx.Send(&page) })
		if err != nil || read < pageRecords {
			return err
		}
		before = record.ID
	}
	return nil
}
