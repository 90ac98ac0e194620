package cdc

import (
	"slices"
	"strings"

	"pgweir/internal/replication"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
)

// needs is what a job asks of a table, over all the sources that name it.
type needs struct {
	*plan.CDC
	sources  []string // their names
	declared []value.Field
	read     []string // the columns whose values the job uses
	metadata bool     // the job reads a METADATA column
	retracts bool     // some source follows updates and deletes

	// storesRows is set if the job has stored, by key, every row that it has counted. It can
	// then empty the table, and needs only the key of a row that changes.
	storesRows bool
	// noResync says why a new snapshot can't be compared with the stored rows, or is empty.
	noResync string

	// A job that began without stored rows trusts the earlier row in the log. It needs all of
	// that row, unless it only mirrors the table under the table's key.
	trustsBefore bool
	onlyMirrors  bool
	mirrorKeys   [][]string // for each mirror, the columns that its sink's key copies
}

func needsOf(job *plan.Job, sources []*plan.Source) needs {
	n := needs{CDC: sources[0].CDC, trustsBefore: job.Definition.InheritsRows}
	for _, s := range sources {
		n.addSource(s)
	}
	appendOnly := slices.ContainsFunc(sources, func(s *plan.Source) bool { return !s.Retracts })
	n.storesRows = !appendOnly && !n.trustsBefore
	switch {
	case slices.ContainsFunc(sources, func(s *plan.Source) bool { return s.Versions }):
		n.noResync = "a temporal join needs each version of the table's rows, and a new snapshot has only the last"
	case appendOnly:
		n.noResync = "the table is declared append-only, so no rows are stored to compare a new snapshot with"
	case n.trustsBefore:
		n.noResync = "the job began before pgweir stored the rows that it counts, so it can't compare a new snapshot with them"
	case slices.ContainsFunc(sources, func(s *plan.Source) bool { return !s.CDC.Snapshot }):
		n.noResync = "the job started at latest-offset, so a new snapshot would add the rows that it has skipped"
	}
	if n.trustsBefore {
		n.findMirrors(job, sources)
	}
	return n
}

// findMirrors notes where the changes of some sources go.
func (n *needs) findMirrors(job *plan.Job, sources []*plan.Source) {
	retracting := func(f *plan.Flow) bool { return slices.Contains(sources, f.Source) && f.Source.Retracts }
	n.onlyMirrors = !slices.ContainsFunc(job.Stages, func(s *plan.Stage) bool { return slices.ContainsFunc(s.Inputs, retracting) })
	for _, insert := range job.Inserts {
		for _, f := range insert.Flows {
			if retracting(f) {
				n.mirrorKeys = append(n.mirrorKeys, copiedKey(f, insert.Sink.Key))
			}
		}
	}
}

func (n *needs) addSource(s *plan.Source) {
	n.sources = append(n.sources, s.Name)
	n.declared = append(n.declared, s.Schema.Physical...)
	n.retracts = n.retracts || s.Retracts
	for _, c := range s.Schema.Columns {
		if c.Metadata == "" {
			n.read = append(n.read, c.Name)
		} else {
			n.metadata = true
		}
	}
}

// copiedKey returns the source columns that a sink's key copies, or nil if anything
// else decides which row a change concerns, or whether it concerns one.
func copiedKey(f *plan.Flow, key []int) (names []string) {
	if f.Source.Time != nil {
		return nil
	}
	for _, position := range key {
		for _, step := range slices.Backward(f.Steps) {
			project, ok := step.(*plan.Project)
			if !ok || project.Columns[position].Op != expr.OpColumn {
				return nil
			}
			position = project.Columns[position].Index
		}
		names = append(names, f.Source.Schema.Columns[position].Name)
	}
	return names
}

func (n *needs) canResync() bool { return n.noResync == "" }

// check refuses a table whose replica identity is too little for the job, or whose
// owner's statements would fail once it is published.
func (n *needs) check(t *table) error {
	refuse := func(reason string, tables []string) error {
		return replication.Stop("%s; pgweir doesn't alter your tables, so run:\n  ALTER TABLE %s REPLICA IDENTITY FULL;",
			reason, strings.Join(tables, " REPLICA IDENTITY FULL;\n  ALTER TABLE "))
	}
	switch {
	case len(t.notFull) > 0 && !n.keySuffices(t) && n.trustsBefore:
		return refuse("the job needs the whole earlier row to take back an UPDATE or DELETE, and Postgres doesn't log it", t.notFull)
	case len(t.noIdentity) > 0:
		return refuse("it has no primary key or other replica identity, so publishing it would make your own UPDATE and DELETE fail", t.noIdentity)
	case len(t.notFull) > 0 && !n.keySuffices(t):
		return refuse("the log has no key that tells all of its rows apart, since the key has a generated column or differs between partitions", t.notFull)
	case len(t.unpublishedGenerated) > 0:
		return replication.Stop("%s, so publishing the table would make your own UPDATE and DELETE fail; make it a STORED column", t.harm())
	}
	return nil
}

// keySuffices reports whether the table's key is all that the job needs of an earlier row.
func (n *needs) keySuffices(t *table) bool {
	switch {
	case !n.retracts:
		return true
	case len(t.key) == 0:
		return false
	case !n.trustsBefore:
		return true
	}
	return n.onlyMirrors && !slices.ContainsFunc(n.mirrorKeys, func(names []string) bool { return !t.isKey(names) })
}

// isKey reports whether some names of the job file are just the columns of the table's key.
func (t *table) isKey(names []string) bool {
	found := map[*column]bool{}
	for _, name := range names {
		c := findColumn(t.columns, name)
		if c == nil || !c.inKey {
			return false
		}
		found[c] = true
	}
	return len(found) == len(t.key)
}
