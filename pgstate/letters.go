package pgstate

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/batch"
	"pgweir/internal/pgwire"
	"pgweir/internal/source"
	"pgweir/internal/value"
)

const maxReason = 2000

// shorten makes any bytes into text that Postgres stores, of about length at most.
func shorten(text string, length int) string {
	if len(text) > length {
		text = strings.ToValidUTF8(text[:length], "") + "..."
	}
	return pgwire.Printable(text)
}

var letterColumns = []string{
	"job", "insert_name", "source", "topic", "partition", "record_offset", "part", "record_time",
	"key", "payload", "header_keys", "header_values", "reason",
}

// writeLetters stores the records that the batch has set aside.
func (s *Store) writeLetters(c *commit) error {
	byTable := map[string][]*batch.Letter{}
	for i := range c.batch.Letters {
		letter, table := &c.batch.Letters[i], "late_events"
		if !letter.Late {
			table, c.report.Reason = "dead_letters", shorten(letter.Reason, maxReason)
		}
		byTable[table] = append(byTable[table], letter)
	}
	for table, letters := range byTable {
		rows := pgx.CopyFromSlice(len(letters), func(i int) ([]any, error) { return s.letterRow(letters[i]), nil })
		err := c.call(func(ctx context.Context) error {
			_, err := c.conn.CopyFrom(ctx, pgx.Identifier{"pgweir", table}, letterColumns, rows)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) letterRow(letter *batch.Letter) []any {
	var sent *time.Time
	if 0 <= letter.Timestamp && letter.Timestamp <= value.MaxTimestamp/1000 {
		sent = new(time.UnixMilli(letter.Timestamp))
	}
	var names, values [][]byte
	for _, header := range letter.Headers {
		names, values = append(names, header.Key), append(values, header.Value)
	}
	return []any{
		s.job.Name, letter.Insert, letter.Source, letter.Topic, letter.Number, letter.Offset, letter.Part, sent,
		letter.Key, letter.Value, names, values, shorten(letter.Reason, maxReason),
	}
}

// takeLetters deletes the dead letters that a batch has replayed. If one is gone,
// another replay has counted it.
func (s *Store) takeLetters(c *commit) error {
	if len(c.batch.Replayed) == 0 {
		return nil
	}
	deleted, err := c.exec(fixed("delete letters"), s.job.Name, c.batch.Replayed)
	if err == nil && deleted != int64(len(c.batch.Replayed)) {
		return ErrStale
	}
	return err
}

// StoredLetter is a dead letter with its id.
type StoredLetter struct {
	ID int64
	batch.Letter
}

// Backlog returns the id of the job's newest dead letter, and how many refused rows
// it has.
func (s *Store) Backlog(ctx context.Context) (lastLetter, refusedRows int64, err error) {
	err = s.link.use(ctx, func(tx *session) error {
		if err := tx.query(fixed("last letter"), []any{s.job.Name}, []any{&lastLetter}, nil); err != nil {
			return err
		}
		return tx.query(fixed("count refusals"), []any{s.job.Name}, []any{&refusedRows}, nil)
	})
	return lastLetter, refusedRows, err
}

// Letters returns the next few megabytes of the dead letters with ids in (after, last].
func (s *Store) Letters(ctx context.Context, after, last int64) (letters []StoredLetter, err error) {
	var (
		row           StoredLetter
		place         batch.Place
		sent          *time.Time
		names, values [][]byte
	)
	err = s.link.use(ctx, func(tx *session) error {
		return tx.query(fixed("read letters"), []any{s.job.Name, after, last}, []any{
			&row.ID, &row.Insert, &place.Source, &place.Topic, &place.Number, &row.Offset, &row.Part, &sent,
			&row.Key, &row.Value, &names, &values,
		}, func() {
			row.Place, row.Timestamp, row.Headers = new(place), -1, nil
			if sent != nil {
				row.Timestamp = sent.UnixMilli()
			}
			for i := range min(len(names), len(values)) {
				row.Headers = append(row.Headers, source.Header{Key: names[i], Value: values[i]})
			}
			letters = append(letters, row)
		})
	})
	return letters, err
}
