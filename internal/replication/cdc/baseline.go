package cdc

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/jackc/pgx/v5"

	"pgweir/pgstate/slotstore"
)

// No DDL is in the log. So the job stores a baseline, which is what the catalog said of
// the table when the job last knew all of its rows, and compares the catalog with that.

// inspect describes the table, and makes sure that nothing has changed its rows unseen.
// A harmless difference goes into the baseline.
func (r *Reader) inspect(ctx context.Context, conn *pgx.Conn) (*table, error) {
	t, err := r.describe(ctx, conn)
	if errors.Is(err, errNoTable) {
		return nil, outOfSyncf("it has been dropped or renamed")
	}
	if err != nil {
		return nil, err
	}
	stored := r.slot.Source.Baseline
	current := r.needs.baselineOf(t)
	if err := compareBaselines(stored, current); err != nil {
		return nil, err
	}
	if !t.published {
		return nil, outOfSyncf("the publication %s no longer sends its changes: it has been dropped or altered", r.slot.Publication())
	}
	if err := r.checkIdentity(t); err != nil {
		return nil, err
	}
	if stored.Partitions != nil {
		current.Partitions = stored.Partitions // a new one has to be audited first
	}
	if reflect.DeepEqual(stored, current) {
		return t, nil
	}
	return t, r.writeBaseline(ctx, current)
}

// checkIdentity refuses a table whose replica identity has become too little. It only
// warns of a partition, which doesn't inherit the identity, and needs none for inserts.
func (r *Reader) checkIdentity(t *table) error {
	err := r.needs.check(t)
	if err == nil || !t.partitioned {
		return err
	}
	if err.Error() != r.lastWarning {
		r.lastWarning = err.Error()
		r.Log.Warn("an UPDATE or DELETE in a new partition would stop the job", "table", r.partition.Topic, "cause", r.lastWarning)
	}
	return nil
}

func (r *Reader) writeBaseline(ctx context.Context, baseline slotstore.Baseline) error {
	state := r.slot.Source
	state.Baseline = baseline
	return r.writeSourceState(ctx, state)
}

func (r *Reader) writeSourceState(ctx context.Context, state slotstore.SourceState) error {
	if err := r.store.WriteSourceState(ctx, r.slot.Purpose, state); err != nil {
		return err
	}
	r.slot.Source = state
	return nil
}

// baselineOf returns what the job depends on in a table.
func (n *needs) baselineOf(t *table) slotstore.Baseline {
	baseline := slotstore.Baseline{
		Table:       t.oid,
		Columns:     map[string]slotstore.SourceColumn{},
		Key:         []string{}, // nil would mean unknown
		Partitions:  t.partitions,
		Files:       t.files,
		Publication: t.publicationEntry,
	}
	for _, c := range t.columns {
		if !c.used() {
			continue
		}
		if c.identifies && c.inKey {
			baseline.Key = append(baseline.Key, c.Name)
		} else if c.identifies { // by its text in the row, which depends on how it is declared
			baseline.Key = append(baseline.Key, c.Name+" "+c.declared.String())
		}
		stored := slotstore.SourceColumn{Number: c.Number, Type: c.Type, TypeID: c.TypeID, AlteredBy: c.AlteredBy, Default: c.Default, Labels: c.Labels}
		if c.HasMissing && !n.canResync() {
			// Any rewrite alters such a column's entry, and VACUUM FULL must not end a job.
			stored.AlteredBy = ""
		}
		baseline.Columns[c.Name] = stored
	}
	return baseline
}

// compareBaselines returns an *outOfSync if rows may have changed unseen between two
// baselines. What the earlier one lacks is taken to be the same.
func compareBaselines(was, now slotstore.Baseline) error {
	if was.Table != 0 && was.Table != now.Table {
		return outOfSyncf("it has been replaced by another table of that name, whose rows the job has not seen")
	}
	if was.Publication != "" && now.Publication != "" && was.Publication != now.Publication {
		return outOfSyncf("it has been published anew, and the changes before that may be missing")
	}
	for _, oid := range slices.Sorted(maps.Keys(was.Partitions)) {
		if p := was.Partitions[oid]; now.Partitions[oid].AttachedBy != p.AttachedBy {
			return outOfSyncf("its partition %s has been detached or dropped, and the log doesn't report the rows that it held", p.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now.Columns)) {
		earlier, known := was.Columns[name]
		if !known {
			continue
		}
		if err := compareColumns(name, earlier, now.Columns[name], rewritten(was, now)); err != nil {
			return err
		}
	}
	if was.Key != nil && !slices.Equal(was.Key, now.Key) {
		return outOfSyncf("the columns that tell its rows apart have changed from %q to %q", was.Key, now.Key)
	}
	return nil
}

// rewritten reports whether the rows of the table, or of a partition, have moved to a new
// file. ALTER COLUMN can't change values without that, but VACUUM FULL and TRUNCATE do it too.
func rewritten(was, now slotstore.Baseline) bool {
	for oid, file := range now.Files {
		if earlier, known := was.Files[oid]; known && earlier != file {
			return true
		}
	}
	return false
}

func compareColumns(name string, was, now slotstore.SourceColumn, rewritten bool) error {
	altered := was.AlteredBy != "" && now.AlteredBy != "" && was.AlteredBy != now.AlteredBy
	// ALTER COLUMN TYPE makes a column's default anew.
	sameDefault := was.Default != 0 && was.Default == now.Default
	switch {
	case was.Number != now.Number:
		return outOfSyncf("column %q has been replaced by another of that name, whose values the job has not seen", name)
	case was.Type != now.Type && (was.TypeID != now.TypeID || rewritten):
		return outOfSyncf("the type of column %q has changed from %s to %s, which may have changed its values unseen", name, was.Type, now.Type)
	case rewritten && altered && !sameDefault:
		return outOfSyncf("column %q has been altered and the table rewritten, which may have changed its values unseen", name)
	}
	for oid, label := range was.Labels {
		if current, exists := now.Labels[oid]; exists && current != label {
			return outOfSyncf("a value of the enum in column %q has been renamed", name)
		}
	}
	return nil
}
