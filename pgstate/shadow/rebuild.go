// Package shadow is Postgres' side of a rebuild. The edited INSERTs run as a job of their own, the
// shadow job, which writes into tables in the schema pgweir while the old job goes on. One
// transaction then makes the real results equal to the shadow job's, and gives its state to the job.
package shadow

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate"
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
	"pgweir/pgstate/reset"
	"pgweir/windows"
)

// Rebuild is the computing again of some of an edited job's INSERTs.
type Rebuild struct {
	*edit.Edit
	// Shadow is the shadow job's name; "" until the rebuild has begun or been resumed.
	Shadow string
	// Losses has an entry for each source that no longer holds all that the job has read.
	Losses map[string]Loss

	targets []*target
}

// Loss says which of a source's records are gone.
type Loss struct {
	Until  int64  `json:"until"` // the latest event time that they may have had; windows.MaxTime for any
	Reason string `json:"reason"`
}

// Plan decides which INSERTs an edit has computed again, and how their sinks are brought up to
// date. It writes nothing.
func Plan(tx *db.Tx, change *edit.Edit, acceptChange bool) (*Rebuild, error) {
	r := &Rebuild{Edit: change, Losses: map[string]Loss{}}
	r.chooseInserts(acceptChange)
	for position, sink := range r.Job.Sinks {
		if !slices.ContainsFunc(r.Job.Inserts, func(insert *plan.Insert) bool { return insert.Sink == sink && r.Recomputed[insert.Name] }) {
			continue
		}
		target, err := r.newTarget(tx, sink, position)
		if err != nil {
			return nil, err
		}
		r.targets = append(r.targets, target)
	}
	return r, nil
}

// chooseInserts takes the INSERTs whose state doesn't fit, and those that can't be parted from them.
func (r *Rebuild) chooseInserts(acceptChange bool) {
	r.Recomputed = map[string]bool{}
	for _, change := range r.Inserts {
		readsChanges := slices.ContainsFunc(r.Job.SourcesOf(change.Insert), func(source *plan.Source) bool { return source.Retracts })
		if change.Kind == plan.ChangedIdentity || change.Kind == plan.ChangedBefore && !acceptChange ||
			!r.Definition.HasRows() || r.Definition.InheritsRows && readsChanges {
			r.Recomputed[change.Insert.Name] = true
		}
	}
	for grown := true; grown; {
		grown = false
		for _, insert := range r.Job.Inserts {
			tied := func(other *plan.Insert) bool { return r.Recomputed[other.Name] && r.inseparable(insert, other) }
			if !r.Recomputed[insert.Name] && slices.ContainsFunc(r.Job.Inserts, tied) {
				r.Recomputed[insert.Name] = true
				grown = true
			}
		}
	}
}

// inseparable reports whether two INSERTs write one sink, whose rows can't be told apart, or read
// a source that can't be read again up to a chosen offset.
func (r *Rebuild) inseparable(a, b *plan.Insert) bool {
	return a.Sink == b.Sink || slices.ContainsFunc(r.Job.SourcesOf(a), func(source *plan.Source) bool {
		return source.Kafka == nil && slices.Contains(r.Job.SourcesOf(b), source)
	})
}

// InsertNames lists the INSERTs that are computed again.
func (r *Rebuild) InsertNames() []string { return slices.Sorted(maps.Keys(r.Recomputed)) }

// Sources lists the sources that are read again.
func (r *Rebuild) Sources() []*plan.Source {
	return slices.DeleteFunc(slices.Clone(r.Job.Sources), func(source *plan.Source) bool {
		return !slices.ContainsFunc(r.targets, func(t *target) bool { return slices.Contains(t.sources, source) })
	})
}

// IsPinned reports whether the shadow job must stop just where the old job does in a source. An
// INSERT that goes on shares that offset, and a topic that can't take a row back has had the rest.
func (r *Rebuild) IsPinned(source string) bool {
	return r.KeptSources()[source] || slices.ContainsFunc(r.targets, func(t *target) bool {
		return t.delivery == fromNowOn && slices.ContainsFunc(t.sources, func(read *plan.Source) bool { return read.Name == source })
	})
}

// Resume takes up the job's rebuild, if that is of the same edit and has started to read.
func (r *Rebuild) Resume(tx *db.Tx) (resumed bool, err error) {
	args := []any{r.Job.Name, r.Job.Definition, r.Revision, r.InsertNames()}
	err = tx.Query(findRebuildSQL, args, []any{&r.Shadow, &r.Losses}, nil)
	return r.Shadow != "", err
}

// ErrAbandoned means that someone has given the rebuild up, or reset the job.
var ErrAbandoned = db.Stopf("the rebuild has been given up")

// Stands reports whether the rebuild is still on record.
func (r *Rebuild) Stands(tx *db.Tx) (stands bool, err error) {
	err = tx.Query(standsSQL, []any{r.Shadow}, []any{&stands}, nil)
	return stands, err
}

// Review plans the rebuild again, under the job's lock and from what the old job has done since.
// It fails if that job has been edited meanwhile.
func (r *Rebuild) Review(tx *db.Tx, change *edit.Edit, acceptChange bool) (*Rebuild, error) {
	stands, err := r.Stands(tx)
	if err != nil {
		return r, err
	}
	if !stands {
		return r, ErrAbandoned
	}
	reviewed, err := Plan(tx, change, acceptChange)
	if err != nil {
		return r, err
	}
	if change.Revision != r.Revision || !maps.Equal(reviewed.Recomputed, r.Recomputed) {
		return r, db.Stopf("job %q has been edited during its rebuild; run this again, to rebuild it as it is now", r.Job.Name)
	}
	reviewed.Shadow = r.Shadow
	reviewed.Losses = r.Losses
	return reviewed, nil
}

// Discard deletes the job's rebuild. The transaction must hold the job's lock.
func (r *Rebuild) Discard(tx *db.Tx) error {
	_, err := reset.Abandon(tx, r.Job.Name)
	return err
}

// Begin records the rebuild in place of any other, and makes the shadow job's result tables.
// The transaction must hold the job's lock.
func (r *Rebuild) Begin(tx *db.Tx) error {
	if err := r.Discard(tx); err != nil {
		return err
	}
	r.Shadow = r.Job.Name + "-rebuild-" + strings.ToLower(rand.Text()[:reset.ShadowIDLength])
	args := []any{r.Job.Name, r.Shadow, r.Job.Definition, r.Revision, r.InsertNames(), r.Losses, db.ReachedTime(r.appliesFrom())}
	if _, err := tx.Exec(beginRebuildSQL, args...); err != nil {
		return err
	}
	for _, t := range r.targets {
		if err := t.createTable(tx, r.tableOf(t)); err != nil {
			return err
		}
	}
	return nil
}

// appliesFrom returns the time from which every sink has the new meaning.
func (r *Rebuild) appliesFrom() int64 {
	from := windows.MinTime
	for _, t := range r.targets {
		if t.cut != nil {
			from = max(from, t.cut.from)
		}
	}
	return from
}

// tableOf names the table in the schema pgweir that stands in for a sink.
func (r *Rebuild) tableOf(t *target) string { return reset.ShadowTable(r.Shadow, t.position) }

// Disguise turns a second plan of the job into the shadow job.
func (r *Rebuild) Disguise(job *plan.Job) {
	r.Edit.Resume(job)
	for _, t := range r.targets {
		t.redirect(job.Sinks[t.position], r.tableOf(t))
	}
	job.Restrict(r.Recomputed)
	job.Name = r.Shadow
	job.Notes = nil
	job.Settings.SkipGaps = false
	for _, read := range job.Sources {
		if read.CDC != nil {
			read.CDC.Slot = "" // the old job has that one
			read.CDC.Snapshot = true
			read.Start.Mode = source.FromEarliest
		}
	}
}

// Ending says how the shadow job's last run must end, so that it has published all that the old
// job has. With flush it publishes every window.
func (r *Rebuild) Ending(flush bool) *pgstate.Shadow {
	ending := &pgstate.Shadow{Flush: flush, Watermarks: map[string]int64{}}
	for _, t := range r.targets {
		passed := r.Watermark
		for _, stage := range t.storedStages {
			passed = max(passed, stage.Watermark)
			if stage.OnUpdate || stage.Published <= stage.Closed() {
				continue
			}
			ending.Flush = ending.Flush || stage.Published >= stage.LastEnd
			if !r.Job.Settings.Strict || t.delivery == fromNowOn {
				passed = max(passed, stage.Published-1)
			}
		}
		for _, insert := range r.Job.Inserts {
			if insert.Sink == t.sink {
				ending.Watermarks[insert.Name] = passed
			}
		}
	}
	return ending
}
