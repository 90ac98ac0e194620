package pgstate

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/dataflow"
	"pgweir/internal/sql/plan"
	"pgweir/migrations"
)

// Register brings the schema up to date, records the job or checks an edit of it,
// and creates the tables that are missing. If it refuses, nothing has changed.
func (s *Store) Register(ctx context.Context, acceptChange bool) error {
	if err := s.link.use(ctx, migrate); err != nil {
		return atStart(err)
	}
	return atStart(s.link.locked(ctx, s.job.Name, func(tx *session) error {
		change, storedFormat, err := s.compare(tx, acceptChange)
		if err != nil {
			return err
		}
		created, err := s.createResults(tx)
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
		emptied, err := s.fitLedgers(tx, created)
		if err != nil {
			return err
		}
		if err := s.describe(tx, change.Republish || reshaped || emptied || len(created) > 0); err != nil {
			return err
		}
		s.readOnly.close()
		return s.explainRerun(tx)
	}))
}

func migrate(tx *session) error {
	const oldest = 15
	version := tx.conn.PgConn().ParameterStatus("server_version")
	if major, err := strconv.Atoi(leadingDigits.FindString(version)); err == nil && major < oldest {
		return stop("the server runs Postgres %s, and pgweir needs %d or later", version, oldest)
	}
	if encoding := tx.conn.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" && encoding != "SQL_ASCII" {
		return stop("the database's encoding is %s, which can't hold every key; use a database created with ENCODING 'UTF8'", encoding)
	}
	timeout := strconv.FormatInt(tx.timeout.Milliseconds(), 10)
	if err := tx.script("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = " + timeout); err != nil {
		return err
	}
	if err := tx.call(func(ctx context.Context) error { return migrations.Apply(ctx, tx.conn) }); err != nil {
		return err
	}
	return tx.script("COMMIT")
}

var (
	leadingDigits = regexp.MustCompile(`^[0-9]+`)
	notInNames    = regexp.MustCompile(`[^a-z0-9]+`)
)

// prefixFor makes a job's name into the start of table names that need no quotes.
func prefixFor(name string) string {
	const maxLength = 36 // leaves room for a suffix in Postgres' 63 bytes
	prefix := strings.Trim(notInNames.ReplaceAllString(strings.ToLower(name), "_"), "_")
	if prefix == "" || leadingDigits.MatchString(prefix) {
		prefix = "job_" + prefix
	}
	return prefix[:min(len(prefix), maxLength)]
}

// compare finds the job's row or makes it, and says what an edit has changed. It
// also returns the format that the job's state is in.
func (s *Store) compare(tx *session, acceptChange bool) (change plan.Change, format int, err error) {
	var stored plan.Definition
	name, found := s.job.Name, false
	err = tx.query(fixed("find job"), []any{name}, []any{&s.uuid, &s.prefix, &stored, &s.revision}, func() { found = true })
	if err != nil {
		return change, 0, err
	}
	if !found {
		return change, plan.FormatVersion, tx.query(fixed("create job"), []any{name, prefixFor(name), s.job.Definition, s.job.Settings.Zone.String()},
			[]any{&s.uuid, &s.prefix, &s.revision}, nil)
	}
	change, err = s.job.Compare(stored)
	switch {
	case err != nil:
		return change, 0, &Stop{err}
	case change.Kind == plan.Unchanged && stored.Version == plan.FormatVersion:
		return change, stored.Version, nil
	case change.Kind == plan.Unchanged:
		s.log.Info("upgrading the job's stored state", "format", plan.FormatVersion)
		s.revision++ // which stops the instances of the older program
		return change, stored.Version, nil
	case change.Kind == plan.ChangedIdentity:
		return change, 0, stop("this is not the job that ran as %q before, so its state doesn't fit:\n%s\n"+
			"Run it under another name with --name and into another table, or forget the old job and empty its result tables with: pgweir reset %[1]s", name, change.Difference)
	case change.Kind == plan.ChangedBefore && !acceptChange:
		return change, 0, stop("job %q has been edited before its GROUP BY, so what it has counted was counted another way:\n%s\n"+
			"Add --accept-change to apply the edit from now on, or empty its result tables and start again with: pgweir reset %[1]s", name, change.Difference)
	}
	s.log.Info("the job has been edited", "republish", change.Republish, "difference", change.Difference)
	s.revision++
	return change, stored.Version, nil
}

// describe stores what people and status read about the job.
func (s *Store) describe(tx *session, republish bool) error {
	var batch pgx.Batch
	job := s.job
	batch.Queue(fixed("describe job"), job.Name, shorten(job.SQL, len(job.SQL)), shorten(job.Explain(), 1<<20),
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
		batch.Queue(fixed("describe source"), job.Name, source.Name, delay, columns, brokers, startupMode(source))
	}
	for _, sink := range s.sinks {
		if table, ok := sink.destination.(*resultTable); ok {
			found, err := readContents(tx, ident(table.schema, table.bare))
			if err != nil {
				return err
			}
			batch.Queue(fixed("describe result table"), job.Name, table.schema, table.bare, len(table.Keys) > 0, found == someRows)
		}
	}
	return tx.send(&batch)
}

// fitStages records the job's stages, and gives them their tables. It reports whether that
// has left results to be published again.
func (s *Store) fitStages(tx *session, storedFormat int, edited bool) (republish bool, err error) {
	var queries pgx.Batch
	for _, st := range s.stages {
		planned, window := st.Stage, st.Stage.Window
		var view *string
		if st.view() != nil {
			view = new(s.stageName(planned.Number, "open"))
		}
		queries.Queue(fixed("describe stage"), s.job.Name, planned.Number, planned.Insert.Name, planned.Sources,
			st.state.declared[0].bare, view, planned.Operator.Kind(&planned.Shape), millis(window.Size), millis(window.Step),
			millis(window.Offset), planned.Proctime, planned.OnUpdate, planned.Inherits, planned.Final)
	}
	if err := s.readStages(tx, &queries, tx.send); err != nil {
		return false, err
	}
	s.c = &commit{session: tx, report: &Report{}}
	defer func() { s.c = nil }()
	s.graph.Now = dataflow.Moment{Context: tx.ctx, Cut: time.Now()}
	return s.createState(s.c, storedFormat, edited)
}

func (s *Store) fitLedgers(tx *session, created map[*plan.Sink]bool) (republish bool, err error) {
	for _, declared := range s.job.Sinks {
		if ledger := s.sinks[declared].ledger; ledger != nil {
			emptied, err := ledger.create(tx, s.job.Name, created[declared])
			if err != nil {
				return false, err
			}
			republish = republish || emptied
		}
	}
	return republish, nil
}

// wire builds the job's sinks and stages over the tables as they are now.
func (s *Store) wire(tx *session) error {
	s.sinks, s.stages = map[*plan.Sink]*sink{}, nil
	for _, declared := range s.job.Sinks {
		sink, err := s.newSink(tx, declared)
		if err != nil {
			return err
		}
		s.sinks[declared] = sink
	}
	if err := s.lookups.open(tx.ctx, s.job); err != nil {
		return err
	}
	s.newGraph()
	return nil
}
