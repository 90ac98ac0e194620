package operator

import (
	"math"
	"time"

	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Clock converts between a time column's values and the wall-clock milliseconds
// that windows are made of. It belongs to one goroutine.
type Clock struct {
	location *time.Location
	zone     *windows.Zone
}

// NewClock returns the clock of a time column. Only instants need the zone: a
// plain TIMESTAMP is on the wall clock already.
func NewClock(column value.Type, zone *time.Location) *Clock {
	if column.Kind != value.KindInstant {
		zone = time.UTC
	}
	return &Clock{zone, windows.NewZone(zone)}
}

// Wall returns a value's place on the wall clock.
func (c *Clock) Wall(micros int64) int64 { return c.zone.Wall(floorMillis(micros)) }

// Passed returns the watermark for a stream that has reached a value.
func (c *Clock) Passed(micros int64) int64 { return c.zone.Passed(floorMillis(micros)) }

// Columns returns the columns that a window adds to a row. They are NULL for the one
// window that holds all time.
func (c *Clock) Columns(window windows.Span) (columns [WindowColumns]value.Value) {
	if window.End != windows.MaxTime {
		columns[WindowStart] = value.Int(window.Start * value.Millisecond)
		columns[WindowEnd] = value.Int(window.End * value.Millisecond)
		columns[WindowTime] = value.Int(value.FromWall((window.End-1)*value.Millisecond, c.location))
	}
	return columns
}

func floorMillis(micros int64) int64 { return value.FloorDiv(micros, value.Millisecond) }

// TimeType is the type of a state column that holds a time on the wall clock.
var TimeType = value.TimestampType(3)

// Timestamp makes a value of TimeType. The ends of time become -infinity and infinity.
func Timestamp(millis int64) value.Value {
	switch {
	case millis <= windows.MinTime/2:
		return value.Int(math.MinInt64)
	case millis >= windows.MaxTime/2:
		return value.Int(math.MaxInt64)
	default:
		return value.Int(millis * value.Millisecond)
	}
}

// Millis is the reverse of Timestamp.
func Millis(timestamp value.Value) int64 {
	switch micros := timestamp.Int(); micros {
	case math.MinInt64:
		return windows.MinTime
	case math.MaxInt64:
		return windows.MaxTime
	default:
		return micros / value.Millisecond
	}
}

// WatermarkValue returns a watermark as a TIMESTAMP, or NULL if there is none yet.
func WatermarkValue(millis int64) value.Value {
	if millis <= windows.MinTime || millis >= windows.MaxTime {
		return value.Null
	}
	return Timestamp(millis)
}
