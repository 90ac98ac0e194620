package pgstate

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/ingest"
	"pgweir/internal/sql/plan"
)

// snapshot is the job as stored, read under its lock.
type snapshot struct {
	started, republish, troubled, tailed bool

	watermark int64
	offsets   map[ingest.Place]*offset

	trends      trends
	nullColumns map[string][]string // by source, those that have never had a value
}

// read takes a snapshot, gives the stages their stored time, and makes sure that
// the job is still the one that this process registered.
func (s *Store) read(tx *session, send func(*pgx.Batch) error) (*snapshot, error) {
	var (
		queries  pgx.Batch
		uuid     string
		revision int
	)
	stored := &snapshot{offsets: map[ingest.Place]*offset{}}
	queries.Queue(fixed("read job"), s.job.Name, s.UUID().TailSlotPrefix()).Query(func(rows pgx.Rows) error {
		return scanEach(rows, []any{&uuid, &revision, &stored.started, &stored.republish, &stored.troubled,
			(*wall)(&stored.watermark), &stored.tailed, &stored.trends, &stored.nullColumns}, nil)
	})
	queries.Queue(fixed("read offsets"), s.job.Name).Query(stored.scanOffsets)
	switch err := s.readStages(tx, &queries, send); {
	case err != nil:
		return nil, err
	case uuid != s.uuid:
		return nil, stop("job %q has been reset; run it again to start afresh", s.job.Name)
	case revision != s.revision:
		return nil, stop("another instance has started an edited version of job %q; run this one with that file too", s.job.Name)
	}
	return stored, nil
}

// Look reports on the job without taking its lock. Like a commit, it fails if the job
// has been reset or edited.
func (s *Store) Look(ctx context.Context) (*Report, error) {
	report := &Report{}
	err := s.link.use(ctx, func(tx *session) error {
		stored, err := s.read(tx, tx.send)
		if err == nil {
			report = &Report{Started: stored.started, Watermark: stored.watermark, Lag: stored.lag(), Progress: s.progress()}
			report.Failing, report.Lapsed = stored.trends.warnings(s.job)
		}
		return err
	})
	return report, err
}

// Load reads the job as it was last committed, and returns a collector that goes
// on from there, with the cursors that it starts at.
func (s *Store) Load(ctx context.Context, claim Claim) (collector *ingest.Collector, own []ingest.Cursor, err error) {
	if s.link.conn != nil && s.link.conn.PgConn().TxStatus() != 'I' {
		s.link.close() // what an unfinished commit holds is dropped with the rest
	}
	err = s.link.locked(ctx, s.job.Name, func(tx *session) error {
		// The fence comes first: after a reset, the tables may be gone too.
		s.stages = nil
		if _, err := s.read(tx, tx.send); err != nil {
			return err
		}
		if err := s.wire(tx); err != nil {
			return err
		}
		// A result table's column may have been given another type.
		if _, err := s.fitLedgers(tx, nil); err != nil {
			return err
		}
		if err := tx.prepare(); err != nil {
			return err
		}
		stored, err := s.read(tx, tx.send)
		if err != nil {
			return err
		}
		var writes pgx.Batch
		if own, err = s.claim(stored, claim, &writes); err != nil {
			return err
		}
		if !stored.started && len(claim.Partitions) > 0 {
			writes.Queue(fixed("start job"), s.job.Name)
		}
		return tx.send(&writes)
	})
	if err != nil {
		return nil, nil, err
	}
	s.readOnly.close()
	wiring := ingest.Wiring{
		Job: s.job, Tables: s.lookups.tables, Log: s.log,
		NewEncoder: func(declared *plan.Sink) ingest.Encoder { return s.sinks[declared].newEncoder() },
	}
	for _, st := range s.stages {
		wiring.Operators = append(wiring.Operators, st.Operator)
	}
	return ingest.NewCollector(wiring, own, s.progress()), own, nil
}
