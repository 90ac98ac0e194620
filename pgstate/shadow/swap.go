package shadow

import (
	"log/slog"
	"slices"
	"strings"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
	"pgweir/pgstate/result"
	"pgweir/pgstate/schema"
	"pgweir/windows"
)

// Written counts the rows that a swap has written to tables, and the records that it has sent.
type Written struct {
	Inserted, Updated, Deleted, Sent int64
}

// Swap makes the job's results equal to the shadow job's, and the shadow job's state the job's.
// The transaction must hold the job's lock, and go on to register the edited file.
func (r *Rebuild) Swap(tx *db.Tx, read TopicReader, log *slog.Logger) (written Written, err error) {
	if err := tx.LockToo(r.Shadow); err != nil {
		return written, err
	}
	shadow, err := schema.FindJob(tx, r.Shadow)
	if err != nil {
		return written, err
	}
	if err := tx.AllowLongWork(); err != nil {
		return written, err
	}
	relations, err := edit.Relations(tx, shadow.Prefix)
	if err != nil {
		return written, err
	}
	if err := r.replaceTables(tx, &written); err != nil {
		return written, err
	}
	for _, t := range r.targets {
		if t.sink.Topic == nil {
			continue
		}
		sender := &sender{Rebuild: r, target: t, tx: tx, read: read, log: log, ledger: t.ledgerAmong(relations)}
		if err := sender.sendDifference(); err != nil {
			return written, err
		}
		written.Sent += sender.sent
	}
	if err := r.Apply(tx, r.Shadow); err != nil {
		return written, err
	}
	if err := r.adoptState(tx, relations); err != nil {
		return written, err
	}
	return written, r.Discard(tx)
}

// ledgerAmong returns the quoted name of the sink's ledger, or "".
func (t *target) ledgerAmong(relations []edit.Relation) string {
	for _, relation := range relations {
		if relation.IsLedger() && slices.ContainsFunc(t.flows, func(flow *plan.Flow) bool { return flow.Stage != nil && flow.Stage.Number == relation.Number }) {
			return relation.Quoted()
		}
	}
	return ""
}

// adoptState gives the job the shadow job's tables, offsets, slots and set-aside records.
func (r *Rebuild) adoptState(tx *db.Tx, relations []edit.Relation) error {
	var script []string
	names := map[string]string{}
	for _, relation := range relations {
		// A view names its job, and is made again.
		if relation.IsView || slices.ContainsFunc(r.targets, func(t *target) bool { return t.isAppendOnly() && t.ledgerAmong(relations) == relation.Quoted() }) {
			script = append(script, relation.DropSQL())
			continue
		}
		names[relation.Name] = relation.NameFor(r.Prefix, relation.Number)
	}
	for _, t := range r.targets {
		if ledger := t.ledgerAmong(relations); ledger != "" && t.cut != nil {
			tx.Later("DELETE FROM " + ledger + " WHERE NOT " + t.originsAfterCut())
		}
	}
	if err := tx.Script(strings.Join(append(script, edit.RenameSQL(names)...), ";\n")); err != nil {
		return err
	}
	pinned := []string{}
	for _, source := range r.Sources() {
		if r.IsPinned(source.Name) {
			pinned = append(pinned, source.Name)
		}
	}
	job := r.Job.Name
	tx.Later(noteOtherLogsSQL, job, r.Shadow)
	tx.Later(dropReplacedSQL, job, r.Shadow, pinned)
	tx.Later(adoptRowsSQL, job, r.Shadow, pinned)
	tx.Later(adoptCountsSQL, job, r.Shadow, len(r.Recomputed) == len(r.Job.Inserts), r.Job.Settings.Zone.String())
	for _, t := range r.targets {
		r.queueSeal(tx, t)
	}
	return tx.Script("SELECT")
}

func (t *target) isAppendOnly() bool {
	return t.sink.Topic != nil && !t.sink.Topic.Upsert && !t.sink.Topic.Changes
}

// queueSeal makes the windows before a sink's cut final, as retention would, so that no later
// record or edit publishes them from what is left of their records.
func (r *Rebuild) queueSeal(tx *db.Tx, t *target) {
	if t.cut == nil {
		return
	}
	var windowed, last []int
	for _, stage := range r.Job.Stages {
		if stage.Insert.Sink == t.sink && stage.Window.Kind != windows.None {
			windowed = append(windowed, stage.Number)
		}
	}
	for _, flow := range t.flows {
		last = append(last, flow.Stage.Number)
	}
	tx.Later(sealSQL, r.Job.Name, windowed, last, db.WallTime(t.cut.lastEnd), t.cut.session)
}

// replaceTables makes each result table equal to its stand-in.
func (r *Rebuild) replaceTables(tx *db.Tx, written *Written) error {
	created, err := result.CreateMissing(tx, r.recomputedPart())
	if err != nil {
		return err
	}
	if err := edit.RecordCreated(tx, created); err != nil {
		return err
	}
	var differences []*tableDifference
	for _, t := range r.targets {
		if t.sink.Table == nil {
			continue
		}
		difference, err := r.prepareTable(tx, t)
		if err != nil {
			return err
		}
		differences = append(differences, difference)
	}
	if len(differences) == 0 {
		return nil
	}
	err = tx.Query(replaceRowsSQL.Render(differences), nil, []any{&written.Inserted, &written.Updated, &written.Deleted}, nil)
	for _, difference := range differences {
		if err == nil && difference.unkeyed != nil {
			err = difference.unkeyed.AddKey(tx)
		}
	}
	if db.HasCode(err, db.ClassData, db.ClassIntegrity, db.ClassRaised) {
		return db.Stopf("a result table refuses the new answer, so the old job stays as it is: %w; "+
			"mend that and run this again, which resumes the rebuild, or give it up with: pgweir abandon %s", err, r.Job.Name)
	}
	return err
}

// recomputedPart returns the job with only the sinks that are rebuilt.
func (r *Rebuild) recomputedPart() *plan.Job {
	part := *r.Job
	part.Sinks = nil
	for _, t := range r.targets {
		part.Sinks = append(part.Sinks, t.sink)
	}
	return &part
}
