package windows

import "time"

// Zone converts instants to a time zone's wall clock. It remembers the period
// between two changes of offset, so it belongs to one goroutine.
type Zone struct {
	location *time.Location
	period   Span
	offset   int64
	resumes  int64 // what the wall clock shows when the period ends
}

// NewZone returns a Zone for the location.
func NewZone(location *time.Location) *Zone { return &Zone{location: location} }

// Wall returns what the wall clock shows at an instant.
func (z *Zone) Wall(instant int64) int64 {
	if instant < z.period.Start || instant >= z.period.End {
		z.seek(instant)
	}
	return instant + z.offset
}

// Passed returns the latest wall-clock time that no later instant shows again.
// It is the watermark on the wall clock: it waits during the first of the two
// hours that look alike when daylight saving ends.
func (z *Zone) Passed(instant int64) int64 {
	wall := z.Wall(instant)
	return min(wall, z.resumes-1)
}

func (z *Zone) seek(instant int64) {
	at := time.UnixMilli(instant).In(z.location)
	start, end := at.ZoneBounds()
	z.period = Span{MinTime, MaxTime}
	z.offset = offsetAt(at)
	z.resumes = MaxTime
	if !start.IsZero() {
		z.period.Start = start.UnixMilli()
	}
	// Past the zone's table of transitions, Go can report an end that isn't ahead.
	if end.After(at) {
		z.period.End = end.UnixMilli()
		z.resumes = z.period.End + offsetAt(end)
	} else if !end.IsZero() {
		z.period.End = instant + 1
	}
}

func offsetAt(t time.Time) int64 {
	_, seconds := t.Zone()
	return int64(seconds) * 1000
}
