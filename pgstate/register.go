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
	"pgweir/pgstate/edit"
	"pgweir/pgstate/result"
	"pgweir/pgstate/schema"
	"pgweir/pgstate/sink"
)

// Registration says how to take an edit of the job.
type Registration struct {
	AcceptChange bool // take an edit before the GROUP BY, from now on
	AnyTopics    bool // let a source read other topics altogether
	// AwaitSent, if set, returns once the job's records are in Kafka. An edit that takes a Kafka
	// sink away waits for that, since nothing would send them afterwards.
	AwaitSent func() error
	// Rearrange, if set, fits what is stored to the job in place of Edit.Apply, whatever the edit.
	// Running instances then stop.
	Rearrange func(*db.Tx, *edit.Edit) error
}

// Register is RegisterWith for a job that only resumes.
func (s *Store) Register(ctx context.Context, acceptChange bool) error {
	return s.RegisterWith(ctx, Registration{AcceptChange: acceptChange})
}

// RegisterWith brings the schema up to date, records the job or takes an edit of it,
// and creates the tables that are missing. If it refuses, nothing has changed.
func (s *Store) RegisterWith(ctx context.Context, how Registration) error {
	if err := s.conn.Use(ctx, schema.Migrate); err != nil {
		return db.AtStart(err)
	}
	return db.AtStart(s.conn.Locked(ctx, s.job.Name, func(tx *db.Tx) error {
		change, err := s.identify(tx, how)
		if err != nil {
			return err
		}
		edited := s.revision != change.Revision
		created, widened, err := s.fitResultTables(tx, change, edited)
		if err != nil {
			return err
		}
		if err := s.wire(tx); err != nil {
			return err
		}
		reshaped, err := s.fitStages(tx, change.StoredFormat(), change.Republishes())
		if err != nil {
			return err
		}
		emptied, err := s.sinks.FitLedgers(tx, created)
		if err != nil {
			return err
		}
		if err := s.describe(tx, change.Republishes() || reshaped || emptied || widened || len(created) > 0); err != nil {
			return err
		}
		s.readOnly.Close()
		if s.Shadow != nil || how.Rearrange != nil {
			return nil
		}
		return s.explainRerun(tx)
	}))
}

// fitResultTables creates the result tables that are missing, and alters those that pgweir has
// created. It returns the sinks whose tables are new and empty, and whether any has gained a column.
func (s *Store) fitResultTables(tx *db.Tx, change *edit.Edit, edited bool) (created map[*plan.Sink]bool, widened bool, err error) {
	created, err = result.CreateMissing(tx, s.job)
	if err != nil {
		return nil, false, err
	}
	if err := edit.RecordCreated(tx, created); err != nil {
		return nil, false, err
	}
	widened, err = edit.AddMissingColumns(tx, s.job)
	if err != nil || !edited {
		return created, widened, err
	}
	return created, widened, change.FitTables(tx, created)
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

// identify finds the job's row or makes it, and takes an edit. It raises the store's revision above
// the stored one if running instances are to stop.
func (s *Store) identify(tx *db.Tx, how Registration) (*edit.Edit, error) {
	change, err := edit.Assess(tx, s.job, how.AnyTopics)
	if err != nil {
		return nil, err
	}
	if change == nil {
		return s.create(tx, how)
	}
	s.uuid = string(change.UUID)
	s.prefix = change.Prefix
	s.revision = change.Revision
	switch {
	case how.Rearrange != nil:
	case change.NeedsRebuild(how.AcceptChange):
		return nil, change.Refusal()
	case change.Kind != plan.Unchanged:
		s.log.Info("the job has been edited", "republish", change.Republish, "difference", change.Difference)
	case change.StoredFormat() < plan.FormatVersion:
		s.log.Info("upgrading the job's stored state", "format", plan.FormatVersion)
	default:
		change.Resume(s.job)
		return change, nil
	}
	s.revision++
	if change.DropsTopic() && how.AwaitSent != nil {
		if err := tx.KeepAlive(how.AwaitSent); err != nil {
			return nil, err
		}
	}
	if how.Rearrange != nil {
		err = how.Rearrange(tx, change)
	} else {
		err = change.Apply(tx, "")
	}
	change.Resume(s.job)
	return change, err
}

// create makes the row of a job that has not run, and returns an edit that changes nothing.
func (s *Store) create(tx *db.Tx, how Registration) (*edit.Edit, error) {
	name := s.job.Name
	wanted := how.Rearrange == nil
	if s.Shadow != nil {
		if err := tx.Query(isShadowSQL, []any{name}, []any{&wanted}, nil); err != nil {
			return nil, err
		}
	}
	if !wanted {
		return nil, db.Stopf("job %q has been reset; run it again to start afresh", name)
	}
	args := []any{name, prefixFor(name), s.job.Definition, s.job.Settings.Zone.String()}
	err := tx.Query(createJobSQL, args, []any{&s.uuid, &s.prefix, &s.revision}, nil)
	return &edit.Edit{Job: s.job, Revision: s.revision, Definition: s.job.Definition}, err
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
			stage.state.MainTable(), view, planned.Operator.Kind(&planned.Shape), db.Interval(window.Size), db.Interval(window.Step),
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
