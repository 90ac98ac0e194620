package pgstate

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/ingest"
	"pgweir/windows"
)

// Rows and records that were refused for want of a partition or of another row are tried
// again by the job. Each has a time for that, which moves on by half of its wait so far.

// retryScope is which refused rows a commit tries again.
type retryScope struct {
	all     bool // whatever they were refused for
	waiting bool // all that wait, due or not
}

// queueWaiting adds to the fence a look at what waits. It writes nothing.
func (s *Store) queueWaiting(c *commit, queries *pgx.Batch) {
	queries.Queue(fixed("read waiting"), s.job.Name).QueryRow(func(row pgx.Row) error {
		var lettersDue, keyedLetters bool
		err := row.Scan(&c.rowsDue, &lettersDue, &keyedLetters)
		for _, sink := range s.sinks {
			sink.lettersDue = lettersDue
			sink.keyedLetters = keyedLetters
		}
		return err
	})
}

// LettersDue reports whether the last commit saw dead letters that are to be tried again.
func (s *Store) LettersDue() bool {
	for _, sink := range s.sinks {
		if sink.lettersDue {
			return true
		}
	}
	return false
}

// ClaimLetters returns the next few megabytes of the waiting dead letters with ids after
// one: those that are due, or all. It puts off their next try, so that other instances
// leave them alone.
func (s *Store) ClaimLetters(ctx context.Context, after int64, all bool) ([]StoredLetter, error) {
	return s.readLetters(ctx, fixed("claim letters"), s.job.Name, after, all)
}

// CommitReplay commits a batch that was made from some of these letters. With waiting,
// it also tries every refused row that waits.
func (s *Store) CommitReplay(ctx context.Context, b *ingest.Batch, letters []StoredLetter, waiting bool) (*Report, error) {
	c := &commit{batch: b, replayed: map[*ingest.Place]*StoredLetter{}, scope: retryScope{all: b.Retry, waiting: waiting}}
	for i := range letters {
		c.replayed[letters[i].Place] = &letters[i]
	}
	return s.run(ctx, c)
}

// retry tries refused rows again.
func (st *stage) retry(c *commit) error {
	if _, err := c.exec(fixed("read refusals"), st.store.job.Name, st.Stage.Number, c.scope.all, c.scope.waiting); err != nil {
		return err
	}
	// A row that is refused again is no news.
	defer func(refused int64) { c.report.Refused = refused }(c.report.Refused)
	var (
		refused []origin
		since   []mark
	)
	return c.fetch("refusals", func(fields [][]byte) {
		span := windows.Span{Start: unstamp(fields[0]), End: unstamp(fields[1])}
		refused = append(refused, origin{Span: span, Hash: bigintType.Decode(fields[2]).Int(), Stage: st.Stage.Number})
		since = append(since, mark(unstamp(fields[3])))
	}, func() error {
		if len(refused) == 0 {
			return nil
		}
		columns := columnsOf(refused)
		if err := st.Retry(refused); err != nil {
			return err
		}
		// A row that is refused again has been stored anew, and must not start its wait again.
		_, err := c.exec(fixed("put off refusals"), st.store.job.Name, columns.stages, columns.starts, columns.ends, columns.hashes, since)
		refused = refused[:0]
		since = since[:0]
		return err
	})
}
