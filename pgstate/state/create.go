package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/pgstate/catalog"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// CreateTables makes what is missing of a stage's tables, indexes and view. It reports whether
// an edit has changed the values that the stage carries.
func (s *Store) CreateTables(tx *db.Tx) (reshaped bool, err error) {
	for _, table := range s.declared {
		stored, err := catalog.OwnColumns(tx, table.Relation)
		if err != nil {
			return false, err
		}
		if stored == nil {
			if err := tx.Script(table.SQL(catalog.CreateTableSQL)); err != nil {
				return false, err
			}
			continue
		}
		if err := table.addLaterPartials(tx, stored); err != nil {
			return false, err
		}
		changed, err := s.fitValues(tx, table, stored)
		if err != nil {
			return false, err
		}
		reshaped = reshaped || changed
		if err := table.createLaterIndexes(tx); err != nil {
			return false, err
		}
	}
	return reshaped, s.createView(tx)
}

// addLaterPartials adds the partial aggregates that an older program lacked. They are NULL in the
// stored rows, which counts as 0.
func (t *stateTable) addLaterPartials(tx *db.Tx, stored []statement.Column) error {
	names := columnNames(stored)
	missing := slices.DeleteFunc(slices.Clone(t.Mutable), func(column statement.Column) bool {
		return slices.Contains(names, column.Name) || isCarriedValue(column)
	})
	if len(missing) == 0 {
		return nil
	}
	return tx.Script(catalog.ReshapeSQL.Render(catalog.Reshape{Name: t.Name, Add: missing}))
}

// isCarriedValue reports whether a column is one of operator.ValueColumns.
func isCarriedValue(column statement.Column) bool {
	return strings.HasPrefix(column.Name, "value_") && operator.Reserved(column.Name)
}

// createLaterIndexes makes the indexes that an older format lacked, which are the last.
func (t *stateTable) createLaterIndexes(tx *db.Tx) error {
	for _, index := range t.Indexes[1:] {
		var exists bool
		if err := tx.Query(hasIndexSQL, []any{t.Name, columnNames(index)}, []any{&exists}, nil); err != nil {
			return err
		}
		if !exists {
			tx.Timeout = db.LongestTimeout
			if err := tx.Script("CREATE INDEX ON " + t.Name + " (" + statement.Names(index) + ")"); err != nil {
				return err
			}
		}
	}
	return nil
}

func columnNames(columns []statement.Column) (list []string) {
	for _, column := range columns {
		list = append(list, column.Name)
	}
	return list
}

// fitValues gives a table of an editable stage the columns for the values that the stage carries
// now. It reports whether they were others; the rows then have NULL in them all.
func (s *Store) fitValues(tx *db.Tx, table *stateTable, stored []statement.Column) (bool, error) {
	notValue := func(column statement.Column) bool { return !isCarriedValue(column) }
	change := catalog.Reshape{
		Name: table.Name, Drop: slices.DeleteFunc(stored, notValue), Add: slices.DeleteFunc(slices.Clone(table.Columns), notValue),
	}
	same := slices.EqualFunc(change.Drop, change.Add, func(stored, declared statement.Column) bool {
		return stored.Name == declared.Name && pgwire.TypeName(stored.Type.OID) == declared.Type.Name
	})
	if same || !s.stage.Editable {
		return false, nil
	}
	return true, tx.Script(catalog.ReshapeSQL.Render(change))
}

type stageID struct {
	Job    string
	Number int
}

// View is the data of the statement that creates a stage's view.
type View struct {
	operator.View
	Name, Comment string
	BareName      string // the name alone, unquoted
}

// View returns the stage's view for people, or nil if it has none.
func (s *Store) View() *View {
	viewer, ok := s.operator.(operator.Viewer)
	if !ok {
		return nil
	}
	closed := closedUntilSQL.Render(stageID{s.scope.Job, s.stage.Number})
	view := &View{View: viewer.View(operator.ViewNames{Closed: closed, Table: func(t *operator.Table) string { return s.table(t).Name }})}
	view.BareName = s.scope.StageName(s.stage.Number, cmp.Or(view.View.Name, "open"))
	view.Name = statement.Ident("pgweir", view.BareName)
	view.Comment = fmt.Sprintf("The windows of INSERT INTO %s that the watermark has not closed, with their aggregates so far.", s.stage.Insert.Name)
	if shows := view.View.Comment; shows != "" {
		view.Comment = fmt.Sprintf("%s, for stage %d of job %s.", shows, s.stage.Number, s.scope.Job)
	}
	return view
}

func (s *Store) createView(tx *db.Tx) error {
	view := s.View()
	if view == nil {
		return nil
	}
	var exists bool
	if err := tx.Query(hasRelationSQL, []any{view.Name}, []any{&exists}, nil); err != nil || exists {
		return err
	}
	return tx.Script(CreateViewSQL.Render(view))
}

// SetOldTablesAside renames the tables that an upgrade replaces, and returns their new names. It
// reports whether an edit has changed the values that one of them carries.
func (s *Store) SetOldTablesAside(tx *db.Tx) (old []string, reshaped bool, err error) {
	upgrader, ok := s.operator.(operator.Upgrader)
	if !ok {
		return nil, false, nil
	}
	for _, declared := range upgrader.OldTables() {
		table := s.table(declared)
		old = append(old, table.Name)
		tx.Later("ALTER TABLE " + statement.Ident("pgweir", s.oldName(declared)) + " RENAME TO " + statement.Ident(table.BareName))
		if declared.Stage != 0 {
			tx.Later(emptySlicesSQL, s.scope.Job, declared.Stage)
		}
		stored, err := catalog.OwnColumns(tx, table.Relation)
		if err != nil {
			return nil, false, err
		}
		changed, err := s.fitValues(tx, table, stored)
		if err != nil {
			return nil, false, err
		}
		reshaped = reshaped || changed
	}
	return old, reshaped, nil
}

// Truncate queues the deletion of all the stage's rows.
func (s *Store) Truncate(tx *db.Tx) {
	for _, table := range s.declared {
		tx.Later("TRUNCATE " + table.Name)
	}
	tx.Later(emptySlicesSQL, s.scope.Job, s.stage.Number)
}
