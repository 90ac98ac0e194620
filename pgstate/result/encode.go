package result

import (
	"context"
	"fmt"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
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
