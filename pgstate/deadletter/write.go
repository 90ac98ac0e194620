package deadletter

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/ingest"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
)

// The tables, in the schema pgweir.
const (
	deadTable = "dead_letters"
	lateTable = "late_events"
	keyTable  = "letter_keys"
)

var (
	lateColumns = []string{
		"job", "source", "topic", "partition", "record_offset", "part", "record_time", "key", "payload",
		"header_keys", "header_values", "insert_name", "reason", "other_inserts", "other_reasons",
	}
	deadColumns = append(slices.Clip(lateColumns), "id", "set_aside_at", "transaction_id", "retry_at", "waiting_inserts")
	keyColumns  = []string{"job", "letter_id", "insert_name", "row_key", "superseded"}
)

// Letter is a record that an INSERT has set aside, with what a later try must know.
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

// Write stores late events and dead letters. Each INSERT's must be in the order of their records.
func (w Writer) Write(tx *db.Tx, late, dead []Letter) error {
	if err := copyRows(tx, lateTable, lateColumns, group(late, w.Replayed), w.lateValues); err != nil {
		return err
	}
	// The untried letters go first, so that their rows keep the ids that their keys refer to.
	if untried := w.Replayed.untried(); len(untried) > 0 {
		dead = append(untried, dead...)
	}
	if len(dead) == 0 {
		return nil
	}
	rows := group(dead, w.Replayed)
	fresh, err := w.assignIDs(tx, rows)
	if err != nil {
		return err
	}
	if err := copyRows(tx, deadTable, deadColumns, rows, func(r *row) []any { return w.deadValues(r, fresh) }); err != nil {
		return err
	}
	return copyKeys(tx, w.Job, w.keysOf(rows))
}

// assignIDs gives each row an id, and returns the state of a letter that is new in this
// transaction. A letter that fails again keeps its id, and so its place among the others.
func (w Writer) assignIDs(tx *db.Tx, rows []*row) (fresh letterState, err error) {
	var unnumbered []*row
	kept := map[int64]bool{}
	for _, r := range rows {
		stored := w.Replayed[r.letters[0].Place]
		if stored == nil || kept[stored.ID] {
			unnumbered = append(unnumbered, r)
			continue
		}
		r.id = stored.ID
		kept[stored.ID] = true
	}
	if len(unnumbered) == 0 {
		return fresh, nil
	}
	var ids []int64
	err = tx.Query(reserveIDsSQL, []any{len(unnumbered)}, []any{&ids, &fresh.setAsideAt, &fresh.Transaction}, nil)
	for i, id := range ids {
		unnumbered[i].id = id
	}
	return fresh, err
}

func copyRows[Row any](tx *db.Tx, table string, columns []string, rows []Row, values func(Row) []any) error {
	if len(rows) == 0 {
		return nil
	}
	source := pgx.CopyFromSlice(len(rows), func(i int) ([]any, error) { return values(rows[i]), nil })
	return tx.Call(func(ctx context.Context) error {
		_, err := tx.Pgx.CopyFrom(ctx, pgx.Identifier{"pgweir", table}, columns, source)
		return err
	})
}

// lateValues returns the values of lateColumns.
func (w Writer) lateValues(r *row) []any {
	first := r.letters[0]
	var sent *time.Time
	if 0 <= first.Timestamp && first.Timestamp <= value.MaxTimestamp/1000 {
		sent = new(time.UnixMilli(first.Timestamp))
	}
	var names, values [][]byte
	for _, header := range first.Headers {
		names = append(names, header.Key)
		values = append(values, header.Value)
	}
	inserts, reasons := r.others()
	return []any{
		w.Job, first.Source, first.Topic, first.Number, first.Offset, first.Part, sent, first.Key, first.Value,
		names, values, first.Insert, db.Shorten(first.Reason, db.MaxReason), inserts, reasons,
	}
}

// others returns the INSERTs after the first, and those of their reasons that differ from its reason.
func (r *row) others() (inserts []string, reasons []*string) {
	others := r.letters[1:]
	for i, letter := range others {
		inserts = append(inserts, letter.Insert)
		if letter.Reason == r.letters[0].Reason {
			continue
		}
		if reasons == nil {
			reasons = make([]*string, len(others))
		}
		reasons[i] = new(db.Shorten(letter.Reason, db.MaxReason))
	}
	return inserts, reasons
}

// deadValues returns the values of deadColumns.
func (w Writer) deadValues(r *row, fresh letterState) []any {
	const firstWait = 100 * time.Millisecond
	state := fresh
	if stored := w.Replayed[r.letters[0].Place]; stored != nil {
		state = stored.letterState
	}
	var waiting []string
	for _, letter := range r.letters {
		if letter.Waits {
			waiting = append(waiting, letter.Insert)
		}
	}
	switch {
	case waiting == nil:
		state.retryAt = nil
	case state.retryAt == nil:
		state.retryAt = new(w.Cut.Add(firstWait))
	}
	return append(w.lateValues(r), r.id, state.setAsideAt, state.Transaction, state.retryAt, waiting)
}

// letterKey is a row of pgweir.letter_keys.
type letterKey struct {
	id         int64
	insert     string
	hash       int64
	superseded bool
}

// keysOf returns the keys to store. Those of untried letters are stored already.
func (w Writer) keysOf(rows []*row) (keys []letterKey) {
	for _, r := range rows {
		for _, letter := range r.letters {
			hash := letter.RowKey
			superseded := letter.Superseded
			stored := w.Replayed[letter.Place]
			if stored != nil && stored.untried {
				continue
			}
			// A replayed letter keeps what was known of its key, unless it has been mended to have another.
			if stored != nil && stored.RowKey != nil && (hash == nil || *hash == *stored.RowKey) {
				hash = stored.RowKey
				superseded = superseded || stored.Superseded
			}
			if hash != nil {
				keys = append(keys, letterKey{id: r.id, insert: letter.Insert, hash: *hash, superseded: superseded})
			}
		}
	}
	return keys
}

func copyKeys(tx *db.Tx, job string, keys []letterKey) error {
	return copyRows(tx, keyTable, keyColumns, keys, func(key letterKey) []any {
		return []any{job, key.id, key.insert, key.hash, key.superseded}
	})
}
