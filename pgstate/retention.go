package pgstate

import (
	"slices"
	"time"

	"pgweir/internal/budget"
)

// retentionEvery is the longest wait between two looks for state to delete.
const retentionEvery = 10 * time.Second

// retain deletes some of the state that is past use. It comes back with every commit
// until there is none left.
func (s *Store) retain(commit *openCommit) error {
	if s.Shadow != nil {
		return nil
	}
	retention := s.job.Settings.Retention
	caughtUp := commit.batch.CaughtUp && commit.caughtUp(s.owner)
	strict := slices.ContainsFunc(s.stages, func(stage *stageNode) bool { return stage.Stage.Lateness.Strict })
	every := min(retentionEvery, retention/4)
	if strict {
		every = min(every, time.Second)
	}
	if commit.batch.Cut.Sub(s.retained) < every && !commit.report.Finished || !caughtUp && !strict {
		return nil
	}
	// It keeps up with however many rows a commit writes.
	more, err := s.graph.Expire(retention, caughtUp, 2*budget.ChunkRows+s.scope.Written)
	if !more {
		s.retained = commit.batch.Cut
	}
	return err
}
