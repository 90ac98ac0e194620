// Package memstore is an operator.Store in memory, so that an operator can be tested in
// milliseconds. It is strict where Postgres would be silently wrong: it panics on a write
// to a row that is gone, on NULL in an index, and on use during a scan.
package memstore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
	"unsafe"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Store holds one stage's tables and its index of slices.
type Store struct {
	// Now is the clock that slices are touched by.
	Now time.Time
	// PauseEvery is how many rows a scan delivers between pauses.
	PauseEvery int
	// RowsRead and RowsWritten count the work that has been asked for.
	RowsRead, RowsWritten int

	tables   map[string]*table
	slices   map[int64]*slice
	lastID   operator.RowID
	scanning bool
}

type table struct {
	rows   map[operator.RowID][]value.Value
	sorted map[string][]operator.RowID // by index; dropped at each write
}

type slice struct {
	operator.Slice
	touched time.Time
	expired bool
}

// New returns an empty store.
func New() *Store {
	return &Store{PauseEvery: budget.ChunkRows, tables: map[string]*table{}, slices: map[int64]*slice{}}
}

func (s *Store) table(declared *operator.Table) *table {
	if s.scanning {
		panic("the store was used during a scan")
	}
	name := fmt.Sprint(declared.Stage, declared.Name)
	if s.tables[name] == nil {
		s.tables[name] = &table{rows: map[operator.RowID][]value.Value{}, sorted: map[string][]operator.RowID{}}
	}
	return s.tables[name]
}

// Len is the number of a table's rows.
func (s *Store) Len(declared *operator.Table) int { return len(s.table(declared).rows) }

// find returns the rows of each of a scan's ranges.
func (s *Store) find(scan *operator.Scan) (found []operator.Row) {
	t, index := s.table(scan.Table), scan.Table.Indexes[scan.Index]
	// compare orders a row and the values of the index's first columns.
	compare := func(id operator.RowID, bound []value.Value) int {
		for i, v := range bound {
			if order := value.Compare(scan.Table.Columns[index[i]].Type, t.rows[id][index[i]], v); order != 0 {
				return order
			}
		}
		return 0
	}
	ids, known := t.sorted[fmt.Sprint(index)]
	if !known {
		bound := make([]value.Value, len(index))
		ids = slices.SortedFunc(maps.Keys(t.rows), func(a, b operator.RowID) int {
			for i, column := range index {
				bound[i] = t.rows[b][column]
			}
			return cmp.Or(compare(a, bound), cmp.Compare(a, b))
		})
		t.sorted[fmt.Sprint(index)] = ids
	}
	for number := range scan.Ranges() {
		low := scan.Bounds[number*scan.Width():][:scan.Width()]
		high := low
		if scan.Between {
			high = append(slices.Clone(low[:scan.Equal]), low[scan.Equal+1])
			low = low[:scan.Equal+1]
		}
		first, _ := slices.BinarySearchFunc(ids, low, compare)
		after, _ := slices.BinarySearchFunc(ids, high, func(id operator.RowID, high []value.Value) int { return cmp.Or(compare(id, high), -1) })
		inRange := slices.Clone(ids[first:max(first, after)])
		if scan.Descending {
			slices.Reverse(inRange)
		}
		if scan.Limit > 0 {
			inRange = inRange[:min(len(inRange), scan.Limit)]
		}
		for _, id := range inRange {
			found = append(found, operator.Row{Range: number, ID: id, Values: t.rows[id]})
		}
	}
	return found
}

// Scan implements operator.Store. It spoils each row after the call, to catch an operator
// that keeps one.
func (s *Store) Scan(scan *operator.Scan, each func(*operator.Row), pause func() error) error {
	for i, row := range s.find(scan) {
		if i > 0 && i%s.PauseEvery == 0 && pause != nil {
			if err := pause(); err != nil {
				return err
			}
		}
		row.Values = slices.Clone(row.Values)
		for i, v := range row.Values {
			row.Values[i] = value.Clone(scan.Table.Columns[i].Type, v)
		}
		lent := slices.Clone(row.Values)
		s.RowsRead++
		s.scanning = true
		each(&row)
		s.scanning = false
		clear(row.Values)
		for i, v := range lent {
			spoil(scan.Table.Columns[i].Type, v)
		}
	}
	return nil
}

// spoil overwrites the text and items that a value points to.
func spoil(t value.Type, v value.Value) {
	switch {
	case t.IsText():
		clear(unsafe.Slice(unsafe.StringData(v.Text()), len(v.Text())))
	case t.IsNested():
		for i, item := range v.List() {
			spoil(t.Item(i), item)
		}
		clear(v.List())
	}
}

// Delete implements operator.Store.
func (s *Store) Delete(scan *operator.Scan, limit int) (int, error) {
	found := s.find(scan)
	found = found[:min(len(found), limit)]
	w := s.NewWriter(scan.Table)
	for _, row := range found {
		w.Delete(row.ID)
	}
	return len(found), w.Flush()
}

// NewWriter implements operator.Store.
func (s *Store) NewWriter(declared *operator.Table) operator.Writer {
	return &writer{store: s, declared: declared}
}

type writer struct {
	store    *Store
	declared *operator.Table
	queued   []write
}

// write removes the row with an id, if that isn't 0, and adds a row, if there are values.
// An update's values are only the last columns.
type write struct {
	id     operator.RowID
	values []value.Value
}

func (w *writer) queue(id operator.RowID, values []value.Value, columns []operator.Column) {
	kept := make([]value.Value, len(columns))
	for i, column := range columns {
		kept[i] = value.Clone(column.Type, values[i])
	}
	w.queued = append(w.queued, write{id, kept})
}

func (w *writer) Insert(row []value.Value) {
	for _, index := range w.declared.Indexes {
		if slices.ContainsFunc(index, func(column int) bool { return row[column].IsNull() }) {
			panic("NULL in an index of " + w.declared.Name)
		}
	}
	w.queue(0, row, w.declared.Columns)
}

func (w *writer) Update(id operator.RowID, mutable []value.Value) {
	w.queue(id, mutable, w.declared.Columns[len(w.declared.Columns)-w.declared.Mutable:])
}

func (w *writer) Delete(id operator.RowID) { w.queued = append(w.queued, write{id: id}) }

func (w *writer) Full() bool { return len(w.queued) >= w.store.PauseEvery }

func (w *writer) Flush() error {
	t := w.store.table(w.declared)
	for _, write := range w.queued {
		old, exists := t.rows[write.id]
		if write.id != 0 && !exists {
			panic("a row of " + w.declared.Name + " was written after it had moved")
		}
		delete(t.rows, write.id)
		if write.values != nil {
			unchanged := len(w.declared.Columns) - len(write.values)
			w.store.lastID++
			t.rows[w.store.lastID] = slices.Concat(old[:unchanged], write.values)
		}
		clear(t.sorted)
		w.store.RowsWritten++
	}
	w.queued = nil
	return nil
}

// Slices returns the whole index of slices, in order.
func (s *Store) Slices() []operator.Slice {
	return s.slicesWhere(len(s.slices), func(*slice) bool { return true })
}

func (s *Store) slicesWhere(limit int, wanted func(*slice) bool) (list []operator.Slice) {
	for _, start := range slices.Sorted(maps.Keys(s.slices)) {
		if len(list) < limit && wanted(s.slices[start]) {
			list = append(list, s.slices[start].Slice)
		}
	}
	return list
}

// FindSlices implements operator.Store.
func (s *Store) FindSlices(starts []int64) (found []operator.Slice, _ error) {
	for _, start := range starts {
		if stored := s.slices[start]; stored != nil {
			found = append(found, stored.Slice)
		}
	}
	return found, nil
}

// ListSlices implements operator.Store.
func (s *Store) ListSlices(spans windows.Spans, limit int) ([]operator.Slice, error) {
	return s.slicesWhere(limit, func(stored *slice) bool {
		return !stored.expired && spans.Covers(windows.Span{Start: stored.Start, End: stored.Start + 1})
	}), nil
}

// TouchSlices implements operator.Store.
func (s *Store) TouchSlices(changes []operator.Slice) {
	for _, change := range changes {
		stored := s.slices[change.Start]
		if stored == nil {
			stored = &slice{Slice: operator.Slice{Start: change.Start, Reach: change.Reach}}
			s.slices[change.Start] = stored
		}
		stored.Rows += change.Rows
		stored.Values += change.Values
		stored.Reach.Start = min(stored.Reach.Start, change.Reach.Start)
		stored.Corrected = stored.Corrected || change.Corrected
		stored.touched = s.Now
	}
}

// DropEmptySlices implements operator.Store.
func (s *Store) DropEmptySlices(starts []int64) {
	for _, start := range starts {
		if stored := s.slices[start]; stored != nil && stored.Rows == 0 && stored.Values == 0 {
			delete(s.slices, start)
		}
	}
}

// ExpireSlices implements operator.Store. It knows of no refused rows.
func (s *Store) ExpireSlices(passed int64, untouched time.Duration, limit int) ([]operator.Slice, error) {
	lately := s.slicesWhere(len(s.slices), func(stored *slice) bool { return stored.touched.After(s.Now.Add(-untouched)) })
	return s.slicesWhere(limit, func(stored *slice) bool {
		inUse := slices.ContainsFunc(lately, func(near operator.Slice) bool {
			return stored.Reach.Start <= near.Start && near.Start < stored.Reach.End
		})
		stored.expired = stored.expired || stored.Reach.End <= passed && !inUse
		return stored.expired
	}), nil
}

// DropSlices implements operator.Store.
func (s *Store) DropSlices(starts []int64) {
	for _, start := range starts {
		delete(s.slices, start)
	}
}
