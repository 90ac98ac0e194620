// Package topn keeps the first rows of each partition: Top-N and deduplication without a
// window, and ORDER BY with a LIMIT. An ORDER BY of time without one is in sort.go.
//
// A buffer sorts each partition's changes. Apply walks them beside the partition's first stored
// rows, numbers the rows as they were and as they are, and emits the difference. So a change
// costs its own row and a reading of the first N, however many rows the partition has.
//
// If the input only appends, a row that has fallen past the limit can never return, and is not
// stored. Otherwise all rows are.
package topn

import (
	"slices"
	"time"

	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/operator/ranking"
	"pgweir/internal/operator/ttl"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Spec numbers the rows of each key, and keeps those whose number is above Offset and at most
// Limit. Ties go by all the rows' values, so that the result doesn't depend on which came first.
// Its rows are the shape's Keys, its Values and, if Numbered, the row's number.
type Spec struct {
	Function      ranking.Function
	Order         []groupstore.OrderBy // over the shape's Values
	Offset, Limit int64
	Numbered      bool
	// Time is the position of the event time among the Values, or NoTime. If the shape has a
	// window, the rows are emitted with that time.
	Time int
	// KeepsFirst is set if the result is each key's earliest row, which only a late row replaces.
	// It is not replaced once it has reached a Final sink, or a window that has expired.
	KeepsFirst bool
	// TTL, if it isn't 0, is how long a partition's rows are stored after the last of them has
	// come. It is for input that only appends.
	TTL time.Duration
}

// NoTime is the Time of rows that have no event time.
const NoTime = -1

// Waits reports whether a row is emitted only when the watermark has passed its time, since the
// sink couldn't take it back for an earlier one.
func (s Spec) Waits(shape *operator.Shape) bool {
	return shape.Final && s.KeepsFirst && s.Order[0].Value == s.Time
}

// fewRows is the highest limit at which a partition's result is handled in memory, whole.
const fewRows = 256

func (s Spec) hasFewRows() bool { return s.Function == ranking.RowNumber && s.Limit <= fewRows }

// UniqueColumns returns columns in which no two rows that are out at once agree, or nil.
func (s Spec) UniqueColumns(shape *operator.Shape) []int {
	keys := make([]int, len(shape.Keys))
	for i := range keys {
		keys[i] = i
	}
	switch {
	case !s.hasFewRows():
		return nil
	case s.Limit-s.Offset <= 1:
		return keys
	case s.Numbered:
		return append(keys, len(shape.Keys)+len(shape.Values))
	default:
		return nil
	}
}

// Kind implements operator.Spec.
func (s Spec) Kind(shape *operator.Shape) string {
	if s.Function == ranking.RowNumber && s.Limit == 1 && len(shape.Keys) > 0 {
		return "deduplication"
	}
	return "Top-N"
}

// Columns implements operator.Spec.
func (s Spec) Columns(shape *operator.Shape) []value.Field {
	columns := slices.Concat(shape.Keys, shape.Values)
	if s.Numbered {
		columns = append(columns, value.Field{Name: "row_number", Type: value.BigIntType})
	}
	return columns
}

// New implements operator.Spec.
func (s Spec) New(env *operator.Env) operator.Operator {
	t := &topN{Env: env, spec: s, encoder: newEncoder(s.Order, env.Shape), timed: env.Window.Kind != windows.None}
	t.waits = s.Waits(env.Shape)
	t.keepsAll = env.Retracts && (!env.Final || !s.KeepsFirst)
	t.table = newTable(t)
	t.clock = operator.NewClock(env.Time, env.Zone)
	t.row = make([]value.Value, len(env.Keys)+len(env.Values)+1)
	if s.TTL > 0 {
		t.lifetimes = ttl.New(env, "keys", s.TTL)
	}
	return t
}

type topN struct {
	operator.Exact
	*operator.Env
	spec      Spec
	table     *table
	encoder   *encoder
	clock     *operator.Clock
	lifetimes *ttl.Keys // nil without a TTL

	timed bool // the rows have an event time
	waits bool // see Spec.Waits
	// keepsAll is set if the rows past the limit are stored too, since those before may be taken back.
	keepsAll bool

	row []value.Value // the one in hand: its keys, its values and its number
}

func (t *topN) Tables() []*operator.Table {
	if t.lifetimes != nil {
		return []*operator.Table{t.table.Table, t.lifetimes.Table}
	}
	return []*operator.Table{t.table.Table}
}

func (t *topN) newCounter() ranking.Counter {
	return ranking.Counter{Function: t.spec.Function, Limit: t.spec.Limit}
}

func (t *topN) Apply(changes operator.Buffer, now *operator.Time) error {
	b := changes.(*buffer)
	for _, e := range b.tooLong {
		t.Out.AddRefusal(operator.NoTime, e.count, e.data, errLongOrder)
	}
	if err := t.merge(b); err != nil {
		return err
	}
	if t.timed {
		t.Timeline.LastEnd = max(t.Timeline.LastEnd, b.times.End)
	}
	published := t.Timeline.Published
	t.Timeline.Advance(now)
	if t.waits && t.Timeline.Published > published {
		return t.publish(windows.Span{Start: published, End: t.Timeline.Published})
	}
	return nil
}

// publish emits the rows that have waited, and whose times are in a span.
func (t *topN) publish(due windows.Span) error {
	scan := &operator.Scan{Table: t.table.Table, Index: byTime, Between: true, Unbounded: true}
	scan.Add(operator.Timestamp(due.Start), operator.Timestamp(due.End-1))
	return t.Store.Scan(scan, func(stored *operator.Row) {
		t.Out.Add(operator.Millis(stored.Values[timeAt]), 1, t.table.keysAndValues(stored))
	}, t.Out.Pause)
}

// load makes a partition's entry the row in hand, and returns its keys and values.
func (t *topN) load(p *partition, e *entry) []value.Value {
	t.encoder.keys.Decode(p.key, t.row)
	t.encoder.values.Decode(e.values(), t.row[len(t.Keys):])
	return t.row[:len(t.row)-1]
}

// eventTime returns the time of the row in hand.
func (t *topN) eventTime() int64 {
	if !t.timed {
		return operator.NoTime
	}
	return t.clock.Wall(t.row[len(t.Keys)+t.spec.Time].Int())
}

// isDue reports whether the row in hand belongs in the result by now.
func (t *topN) isDue() bool { return !t.waits || t.eventTime() < t.Timeline.Published }
