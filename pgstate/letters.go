package pgstate

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

const maxReason = 2000

// shorten makes any bytes into text that Postgres stores, of about length at most.
func shorten(text string, length int) string {
	if len(text) > length {
		text = strings.ToValidUTF8(text[:length], "") + "..."
	}
	return pgwire.Printable(text)
}

var (
	lateColumns = []string{
		"job", "insert_name", "source", "topic", "partition", "record_offset", "part", "record_time",
		"key", "payload", "header_keys", "header_values", "reason",
	}
	deadColumns = append(slices.Clip(lateColumns), "retry_at", "row_key", "superseded")
	// A letter that fails again keeps its place among the others, and its age.
	keptColumns = append(slices.Clip(deadColumns), "id", "set_aside_at", "transaction_id")
)

// deadLetter is a record that is set aside, with what a later try must know.
type deadLetter struct {
	ingest.Letter
	unit       int32  // in its INSERT's copies, if the table refused its row
	waits      bool   // the job is to try it again
	rowKey     *int64 // the hash of its row's key, if that is known
	superseded bool   // a later record has written that key
}

// writeLetters stores the records that the batch and the result tables have set aside.
func (s *Store) writeLetters(c *commit, copied []*passThrough) error {
	var late, dead []deadLetter
	failed := map[string][]deadLetter{} // by INSERT
	for _, letter := range c.batch.Letters {
		if letter.Late {
			late = append(late, deadLetter{Letter: letter})
		} else {
			failed[letter.Insert] = append(failed[letter.Insert], deadLetter{Letter: letter})
		}
	}
	for _, p := range copied {
		letters := failed[p.insert.Name]
		if err := s.findKeys(c, p, letters); err != nil {
			return err
		}
		refused := p.settle(c)
		if err := p.supersede(c, s.job.Name, letters, refused); err != nil {
			return err
		}
		dead = append(dead, mergeLetters(letters, refused)...)
	}
	if len(dead) > 0 {
		c.report.Reason = shorten(dead[len(dead)-1].Reason, maxReason)
	}
	if err := copyLetters(c, "late_events", lateColumns, late, s.lateRow); err != nil {
		return err
	}
	if len(c.replayed) > 0 {
		return copyLetters(c, "dead_letters", keptColumns, dead, s.keptRow)
	}
	return copyLetters(c, "dead_letters", deadColumns, dead, s.deadRow)
}

// mergeLetters puts two lists of letters in the order of their records, since a replay
// goes by their ids.
func mergeLetters(a, b []deadLetter) []deadLetter {
	merged := make([]deadLetter, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if follows(a[0].Origin, b[0].Origin) {
			a, b = b, a
		}
		merged = append(merged, a[0])
		a = a[1:]
	}
	return slices.Concat(merged, a, b)
}

func copyLetters(c *commit, table string, columns []string, letters []deadLetter, row func(*commit, deadLetter) []any) error {
	if len(letters) == 0 {
		return nil
	}
	rows := pgx.CopyFromSlice(len(letters), func(i int) ([]any, error) { return row(c, letters[i]), nil })
	return c.call(func(ctx context.Context) error {
		_, err := c.conn.CopyFrom(ctx, pgx.Identifier{"pgweir", table}, columns, rows)
		return err
	})
}

func (s *Store) lateRow(_ *commit, letter deadLetter) []any {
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
		s.job.Name, letter.Insert, letter.Source, letter.Topic, letter.Number, letter.Offset, letter.Part, sent,
		letter.Key, letter.Value, names, values, shorten(letter.Reason, maxReason),
	}
}

func (s *Store) deadRow(c *commit, letter deadLetter) []any {
	const firstWait = 100 * time.Millisecond
	var retryAt *time.Time
	if letter.waits {
		retryAt = new(c.batch.Cut.Add(firstWait))
		if stored := c.replayed[letter.Place]; stored != nil {
			retryAt = cmp.Or(stored.retryAt, retryAt)
		}
	}
	return append(s.lateRow(c, letter), retryAt, letter.rowKey, letter.superseded)
}

func (s *Store) keptRow(c *commit, letter deadLetter) []any {
	stored := c.replayed[letter.Place]
	if letter.rowKey == nil || stored.rowKey != nil && *stored.rowKey == *letter.rowKey {
		letter.rowKey = stored.rowKey
		letter.superseded = letter.superseded || stored.superseded
	}
	return append(s.deadRow(c, letter), stored.ID, stored.setAsideAt, stored.transaction)
}

// takeLetters deletes the dead letters that a batch has replayed, and reads what other
// commits may have changed in them. If one is gone, another replay has counted it.
func (s *Store) takeLetters(c *commit) error {
	if len(c.batch.Replayed) == 0 {
		return nil
	}
	var (
		id    int64
		state letterState
	)
	taken := map[int64]letterState{}
	err := c.query(fixed("delete letters"), []any{s.job.Name, c.batch.Replayed},
		[]any{&id, &state.setAsideAt, &state.retryAt, &state.rowKey, &state.superseded, &state.transaction}, func() { taken[id] = state })
	if err == nil && len(taken) != len(c.batch.Replayed) {
		return ErrStale
	}
	for _, letter := range c.replayed {
		letter.letterState = taken[letter.ID]
	}
	return err
}

// StoredLetter is a dead letter with its id.
type StoredLetter struct {
	ID int64
	ingest.Letter
	letterState
}

// letterState is what is read of a letter only under the job's lock.
type letterState struct {
	setAsideAt  time.Time
	retryAt     *time.Time
	rowKey      *int64
	superseded  bool
	transaction *uint32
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
func (s *Store) Letters(ctx context.Context, after, last int64) ([]StoredLetter, error) {
	return s.readLetters(ctx, fixed("read letters"), s.job.Name, after, last)
}

func (s *Store) readLetters(ctx context.Context, sql string, args ...any) (letters []StoredLetter, err error) {
	var (
		row           StoredLetter
		place         ingest.Place
		sent          *time.Time
		names, values [][]byte
	)
	err = s.link.use(ctx, func(tx *session) error {
		return tx.query(sql, args, []any{
			&row.ID, &row.Insert, &place.Source, &place.Topic, &place.Number, &row.Offset, &row.Part, &sent,
			&row.Key, &row.Value, &names, &values,
		}, func() {
			row.Place = new(place)
			row.Timestamp = -1
			row.Headers = nil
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
