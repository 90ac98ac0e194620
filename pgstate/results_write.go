package pgstate

import (
	"context"
	"fmt"
	"slices"

	"pgweir/internal/batch"
	"pgweir/internal/expr"
	"pgweir/internal/pgwire"
	"pgweir/internal/value"
)

func (t *resultTable) shape() ([]column, []int) { return t.Columns, t.key }

func (t *resultTable) newEncoder() batch.Encoder {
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
func (t *resultTable) guarded(c *commit, work func() error) error {
	if err := c.script("SAVEPOINT results; SET LOCAL enable_seqscan TO DEFAULT; SET LOCAL enable_bitmapscan TO DEFAULT"); err != nil {
		return err
	}
	err := work()
	if err == nil {
		c.later("RELEASE results")
		c.later("SET LOCAL enable_seqscan = off")
		c.later("SET LOCAL enable_bitmapscan = off")
		return nil
	}
	if c.conn.IsClosed() {
		return err
	}
	if undo := c.script("ROLLBACK TO results; RELEASE results"); undo != nil {
		return undo
	}
	return fmt.Errorf("write to %s: %w", t.Name, err)
}

func (t *resultTable) write(c *commit, removes, puts []pgwire.Tuple) (removed []pgwire.Tuple, err error) {
	err = t.guarded(c, func() error {
		if len(removes) > 0 {
			statement, keys := "delete by key", make([]pgwire.Tuple, len(removes))
			if c.tailed {
				statement = "delete and tell"
			}
			for i, row := range removes {
				keys[i] = row.Pick(nil, t.key)
			}
			if err := c.bulk(t.sql(statement), typesOf(t.Keys), keys, func(fields [][]byte) { removed = append(removed, join(nil, fields)) }); err != nil {
				return err
			}
		}
		if len(puts) == 0 {
			return nil
		}
		return c.bulk(t.sql("insert"), typesOf(t.Columns), puts, nil)
	})
	return removed, err
}

// retraction is the data of the statement "retract".
type retraction struct {
	*relation
	Equal, Null []column
}

// retract takes one statement for each pattern of NULLs in the locator, since no
// index serves a comparison that matches NULL with NULL.
func (t *resultTable) retract(c *commit, rows []pgwire.Tuple) error {
	byNulls := map[string][]pgwire.Tuple{}
	nulls := make([]byte, len(t.Columns))
	for _, row := range rows {
		for i, field := range row.Fields() {
			nulls[i] = byte(value.Bool(field == nil && slices.Contains(t.locator, i)).Int())
		}
		byNulls[string(nulls)] = append(byNulls[string(nulls)], row)
	}
	for nulls, rows := range byNulls {
		statement := retraction{relation: t.relation}
		for _, i := range t.locator {
			if nulls[i] == 0 {
				statement.Equal = append(statement.Equal, t.Columns[i])
			} else {
				statement.Null = append(statement.Null, t.Columns[i])
			}
		}
		if err := t.retractSome(c, render("retract", statement), rows); err != nil {
			return err
		}
	}
	return nil
}

// retractSome passes over rows that the table's types can't hold: those are in a
// ledger if they were refused, and so aren't in the table.
func (t *resultTable) retractSome(c *commit, sql string, rows []pgwire.Tuple) error {
	err := t.guarded(c, func() error { return c.bulk(sql, typesOf(t.Columns), rows, nil) })
	switch {
	case !hasCode(err, classData):
		return err
	case len(rows) == 1:
		return nil
	}
	if err := t.retractSome(c, sql, rows[:len(rows)/2]); err != nil {
		return err
	}
	return t.retractSome(c, sql, rows[len(rows)/2:])
}

// narrow returns the table as it would be with only some of its columns.
func (t *resultTable) narrow(kept []column) *resultTable {
	narrow := &resultTable{relation: &relation{Name: t.Name}}
	for i, c := range t.Columns {
		if slices.ContainsFunc(kept, func(k column) bool { return k.Name == c.Name }) {
			if slices.Contains(t.locator, i) {
				narrow.locator = append(narrow.locator, len(narrow.Columns))
			}
			narrow.Columns = append(narrow.Columns, c)
		}
	}
	return narrow
}
