package timefmt

import (
	"math"
	"time"

	"pgweir/internal/sql/value"
)

// Append appends an instant, in microseconds since the epoch, as clocks in zone
// show it. A nil zone is UTC.
func (p *Pattern) Append(dst []byte, micros int64, zone *time.Location) []byte {
	if zone == nil {
		zone = time.UTC
	}
	t := time.UnixMicro(micros).In(zone)
	for _, it := range p.items {
		switch it.letter {
		case 0, '[':
			dst = append(dst, it.text...)
		case 'X', 'x', 'Z':
			_, seconds := t.Zone()
			dst = it.appendOffset(dst, seconds)
		case 'V':
			dst = append(dst, zone.String()...)
		case 'z':
			name, _ := t.Zone()
			dst = append(dst, name...)
		default:
			if n := it.fieldValue(t); it.isNumber() {
				dst = value.AppendPadded(dst, int64(n), it.width)
			} else {
				words, first := it.names()
				dst = append(dst, it.shorten(words[n-first])...)
			}
		}
	}
	return dst
}

// Period returns the instants around one for which Append gives the same text, or some of those.
func (p *Pattern) Period(micros int64, zone *time.Location) (first, last int64) {
	unit := p.unit
	if zone != nil && zone != time.UTC {
		unit = min(unit, value.Second) // an offset may change at any second
	}
	first = value.FloorDiv(micros, unit) * unit
	return first, first + unit - 1
}

func finestUnit(items []item) int64 {
	unit := value.Day
	for _, it := range items {
		switch it.letter {
		case 'S', 'n':
			return 1
		case 's':
			unit = min(unit, value.Second)
		case 'm':
			unit = min(unit, value.Minute)
		case 'a', 'H', 'k', 'K', 'h':
			unit = min(unit, value.Hour)
		}
	}
	return unit
}

// fieldValue returns the item's field of t.
func (it item) fieldValue(t time.Time) int {
	// Java's English weeks start on Sunday, and the first holds 1 January.
	saturday := func() time.Time { return t.AddDate(0, 0, int(time.Saturday-t.Weekday())) }
	switch it.letter {
	case 'Y':
		return item{letter: 'y', width: it.width}.fieldValue(saturday())
	case 'y', 'u':
		if it.width == 2 {
			return t.Year() % 100
		}
		return t.Year()
	case 'Q', 'q':
		return (int(t.Month()) + 2) / 3
	case 'M', 'L':
		return int(t.Month())
	case 'w':
		return (saturday().YearDay() + 6) / 7
	case 'd':
		return t.Day()
	case 'D':
		return t.YearDay()
	case 'E':
		return int(t.Weekday())
	case 'a':
		return t.Hour() / 12
	case 'H':
		return t.Hour()
	case 'k':
		return (t.Hour()+23)%24 + 1
	case 'K':
		return t.Hour() % 12
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'm':
		return t.Minute()
	case 's':
		return t.Second()
	case 'S':
		return t.Nanosecond() / int(math.Pow10(9-it.width))
	default:
		return t.Nanosecond()
	}
}

// offsetStyle says how an offset is spelt.
func (it item) offsetStyle() (zulu, colon, withSeconds bool) {
	if it.letter == 'Z' {
		return it.width == 5, it.width == 5, it.width == 5
	}
	return it.letter == 'X', it.width == 3 || it.width == 5, it.width >= 4
}

func (it item) appendOffset(dst []byte, seconds int) []byte {
	zulu, colon, withSeconds := it.offsetStyle()
	switch {
	case seconds == 0 && zulu:
		return append(dst, 'Z')
	case seconds < 0:
		dst = append(dst, '-')
		seconds = -seconds
	default:
		dst = append(dst, '+')
	}
	fields := []int{seconds / 3600, seconds / 60 % 60, seconds % 60}
	if !withSeconds || fields[2] == 0 {
		fields = fields[:2]
	}
	if it.width == 1 && it.letter != 'Z' && fields[1] == 0 {
		fields = fields[:1]
	}
	for i, n := range fields {
		if colon && i > 0 {
			dst = append(dst, ':')
		}
		dst = value.AppendPadded(dst, int64(n), 2)
	}
	return dst
}
