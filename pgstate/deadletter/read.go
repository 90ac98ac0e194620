package deadletter

import (
	"context"
	"time"

	"pgweir/internal/ingest"
	"pgweir/internal/source"
	"pgweir/pgstate/db"
)

// Stored is a dead letter of one INSERT, with the id that all letters of its record share.
type Stored struct {
	ID int64
	ingest.Letter
	letterState
}

// letterState is what is read of a letter only under the job's lock.
type letterState struct {
	setAsideAt  time.Time
	retryAt     *time.Time
	waits       bool
	RowKey      *int64
	Superseded  bool
	Transaction *uint32
	// untried is set if the batch has tried the record only in other INSERTs.
	untried bool
}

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
		letter        Stored
		inserts       []string
		place         ingest.Place
		sent          *time.Time
		names, values [][]byte
	)
	err = conn.Use(ctx, func(tx *db.Tx) error {
		return tx.Query(sql, args, []any{
			&letter.ID, &place.Source, &place.Topic, &place.Number, &letter.Offset, &letter.Part, &sent,
			&letter.Key, &letter.Value, &names, &values, &inserts,
		}, func() {
			letter.Timestamp = -1
			letter.Headers = nil
			if sent != nil {
				letter.Timestamp = sent.UnixMilli()
			}
			for i := range min(len(names), len(values)) {
				letter.Headers = append(letter.Headers, source.Header{Key: names[i], Value: values[i]})
			}
			for _, insert := range inserts {
				letter.Insert = insert
				letter.Place = new(place)
				letters = append(letters, letter)
			}
		})
	})
	return letters, err
}
