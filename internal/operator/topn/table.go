package topn

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// table is the operator's state: a stored row for each distinct row of a partition.
type table struct {
	*operator.Table
	// sortsRows is set if the index orders a partition's rows. Otherwise they are few, and are
	// read together: the index then has the partition alone, which keeps it narrow, and lets
	// one row take another's place by an update.
	sortsRows bool
	keysAt    int
}

// The table's first columns. The time is there only if rows wait for the watermark.
const (
	sortKeyAt = iota
	timeAt
)

const (
	bySortKey = iota
	byTime
)

var timeColumn = operator.Column{Name: "event_time", Type: operator.TimeType, Comment: "The row's time, on the wall clock."}

func newTable(t *topN) *table {
	result := &table{sortsRows: t.keepsAll || !t.spec.hasFewRows()}
	declared := &operator.Table{
		Name: "state", Comment: "The first rows of each partition", Indexes: [][]int{bySortKey: {sortKeyAt}}, Mutable: 1,
		Columns: []operator.Column{{Name: "pgweir_order", Type: value.BytesType, Comment: "Bytes that sort as the partition does."}},
	}
	if t.keepsAll {
		declared.Comment = "The rows of each partition"
	}
	if result.sortsRows {
		declared.Columns[sortKeyAt].Comment = "Bytes that sort as the partition does, and then as the row does."
	} else if !t.waits {
		declared.Mutable += len(t.Values)
	}
	if t.waits {
		declared.Columns = append(declared.Columns, timeColumn)
		declared.Indexes = append(declared.Indexes, []int{timeAt})
	}
	result.keysAt = len(declared.Columns)
	declared.Columns = slices.Concat(declared.Columns, operator.KeyColumns(t.Keys), operator.ValueColumns(t.Values, "The row's %s."),
		[]operator.Column{{Name: "row_count", Type: value.BigIntType, Comment: "How often the row occurs."}})
	result.Table = declared
	return result
}

// keysAndValues returns a stored row as the operator emits it.
func (t *table) keysAndValues(stored *operator.Row) []value.Value {
	return stored.Values[t.keysAt : len(t.Columns)-1]
}

func (t *table) count(stored *operator.Row) int64 { return stored.Values[len(t.Columns)-1].Int() }

// rowWriter queues the changes of the stored rows.
type rowWriter struct {
	*topN
	queue operator.Writer
	added int64 // how many more rows the table has

	// arriving is the rows to insert into the partition in hand, where those can take the place
	// of rows that leave. Each row that leaves comes after the one that has pushed it out.
	arriving []entry

	sortKey []byte
	stored  []value.Value
}

// appendSortKey appends what the index has for an entry.
func (t *topN) appendSortKey(dst []byte, p *partition, e *entry) []byte {
	dst = append(dst, p.prefix...)
	if !t.table.sortsRows {
		return dst
	}
	return t.encoder.appendTie(append(dst, e.order()...), e)
}

// storedRow returns an entry as the table has it. It lasts until the next call.
func (w *rowWriter) storedRow(p *partition, e *entry) []value.Value {
	w.sortKey = w.appendSortKey(w.sortKey[:0], p, e)
	row := w.load(p, e)
	w.stored = append(w.stored[:0], value.Bytes(w.sortKey))
	if w.waits {
		w.stored = append(w.stored, operator.Timestamp(w.eventTime()))
	}
	w.stored = append(append(w.stored, row...), value.Int(e.count))
	return w.stored
}

// insert stores an entry that has no stored row. Call endPartition after a partition's last.
func (w *rowWriter) insert(p *partition, e entry) {
	switch {
	case e.count <= 0:
	case w.table.Mutable > 1:
		w.arriving = append(w.arriving, e)
	default:
		w.queue.Insert(w.storedRow(p, &e))
		w.added++
	}
}

// recount gives a stored row the count of its entry.
func (w *rowWriter) recount(p *partition, id operator.RowID, e entry) {
	if e.count <= 0 && len(w.arriving) == 0 {
		w.delete(id)
		return
	}
	if e.count <= 0 {
		e = w.arriving[len(w.arriving)-1]
		w.arriving = w.arriving[:len(w.arriving)-1]
	}
	row := w.storedRow(p, &e)
	w.queue.Update(id, row[len(row)-w.table.Mutable:])
}

// endPartition inserts the rows that have taken no other's place.
func (w *rowWriter) endPartition(p *partition) {
	for i := range w.arriving {
		w.queue.Insert(w.storedRow(p, &w.arriving[i]))
		w.added++
	}
	w.arriving = w.arriving[:0]
}

func (w *rowWriter) delete(id operator.RowID) {
	w.queue.Delete(id)
	w.added--
}

// finish writes all that is queued.
func (w *rowWriter) finish() error {
	countRows(w.Store, w.added)
	return w.queue.Flush()
}

// countRows files rows under one slice, for status to count.
func countRows(store operator.Store, added int64) {
	if added != 0 {
		allTime := windows.Span{Start: windows.MinTime, End: windows.MaxTime}
		store.TouchSlices([]operator.Slice{{Start: windows.MinTime, Reach: allTime, Rows: added}})
	}
}
