// Package keep stands between two operators, and remembers what the first has given the second.
//
// An operator corrects a row by withdrawing its origin. It can't say what the row was: the
// steps after it may have looked a table up, read the clock or been edited since. This
// operator stores the rows as they came out of those steps, and takes exactly them back.
package keep

import (
	"math"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Spec keeps the input of another stage, whose shape it has. It emits its input rows, with
// their time on the wall clock. Without a window that is the end of the row's origin.
type Spec struct {
	Consumer int // the other stage's number
}

// Kind implements operator.Spec.
func (Spec) Kind(*operator.Shape) string { return "kept rows" }

// Columns implements operator.Spec.
func (Spec) Columns(shape *operator.Shape) []value.Field {
	return slices.Concat([]value.Field{{Name: "time", Type: operator.TimeType}}, shape.Keys, shape.Values)
}

// The table's columns are the origin's, and then the emitted row's.
const (
	stageAt = iota
	startAt
	endAt
	hashAt
	timeAt
)

const (
	byOrigin = iota
	byTime
)

// New implements operator.Spec.
func (s Spec) New(env *operator.Env) operator.Operator {
	timeColumn := operator.Column{Name: "event_time", Type: operator.TimeType, Comment: "The row's time, on the wall clock."}
	k := &keep{Env: env, consumer: s.Consumer, columns: s.Columns(env.Shape), table: &operator.Table{
		Name: "rows", Comment: "The rows that earlier stages have published",
		Columns: slices.Concat(operator.OriginColumns, []operator.Column{timeColumn},
			operator.KeyColumns(env.Keys), operator.ValueColumns(env.Values, "The row's %s.")),
		Indexes: [][]int{byOrigin: {stageAt, endAt, hashAt, startAt}, byTime: {timeAt}},
	}}
	if env.Window.Kind == windows.None {
		k.table.Indexes = k.table.Indexes[:byTime]
	}
	return k
}

type keep struct {
	*operator.Env
	consumer int
	columns  []value.Field
	table    *operator.Table
	purged   windows.Spans // the expired times that are known to have no rows left
}

func (k *keep) Tables() []*operator.Table { return []*operator.Table{k.table} }

func (k *keep) Apply(changes operator.Buffer, _ *operator.Time) error {
	b := changes.(*buffer)
	writer := k.Store.NewWriter(k.table)
	pause := func() error {
		if err := writer.Flush(); err != nil {
			return err
		}
		return k.Out.Pause()
	}
	var added int64

	// One origin may have any number of rows, but seldom has more than a few.
	scan := &operator.Scan{Table: k.table, Index: byOrigin, Equal: len(operator.OriginColumns), Unbounded: true}
	for _, origin := range b.withdrawn {
		scan.Add(value.Int(int64(origin.stage)), operator.Timestamp(origin.End), value.Int(origin.hash), operator.Timestamp(origin.Start))
	}
	err := k.Store.Scan(scan, func(row *operator.Row) {
		writer.Delete(row.ID)
		added--
		if !k.hasExpired(row.Values) {
			k.emit(-1, row.Values)
		}
	}, pause)
	if err != nil {
		return err
	}

	for _, row := range b.rows {
		if row == nil || k.hasExpired(row) {
			continue
		}
		writer.Insert(row)
		added++
		k.emit(1, row)
		if err := k.Out.Pause(); err != nil {
			return err
		}
	}
	k.count(added)
	return writer.Flush()
}

// hasExpired reports whether the consumer has given up the state of a stored row's time.
func (k *keep) hasExpired(row []value.Value) bool {
	time := operator.Millis(row[timeAt])
	return k.Timeline.Expired.Covers(windows.Span{Start: time, End: time + 1})
}

func (k *keep) emit(weight int64, row []value.Value) {
	window := windows.Span{Start: operator.Millis(row[startAt]), End: operator.Millis(row[endAt])}
	k.Out.Emit(operator.Origin{Stage: int(row[stageAt].Int()), Span: window, Hash: row[hashAt].Int()}, weight, row[timeAt:])
}

// count files all rows under one slice, for status to count.
func (k *keep) count(added int64) {
	if added != 0 {
		k.Store.TouchSlices([]operator.Slice{{Start: windows.MinTime, Reach: windows.Span{Start: windows.MinTime, End: windows.MaxTime}, Rows: added}})
	}
}

// Expire deletes the rows whose time the consumer has expired, whatever the horizon.
func (k *keep) Expire(horizon operator.Horizon) (operator.Expiry, error) {
	scan := &operator.Scan{Table: k.table, Index: byTime, Between: true}
	for _, span := range k.Timeline.Expired {
		if !k.purged.Covers(span) && k.Window.Kind != windows.None {
			scan.Add(operator.Timestamp(span.Start), operator.Timestamp(span.End-1))
		}
	}
	deleted, err := k.Store.Delete(scan, horizon.Limit)
	k.count(-int64(deleted))
	if deleted < horizon.Limit {
		k.purged = k.Timeline.Expired
	}
	return operator.Expiry{More: deleted == horizon.Limit}, err
}

func (k *keep) Feeding(spans []windows.Span) ([]windows.Span, error) { return spans, nil }

// Republish and Retry have nothing to do: the consumer holds all that it was given.
func (k *keep) Republish() error              { return nil }
func (k *keep) Retry([]operator.Origin) error { return nil }

// Replay implements operator.Replayer.
func (k *keep) Replay() error {
	scan := &operator.Scan{Table: k.table, Index: byOrigin, Between: true, Unbounded: true}
	scan.Add(value.Int(0), value.Int(math.MaxInt32))
	return k.Store.Scan(scan, func(row *operator.Row) { k.emit(1, row.Values) }, k.Out.Pause)
}

// OldTables implements operator.Upgrader. In format 1 the consumer had only these rows, and
// computed each window from them.
func (k *keep) OldTables() []*operator.Table {
	slice := operator.Column{Name: "slice_start", Type: operator.TimeType}
	return []*operator.Table{{
		Name: "state", Stage: k.consumer, Columns: append(slices.Clone(k.table.Columns), slice),
		Indexes: [][]int{{len(k.table.Columns)}},
	}}
}

// Upgrade implements operator.Upgrader. The consumer builds its state from the rows.
func (k *keep) Upgrade() error {
	scan := &operator.Scan{Table: k.OldTables()[0], Between: true, Unbounded: true}
	scan.Add(operator.Timestamp(windows.MinTime), operator.Timestamp(windows.MaxTime))
	writer := k.Store.NewWriter(k.table)
	var added int64
	err := k.Store.Scan(scan, func(row *operator.Row) {
		writer.Insert(row.Values)
		added++
	}, writer.Flush)
	if err != nil {
		return err
	}
	k.count(added)
	if err := writer.Flush(); err != nil {
		return err
	}
	return k.Replay()
}
