package pgstate

import (
	"context"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/ingest"
	"pgweir/pgstate/db"
	"pgweir/pgstate/trend"
)

// snapshot is the job as stored, read under its lock.
type snapshot struct {
	started   bool // its startup modes have been applied
	republish bool // its retained rows are to be published again
	troubled  bool // an instance has left a note of trouble
	tailed    bool // pgweir tail is listening

	watermark int64
	offsets   map[ingest.Place]*offset

	trends      trend.Trends
	totals      trend.Totals
	warnings    []string            // as the last commit worded them
	nullColumns map[string][]string // by source, those that have never had a value
}

// read takes a snapshot, gives the stages their stored time, and makes sure that
// the job is still the one that this process registered.
func (s *Store) read(tx *db.Tx, send func(*pgx.Batch) error) (*snapshot, error) {
	var (
		queries  pgx.Batch
		uuid     string
		revision int
	)
	stored := &snapshot{offsets: map[ingest.Place]*offset{}}
	queries.Queue(readJobSQL, s.job.Name, s.UUID().TailSlotPrefix()).Query(func(rows pgx.Rows) error {
		return db.ScanEach(rows, []any{&uuid, &revision, &stored.started, &stored.republish, &stored.troubled,
			(*db.WallTime)(&stored.watermark), &stored.tailed, &stored.trends, &stored.totals, &stored.warnings, &stored.nullColumns}, nil)
	})
	queries.Queue(readOffsetsSQL, s.job.Name).Query(stored.scanOffsets)
	err := s.readStages(tx, &queries, send)
	switch {
	case err != nil:
		return nil, err
	case uuid != s.uuid:
		return nil, db.Stopf("job %q has been reset; run it again to start afresh", s.job.Name)
	case revision != s.revision:
		return nil, db.Stopf("another instance has started an edited version of job %q; run this one with that file too", s.job.Name)
	}
	return stored, nil
}

// Look reports on the job without taking its lock. Like a commit, it fails if the job
// has been reset or edited.
func (s *Store) Look(ctx context.Context) (*Report, error) {
	report := &Report{}
	err := s.conn.Use(ctx, func(tx *db.Tx) error {
		stored, err := s.read(tx, tx.Send)
		if err == nil {
			report = &Report{Started: stored.started, Watermark: stored.watermark, Lag: stored.lag(), Progress: s.progress()}
			report.Failing, report.Lapsed = stored.trends.Warnings(s.job)
		}
		return err
	})
	return report, err
}

// Load reads the job as it was last committed, and returns a collector that goes
// on from there, with the cursors that it starts at.
func (s *Store) Load(ctx context.Context, claim Claim) (collector *ingest.Collector, own []ingest.Cursor, err error) {
	if s.conn.InTransaction() {
		s.conn.Close() // what an unfinished commit holds is dropped with the rest
	}
	err = s.conn.Locked(ctx, s.job.Name, func(tx *db.Tx) error {
		// The fence comes first: after a reset, the tables may be gone too.
		s.stages = nil
		if _, err := s.read(tx, tx.Send); err != nil {
			return err
		}
		if err := s.wire(tx); err != nil {
			return err
		}
		// A result table's column may have been given another type.
		if _, err := s.sinks.FitLedgers(tx, nil); err != nil {
			return err
		}
		if err := prepareCommits(tx); err != nil {
			return err
		}
		stored, err := s.read(tx, tx.Send)
		if err != nil {
			return err
		}
		var writes pgx.Batch
		own, err = s.claim(stored, claim, &writes)
		if err != nil {
			return err
		}
		if !stored.started && len(claim.Partitions) > 0 {
			writes.Queue(startJobSQL, s.job.Name)
		}
		return tx.Send(&writes)
	})
	if err != nil {
		return nil, nil, err
	}
	s.readOnly.Close()
	wiring := ingest.Wiring{
		Job: s.job, Tables: s.lookups.Tables, Log: s.log,
		NewEncoder: s.sinks.NewEncoder,
	}
	for _, stage := range s.stages {
		wiring.Operators = append(wiring.Operators, stage.Operator)
	}
	return ingest.NewCollector(wiring, own, s.progress()), own, nil
}
