package result

import (
	"cmp"
	"errors"
	"fmt"

	"pgweir/pgstate/db"
)

// inSavepoint runs statements on a user's table: with the planner as the user has it,
// and so that the transaction outlives a refusal of some row.
func (t *Table) inSavepoint(tx *db.Tx, work func() error) error {
	tx.Later("SAVEPOINT results")
	tx.Later("SET LOCAL enable_seqscan TO DEFAULT")
	tx.Later("SET LOCAL enable_bitmapscan TO DEFAULT")
	err := work()
	if err == nil {
		tx.Later("RELEASE results")
		tx.Later("SET LOCAL enable_seqscan = off")
		tx.Later("SET LOCAL enable_bitmapscan = off")
		return nil
	}
	if tx.IsBroken() {
		return err
	}
	undoErr := tx.Script("ROLLBACK TO results; RELEASE results")
	if db.HasCode(undoErr, db.CodeNoSavepoint) {
		return err // it is that of a statement which was queued before the savepoint
	}
	if undoErr != nil {
		return undoErr
	}
	if errors.Is(err, errUndo) {
		return err
	}
	return fmt.Errorf("write to %s: %w", t.Name, err)
}

// errUndo has inSavepoint take back work that succeeded.
var errUndo = errors.New("undone")

// dryRun returns what some work would refuse, and takes the work back.
func (t *Table) dryRun(tx *db.Tx, work func() (Faults, error)) (refused Faults, _ error) {
	err := t.inSavepoint(tx, func() (err error) {
		refused, err = work()
		return cmp.Or(err, errUndo)
	})
	if errors.Is(err, errUndo) {
		return refused, nil
	}
	return nil, err
}
