package result

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// Shape returns the fields of the table's tuples, and which of them are the key.
func (t *Table) Shape() ([]statement.Column, []int) { return t.Columns, t.key }

// NewEncoder returns an encoder of a job's rows as the table's tuples.
func (t *Table) NewEncoder() ingest.Encoder {
	isKey := make([]bool, len(t.Columns))
	for _, i := range t.key {
		isKey[i] = true
	}
	return func(_ context.Context, env *expr.Env, dst pgwire.Tuple, row []value.Value, remove bool) (_ pgwire.Tuple, err error) {
		for i := range t.Columns {
			v := row[i]
			switch {
			case remove && !isKey[i]:
				v = value.Null
			case t.convert[i] != nil:
				v, err = t.convert[i](env, row[i:])
			}
			if err == nil && isKey[i] && v.IsNull() {
				return dst, fmt.Errorf("column %s is NULL, and is in the primary key", t.Columns[i].Name)
			}
			if err == nil {
				dst, err = t.Columns[i].Type.Append(dst, v)
			}
			if err != nil {
				return dst, fmt.Errorf("column %s: %w", t.Columns[i].Name, err)
			}
		}
		return dst, nil
	}
}

// guarded runs statements on a user's table: with the planner as the user has it,
// and so that the transaction outlives a refusal of some row.
func (t *Table) guarded(tx *db.Tx, work func() error) error {
	if err := tx.Script("SAVEPOINT results; SET LOCAL enable_seqscan TO DEFAULT; SET LOCAL enable_bitmapscan TO DEFAULT"); err != nil {
		return err
	}
	err := work()
	if err == nil {
		tx.Later("RELEASE results")
		tx.Later("SET LOCAL enable_seqscan = off")
		tx.Later("SET LOCAL enable_bitmapscan = off")
		return nil
	}
	if tx.Pgx.IsClosed() {
		return err
	}
	if undo := tx.Script("ROLLBACK TO results; RELEASE results"); undo != nil {
		return undo
	}
	if errors.Is(err, errUndo) {
		return err
	}
	return fmt.Errorf("write to %s: %w", t.Name, err)
}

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

// PutAndRead adds rows as put does, and gives each write the tuple that the table stored,
// or nil if a trigger dropped the row. Each write is a unit of its own.
func (t *Table) PutAndRead(tx *db.Tx, puts []ingest.Write) (Faults, error) {
	insert := t.statement(insertSQL, t.Columns)
	var refused Faults
	for todo := [][]ingest.Write{puts}; len(todo) > 0 && len(puts) > 0; {
		part := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		var stored []pgwire.Tuple
		wanted := Accepted(part, refused)
		err := t.guarded(tx, func() error {
			err := insert.runAll(tx, wanted, func(fields [][]byte) { stored = append(stored, db.JoinFields(nil, fields)) })
			if err == nil && len(stored) > 0 && len(stored) < len(wanted) {
				return errUndo // there is no telling which rows were dropped
			}
			return err
		})
		found, isRows := t.rowFault(err)
		switch {
		case isRows && refused == nil:
			refused, err = t.rehearse(tx, func() (Faults, error) { return insert.search(tx, part) })
			if err != nil {
				return nil, err
			}
			todo = append(todo, part)
		case isRows && len(part) == 1:
			refused[part[0].Unit] = found
		case isRows || errors.Is(err, errUndo):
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

// errUndo has guarded take back work that succeeded.
var errUndo = errors.New("undone")

// rehearse returns what some work would refuse, and takes the work back.
func (t *Table) rehearse(tx *db.Tx, work func() (Faults, error)) (refused Faults, _ error) {
	err := t.guarded(tx, func() (err error) {
		refused, err = work()
		return cmp.Or(err, errUndo)
	})
	if errors.Is(err, errUndo) {
		return refused, nil
	}
	return nil, err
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
	err := t.guarded(tx, func() error { return tx.CopyRows(t.Relation, TuplesOf(puts)) })
	_, isRows := t.rowFault(err)
	switch {
	// COPY is not supported under row-level security.
	case db.HasCode(err, db.CodeUnsupported), len(t.key) > 0 && db.HasCode(err, db.CodeDuplicate):
		t.copyPause = 16 * max(t.copyPause, 4)
	case isRows:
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

// DeleteByKey deletes the rows with the keys of some tuples. With returning, it returns
// the rows.
func (t *Table) DeleteByKey(tx *db.Tx, removes []ingest.Write, returning bool) (deleted []pgwire.Tuple, _ Faults, _ error) {
	var each func([][]byte)
	if returning {
		each = func(fields [][]byte) { deleted = append(deleted, db.JoinFields(nil, fields)) }
	}
	keys := t.keysOf(removes)
	statement := t.statement(deleteByKeySQL, t.Keys)
	err := statement.runAll(tx, keys, each)
	if err == nil {
		return deleted, nil, nil
	}
	refused, err := statement.recoverFrom(tx, keys, err)
	return TuplesOf(Accepted(removes, refused)), refused, err
}

func (t *Table) keysOf(writes []ingest.Write) []ingest.Write {
	keys := make([]ingest.Write, len(writes))
	for i, write := range writes {
		keys[i] = ingest.Write{Tuple: write.Tuple.Pick(nil, t.key), Unit: write.Unit}
	}
	return keys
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
		if _, isRows := t.rowFault(err); !isRows {
			return err == nil, err
		}
		stuck, err := t.rehearse(tx, func() (Faults, error) {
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

// Retract deletes one row equal to each of these, and returns the units whose rows must
// stay. It takes one statement for each pattern of NULLs in the locator, since no index
// serves a comparison that matches NULL with NULL.
func (t *Table) Retract(tx *db.Tx, rows []ingest.Write) (Faults, error) {
	byNulls := map[string][]ingest.Write{}
	nulls := make([]byte, len(t.Columns))
	for _, row := range rows {
		for i, field := range row.Tuple.Fields() {
			nulls[i] = byte(value.Bool(field == nil && slices.Contains(t.locator, i)).Int())
		}
		byNulls[string(nulls)] = append(byNulls[string(nulls)], row)
	}
	stay := Faults{}
	for nulls, rows := range byNulls {
		statement := t.statement(retractSQL, t.Columns)
		for _, i := range t.locator {
			if nulls[i] == 0 {
				statement.Equal = append(statement.Equal, t.Columns[i])
			} else {
				statement.Null = append(statement.Null, t.Columns[i])
			}
		}
		refused, err := statement.run(tx, rows)
		if err != nil {
			return nil, err
		}
		maps.Copy(stay, refused)
	}
	// A row that the table's types can't hold is not in it.
	maps.DeleteFunc(stay, func(_ int32, found Fault) bool { return found.Kind == FaultValue })
	return stay, nil
}

// Narrow returns the table as it would be with only some of its columns.
func (t *Table) Narrow(kept []statement.Column) *Table {
	narrow := &Table{Relation: &statement.Relation{Name: t.Name, BareName: t.BareName}}
	for i, column := range t.Columns {
		if slices.ContainsFunc(kept, func(k statement.Column) bool { return k.Name == column.Name }) {
			if slices.Contains(t.locator, i) {
				narrow.locator = append(narrow.locator, len(narrow.Columns))
			}
			narrow.Columns = append(narrow.Columns, column)
		}
	}
	return narrow
}
