package pgstate

import (
	"context"

	"pgweir/internal/ingest"
	"pgweir/pgstate/db"
	"pgweir/pgstate/deadletter"
	"pgweir/pgstate/sink"
)

// Backlog returns the id of the job's newest dead letter, and how many refused rows
// it has.
func (s *Store) Backlog(ctx context.Context) (lastLetter, refusedRows int64, err error) {
	err = s.conn.Use(ctx, func(tx *db.Tx) error {
		if err := tx.Query(lastLetterSQL, []any{s.job.Name}, []any{&lastLetter}, nil); err != nil {
			return err
		}
		return tx.Query(countRefusalsSQL, []any{s.job.Name}, []any{&refusedRows}, nil)
	})
	return lastLetter, refusedRows, err
}

// Letters returns the next few megabytes of the dead letters with ids in (after, last].
func (s *Store) Letters(ctx context.Context, after, last int64) ([]deadletter.Stored, error) {
	return deadletter.Read(ctx, s.conn, s.job.Name, after, last)
}

// ClaimLetters returns the next few megabytes of the waiting dead letters with ids after
// one: those that are due, or all. It puts off their next try, so that other instances
// leave them alone.
func (s *Store) ClaimLetters(ctx context.Context, after int64, all bool) ([]deadletter.Stored, error) {
	return deadletter.Claim(ctx, s.conn, s.job.Name, after, all)
}

// CommitReplay commits a batch that was made from some of these letters. With waiting,
// it also tries every refused row that waits.
func (s *Store) CommitReplay(ctx context.Context, b *ingest.Batch, letters []deadletter.Stored, waiting bool) (*Report, error) {
	commit := &openCommit{batch: b, replayed: deadletter.Replayed{}, scope: sink.RetryScope{All: b.Retry, Waiting: waiting}}
	for i := range letters {
		commit.replayed[letters[i].Place] = &letters[i]
	}
	return s.run(ctx, commit)
}

// LettersDue reports whether the last commit saw dead letters that are to be tried again.
func (s *Store) LettersDue() bool { return s.lettersDue }

// writeLetters stores the records that the batch and the result tables have set aside.
func (s *Store) writeLetters(commit *openCommit, copied []*sink.PassThrough) error {
	var late []deadletter.Letter
	byInsert := map[string][]deadletter.Letter{}
	for _, letter := range commit.batch.Letters {
		if letter.Late {
			late = append(late, deadletter.Letter{Letter: letter})
		} else {
			byInsert[letter.Insert] = append(byInsert[letter.Insert], deadletter.Letter{Letter: letter})
		}
	}
	for _, pass := range copied {
		before := *commit.report
		letters, err := pass.DeadLetters(commit.sinks, byInsert[pass.Insert.Name])
		if err != nil {
			return err
		}
		commit.credit(pass.Insert, &before)
		byInsert[pass.Insert.Name] = letters
	}
	// A row names its INSERTs in the plan's order, whatever order their sinks were written in.
	dead := make([]deadletter.Letter, 0, len(commit.batch.Letters)-len(late))
	for _, insert := range s.job.Inserts {
		dead = append(dead, byInsert[insert.Name]...)
	}
	if len(dead) > 0 {
		commit.report.Reason = db.Shorten(dead[len(dead)-1].Reason, db.MaxReason)
	}
	writer := deadletter.Writer{Job: s.job.Name, Cut: commit.batch.Cut, Replayed: commit.replayed}
	return writer.Write(commit.Tx, late, dead)
}
