// Package tally counts the copies of each row of a weighted operator, and makes each row an origin.
//
// It stands before steps that may not give the same twice, such as a lookup join. A negative
// weight couldn't take back what those made of a row; withdrawing the row's origin does.
package tally

import (
	"slices"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Spec emits the window columns, and then the Values of its input.
type Spec struct{}

// Kind implements operator.Spec.
func (Spec) Kind(*operator.Shape) string { return "counted rows" }

// Columns implements operator.Spec.
func (Spec) Columns(shape *operator.Shape) []value.Field {
	return append(shape.GroupFields(), shape.Values...)
}

// The table's columns are these, the Values, and the number of copies.
const (
	endAt = iota
	hashAt
	valuesAt
)

// New implements operator.Spec.
func (Spec) New(env *operator.Env) operator.Operator {
	return &tally{Env: env, codec: groups.NewExactCodec(env.Values), table: &operator.Table{
		Name: "rows", Comment: "The rows that an earlier stage has published",
		Columns: slices.Concat(
			[]operator.Column{
				{Name: "pgweir_end", Type: operator.TimeType, Comment: "The millisecond after the row's time; infinity if it has none."},
				{Name: "pgweir_hash", Type: value.BigIntType, Comment: "A hash of the row, by which it is found."},
			},
			operator.ValueColumns(env.Values, "The row's %s."),
			[]operator.Column{{Name: "row_count", Type: value.BigIntType, Comment: "How many copies of the row there are."}}),
		Indexes: [][]int{{endAt, hashAt}}, Mutable: 1,
	}}
}

type tally struct {
	*operator.Env
	codec groups.Codec
	table *operator.Table
}

func (t *tally) Tables() []*operator.Table { return []*operator.Table{t.table} }

// spanEnding returns the span of the origins that end at a time.
func spanEnding(end int64) windows.Span {
	if end == windows.MaxTime {
		return windows.Span{Start: windows.MinTime, End: end}
	}
	return windows.Span{Start: end - 1, End: end}
}

func (t *tally) Apply(changes operator.Buffer, now *operator.Time) error {
	b := changes.(*buffer)
	for _, changed := range b.origins {
		t.Timeline.LastEnd = max(t.Timeline.LastEnd, changed.End)
	}
	t.Timeline.Advance(now)
	return t.publish(b.origins)
}

// publish adds the stored rows of some origins to their changes, stores the sums and emits them.
func (t *tally) publish(origins []*changedOrigin) error {
	scan := &operator.Scan{Table: t.table, Equal: 2}
	for _, changed := range origins {
		scan.Add(operator.Timestamp(changed.End), value.Int(changed.Hash))
	}
	var encoded []byte
	err := t.Store.Scan(scan, func(stored *operator.Row) {
		encoded = t.codec.Append(encoded[:0], stored.Values[valuesAt:])
		row := origins[stored.Range].find(encoded)
		row.id = stored.ID
		row.stored = stored.Values[len(stored.Values)-1].Int()
	}, nil)
	if err != nil {
		return err
	}
	if err := t.store(origins); err != nil {
		return err
	}
	for _, changed := range origins {
		if err := t.emit(changed); err != nil {
			return err
		}
	}
	return nil
}

func (t *tally) store(origins []*changedOrigin) error {
	writer := t.Store.NewWriter(t.table)
	touched := operator.SliceChanges{}
	stored := make([]value.Value, len(t.table.Columns))
	for _, changed := range origins {
		for _, row := range changed.rows {
			copies := value.Int(row.stored + row.weight)
			switch {
			case row.weight == 0:
			case row.stored == 0:
				stored[endAt] = operator.Timestamp(changed.End)
				stored[hashAt] = value.Int(changed.Hash)
				t.codec.Decode(row.encoded, stored[valuesAt:])
				stored[len(stored)-1] = copies
				writer.Insert(stored)
				touched.Add(sliceOf(changed.Span, 1))
			case copies.Int() == 0:
				writer.Delete(row.id)
				touched.Add(sliceOf(changed.Span, -1))
			default:
				writer.Update(row.id, []value.Value{copies})
			}
		}
	}
	touched.Write(t.Store)
	return writer.Flush()
}

// sliceOf returns the change of the slice that an origin's rows are filed under.
func sliceOf(origin windows.Span, rows int64) operator.Slice {
	if origin.End == windows.MaxTime {
		return operator.Slice{Start: origin.Start, Reach: origin, Rows: rows}
	}
	start := operator.SliceOfRow(origin.Start)
	return operator.Slice{Start: start, Reach: windows.Span{Start: start, End: start + operator.RowSlice}, Rows: rows}
}

// emit withdraws an origin, and emits each copy of its rows.
func (t *tally) emit(changed *changedOrigin) error {
	origin := changed.Origin
	origin.Replaces = slices.ContainsFunc(changed.rows, func(row *countedRow) bool { return row.stored > 0 })
	if origin.Replaces {
		t.Out.Withdraw(origin)
	}
	values := make([]value.Value, len(t.Values))
	for _, row := range changed.rows {
		t.codec.Decode(row.encoded, values)
		for range row.stored + row.weight {
			t.Out.Insert(origin, values)
			if err := t.Out.Pause(); err != nil {
				return err
			}
		}
	}
	return t.Out.Pause()
}

func (t *tally) Expire(horizon operator.Horizon) (operator.Expiry, error) {
	return t.ExpireSlices(horizon, func(held windows.Spans) (bool, error) {
		ends := make(windows.Spans, len(held))
		for i, span := range held {
			ends[i] = windows.Span{Start: span.Start + 1, End: span.End + 1}
		}
		return operator.DeleteTimes(t.Store, t.table, 0, ends, horizon.Limit)
	})
}

// Feeding returns the spans, since a later stage's time is the row's. That stage's state may
// be gone though these rows have no time, and then no record can be told from another.
func (t *tally) Feeding(spans []windows.Span) ([]windows.Span, error) {
	if t.Window.Kind == windows.None {
		return nil, nil
	}
	return spans, nil
}

func (t *tally) Republish() error {
	scan := &operator.Scan{Table: t.table, Between: true, Unbounded: true}
	scan.Add(operator.Timestamp(windows.MinTime), operator.Timestamp(windows.MaxTime))
	var origins []operator.Origin
	publishFound := func() error {
		found := slices.CompactFunc(origins, func(a, b operator.Origin) bool { return a.Span == b.Span && a.Hash == b.Hash })
		origins = nil
		return t.Retry(found)
	}
	err := t.Store.Scan(scan, func(row *operator.Row) {
		origins = append(origins, operator.Origin{Span: spanEnding(operator.Millis(row.Values[endAt])), Hash: row.Values[hashAt].Int()})
	}, publishFound)
	if err != nil {
		return err
	}
	return publishFound()
}

func (t *tally) Retry(origins []operator.Origin) error {
	var unchanged []*changedOrigin
	for _, origin := range origins {
		if !t.Timeline.IsFinal(origin.Span) {
			unchanged = append(unchanged, &changedOrigin{Origin: operator.Origin{Span: origin.Span, Hash: origin.Hash}})
		}
	}
	return t.publish(unchanged)
}
