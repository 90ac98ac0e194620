package pgstate

import (
	"fmt"

	"pgweir/internal/operator"
	"pgweir/internal/sql/plan"
)

// createState makes the stages' tables and views where they are missing, upgrades those of an
// older format, and fits them to an edit. It reports whether rows must be published again.
func (s *Store) createState(commit *openCommit, storedFormat int, edited bool) (republish bool, err error) {
	upgrading := storedFormat < plan.FormatVersion
	var old []string
	if upgrading {
		old, republish, err = s.setOldTablesAside(commit)
		if err != nil {
			return false, err
		}
	}
	for _, stage := range s.stages {
		reshaped, err := stage.state.CreateTables(commit.Tx)
		if err != nil {
			return false, err
		}
		republish = republish || reshaped
	}
	if upgrading {
		if err := s.graph.Upgrade(); err != nil {
			return false, fmt.Errorf("upgrade the job's state: %w", err)
		}
		for _, stage := range s.stages {
			if err := stage.state.UpgradeView(commit.Tx); err != nil {
				return false, err
			}
		}
		for _, table := range old {
			commit.Later("DROP TABLE " + table)
		}
	}
	if edited || republish {
		if err := s.rebuildEditable(commit); err != nil {
			return false, err
		}
	}
	s.queueTimelines(&commit.final)
	return republish, commit.Send(&commit.final)
}

// rebuildEditable makes anew the state whose meaning an edit may have changed.
func (s *Store) rebuildEditable(commit *openCommit) error {
	for _, stage := range s.stages {
		if _, holdsItsRows := stage.Operator.(operator.Replayer); holdsItsRows || !stage.Stage.Editable {
			continue
		}
		stage.state.Truncate(commit.Tx)
		if err := s.graph.Rebuild(stage.Node); err != nil {
			return err
		}
	}
	return nil
}

// setOldTablesAside renames the tables that an upgrade replaces, and returns their new names. It
// reports whether an edit has changed the values that one of them carries.
func (s *Store) setOldTablesAside(commit *openCommit) (old []string, reshaped bool, err error) {
	for _, stage := range s.stages {
		tables, changed, err := stage.state.SetOldTablesAside(commit.Tx)
		if err != nil {
			return nil, false, err
		}
		old = append(old, tables...)
		reshaped = reshaped || changed
	}
	return old, reshaped, nil
}
