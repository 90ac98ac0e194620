package value

import "time"

// Lengths of time, in the microseconds that values count.
const (
	Millisecond int64 = 1000
	Second            = 1000 * Millisecond
	Minute            = 60 * Second
	Hour              = 60 * Minute
	Day               = 24 * Hour
)

// The first and last microsecond of the years 1 to 9999. No TIMESTAMP or
// TIMESTAMP_LTZ lies outside them.
const (
	MinTimestamp int64 = -719162 * Day
	MaxTimestamp int64 = 2932897*Day - 1
)

// InRange reports whether micros lies in the years 1 to 9999.
func InRange(micros int64) bool { return MinTimestamp <= micros && micros <= MaxTimestamp }

// FloorMod returns n modulo a positive step, never negative.
func FloorMod(n, step int64) int64 {
	rest := n % step
	return rest + step&(rest>>63) // adds step if rest is negative, without a branch
}

// FloorDiv divides n by a positive step, rounding down.
func FloorDiv(n, step int64) int64 { return n/step + (n%step)>>63 }

// Truncate cuts a time down to precision digits of the second.
func Truncate(micros int64, precision int) int64 {
	switch {
	case precision >= 6:
		return micros
	case precision == 3: // the usual one, by a constant divisor
		return micros - FloorMod(micros, Millisecond)
	default:
		return micros - FloorMod(micros, int64(powersOfTen[6-precision].Lo))
	}
}

func offsetAt(micros int64, zone *time.Location) int64 {
	_, seconds := time.UnixMicro(micros).In(zone).Zone()
	return int64(seconds) * Second
}

// ToWall returns what clocks in zone show at an instant. A nil zone is UTC.
// Within a day of either end of the range, check the result with InRange.
func ToWall(micros int64, zone *time.Location) int64 {
	if zone == time.UTC || zone == nil {
		return micros
	}
	return micros + offsetAt(micros, zone)
}

// FromWall undoes ToWall. As in Java, a repeated time is the earlier one, and a
// skipped time moves forward by the length of the gap.
func FromWall(micros int64, zone *time.Location) int64 {
	if zone == time.UTC || zone == nil {
		return micros
	}
	before := offsetAt(micros-Day, zone)
	after := offsetAt(micros-before, zone)
	if after != before && offsetAt(micros-after, zone) == after {
		return micros - after
	}
	return micros - before
}

// DaysIn returns the length of a month.
func DaysIn(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month>>3)&1 // the odd months are long, and from August the even ones
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	default:
		return 28
	}
}

// DateOf returns the days since 1970 of a date, if the years 1 to 9999 have it.
func DateOf(year, month, day int) (int64, bool) {
	if year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || day > DaysIn(year, month) {
		return 0, false
	}
	// Years that start in March have their leap day last.
	y, m := uint32(year), uint32(month)
	if m < 3 {
		y--
		m += 12
	}
	const firstDayOf1970 = 719469 // in the count below
	daysBeforeYear := 365*y + y/4 - y/100 + y/400
	daysBeforeMonth := (153*(m-3) + 2) / 5 // five months in a row have 153 days
	return int64(daysBeforeYear+daysBeforeMonth+uint32(day)) - firstDayOf1970, true
}

// twoDigits reads s[i:i+2]. What is not digits gives a number too large for any field.
func twoDigits(s string, i int) int {
	tens, ones := s[i]-'0', s[i+1]-'0'
	if tens > 9 || ones > 9 {
		return 1 << 16
	}
	return int(tens)*10 + int(ones)
}

// ParseDate reads yyyy-MM-dd as days since 1970.
func ParseDate(s string) (int64, bool) {
	if len(s) != len(time.DateOnly) || s[4] != '-' || s[7] != '-' {
		return 0, false
	}
	return DateOf(twoDigits(s, 0)*100+twoDigits(s, 2), twoDigits(s, 5), twoDigits(s, 8))
}

// ParseTime reads HH:mm[:ss[.fraction]] as microseconds since midnight.
func ParseTime(s string) (int64, bool) {
	micros, rest, ok := cutTime(s)
	return micros, ok && rest == ""
}

func cutTime(s string) (micros int64, rest string, ok bool) {
	if len(s) < 5 || s[2] != ':' {
		return 0, "", false
	}
	hour := twoDigits(s, 0)
	minute := twoDigits(s, 3)
	second := 0
	rest = s[5:]
	if len(rest) >= 3 && rest[0] == ':' {
		second = twoDigits(rest, 1)
		rest = rest[3:]
		if rest != "" && rest[0] == '.' {
			var digits string
			digits, rest = cutDigits(rest[1:])
			if len(digits) > 9 {
				return 0, "", false
			}
			for i := range min(len(digits), 6) {
				micros += int64(digits[i]-'0') * int64(powersOfTen[5-i].Lo)
			}
		}
	}
	return micros + int64(hour)*Hour + int64(minute)*Minute + int64(second)*Second, rest, hour < 24 && minute < 60 && second < 60
}

// ParseTimestamp reads a date, a space or T, a time, and perhaps an offset. The
// result is the wall-clock time as written: subtract the offset for the instant,
// which is in range too. Digits past the microsecond are cut.
func ParseTimestamp(s string) (micros int64, offsetSeconds int, hasOffset, ok bool) {
	if len(s) < 16 || s[10] != ' ' && s[10]|0x20 != 't' {
		return 0, 0, false, false
	}
	days, isDate := ParseDate(s[:10])
	micros, rest, isTime := cutTime(s[11:])
	if !isDate || !isTime {
		return 0, 0, false, false
	}
	micros += days * Day
	if rest == "" {
		return micros, 0, false, true
	}
	if rest[0] == ' ' {
		rest = rest[1:]
	}
	offsetSeconds, ok = ParseOffset(rest)
	return micros, offsetSeconds, true, ok && InRange(micros-int64(offsetSeconds)*Second)
}

// ParseOffset reads Z, UTC, +HH, +HHmm or +HH:mm as seconds east of Greenwich.
func ParseOffset(s string) (int, bool) {
	if s == "Z" || s == "z" || s == "UTC" {
		return 0, true
	}
	digits, negative := cutSign(s)
	var minutes int
	switch {
	case len(digits) == len(s):
		return 0, false
	case len(digits) == 4 || len(digits) == 5 && digits[2] == ':':
		minutes = twoDigits(digits, len(digits)-2)
	case len(digits) != 2:
		return 0, false
	}
	seconds := twoDigits(digits, 0)*3600 + minutes*60
	ok := minutes < 60 && seconds <= 18*3600
	if negative {
		seconds = -seconds
	}
	return seconds, ok
}
