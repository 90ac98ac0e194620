package expr

import (
	"time"

	"pgweir/internal/sql/timefmt"
)

// recentTimes remembers the last few times that were formatted. The rows of a stream come
// about in order, so most have the same day, minute or second as the row before.
type recentTimes struct {
	times  [4]formattedTime
	oldest int
}

// formattedTime is the text of the instants from first to last.
type formattedTime struct {
	pattern     *timefmt.Pattern
	zone        *time.Location
	first, last int64
	text        []byte
}

// find returns an instant's text, which lasts until the next call to add.
func (r *recentTimes) find(pattern *timefmt.Pattern, instant int64, zone *time.Location) (text []byte, found bool) {
	for i := range r.times {
		if t := &r.times[i]; t.pattern == pattern && t.zone == zone && t.first <= instant && instant <= t.last {
			return t.text, true
		}
	}
	return nil, false
}

// add formats an instant. The text lasts until the next call.
func (r *recentTimes) add(pattern *timefmt.Pattern, instant int64, zone *time.Location) []byte {
	t := &r.times[r.oldest]
	r.oldest = (r.oldest + 1) % len(r.times)
	t.pattern = pattern
	t.zone = zone
	t.first, t.last = pattern.Period(instant, zone)
	t.text = pattern.Append(t.text[:0], instant, zone)
	return t.text
}
