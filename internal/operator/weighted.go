package operator

import (
	"github.com/cespare/xxhash/v2"

	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// A weighted operator corrects its result by emitting the very row that it takes back, with a
// negative weight. Nothing after it needs to remember what it has emitted.

// NoTime is the time of a row that has no event time.
const NoTime = windows.MaxTime - 1

// RowSlice is the length of the slices that a weighted operator files its timed state under,
// in milliseconds.
const RowSlice = 60_000

// SliceOfRow returns the start of the slice that holds a row's time.
func SliceOfRow(time int64) int64 {
	return windows.Spec{Kind: windows.Tumble, Size: RowSlice}.SliceOf(time)
}

// Exact is embedded in a weighted operator. Such an operator is never asked to emit a row
// again: no edit after it resumes, and a sink stores the rows that it refuses.
type Exact struct{}

// Republish implements Operator.
func (Exact) Republish() error { return nil }

// Retry implements Operator.
func (Exact) Retry([]Origin) error { return nil }

// Add emits so many copies of a row of a weighted operator, or takes them back if the weight
// is negative. A row is taken back with the time that it was emitted with.
func (e *Emitter) Add(time, weight int64, row []value.Value) {
	if weight != 0 {
		e.Emit(e.originAt(time), weight, row)
	}
}

// AddRefusal is Add for a row that can't be computed. The identity is any bytes that tell the
// row from others.
func (e *Emitter) AddRefusal(time, weight int64, identity []byte, err error) {
	origin := e.originAt(time)
	origin.Hash = RowHash(identity)
	e.refused = append(e.refused, Refusal{Origin: origin, Reason: err.Error(), Weight: weight})
}

func (e *Emitter) originAt(time int64) Origin {
	if time == NoTime {
		return Origin{Stage: e.stage, Span: windows.Span{Start: windows.MinTime, End: windows.MaxTime}}
	}
	return Origin{Stage: e.stage, Span: windows.Span{Start: time, End: time + 1}}
}

// RowHash is the Hash of the origin of a weighted row, given the row's bytes.
func RowHash(row []byte) int64 { return int64(xxhash.Sum64(row) >> 1) }
