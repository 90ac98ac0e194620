package deadletter

import (
	"context"
	"time"

	"pgweir/internal/ingest"
	"pgweir/internal/source"
	"pgweir/pgstate/db"
)

// Take deletes the dead letters that a batch has replayed, and reads what other
// commits may have changed in them. It reports whether all were there: if one is gone,
// another replay has counted it.
func Take(tx *db.Tx, job string, ids []int64, replayed Replayed) (all bool, err error) {
	if len(ids) == 0 {
		return true, nil
	}
	var (
		id    int64
		state letterState
	)
	taken := map[int64]letterState{}
	err = tx.Query(deleteLettersSQL, []any{job, ids},
		[]any{&id, &state.setAsideAt, &state.retryAt, &state.RowKey, &state.Superseded, &state.Transaction}, func() { taken[id] = state })
	if err == nil && len(taken) != len(ids) {
		return false, nil
	}
	for _, letter := range replayed {
		letter.letterState = taken[letter.ID]
	}
	return true, err
}

// Stored is a dead letter with its id.
type Stored struct {
	ID int64
	ingest.Letter
	letterState
}

// letterState is what is read of a letter only under the job's lock.
type letterState struct {
	setAsideAt  time.Time
	retryAt     *time.Time
	RowKey      *int64
	Superseded  bool
	Transaction *uint32
}

// Replayed holds the letters that a batch was made from. Each has a Place of its
// own, by which the batch's records lead back to it.
type Replayed map[*ingest.Place]*Stored

// Read returns the next few megabytes of a job's dead letters with ids in (after, last].
func Read(ctx context.Context, conn *db.Conn, job string, after, last int64) ([]Stored, error) {
	return readLetters(ctx, conn, readLettersSQL, job, after, last)
}

// Claim returns the next few megabytes of a job's waiting letters, and puts off their next try.
func Claim(ctx context.Context, conn *db.Conn, job string, after int64, all bool) ([]Stored, error) {
	return readLetters(ctx, conn, claimLettersSQL, job, after, all)
}

func readLetters(ctx context.Context, conn *db.Conn, sql string, args ...any) (letters []Stored, err error) {
	var (
		row           Stored
		place         ingest.Place
		sent          *time.Time
		names, values [][]byte
	)
	err = conn.Use(ctx, func(tx *db.Tx) error {
		return tx.Query(sql, args, []any{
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
