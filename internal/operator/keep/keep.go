// Package keep stands between two operators, and remembers what the first has given the second.
//
// An operator corrects a row by withdrawing its origin. It can't say what the row was: the
// steps after it may have looked a table up, read the clock or been edited since. This
// operator stores the rows as they came out of those steps, and takes exactly them back.
// It packs most of a window's rows into pages (pages.go).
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
	k.pages = newPages(k.table, k.columns[1:])
	return k
}

type keep struct {
	*operator.Env
	consumer int
	columns  []value.Field
	table    *operator.Table // of single rows
	pages    *pages
	purged   windows.Spans // the expired times that are known to have no rows left
}

func (k *keep) Tables() []*operator.Table { return []*operator.Table{k.table, k.pages.Table} }

func (k *keep) Apply(changes operator.Buffer, _ *operator.Time) error {
	b := changes.(*buffer)
	defer b.release()
	w := k.newWriter()
	if err := w.withdrawRows(b.withdrawn); err != nil {
		return err
	}
	if err := w.withdrawPacked(b); err != nil {
		return err
	}
	rows := slices.DeleteFunc(b.rows, func(row []value.Value) bool { return row == nil || k.hasExpired(row) })
	if err := w.insert(rows); err != nil {
		return err
	}
	if err := w.finish(); err != nil {
		return err
	}
	// The rows are emitted last, so that Postgres writes them while the consumer folds them.
	for _, row := range rows {
		k.emit(1, row)
		if err := k.Out.Pause(); err != nil {
			return err
		}
	}
	return nil
}

// hasExpired reports whether the consumer has given up the state of a stored row's time.
func (k *keep) hasExpired(row []value.Value) bool {
	time := operator.Millis(row[timeAt])
	return k.Timeline.Expired.Covers(windows.Span{Start: time, End: time + 1})
}

func (k *keep) emit(weight int64, row []value.Value) { k.Out.Emit(originOf(row), weight, row[timeAt:]) }

// count files all rows and pages under one slice, for status to count.
func (k *keep) count(rows, pages int64) {
	if rows != 0 || pages != 0 {
		allTime := windows.Span{Start: windows.MinTime, End: windows.MaxTime}
		k.Store.TouchSlices([]operator.Slice{{Start: windows.MinTime, Reach: allTime, Rows: rows, Values: pages}})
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
	rows, err := k.Store.Delete(scan, horizon.Limit)
	if err != nil {
		return operator.Expiry{}, err
	}
	scan.Table = k.pages.Table
	pages, err := k.Store.Delete(scan, horizon.Limit)
	k.count(-int64(rows), -int64(pages))
	more := max(rows, pages) == horizon.Limit
	if !more {
		k.purged = k.Timeline.Expired
	}
	return operator.Expiry{More: more}, err
}

func (k *keep) Feeding(spans []windows.Span) ([]windows.Span, error) { return spans, nil }

// Republish and Retry have nothing to do: the consumer holds all that it was given.
func (k *keep) Republish() error              { return nil }
func (k *keep) Retry([]operator.Origin) error { return nil }

// Replay implements operator.Replayer.
func (k *keep) Replay() error {
	scan := &operator.Scan{Table: k.table, Index: byOrigin, Between: true, Unbounded: true}
	scan.Add(value.Int(0), value.Int(math.MaxInt32))
	if err := k.Store.Scan(scan, func(row *operator.Row) { k.emit(1, row.Values) }, k.Out.Pause); err != nil {
		return err
	}
	// Pages wait for a pause while still packed, since their rows would make many chunks.
	var held [][]value.Value
	emitHeld := func() error {
		for _, page := range held {
			for _, row := range k.pages.unpack(page) {
				k.emit(1, row)
			}
			if err := k.Out.Pause(); err != nil {
				return err
			}
		}
		held = nil
		return nil
	}
	scan.Table = k.pages.Table
	if err := k.Store.Scan(scan, func(page *operator.Row) { held = append(held, k.pages.clone(page.Values)) }, emitHeld); err != nil {
		return err
	}
	return emitHeld()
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
	k.count(added, 0)
	if err := writer.Flush(); err != nil {
		return err
	}
	return k.Replay()
}
