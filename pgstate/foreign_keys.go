package pgstate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/plan"
)

// foreignKey is a constraint by which a result table refers to a parent.
type foreignKey struct {
	parent        uint32
	ParentName    string // quoted, with its schema
	columns       []string
	parentColumns []string
	readable      bool // this role may read the parent
}

// readForeignKeys finds the table's parents, and whether deleting from it changes others.
func (t *resultTable) readForeignKeys(tx *session) error {
	var key foreignKey
	err := tx.query(fixed("read foreign keys"), []any{t.oid}, []any{&key.parent, &key.ParentName, &key.columns, &key.parentColumns, &key.readable},
		func() { t.foreignKeys = append(t.foreignKeys, key) })
	if err != nil {
		return err
	}
	return tx.query(fixed("deletes cascade"), []any{t.oid}, []any{&t.cascades}, nil)
}

// parentsOf lists the job's sinks that a sink refers to.
func (s *Store) parentsOf(child *sink) (parents []*sink) {
	if child.table == nil {
		return nil
	}
	for _, key := range child.table.foreignKeys {
		for _, declared := range s.job.Sinks {
			if other := s.sinks[declared]; other.table != nil && other.table.oid == key.parent {
				parents = append(parents, other)
			}
		}
	}
	return parents
}

// orderSinks returns the sinks with parents before their children, as far as cycles
// allow. It marks the parents, and the sinks that are their own ancestors.
func (s *Store) orderSinks() []*sink {
	var order, path []*sink
	var visit func(*sink)
	visit = func(child *sink) {
		if start := slices.Index(path, child); start >= 0 {
			for _, member := range path[start:] {
				member.inCycle = true
			}
			return
		}
		if slices.Contains(order, child) {
			return
		}
		path = append(path, child)
		for _, parent := range s.parentsOf(child) {
			parent.isParent = true
			visit(parent)
		}
		path = path[:len(path)-1]
		order = append(order, child)
	}
	for _, insert := range s.job.Inserts {
		visit(s.sinks[insert.Sink])
	}
	return order
}

// insertsInto lists the positions of the INSERTs that write a sink.
func insertsInto(job *plan.Job, declared *plan.Sink) (positions []int) {
	for i, insert := range job.Inserts {
		if insert.Sink == declared {
			positions = append(positions, i)
		}
	}
	return positions
}

// orphans is the rows of one INSERT that were refused for a missing parent.
type orphans struct {
	*passThrough
	Table  *resultTable
	Source string // a select list that gives the rows, each with its place
	puts   []ingest.Write
}

// writeCycles writes the rows that were refused because their parents came after them,
// or were refused for want of them. No order of statements serves rows that refer to
// each other, but Postgres checks a foreign key only when a statement ends, so one
// statement writes them all.
func writeCycles(c *commit, copied []*passThrough) error {
	var groups []*orphans
	parameter := 1
	for _, p := range copied {
		if !p.sink.inCycle || len(p.faults) == 0 {
			continue
		}
		puts, err := p.orphanedPuts(c)
		if err != nil {
			return err
		}
		given := append(slices.Clone(p.sink.columns), placeColumn)
		groups = append(groups, &orphans{passThrough: p, Table: p.sink.table, Source: unnest(parameter, given), puts: puts})
		parameter += len(given)
	}
	// Each round drops the rows whose parent is nowhere, which may orphan others.
	const maxRounds = 20
	for range maxRounds {
		if !slices.ContainsFunc(groups, func(g *orphans) bool { return len(g.puts) > 0 }) {
			return nil
		}
		hopeless := make([]faults, len(groups))
		err := runOnOrphans(c, groups, findHopeless(groups), func(fields [][]byte) {
			group := placeIn(fields[1:])
			if hopeless[group] == nil {
				hopeless[group] = faults{}
			}
			hopeless[group][groups[group].puts[placeIn(fields)].Unit] = fault{}
		})
		if err != nil {
			return ignoreRowFault(groups[0].Table, err)
		}
		if !slices.ContainsFunc(hopeless, func(f faults) bool { return f != nil }) {
			return writeTogether(c, groups)
		}
		for i, group := range groups {
			group.puts = where(group.puts, func(put ingest.Write) bool { return !hopeless[i].has(put.Unit) })
		}
	}
	return nil
}

// orphanedPuts returns the puts that lack a parent, and that no later write overrides.
func (p *passThrough) orphanedPuts(c *commit) ([]ingest.Write, error) {
	writes := p.copies.Writes
	if len(p.sink.key) > 0 {
		keys, err := p.sink.table.identify(c, writes)
		if err != nil {
			return nil, err
		}
		writes = pick(writes, lastOfEachKey(keys))
	}
	return where(writes, func(w ingest.Write) bool { return !w.Remove && p.faults[w.Unit].kind == faultForeignKey }), nil
}

func writeTogether(c *commit, groups []*orphans) error {
	inserts := make([]string, len(groups))
	for i, group := range groups {
		insert := group.Table.statement("insert", nil)
		insert.Source = group.Source
		inserts[i] = render(insert.name, insert)
	}
	if err := runOnOrphans(c, groups, render("write together", inserts), nil); err != nil {
		return ignoreRowFault(groups[0].Table, err)
	}
	for _, group := range groups {
		written := map[int32]bool{}
		for _, put := range group.puts {
			written[put.Unit] = true
		}
		maps.DeleteFunc(group.faults, func(unit int32, _ fault) bool { return written[unit] })
		if err := group.sink.announce(c, nil, group.puts, nil); err != nil {
			return err
		}
	}
	return nil
}

// findHopeless returns a query for the place and the group of each row whose parent is
// neither in its table nor among the rows.
func findHopeless(groups []*orphans) string {
	var checks []string
	for number, group := range groups {
		for _, key := range group.Table.foreignKeys {
			children := group.Table.held("child", key.columns)
			if children == "" || !key.readable {
				continue
			}
			check := fmt.Sprintf("SELECT pgweir_place, %d FROM rows_%[1]d AS child WHERE (%s) IS NOT NULL AND NOT EXISTS (SELECT FROM %s AS parent WHERE (%s) = (%[2]s))",
				number, children, key.ParentName, qualified("parent", key.parentColumns))
			for i, other := range groups {
				if parents := other.Table.held("parent", key.parentColumns); other.Table.oid == key.parent && parents != "" {
					check += fmt.Sprintf(" AND NOT EXISTS (SELECT FROM rows_%d AS parent WHERE (%s) = (%s))", i, parents, children)
				}
			}
			checks = append(checks, check)
		}
	}
	return render("find hopeless", struct {
		Groups []*orphans
		Checks []string
	}{groups, checks})
}

// held lists some columns of the rows that the job sends, in the table's types. It
// returns "" if the job doesn't write them all.
func (t *resultTable) held(rows string, names []string) string {
	casts := make([]string, len(names))
	for i, name := range names {
		at := slices.IndexFunc(t.Columns, func(c column) bool { return c.Name == name })
		if at < 0 {
			return ""
		}
		casts[i] = fmt.Sprintf("CAST(%s AS %s)", ident(rows, name), t.Columns[at].Stored)
	}
	return strings.Join(casts, ", ")
}

func qualified(rows string, names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = ident(rows, name)
	}
	return strings.Join(quoted, ", ")
}

// runOnOrphans runs a statement whose parameters are the columns of every group.
func runOnOrphans(c *commit, groups []*orphans, sql string, each func([][]byte)) error {
	var arrays [][]byte
	for _, group := range groups {
		tuples := make([]pgwire.Tuple, len(group.puts))
		for i, put := range group.puts {
			tuples[i] = withPlace(put.Tuple, i)
		}
		arrays = append(arrays, pgwire.Arrays(append(typesOf(group.Table.Columns), intType), tuples)...)
	}
	binary := []int16{pgx.BinaryFormatCode}
	return groups[0].Table.guarded(c, func() error {
		return c.call(func(ctx context.Context) error {
			return drain(c.conn.PgConn().ExecParams(ctx, sql, arrays, nil, binary, binary), each)
		})
	})
}

// ignoreRowFault is for a second try at rows that stay refused if it fails.
func ignoreRowFault(t *resultTable, err error) error {
	if _, isRows := t.rowFault(err); isRows {
		return nil
	}
	return err
}
