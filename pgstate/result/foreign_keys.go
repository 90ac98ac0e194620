package result

import (
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// ForeignKey is a constraint by which a result table refers to a parent.
type ForeignKey struct {
	Parent        uint32
	ParentName    string // quoted, with its schema
	columns       []string
	parentColumns []string
	readable      bool // this role may read the parent
}

// readForeignKeys finds the table's parents, and whether deleting from it changes others.
func (t *Table) readForeignKeys(tx *db.Tx) error {
	var key ForeignKey
	err := tx.Query(readForeignKeysSQL, []any{t.OID}, []any{&key.Parent, &key.ParentName, &key.columns, &key.parentColumns, &key.readable},
		func() { t.ForeignKeys = append(t.ForeignKeys, key) })
	if err != nil {
		return err
	}
	return tx.Query(deletesCascadeSQL, []any{t.OID}, []any{&t.Cascades}, nil)
}

// Orphans is some rows that a table has refused for a missing parent.
type Orphans struct {
	Table *Table
	Puts  []ingest.Write
	// Source is a select list that gives the rows, each with its place. InsertTogether sets it.
	Source string
}

// InsertTogether inserts rows that refer to each other. No order of statements serves
// them, but Postgres checks a foreign key only when a statement ends, so one statement
// inserts them all. It reports whether it did, and leaves in each group the puts that it wrote.
func InsertTogether(tx *db.Tx, groups []*Orphans) (bool, error) {
	parameter := 1
	for _, group := range groups {
		given := append(slices.Clone(group.Table.Columns), PlaceColumn)
		group.Source = statement.Unnest(parameter, given)
		parameter += len(given)
	}
	// Each round drops the rows whose parent is nowhere, which may orphan others.
	const maxRounds = 20
	for range maxRounds {
		if !slices.ContainsFunc(groups, func(g *Orphans) bool { return len(g.Puts) > 0 }) {
			return false, nil
		}
		parentless := make([]Faults, len(groups))
		err := runOnOrphans(tx, groups, findParentless(groups), func(fields [][]byte) {
			group := PlaceIn(fields[1:])
			if parentless[group] == nil {
				parentless[group] = Faults{}
			}
			parentless[group][groups[group].Puts[PlaceIn(fields)].Unit] = Fault{}
		})
		if err != nil {
			return false, ignoreRowFault(groups[0].Table, err)
		}
		if !slices.ContainsFunc(parentless, func(f Faults) bool { return f != nil }) {
			return writeTogether(tx, groups)
		}
		for i, group := range groups {
			group.Puts = Where(group.Puts, func(put ingest.Write) bool { return !parentless[i].Has(put.Unit) })
		}
	}
	return false, nil
}

func writeTogether(tx *db.Tx, groups []*Orphans) (bool, error) {
	inserts := make([]string, len(groups))
	for i, group := range groups {
		insert := group.Table.statement(insertSQL, nil)
		insert.Source = group.Source
		inserts[i] = insert.template.Render(insert)
	}
	err := runOnOrphans(tx, groups, writeTogetherSQL.Render(inserts), nil)
	return err == nil, ignoreRowFault(groups[0].Table, err)
}

type parentlessQuery struct {
	Groups []*Orphans
	Checks []string
}

// findParentless returns a query for the place and the group of each row whose parent is
// neither in its table nor among the rows.
func findParentless(groups []*Orphans) string {
	var checks []string
	for number, group := range groups {
		for _, key := range group.Table.ForeignKeys {
			children := group.Table.held("child", key.columns)
			if children == "" || !key.readable {
				continue
			}
			check := fmt.Sprintf("SELECT pgweir_place, %d FROM rows_%[1]d AS child WHERE (%s) IS NOT NULL AND NOT EXISTS (SELECT FROM %s AS parent WHERE (%s) = (%[2]s))",
				number, children, key.ParentName, qualified("parent", key.parentColumns))
			for i, other := range groups {
				if parents := other.Table.held("parent", key.parentColumns); other.Table.OID == key.Parent && parents != "" {
					check += fmt.Sprintf(" AND NOT EXISTS (SELECT FROM rows_%d AS parent WHERE (%s) = (%s))", i, parents, children)
				}
			}
			checks = append(checks, check)
		}
	}
	return findParentlessSQL.Render(parentlessQuery{groups, checks})
}

// held lists some columns of the rows that the job sends, in the table's types. It
// returns "" if the job doesn't write them all.
func (t *Table) held(rows string, names []string) string {
	casts := make([]string, len(names))
	for i, name := range names {
		at := slices.IndexFunc(t.Columns, func(column statement.Column) bool { return column.Name == name })
		if at < 0 {
			return ""
		}
		casts[i] = fmt.Sprintf("CAST(%s AS %s)", statement.Ident(rows, name), t.Columns[at].Stored)
	}
	return strings.Join(casts, ", ")
}

func qualified(rows string, names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = statement.Ident(rows, name)
	}
	return strings.Join(quoted, ", ")
}

// runOnOrphans runs a statement whose parameters are the columns of every group.
func runOnOrphans(tx *db.Tx, groups []*Orphans, sql string, each func([][]byte)) error {
	var arrays [][]byte
	for _, group := range groups {
		tuples := make([]pgwire.Tuple, len(group.Puts))
		for i, put := range group.Puts {
			tuples[i] = WithPlace(put.Tuple, i)
		}
		arrays = append(arrays, pgwire.Arrays(append(statement.TypesOf(group.Table.Columns), db.IntType), tuples)...)
	}
	return groups[0].Table.inSavepoint(tx, func() error { return tx.Pipeline(each, db.Request{SQL: sql, Parameters: arrays}) })
}

// ignoreRowFault returns nil for an error that some row is at fault for. It serves a second
// try at rows, which keep their first refusal if that fails.
func ignoreRowFault(t *Table, err error) error {
	if _, isRowFault := t.rowFault(err); isRowFault {
		return nil
	}
	return err
}
