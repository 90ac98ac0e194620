package pgstate

import (
	"context"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/dataflow"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/result"
	"pgweir/pgstate/schema"
	"pgweir/pgstate/sink"
)

// Register brings the schema up to date, records the job or checks an edit of it,
// and creates the tables that are missing. If it refuses, nothing has changed.
func (s *Store) Register(ctx context.Context, acceptChange bool) error {
	if err := s.conn.Use(ctx, schema.Migrate); err != nil {
		return db.AtStart(err)
	}
	return db.AtStart(s.conn.Locked(ctx, s.job.Name, func(tx *db.Tx) error {
		change, storedFormat, err := s.compare(tx, acceptChange)
		if err != nil {
			return err
		}
		created, err := result.CreateMissing(tx, s.job)
		if err != nil {
			return err
		}
		if err := s.wire(tx); err != nil {
			return err
		}
		reshaped, err := s.fitStages(tx, storedFormat, change.Republish)
		if err != nil {
			return err
		}
		emptied, err := s.sinks.FitLedgers(tx, created)
		if err != nil {
			return err
		}
		if err := s.describe(tx, change.Republish || reshaped || emptied || len(created) > 0); err != nil {
			return err
		}
		s.readOnly.Close()
		return s.explainRerun(tx)
	}))
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// prefixFor makes a job's name into the start of table names that need no quotes.
func prefixFor(name string) string {
	const maxLength = 36 // leaves room for a suffix in Postgres' 63 bytes
	prefix := strings.Trim(notInNames.ReplaceAllString(strings.ToLower(name), "_"), "_")
	if prefix == "" || unicode.IsDigit(rune(prefix[0])) {
		prefix = "job_" + prefix
	}
	return prefix[:min(len(prefix), maxLength)]
}

// compare finds the job's row or makes it, and says what an edit has changed. It
// also returns the format that the job's state is in.
func (s *Store) compare(tx *db.Tx, acceptChange bool) (change plan.Change, format int, err error) {
	var stored plan.Definition
	name := s.job.Name
	found := false
	err = tx.Query(findJobSQL, []any{name}, []any{&s.uuid, &s.prefix, &stored, &s.revision}, func() { found = true })
	if err != nil {
		return change, 0, err
	}
	if !found {
		return change, plan.FormatVersion, tx.Query(createJobSQL, []any{name, prefixFor(name), s.job.Definition, s.job.Settings.Zone.String()},
			[]any{&s.uuid, &s.prefix, &s.revision}, nil)
	}
	s.job.Resume(stored)
	change, err = s.job.Compare(stored)
	switch {
	case err != nil:
		return change, 0, &db.Stop{Err: err}
	case change.Kind == plan.Unchanged && stored.Version == plan.FormatVersion:
		return change, stored.Version, nil
	case change.Kind == plan.Unchanged:
		s.log.Info("upgrading the job's stored state", "format", plan.FormatVersion)
		s.revision++ // which stops the instances of the older program
		return change, stored.Version, nil
	case change.Kind == plan.ChangedIdentity:
		return change, 0, db.Stopf("this is not the job that ran as %q before, so its state doesn't fit:\n%s\n"+
			"Run it under another name with --name and into another table, or forget the old job and empty its result tables with: pgweir reset %[1]s", name, change.Difference)
	case change.Kind == plan.ChangedBefore && !acceptChange:
		return change, 0, db.Stopf("job %q has been edited before its GROUP BY, so what it has counted was counted another way:\n%s\n"+
			"Add --accept-change to apply the edit from now on, or empty its result tables and start again with: pgweir reset %[1]s", name, change.Difference)
	}
	s.log.Info("the job has been edited", "republish", change.Republish, "difference", change.Difference)
	s.revision++
	return change, stored.Version, nil
}

// describe stores what people and status read about the job.
func (s *Store) describe(tx *db.Tx, republish bool) error {
	var batch pgx.Batch
	job := s.job
	batch.Queue(describeJobSQL, job.Name, db.Shorten(job.SQL, len(job.SQL)), db.Shorten(job.Explain(), 1<<20),
		job.Definition, s.revision, job.Settings.IdleTimeout, republish)
	for _, source := range job.Sources {
		var delay *time.Duration
		if source.Time != nil {
			delay = &source.Delay
		}
		columns := []string{}
		for _, column := range source.Schema.Columns {
			columns = append(columns, column.Name)
		}
		brokers := []string{}
		if source.Kafka != nil {
			brokers = source.Kafka.Brokers
		}
		batch.Queue(describeSourceSQL, job.Name, source.Name, delay, columns, brokers, startupMode(source))
	}
	if err := s.sinks.QueueRecords(tx, &batch); err != nil {
		return err
	}
	return tx.Send(&batch)
}

// fitStages records the job's stages, and gives them their tables. It reports whether that
// has left results to be published again.
func (s *Store) fitStages(tx *db.Tx, storedFormat int, edited bool) (republish bool, err error) {
	var queries pgx.Batch
	for _, stage := range s.stages {
		planned := stage.Stage
		window := stage.Stage.Window
		var view *string
		if shown := stage.state.View(); shown != nil {
			view = &shown.BareName
		}
		queries.Queue(describeStageSQL, s.job.Name, planned.Number, planned.Insert.Name, planned.Sources,
			stage.state.Relations()[0].BareName, view, planned.Operator.Kind(&planned.Shape), db.Interval(window.Size), db.Interval(window.Step),
			db.Interval(window.Offset), planned.Proctime, planned.OnUpdate, planned.Inherits, planned.Final, window.Kind.String())
	}
	if err := s.readStages(tx, &queries, tx.Send); err != nil {
		return false, err
	}
	commit := &openCommit{report: &Report{}}
	s.enter(commit, tx)
	defer s.leave()
	s.graph.Now = dataflow.Moment{Context: tx.Context, Cut: time.Now()}
	return s.createState(commit, storedFormat, edited)
}

// wire builds the job's sinks and stages over the tables as they are now.
func (s *Store) wire(tx *db.Tx) error {
	s.stages = nil
	s.lettersDue = false
	sinks, err := sink.Open(tx, s.job, s.UUID(), s.prefix, s.log)
	if err != nil {
		return err
	}
	s.sinks = sinks
	if err := s.lookups.Open(tx.Context, s.job); err != nil {
		return err
	}
	s.newGraph()
	return nil
}
