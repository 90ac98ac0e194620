package join

import (
	"time"

	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// times is the arithmetic of a join with bounds. It belongs to one goroutine.
//
// Rows are compared by their own times, which may be instants. Slices and the watermark are on
// the wall clock, which jumps when daylight saving begins or ends.
type times struct {
	*Bounds
	clock  *operator.Clock
	slices windows.Spec
	// jump is the most that the wall clock jumps by, in milliseconds.
	jump int64
}

const (
	// minSlice keeps narrow bounds from cutting state so fine that pages hold few rows.
	minSlice    = 10_000
	longestJump = 2 * 3_600_000
)

func newTimes(bounds *Bounds, shape *operator.Shape) *times {
	t := &times{Bounds: bounds, clock: operator.NewClock(shape.Time, shape.Zone), slices: windows.EachMillisecond}
	if !bounds.Window {
		// A row's partners then lie in two slices.
		t.slices.Size = max(bounds.Upper-bounds.Lower, minSlice)
	}
	if shape.Time.Kind == value.KindInstant && shape.Zone != time.UTC {
		t.jump = longestJump
	}
	return t
}

// ofColumn returns a row's time, given its time column. That of a window is its last millisecond.
func (t *times) ofColumn(column value.Value) int64 {
	millis := value.FloorDiv(column.Int(), value.Millisecond)
	if t.Window {
		return millis - 1
	}
	return millis
}

func (t *times) wall(time int64) int64 { return t.clock.Wall(time * value.Millisecond) }

func (t *times) sliceOf(time int64) int64 { return t.slices.SliceOf(t.wall(time)) }

// partners returns the first and the last time that the partners of a side's row can have.
func (t *times) partners(side int, time int64) (first, last int64) {
	if side == LeftSide {
		return time + t.Lower, time + t.Upper
	}
	return time - t.Upper, time - t.Lower
}

// due returns the watermark at which all the partners of a side's row should have come.
func (t *times) due(side int, time int64) int64 {
	_, last := t.partners(side, time)
	return t.wall(last)
}

// partnerSlices returns the first and the last slice that can hold a partner of a side's row.
func (t *times) partnerSlices(side int, time int64) (first, last int64) {
	earliest, latest := t.partners(side, time)
	// If the clock is set back near an end of the range, a time inside it shows the most extreme reading.
	inside := max(min(latest-earliest, t.jump), 0)
	first = min(t.wall(earliest), t.wall(earliest+inside)-inside)
	last = max(t.wall(latest), t.wall(latest-inside)+inside)
	return t.slices.SliceOf(first), t.slices.SliceOf(last)
}

// widen returns the times of the rows that are in a span of the wall clock, or can match one that is.
func (t *times) widen(span windows.Span) windows.Span {
	reach := t.Reach() + t.jump
	return windows.Span{Start: max(span.Start-reach, windows.MinTime), End: min(span.End+reach, windows.MaxTime)}
}

// spanOf returns the times that a slice holds.
func (t *times) spanOf(slice int64) windows.Span {
	return windows.Span{Start: slice, End: slice + t.slices.Size}
}
