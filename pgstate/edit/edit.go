// Package edit fits what a job has stored to an edited job file. It tells how far an edit reaches,
// and where the state still holds, moves it to the names and numbers that the new plan has for it.
// All of that happens in the transaction that registers the file.
package edit

import (
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/replication/outbox"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/windows"
)

// Edit is how a job file differs from the stored job of its name.
type Edit struct {
	plan.Change
	Job *plan.Job

	// These describe the stored job.
	UUID       outbox.Job
	Prefix     string
	Revision   int
	Definition plan.Definition
	Watermark  int64
	Stages     []Stage

	// Obstacles says why INSERTs can't go on although their definitions would let them.
	Obstacles []string
	// Recomputed names the INSERTs whose state a rebuild replaces.
	Recomputed map[string]bool

	continues map[*plan.Stage]Stage
}

// Stage is a row of pgweir.stages.
type Stage struct {
	Number                        int
	Insert, Kind                  string
	Sources                       []string
	Size, Offset                  int64 // of its windows
	Inherits, OnUpdate            bool
	Watermark, Published, LastEnd int64
	ExpiredUntil                  int64 // retention has deleted no state of later times
}

// Assess compares a job with the stored one, and returns nil if there is none. With anyTopics, a
// source may read other topics altogether. It writes nothing.
func Assess(tx *db.Tx, job *plan.Job, anyTopics bool) (*Edit, error) {
	e := &Edit{Job: job, continues: map[*plan.Stage]Stage{}}
	targets := []any{&e.UUID, &e.Prefix, &e.Definition, &e.Revision, (*db.WallTime)(&e.Watermark)}
	if err := tx.Query(findJobSQL, []any{job.Name}, targets, nil); err != nil || e.UUID == "" {
		return nil, err
	}
	compared := e.Definition
	if anyTopics {
		compared = job.WithTopics(compared)
	}
	var err error
	e.Change, err = job.Compare(compared)
	if err != nil {
		return nil, &db.Stop{Err: err}
	}
	if err := e.readStages(tx); err != nil || e.Kind == plan.Unchanged {
		return e, err
	}
	if !e.Definition.HasRows() {
		e.checkFirstFormat()
		return e, nil
	}
	for _, change := range e.Inserts {
		if err := e.checkInsert(tx, change); err != nil {
			return nil, err
		}
	}
	e.Sum()
	return e, nil
}

func (e *Edit) readStages(tx *db.Tx) error {
	var row Stage
	targets := []any{
		&row.Number, &row.Insert, &row.Kind, &row.Sources, &row.Size, &row.Offset, &row.Inherits, &row.OnUpdate,
		(*db.WallTime)(&row.Watermark), (*db.WallTime)(&row.Published), (*db.WallTime)(&row.LastEnd), (*db.WallTime)(&row.ExpiredUntil),
	}
	return tx.Query(readStagesSQL, []any{e.Job.Name}, targets, func() { e.Stages = append(e.Stages, row) })
}

// HasWindows reports whether the stage has windows of its own.
func (s Stage) HasWindows() bool { return !s.Inherits && s.Size > 0 }

// Closed is the last window end that the stage's watermark has passed.
func (s Stage) Closed() int64 { return windows.Closed(s.Watermark) }

// checkFirstFormat lets the INSERTs of a job in stored format 1 go on only if nothing has to move.
func (e *Edit) checkFirstFormat() {
	moves := len(e.Stored) != len(e.Inserts) || slices.ContainsFunc(e.Inserts, func(change *plan.InsertChange) bool {
		return change.Was == nil || change.Was.Name != change.Insert.Name || change.Narrowed || change.Moved || change.Rekeyed
	})
	for old, name := range e.SourceNames {
		moves = moves || old != name
	}
	if !moves {
		return
	}
	for _, change := range e.Inserts {
		change.Kind = plan.ChangedIdentity
	}
	e.Obstacles = []string{"an earlier pgweir stored the job's state; run the file as it was once, to have that upgraded"}
	e.Sum()
}

// checkInsert looks whether what is stored lets an INSERT go on.
func (e *Edit) checkInsert(tx *db.Tx, change *plan.InsertChange) (err error) {
	if change.Was == nil {
		return nil
	}
	var obstacle string
	if !e.matchStages(change) {
		obstacle = "its stages are not those that are stored"
	}
	if obstacle == "" && change.Narrowed {
		obstacle, err = e.checkNarrowing(tx, change.Insert)
	}
	if obstacle == "" && err == nil && change.Rekeyed {
		obstacle, err = e.checkKey(tx, change)
	}
	if obstacle == "" && err == nil && change.Moved {
		obstacle, err = e.checkMove(tx, change)
	}
	if obstacle != "" {
		change.Kind = plan.ChangedIdentity
		e.Obstacles = append(e.Obstacles, fmt.Sprintf("INSERT INTO %s: %s", change.Insert.Name, obstacle))
	}
	return err
}

// matchStages finds the stored stage that each of an INSERT's stages continues.
func (e *Edit) matchStages(change *plan.InsertChange) bool {
	stored := slices.DeleteFunc(slices.Clone(e.Stages), func(stage Stage) bool { return stage.Insert != change.Was.Name })
	for _, stage := range e.stagesOf(change.Insert) {
		found := slices.IndexFunc(stored, func(old Stage) bool {
			sources := make([]string, len(old.Sources))
			for i, name := range old.Sources {
				sources[i] = e.SourceNames[name]
			}
			return old.Kind == stage.Operator.Kind(&stage.Shape) && slices.Equal(sorted(sources), sorted(stage.Sources))
		})
		if found < 0 {
			return false
		}
		e.continues[stage] = stored[found]
		stored = slices.Delete(stored, found, found+1)
	}
	return len(stored) == 0
}

func sorted(names []string) []string { return slices.Sorted(slices.Values(names)) }

// stagesOf lists an INSERT's stages by their numbers.
func (e *Edit) stagesOf(insert *plan.Insert) []*plan.Stage {
	stages := slices.DeleteFunc(slices.Clone(e.Job.Stages), func(stage *plan.Stage) bool { return stage.Insert != insert })
	slices.SortFunc(stages, func(a, b *plan.Stage) int { return a.Number - b.Number })
	return stages
}

// kept lists the INSERTs that go on with their state.
func (e *Edit) kept() []*plan.InsertChange {
	return slices.DeleteFunc(slices.Clone(e.Inserts), func(change *plan.InsertChange) bool {
		return change.Was == nil || e.Recomputed[change.Insert.Name]
	})
}

// Republishes reports whether an INSERT that goes on must publish its retained rows again.
func (e *Edit) Republishes() bool {
	return slices.ContainsFunc(e.kept(), func(change *plan.InsertChange) bool { return change.Republish })
}

// StoredFormat returns the format that the job's state is in. A rebuild leaves none in the first.
func (e *Edit) StoredFormat() int {
	if e.Recomputed != nil && !e.Definition.HasRows() {
		return plan.FormatVersion
	}
	return e.Definition.Version
}

// NeedsRebuild reports whether the job can't simply resume.
func (e *Edit) NeedsRebuild(acceptChange bool) bool {
	return e.Kind == plan.ChangedIdentity || e.Kind == plan.ChangedBefore && !acceptChange
}

// Explain returns the lines that differ, and the obstacles.
func (e *Edit) Explain() string {
	return strings.Join(append([]string{e.Difference}, e.Obstacles...), "\n")
}

// Refusal returns the error for an edit that needs a rebuild.
func (e *Edit) Refusal() error {
	const rebuild = "Add --rebuild to compute the edited job from its sources, while the old one goes on serving"
	if e.Kind == plan.ChangedBefore {
		return db.Stopf("job %q has been edited before its GROUP BY, so what it has counted was counted another way:\n%s\n"+
			"%s, or --accept-change to apply the edit from now on", e.Job.Name, e.Explain(), rebuild)
	}
	return db.Stopf("this is not the job that ran as %q before, so its state doesn't fit:\n%s\n"+
		"%s. Or run it under another name with --name and into another table, or forget the old job and empty its result tables with: pgweir reset %[1]s",
		e.Job.Name, e.Explain(), rebuild)
}

// Resume has a job take over what it must go on doing as the stored one did. The job is the
// edited one, or the part of it that a rebuild computes.
func (e *Edit) Resume(job *plan.Job) {
	stored := e.Definition
	stored.RowColumns = map[string][]string{}
	keptSources := e.KeptSources()
	for old, columns := range e.Definition.RowColumns {
		if name := e.SourceNames[old]; e.Recomputed == nil || keptSources[name] {
			stored.RowColumns[name] = columns
		}
	}
	if e.Recomputed != nil { // a rebuild leaves no INSERT that has inherited rows
		stored.Version = plan.FormatVersion
		stored.InheritsRows = false
	}
	job.Resume(stored)
}

// KeptSources returns the names of the sources that INSERTs read which go on with their state.
func (e *Edit) KeptSources() map[string]bool {
	names := map[string]bool{}
	for _, change := range e.kept() {
		for _, source := range e.Job.SourcesOf(change.Insert) {
			names[source.Name] = true
		}
	}
	return names
}

// DropsTopic reports whether the stored job writes a Kafka topic that the edited one doesn't.
func (e *Edit) DropsTopic() bool {
	return slices.ContainsFunc(e.Stored, func(old *plan.StoredInsert) bool {
		return old.Topic() != "" && !slices.ContainsFunc(e.Job.Sinks, func(sink *plan.Sink) bool { return sink.Topic != nil && sink.Topic.Topic == old.Topic() })
	})
}

// Apply moves the state of the INSERTs that go on to where the edited job looks for it, and
// deletes the rest. In a rebuild, shadow names the job that has read the records again.
func (e *Edit) Apply(tx *db.Tx, shadow string) error {
	if err := tx.AllowLongWork(); err != nil {
		return err
	}
	if e.Kind != plan.Unchanged && e.Definition.HasRows() || e.Recomputed != nil {
		if err := e.moveStages(tx); err != nil {
			return err
		}
	}
	if err := e.narrow(tx); err != nil {
		return err
	}
	if err := e.relabelLetters(tx, shadow); err != nil {
		return err
	}
	if err := e.moveTotals(tx, shadow); err != nil {
		return err
	}
	return e.moveSources(tx)
}
