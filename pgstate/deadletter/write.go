package deadletter

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/ingest"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
)

var (
	lateColumns = []string{
		"job", "insert_name", "source", "topic", "partition", "record_offset", "part", "record_time",
		"key", "payload", "header_keys", "header_values", "reason",
	}
	deadColumns = append(slices.Clip(lateColumns), "retry_at", "row_key", "superseded")
	// A letter that fails again keeps its place among the others, and its age.
	keptColumns = append(slices.Clip(deadColumns), "id", "set_aside_at", "transaction_id")
)

// Letter is a record that is set aside, with what a later try must know.
type Letter struct {
	ingest.Letter
	Unit       int32  // in its INSERT's copies, if the table refused its row
	Waits      bool   // the job is to try it again
	RowKey     *int64 // the hash of its row's key, if that is known
	Superseded bool   // a later record has written that key
}

// Writer stores the letters of one commit.
type Writer struct {
	Job      string
	Cut      time.Time // when the batch was cut
	Replayed Replayed
}

// Write stores late events and dead letters.
func (w Writer) Write(tx *db.Tx, late, dead []Letter) error {
	if err := copyLetters(tx, "late_events", lateColumns, late, w.lateRow); err != nil {
		return err
	}
	if len(w.Replayed) > 0 {
		return copyLetters(tx, "dead_letters", keptColumns, dead, w.keptRow)
	}
	return copyLetters(tx, "dead_letters", deadColumns, dead, w.deadRow)
}

func copyLetters(tx *db.Tx, table string, columns []string, letters []Letter, row func(Letter) []any) error {
	if len(letters) == 0 {
		return nil
	}
	rows := pgx.CopyFromSlice(len(letters), func(i int) ([]any, error) { return row(letters[i]), nil })
	return tx.Call(func(ctx context.Context) error {
		_, err := tx.Pgx.CopyFrom(ctx, pgx.Identifier{"pgweir", table}, columns, rows)
		return err
	})
}

func (w Writer) lateRow(letter Letter) []any {
	var sent *time.Time
	if 0 <= letter.Timestamp && letter.Timestamp <= value.MaxTimestamp/1000 {
		sent = new(time.UnixMilli(letter.Timestamp))
	}
	var names, values [][]byte
	for _, header := range letter.Headers {
		names = append(names, header.Key)
		values = append(values, header.Value)
	}
	return []any{
		w.Job, letter.Insert, letter.Source, letter.Topic, letter.Number, letter.Offset, letter.Part, sent,
		letter.Key, letter.Value, names, values, db.Shorten(letter.Reason, db.MaxReason),
	}
}

func (w Writer) deadRow(letter Letter) []any {
	const firstWait = 100 * time.Millisecond
	var retryAt *time.Time
	if letter.Waits {
		retryAt = new(w.Cut.Add(firstWait))
		if stored := w.Replayed[letter.Place]; stored != nil {
			retryAt = cmp.Or(stored.retryAt, retryAt)
		}
	}
	return append(w.lateRow(letter), retryAt, letter.RowKey, letter.Superseded)
}

func (w Writer) keptRow(letter Letter) []any {
	stored := w.Replayed[letter.Place]
	if letter.RowKey == nil || stored.RowKey != nil && *stored.RowKey == *letter.RowKey {
		letter.RowKey = stored.RowKey
		letter.Superseded = letter.Superseded || stored.Superseded
	}
	return append(w.deadRow(letter), stored.ID, stored.setAsideAt, stored.Transaction)
}
