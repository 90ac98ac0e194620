// Package operatortest drives one operator over a store in memory, and keeps the relation
// that its output adds up to.
package operatortest

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/operator/memstore"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Driver is an operator with all that surrounds it.
type Driver struct {
	operator.Operator
	Env   *operator.Env
	Store *memstore.Store
	// Replaced and Inserted count the emitted rows that did and didn't replace another.
	Replaced, Inserted int
	// TakenBack counts the rows that were emitted with a negative weight.
	TakenBack int
	// LargestChunk is the most rows that the operator has handed over at once.
	LargestChunk int

	t       testing.TB
	spec    operator.Spec
	intake  *operator.Intake
	buffer  operator.Buffer
	columns []value.Field
	rows    map[originID][]string
}

type originID struct {
	stage  int
	window windows.Span
	hash   int64
}

// New returns a driver whose times are plain timestamps.
func New(t testing.TB, spec operator.Spec, shape operator.Shape) *Driver {
	shape.Time = operator.TimeType
	shape.Zone = time.UTC
	d := &Driver{t: t, spec: spec, Store: memstore.New(), columns: spec.Columns(&shape), rows: map[originID][]string{}}
	d.intake = operator.NewIntake(&shape, shape.Time)
	d.Env = &operator.Env{Shape: &shape, Store: d.Store, Timeline: operator.NewTimeline(&shape)}
	d.Env.Out = operator.NewEmitter(1, &shape, d.columns, d.receive)
	d.Restart()
	return d
}

// Restart replaces the operator with a new one over the same state, and drops the buffer.
func (d *Driver) Restart() {
	d.Operator = d.spec.New(d.Env)
	d.buffer = d.NewBuffer()
}

// Add buffers a change at a time in milliseconds. The row is the keys and the values. It
// reports whether the row counted, and was not late.
func (d *Driver) Add(weight, millis int64, row ...value.Value) bool {
	chunk := d.Chunk(weight, millis, row...)
	rule := d.Env.Timeline.Lateness()
	firstEnd, live := rule.Live(d.Env.Window, millis, d.Env.Timeline.Watermark)
	if live {
		chunk.Changes[0].FirstEnd = firstEnd
		d.AddChunk(chunk)
	}
	return live
}

// Chunk returns a chunk of one change, which lasts until the next call.
func (d *Driver) Chunk(weight, millis int64, row ...value.Value) *operator.Chunk {
	values := append([]value.Value{operator.Timestamp(millis)}, row...)
	chunk := d.intake.Prepare(values, 1, func(_ int, err error) { require.NoError(d.t, err) })
	chunk.Changes[0].Weight *= weight
	chunk.Changes[0].Order.Time = millis
	return chunk
}

// AddChunk buffers a chunk as it is.
func (d *Driver) AddChunk(chunk *operator.Chunk) { d.buffer.Add(chunk) }

// Buffer returns the buffer that the next Apply is given.
func (d *Driver) Buffer() operator.Buffer { return d.buffer }

// Apply applies the buffered changes.
func (d *Driver) Apply(now *operator.Time) {
	d.t.Helper()
	d.Do(func() error { return d.Operator.Apply(d.buffer, now) })
	d.buffer = d.NewBuffer()
}

// Commit applies the buffered changes at a watermark.
func (d *Driver) Commit(watermark int64) {
	d.t.Helper()
	d.Apply(&operator.Time{Watermark: watermark, Pending: windows.MaxTime})
}

// Finish applies the buffered changes, and publishes all windows.
func (d *Driver) Finish() {
	d.t.Helper()
	d.Apply(&operator.Time{Watermark: windows.MinTime, Pending: windows.MaxTime, Finished: true})
}

// ExpireAll deletes the state of the windows that end by a time, a few rows at a time.
func (d *Driver) ExpireAll(passed int64) {
	d.t.Helper()
	for more := true; more; {
		expiry, err := d.Expire(operator.Horizon{Passed: passed, Limit: 7})
		require.NoError(d.t, err)
		d.Env.Timeline.Expire(expiry.Times)
		more = expiry.More
	}
}

// Do calls the operator, and flushes its output as a commit does.
func (d *Driver) Do(call func() error) {
	d.t.Helper()
	require.NoError(d.t, call())
	require.NoError(d.t, d.Env.Out.Flush())
}

func (d *Driver) receive(chunk *operator.Chunk, refused []operator.Refusal) error {
	id := func(o operator.Origin) originID { return originID{o.Stage, o.Span, o.Hash} }
	d.LargestChunk = max(d.LargestChunk, len(chunk.Changes))
	for _, origin := range chunk.Withdrawn {
		delete(d.rows, id(origin))
	}
	for _, refusal := range refused {
		d.count(id(refusal.Origin), cmp.Or(refusal.Weight, 1), "refused: "+refusal.Reason)
	}
	for i, change := range chunk.Changes {
		d.count(id(chunk.Origins[i]), change.Weight, d.spell(chunk.Row(i)))
		switch {
		case change.Weight < 0:
			d.TakenBack++
		case chunk.Origins[i].Replaces:
			d.Replaced++
		default:
			d.Inserted++
		}
	}
	return nil
}

// count adds copies of a row to the result, or takes them out.
func (d *Driver) count(origin originID, weight int64, row string) {
	for range weight {
		d.rows[origin] = append(d.rows[origin], row)
	}
	for range -weight {
		at := slices.Index(d.rows[origin], row)
		require.GreaterOrEqual(d.t, at, 0, "%s was taken back but never emitted", row)
		d.rows[origin] = slices.Delete(d.rows[origin], at, at+1)
	}
}

// spell joins a row's values with "|". Times are in milliseconds.
func (d *Driver) spell(row []value.Value) string {
	fields := make([]string, len(row))
	for i, v := range row {
		switch t := d.columns[i].Type; {
		case v.IsNull():
			fields[i] = "NULL"
		case t.IsTimestamp():
			fields[i] = string(value.AppendText(nil, value.BigIntType, value.Int(operator.Millis(v)), time.UTC))
		default:
			fields[i] = string(value.AppendText(nil, t, v, time.UTC))
		}
	}
	return strings.Join(fields, "|")
}

// Result returns the rows that the output adds up to, sorted. A row is its values joined
// with "|", with times in milliseconds.
func (d *Driver) Result() []string {
	var all []string
	for _, rows := range d.rows {
		all = append(all, rows...)
	}
	slices.Sort(all)
	return all
}

// Spoil replaces the rows of every origin that isn't final with a wrong one, and returns those
// origins. Republish or Retry must then mend the result.
func (d *Driver) Spoil() (spoiled []operator.Origin) {
	for id := range d.rows {
		if !d.Env.Weighted && !d.Env.Timeline.IsFinal(id.window) {
			d.rows[id] = []string{"spoiled"}
			spoiled = append(spoiled, operator.Origin{Stage: id.stage, Span: id.window, Hash: id.hash})
		}
	}
	slices.SortFunc(spoiled, func(a, b operator.Origin) int { return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.Hash, b.Hash)) })
	return spoiled
}

// Disturb does one thing, or none, that must leave the result as it is.
func (d *Driver) Disturb(random *rand.Rand) {
	d.t.Helper()
	switch random.IntN(8) {
	case 0:
		d.Restart()
	case 1:
		d.Spoil()
		d.Do(d.Republish)
	case 2:
		d.Do(func() error { return d.Retry(d.Spoil()) })
	case 3:
		const margin = 3000 // in milliseconds; it leaves some published windows to correct
		if horizon := d.Env.Timeline.Horizon(0, true, windows.MaxTime); horizon.Passed != windows.MinTime {
			d.ExpireAll(horizon.Passed - margin)
		}
	}
}

// Cost counts the rows that are read, written and emitted during a call.
func (d *Driver) Cost(call func()) int {
	work := func() int { return d.Store.RowsRead + d.Store.RowsWritten + d.Inserted + d.Replaced }
	before := work()
	call()
	return work() - before
}

// RequireNoState checks that the tables and the index of slices are empty.
func (d *Driver) RequireNoState() {
	d.t.Helper()
	require.Empty(d.t, d.Store.Slices())
	for _, table := range d.Tables() {
		require.Zero(d.t, d.Store.Len(table), table.Name)
	}
}

// RequireCountedSlices checks that the index of slices counts the first table's rows.
func (d *Driver) RequireCountedSlices() {
	d.t.Helper()
	var rows int64
	for _, slice := range d.Store.Slices() {
		rows += slice.Rows
	}
	require.EqualValues(d.t, d.Store.Len(d.Tables()[0]), rows, "the index of slices")
}

// CollidingKeys are two strings whose encoded keys have one hash.
var CollidingKeys = [2]string{"c4696", "c41000"}
