package state

import (
	"cmp"
	"fmt"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// Scope is what the stores of one job's stages share.
type Scope struct {
	Job    string
	Prefix string // of the names of the job's tables

	// These are set for the length of a commit.
	Tx      *db.Tx
	Written int // rows added to state
}

// StageName returns the name of one of a stage's tables or views.
func (s *Scope) StageName(number int, kind string) string {
	return fmt.Sprintf("%s_q%d_%s", s.Prefix, number, kind)
}

// Store is a stage's operator.Store, in the transaction of the commit in hand.
type Store struct {
	scope    *Scope
	operator operator.Operator
	stage    *plan.Stage
	declared []*stateTable
	tables   map[*operator.Table]*stateTable
}

// stateTable is a table of an operator. Its Mutable are the columns that an update writes.
type stateTable struct {
	*statement.Relation
	types []pgwire.Type
	scans map[scanShape]*scanStatement
	// rowBytes is the mean size of the rows that a cursor has last fetched.
	rowBytes int
}

// New returns a stage's store, which has no tables until Declare.
func New(scope *Scope, stage *plan.Stage) *Store {
	return &Store{scope: scope, stage: stage, tables: map[*operator.Table]*stateTable{}}
}

// Declare names the operator's tables.
func (s *Store) Declare(owner operator.Operator) {
	s.operator = owner
	for _, table := range owner.Tables() {
		s.tables[table] = s.newTable(table, s.scope.StageName(s.stage.Number, table.Name))
		s.declared = append(s.declared, s.tables[table])
	}
}

// oldSuffix ends the name of a table of format 1 that has been set aside for an upgrade.
const oldSuffix = "_old"

// table returns a declared table, or else an old one.
func (s *Store) table(table *operator.Table) *stateTable {
	if s.tables[table] == nil {
		s.tables[table] = s.newTable(table, s.oldName(table)+oldSuffix)
	}
	return s.tables[table]
}

// oldName returns the name that a table had in format 1.
func (s *Store) oldName(table *operator.Table) string {
	return s.scope.StageName(cmp.Or(table.Stage, s.stage.Number), table.Name)
}

func (s *Store) newTable(table *operator.Table, name string) *stateTable {
	const roomForUpdates = 80
	comment := fmt.Sprintf("%s, for stage %d of job %s.", table.Comment, s.stage.Number, s.scope.Job)
	t := &stateTable{Relation: statement.OwnRelation(name, comment), scans: map[scanShape]*scanStatement{}}
	t.Columns = statement.ColumnsFor(table.Columns)
	t.types = statement.TypesOf(t.Columns)
	t.Mutable = t.Columns[len(t.Columns)-table.Mutable:]
	for _, index := range table.Indexes {
		t.Indexes = append(t.Indexes, statement.Pick(t.Columns, index))
	}
	if table.Mutable > 0 {
		t.Fillfactor = roomForUpdates
	}
	return t
}

// NewWriter implements operator.Store.
func (s *Store) NewWriter(table *operator.Table) operator.Writer {
	t := s.table(table)
	return &stateWriter{
		state: s, table: t, inserts: db.NewRowSet(t.types...), deletes: db.NewRowSet(pgwire.RowID),
		updates: db.NewRowSet(slices.Concat([]pgwire.Type{pgwire.RowID}, statement.TypesOf(t.Mutable))...),
	}
}

type stateWriter struct {
	state                     *Store
	table                     *stateTable
	inserts, updates, deletes *db.RowSet
	row                       []value.Value
}

func (w *stateWriter) Insert(row []value.Value) { w.inserts.Add(row...) }

func (w *stateWriter) Update(id operator.RowID, mutable []value.Value) {
	w.row = append(append(w.row[:0], value.Int(int64(id))), mutable...)
	w.updates.Add(w.row...)
}

func (w *stateWriter) Delete(id operator.RowID) { w.deletes.Add(value.Int(int64(id))) }

// Full goes by the bytes of the inserts alone. COPY is quick, so their number needs no limit, and fewer
// statements mean fewer round trips.
func (w *stateWriter) Full() bool {
	return w.inserts.Store.Bytes >= budget.Chunk || w.updates.Full() || w.deletes.Full()
}

func (w *stateWriter) Flush() error {
	tx := w.state.scope.Tx
	if err := cmp.Or(w.inserts.Err, w.updates.Err); err != nil {
		return db.Stopf("table %s can't hold a row of state: %w", w.table.Name, err)
	}
	if err := w.deletes.Defer(tx, w.table.SQL(deleteRowsSQL)); err != nil {
		return err
	}
	if len(w.updates.Tuples) > 0 {
		if err := tx.PrepareOnce(w.table.SQL(updateRowsSQL)); err != nil {
			return err
		}
		if err := w.updates.Defer(tx, w.table.SQL(updateRowsSQL)); err != nil {
			return err
		}
	}
	w.state.scope.Written += len(w.inserts.Tuples)
	return w.inserts.Copy(tx, w.table.Relation)
}

// Relations returns the operator's tables, its main one first.
func (s *Store) Relations() (list []*statement.Relation) {
	for _, table := range s.declared {
		list = append(list, table.Relation)
	}
	return list
}

// MainTable names the first of the operator's tables. It is "" if the operator keeps nothing.
func (s *Store) MainTable() string {
	if len(s.declared) == 0 {
		return ""
	}
	return s.declared[0].BareName
}
