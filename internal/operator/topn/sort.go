package topn

import (
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// SortSpec is an ORDER BY that begins with the event time, and has no limit. It holds each row
// until the watermark has passed its time, and then emits it in its order. A late row is emitted
// at once. Its rows are the shape's Values, and none is ever taken back.
type SortSpec struct {
	Order []groupstore.OrderBy // over the shape's Values
}

// Kind implements operator.Spec.
func (SortSpec) Kind(*operator.Shape) string { return "ORDER BY" }

// Columns implements operator.Spec.
func (SortSpec) Columns(shape *operator.Shape) []value.Field { return shape.Values }

// The first columns of a sorter's table. The values follow.
const (
	sorterTimeAt = iota
	sorterKeyAt
	sorterValuesAt
)

// New implements operator.Spec.
func (s SortSpec) New(env *operator.Env) operator.Operator {
	orderColumn := operator.Column{Name: "pgweir_order", Type: value.BytesType, Comment: "Bytes that sort as the row does."}
	return &sorter{Env: env, order: s.Order, encoder: newEncoder(s.Order, env.Shape), table: &operator.Table{
		Name: "state", Comment: "The rows that wait for the watermark", Indexes: [][]int{{sorterTimeAt, sorterKeyAt}},
		Columns: append([]operator.Column{timeColumn, orderColumn}, operator.ValueColumns(env.Values, "The row's %s.")...),
	}}
}

type sorter struct {
	operator.Exact
	*operator.Env
	order   []groupstore.OrderBy
	encoder *encoder
	table   *operator.Table
}

func (s *sorter) Tables() []*operator.Table { return []*operator.Table{s.table} }

func (s *sorter) Apply(changes operator.Buffer, now *operator.Time) error {
	b := changes.(*sortBuffer)
	writer := s.Store.NewWriter(s.table)
	if err := s.store(b, writer); err != nil {
		return err
	}
	added := int64(len(b.rows))
	due := windows.Span{Start: min(s.Timeline.Published, b.times.Start)}
	s.Timeline.LastEnd = max(s.Timeline.LastEnd, b.times.End)
	s.Timeline.Advance(now)
	due.End = s.Timeline.Published

	scan := &operator.Scan{Table: s.table, Between: true, Unbounded: true}
	if due.Start < due.End {
		scan.Add(operator.Timestamp(due.Start), operator.Timestamp(due.End-1))
	}
	err := s.Store.Scan(scan, func(row *operator.Row) {
		s.Out.Add(operator.Millis(row.Values[sorterTimeAt]), 1, row.Values[sorterValuesAt:])
		writer.Delete(row.ID)
		added--
	}, func() error {
		if err := writer.Flush(); err != nil {
			return err
		}
		return s.Out.Pause()
	})
	if err != nil {
		return err
	}
	countRows(s.Store, added)
	return writer.Flush()
}

func (s *sorter) store(b *sortBuffer, writer operator.Writer) error {
	row := make([]value.Value, len(s.table.Columns))
	var sortKey []byte
	for i := range b.rows {
		waiting := &b.rows[i]
		sortKey = shorten(append(sortKey[:0], waiting.order()...), 0, maxOrderBytes)
		sortKey = s.encoder.appendTie(sortKey, &waiting.entry)
		row[sorterTimeAt] = operator.Timestamp(waiting.time)
		row[sorterKeyAt] = value.Bytes(sortKey)
		s.encoder.values.Decode(waiting.values(), row[sorterValuesAt:])
		writer.Insert(row)
		if !writer.Full() {
			continue
		}
		if err := writer.Flush(); err != nil {
			return err
		}
	}
	return writer.Flush()
}

// Expire has nothing to do: a row is deleted when it is emitted.
func (s *sorter) Expire(operator.Horizon) (operator.Expiry, error) { return operator.Expiry{}, nil }

func (s *sorter) Feeding(spans []windows.Span) ([]windows.Span, error) { return spans, nil }

// sortBuffer holds a sorter's new rows.
type sortBuffer struct {
	changeTimes
	encoder *encoder
	rows    []timedEntry
	bytes   int
}

type timedEntry struct {
	entry
	time int64
}

func (s *sorter) NewBuffer() operator.Buffer {
	return &sortBuffer{changeTimes: noChangeTimes(s.Window), encoder: newEncoder(s.order, s.Shape)}
}

func (b *sortBuffer) Add(chunk *operator.Chunk) {
	for i, change := range chunk.Changes {
		for range change.Weight {
			b.note(change.Time)
			e := b.encoder.newEntry(chunk.Row(i)[1:], 1)
			b.rows = append(b.rows, timedEntry{e, change.Time})
			b.bytes += 2*entryBytes + cap(e.data)
		}
	}
}

func (b *sortBuffer) Bytes() int { return b.bytes }

func (b *sortBuffer) Split(int64) (before, after int) { return 0, len(b.rows) }
