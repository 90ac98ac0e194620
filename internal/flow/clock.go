package flow

import (
	"time"

	"pgweir/internal/sql/plan"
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
func (c *Clock) Wall(micros int64) int64 { return c.zone.Wall(millis(micros)) }

// Passed returns the watermark for a stream that has reached a value.
func (c *Clock) Passed(micros int64) int64 { return c.zone.Passed(millis(micros)) }

// Columns returns the columns that a window adds to a row.
func (c *Clock) Columns(window windows.Span) (columns [plan.WindowColumns]value.Value) {
	if window.End != windows.Forever {
		columns[plan.WindowStart] = value.Int(window.Start * 1000)
		columns[plan.WindowEnd] = value.Int(window.End * 1000)
		columns[plan.WindowTime] = value.Int(value.FromWall((window.End-1)*1000, c.location))
	}
	return columns
}

func millis(micros int64) int64 { return value.FloorDiv(micros, value.Millisecond) }
