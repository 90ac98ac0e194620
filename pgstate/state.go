package pgstate

import (
	"cmp"
	"fmt"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
)

// stateStore is a stage's operator.Store, in the transaction of the commit in hand.
type stateStore struct {
	store    *Store
	stage    *plan.Stage
	declared []*stateTable
	tables   map[*operator.Table]*stateTable
}

// stateTable is a table of an operator. Its Partials are the columns that an update writes.
type stateTable struct {
	*relation
	types []pgwire.Type
	scans map[scanShape]*scanStatement
}

func newStateStore(store *Store, stage *plan.Stage) *stateStore {
	return &stateStore{store: store, stage: stage, tables: map[*operator.Table]*stateTable{}}
}

// declare names the operator's tables.
func (s *stateStore) declare(tables []*operator.Table) {
	for _, table := range tables {
		s.tables[table] = s.newTable(table, s.store.stageName(s.stage.Number, table.Name))
		s.declared = append(s.declared, s.tables[table])
	}
}

// oldSuffix ends the name of a table of format 1 that has been set aside for an upgrade.
const oldSuffix = "_old"

// table returns a declared table, or else an old one.
func (s *stateStore) table(table *operator.Table) *stateTable {
	if s.tables[table] == nil {
		s.tables[table] = s.newTable(table, s.oldName(table)+oldSuffix)
	}
	return s.tables[table]
}

// oldName returns the name that a table had in format 1.
func (s *stateStore) oldName(table *operator.Table) string {
	return s.store.stageName(cmp.Or(table.Stage, s.stage.Number), table.Name)
}

func (s *stateStore) newTable(table *operator.Table, name string) *stateTable {
	const roomForUpdates = 80
	comment := fmt.Sprintf("%s, for stage %d of job %s.", table.Comment, s.stage.Number, s.store.job.Name)
	t := &stateTable{relation: ownRelation(name, comment), scans: map[scanShape]*scanStatement{}}
	t.Columns = columnsFor(table.Columns)
	t.types = typesOf(t.Columns)
	t.Partials = t.Columns[len(t.Columns)-table.Mutable:]
	for _, index := range table.Indexes {
		t.Indexes = append(t.Indexes, pick(t.Columns, index))
	}
	if table.Mutable > 0 {
		t.Fillfactor = roomForUpdates
	}
	return t
}

func columnsFor(declared []operator.Column) []column {
	columns := make([]column, len(declared))
	for i, c := range declared {
		columns[i] = newColumn(c.Name, c.Type, c.Comment)
	}
	return columns
}

// NewWriter implements operator.Store.
func (s *stateStore) NewWriter(table *operator.Table) operator.Writer {
	t := s.table(table)
	return &stateWriter{
		state: s, table: t, inserts: newRowSet(t.types...), deletes: newRowSet(pgwire.RowID),
		updates: newRowSet(slices.Concat([]pgwire.Type{pgwire.RowID}, typesOf(t.Partials))...),
	}
}

type stateWriter struct {
	state                     *stateStore
	table                     *stateTable
	inserts, updates, deletes *rowSet
	row                       []value.Value
}

func (w *stateWriter) Insert(row []value.Value) { w.inserts.add(row...) }

func (w *stateWriter) Update(id operator.RowID, mutable []value.Value) {
	w.row = append(append(w.row[:0], value.Int(int64(id))), mutable...)
	w.updates.add(w.row...)
}

func (w *stateWriter) Delete(id operator.RowID) { w.deletes.add(value.Int(int64(id))) }

func (w *stateWriter) Full() bool { return w.inserts.full() || w.updates.full() || w.deletes.full() }

func (w *stateWriter) Flush() error {
	c := w.state.store.c
	if err := cmp.Or(w.inserts.err, w.updates.err); err != nil {
		return stop("table %s can't hold a row of state: %w", w.table.Name, err)
	}
	if err := w.deletes.run(c.session, w.table.sql("delete"), nil); err != nil {
		return err
	}
	if len(w.updates.tuples) > 0 {
		if err := c.prepareOnce(w.table.sql("update")); err != nil {
			return err
		}
		if err := w.updates.run(c.session, w.table.sql("update"), nil); err != nil {
			return err
		}
	}
	c.written += len(w.inserts.tuples)
	return c.copyRows(w.table.relation, w.inserts.take())
}
