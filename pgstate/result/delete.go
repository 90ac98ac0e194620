package result

import (
	"maps"
	"slices"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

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
