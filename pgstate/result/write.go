package result

import (
	"errors"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/pgstate/db"
)

// Put adds rows to a table without a key, and returns the units that it refused.
func (t *Table) Put(tx *db.Tx, puts []ingest.Write) (Faults, error) {
	copied, err := t.TryCopy(tx, puts)
	if copied || err != nil {
		return nil, err
	}
	return t.statement(insertSQL, t.Columns).run(tx, puts)
}

// Insert adds rows, or replaces those with the same keys, and returns the units that the table refused.
func (t *Table) Insert(tx *db.Tx, puts []ingest.Write) (Faults, error) {
	return t.statement(insertSQL, t.Columns).run(tx, puts)
}

// PutAndRead adds rows as Put does, and gives each write the tuple that the table stored,
// or nil if a trigger dropped the row. Each write is a unit of its own.
func (t *Table) PutAndRead(tx *db.Tx, puts []ingest.Write) (Faults, error) {
	if len(puts) == 0 {
		return nil, nil
	}
	insert := t.statement(insertSQL, t.Columns)
	var refused Faults
	todo := [][]ingest.Write{puts} // a stack of parts; one that fails is halved
	for len(todo) > 0 {
		part := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		var stored []pgwire.Tuple
		wanted := Accepted(part, refused)
		err := t.inSavepoint(tx, func() error {
			err := insert.runAll(tx, wanted, func(fields [][]byte) { stored = append(stored, db.JoinFields(nil, fields)) })
			if err == nil && len(stored) > 0 && len(stored) < len(wanted) {
				return errUndo // there is no telling which rows were dropped
			}
			return err
		})
		found, isRowFault := t.rowFault(err)
		switch {
		case isRowFault && refused == nil:
			refused, err = t.dryRun(tx, func() (Faults, error) { return insert.search(tx, part) })
			if err != nil {
				return nil, err
			}
			todo = append(todo, part)
		case isRowFault && len(part) == 1:
			refused[part[0].Unit] = found
		case isRowFault || errors.Is(err, errUndo):
			todo = append(todo, part[len(part)/2:], part[:len(part)/2])
		case err != nil:
			return nil, err
		default:
			for i := range part {
				part[i].Tuple = nil
				if !refused.Has(part[i].Unit) && len(stored) > 0 {
					part[i].Tuple = stored[0]
					stored = stored[1:]
				}
			}
		}
	}
	return refused, nil
}

// TryCopy tries COPY, which takes a third of the time of an upsert, and reports whether
// that did it. A row that is refused or there already makes it fail, and then it is
// tried ever less often.
func (t *Table) TryCopy(tx *db.Tx, puts []ingest.Write) (bool, error) {
	const worthCopying = 100
	if !t.copyable || len(puts) < worthCopying {
		return false, nil
	}
	t.sinceCopy++
	if t.sinceCopy <= t.copyPause {
		return false, nil
	}
	err := t.inSavepoint(tx, func() error { return tx.CopyRows(t.Relation, TuplesOf(puts)) })
	_, isRowFault := t.rowFault(err)
	switch {
	// COPY is not supported under row-level security.
	case db.HasCode(err, db.CodeUnsupported), len(t.key) > 0 && db.HasCode(err, db.CodeDuplicate):
		t.copyPause = 16 * max(t.copyPause, 4)
	case isRowFault:
		t.copyPause = min(2*t.copyPause+1, 16)
	case err == nil:
		t.copyPause = 0
		return true, nil
	default:
		return false, err
	}
	t.sinceCopy = 0
	return false, nil
}

// MoveTogether replaces rows that are in each other's way in a unique or exclusion
// constraint, as two that swap ranks are, and reports whether it did. Postgres checks
// such a constraint row by row, so one statement deletes them all and adds them again.
// A row that is in conflict with some other is left as it is.
func (t *Table) MoveTogether(tx *db.Tx, puts []ingest.Write) (bool, error) {
	// Each round drops the rows that can't move, which may be in the way of others.
	const maxRounds = 10
	for round := 0; round < maxRounds && len(puts) > 1 && !t.Cascades; round++ {
		err := t.statement(moveRowsSQL, t.Columns).runAll(tx, puts, nil)
		if db.HasCode(err, db.CodeNoRight) {
			return false, nil
		}
		if _, isRowFault := t.rowFault(err); !isRowFault {
			return err == nil, err
		}
		stuck, err := t.dryRun(tx, func() (Faults, error) {
			if _, err := t.statement(deleteByKeySQL, t.Keys).run(tx, t.keysOf(puts)); err != nil {
				return nil, err
			}
			return t.statement(insertSQL, t.Columns).run(tx, puts)
		})
		if err != nil || len(stuck) == 0 {
			return false, err
		}
		puts = Accepted(puts, stuck)
	}
	return false, nil
}
