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
	read     []string
	metadata bool
	retracts bool // some source follows updates and deletes
	// wholeRows is set if taking a row back takes more of it than a key.
	wholeRows bool
	// fromEmpty is set if an aggregation that takes rows back is to start without a snapshot.
	fromEmpty bool
	// keys holds, for each flow that mirrors the table, the columns that its sink's key copies.
	keys [][]string
}

func needsOf(job *plan.Job, sources []*plan.Source) needs {
	n := needs{CDC: sources[0].CDC}
	for _, s := range sources {
		n.sources = append(n.sources, s.Name)
		n.declared, n.retracts = append(n.declared, s.Schema.Physical...), n.retracts || s.Retracts
		for _, c := range s.Schema.Columns {
			if c.Metadata == "" {
				n.read = append(n.read, c.Name)
			} else {
				n.metadata = true
			}
		}
	}
	retracting := func(f *plan.Flow) bool { return slices.Contains(sources, f.Source) && f.Source.Retracts }
	for _, stage := range job.Stages {
		n.wholeRows = n.wholeRows || slices.ContainsFunc(stage.Inputs, retracting)
		n.fromEmpty = n.fromEmpty || slices.ContainsFunc(stage.Inputs, func(f *plan.Flow) bool { return retracting(f) && !f.Source.CDC.Snapshot })
	}
	for _, insert := range job.Inserts {
		for _, f := range insert.Flows {
			if retracting(f) {
				key := copiedKey(f, insert.Sink.Key)
				n.keys, n.wholeRows = append(n.keys, key), n.wholeRows || key == nil
			}
		}
	}
	return n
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

// check refuses a table whose replica identity is too little for the job, or whose
// owner's statements would fail once it is published.
func (n *needs) check(t *table) error {
	refuse := func(reason string, tables []string) error {
		return replication.Stop("%s; pgweir doesn't alter your tables, so run:\n  ALTER TABLE %s REPLICA IDENTITY FULL;",
			reason, strings.Join(tables, " REPLICA IDENTITY FULL;\n  ALTER TABLE "))
	}
	switch {
	case len(t.partial) > 0 && n.retracts && !n.keysSuffice(t):
		return refuse("the job needs the whole earlier row to take back an UPDATE or DELETE, and Postgres doesn't log it", t.partial)
	case len(t.unnamed) > 0:
		return refuse("it has no primary key or other replica identity, so publishing it would make your own UPDATE and DELETE fail", t.unnamed)
	case len(t.unsent) > 0:
		return replication.Stop("%s, so publishing the table would make your own UPDATE and DELETE fail; make it a STORED column", t.harm())
	}
	return nil
}

// keysSuffice reports whether every sink is keyed by just the table's replica identity.
func (n *needs) keysSuffice(t *table) bool {
	return !n.wholeRows && !slices.ContainsFunc(n.keys, func(key []string) bool {
		names := make([]string, len(key))
		for i, name := range key {
			if at := find(t.columns, name); at >= 0 {
				names[i] = t.columns[at].Name
			}
		}
		return !slices.Equal(slices.Compact(slices.Sorted(slices.Values(names))), slices.Sorted(slices.Values(t.key)))
	})
}
