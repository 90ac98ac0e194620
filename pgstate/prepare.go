package pgstate

import (
	"slices"

	"pgweir/pgstate/db"
	"pgweir/pgstate/state"
)

// prepareCommits has the server keep the statements that nearly every commit runs, which
// take longer to plan than to run.
func prepareCommits(tx *db.Tx) error {
	statements := []string{
		readJobSQL, readOffsetsSQL, readStagesSQL, readWaitingSQL,
		writeOffsetsSQL, advanceStageSQL, advanceJobSQL,
	}
	return tx.Prepare(slices.Concat(statements, state.FrequentStatements)...)
}
