package pgstate

import (
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/plan"
)

// createState makes the stages' tables and views where they are missing, upgrades those of an
// older format, and fits them to an edit. It reports whether rows must be published again.
func (s *Store) createState(c *commit, storedFormat int, edited bool) (republish bool, err error) {
	upgrading := storedFormat < plan.FormatVersion
	var old []*stateTable
	if upgrading {
		if old, republish, err = s.setOldTablesAside(c); err != nil {
			return false, err
		}
	}
	for _, st := range s.stages {
		reshaped, err := st.createTables(c.session)
		if err != nil {
			return false, err
		}
		republish = republish || reshaped
	}
	if upgrading {
		if err := s.graph.Upgrade(); err != nil {
			return false, fmt.Errorf("upgrade the job's state: %w", err)
		}
		for _, table := range old {
			c.later("DROP TABLE " + table.Name)
		}
	}
	if edited || republish {
		if err := s.rebuildEditable(c); err != nil {
			return false, err
		}
	}
	s.queueTimelines(&c.final)
	return republish, c.send(&c.final)
}

// setOldTablesAside renames the tables that an upgrade replaces, and returns them. It reports
// whether an edit has changed the values that one of them carries.
func (s *Store) setOldTablesAside(c *commit) (old []*stateTable, reshaped bool, err error) {
	for _, st := range s.stages {
		c.later("DROP VIEW IF EXISTS " + ident("pgweir", s.stageName(st.Stage.Number, "open")))
	}
	for _, st := range s.stages {
		upgrader, ok := st.Operator.(operator.Upgrader)
		if !ok {
			continue
		}
		for _, declared := range upgrader.OldTables() {
			table := st.state.table(declared)
			old = append(old, table)
			c.later("ALTER TABLE " + ident("pgweir", st.state.oldName(declared)) + " RENAME TO " + ident(table.bare))
			if declared.Stage != 0 {
				c.later(fixed("empty slices"), s.job.Name, declared.Stage)
			}
			stored, err := inspectOwn(c.session, table.relation)
			if err != nil {
				return nil, false, err
			}
			changed, err := st.fitValues(c.session, table, stored)
			if err != nil {
				return nil, false, err
			}
			reshaped = reshaped || changed
		}
	}
	return old, reshaped, nil
}

// createTables makes what is missing of a stage's tables, indexes and view. It reports whether
// an edit has changed the values that the stage carries.
func (st *stage) createTables(tx *session) (reshaped bool, err error) {
	for _, table := range st.state.declared {
		stored, err := inspectOwn(tx, table.relation)
		if err != nil {
			return false, err
		}
		if stored == nil {
			if err := tx.script(table.sql("create")); err != nil {
				return false, err
			}
			continue
		}
		changed, err := st.fitValues(tx, table, stored)
		if err != nil {
			return false, err
		}
		reshaped = reshaped || changed
		if err := table.createLaterIndexes(tx); err != nil {
			return false, err
		}
	}
	return reshaped, st.createView(tx)
}

// createLaterIndexes makes the indexes that an older format lacked, which are the last.
func (t *stateTable) createLaterIndexes(tx *session) error {
	for _, index := range t.Indexes[1:] {
		var exists bool
		if err := tx.query(fixed("has index"), []any{t.Name, columnNames(index)}, []any{&exists}, nil); err != nil {
			return err
		}
		if !exists {
			tx.timeout = lastTimeout
			if err := tx.script("CREATE INDEX ON " + t.Name + " (" + names(index) + ")"); err != nil {
				return err
			}
		}
	}
	return nil
}

func columnNames(columns []column) (list []string) {
	for _, c := range columns {
		list = append(list, c.Name)
	}
	return list
}

// fitValues gives a table of an editable stage the columns for the values that the stage carries
// now. It reports whether they were others; the rows then have NULL in them all.
func (st *stage) fitValues(tx *session, table *stateTable, stored []column) (bool, error) {
	notValue := func(c column) bool { return !strings.HasPrefix(c.Name, "value_") || !operator.Reserved(c.Name) }
	change := reshape{
		Name: table.Name, Drop: slices.DeleteFunc(stored, notValue), Add: slices.DeleteFunc(slices.Clone(table.Columns), notValue),
	}
	same := slices.EqualFunc(change.Drop, change.Add, func(a, b column) bool { return a.Name == b.Name && a.Type.OID == b.Type.OID })
	if same || !st.Stage.Editable {
		return false, nil
	}
	return true, tx.script(render("reshape", change))
}

// rebuildEditable makes anew the state whose meaning an edit may have changed.
func (s *Store) rebuildEditable(c *commit) error {
	for _, st := range s.stages {
		if _, holdsItsRows := st.Operator.(operator.Replayer); holdsItsRows || !st.Stage.Editable {
			continue
		}
		for _, table := range st.state.declared {
			c.later("TRUNCATE " + table.Name)
		}
		c.later(fixed("empty slices"), s.job.Name, st.Stage.Number)
		if err := s.graph.Rebuild(st.Node); err != nil {
			return err
		}
	}
	return nil
}

// openView is the data of the statement that creates a stage's view.
type openView struct {
	operator.View
	Name, Comment string
}

// view returns the stage's view of its open windows, or nil if it has none.
func (st *stage) view() *openView {
	viewer, ok := st.Operator.(operator.Viewer)
	if !ok {
		return nil
	}
	closed := render("closed", struct {
		Job    string
		Number int
	}{st.store.job.Name, st.Stage.Number})
	return &openView{
		View:    viewer.View(operator.ViewNames{Closed: closed, Table: func(t *operator.Table) string { return st.state.table(t).Name }}),
		Name:    ident("pgweir", st.store.stageName(st.Stage.Number, "open")),
		Comment: fmt.Sprintf("The windows of INSERT INTO %s that the watermark has not closed, with their aggregates so far.", st.Stage.Insert.Name),
	}
}

func (st *stage) createView(tx *session) error {
	view := st.view()
	if view == nil {
		return nil
	}
	var exists bool
	if err := tx.query(fixed("has relation"), []any{view.Name}, []any{&exists}, nil); err != nil || exists {
		return err
	}
	return tx.script(render("create view", view))
}

type reshape struct {
	Name              string
	Drop, Add, Retype []column
}

// inspectOwn returns the columns that a table of ours has, or nil if it is missing.
func inspectOwn(tx *session, table *relation) ([]column, error) {
	found, err := findTable(tx, "pgweir", table.bare, nil)
	if err != nil || !found.exists() {
		return nil, err
	}
	columns := make([]column, len(found.columns))
	for i, stored := range found.columns {
		columns[i] = column{Name: stored.name, Type: pgwire.Type{Name: stored.typeName, OID: stored.oid}}
	}
	return columns, nil
}
