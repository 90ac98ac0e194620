package timefmt

import (
	"strings"

	"pgweir/internal/sql/value"
)

// The spellings that Flink reads when it has no pattern. Each function below
// returns a wall-clock time in microseconds since 1970.
var (
	looseTimestamp, _ = Compile("yyyy-M-d[ H:m:s]")
	looseDate, _      = Compile("y[-M[-d]]")
	looseTime, _      = Compile("H[:m[:s]]")
)

// ParseTimestamp reads a date and perhaps a time, as CAST does.
func ParseTimestamp(s string) (int64, bool) { return parseTimestamp(s, false) }

// ParseRolling is ParseTimestamp as JDBC has it: a day past the month's end, or
// an hour past the day's, runs into the next.
func ParseRolling(s string) (int64, bool) { return parseTimestamp(s, true) }

func parseTimestamp(s string, rolling bool) (int64, bool) {
	if len(s) >= 19 && s[10] == ' ' && s[16] == ':' {
		if wall, _, hasOffset, ok := value.ParseTimestamp(s); ok && !hasOffset {
			return wall, true
		}
	}
	r := reader{rest: s}
	if !r.read(looseTimestamp.items) || !r.readFraction() {
		return 0, false
	}
	r.lenient = rolling && 1 <= r.values[month] && r.values[month] <= 12 && 1 <= r.values[day] && r.values[day] <= 31
	t, ok := r.resolve()
	return t.Wall, ok
}

// readFraction reads to the end of the text, where seconds may have a fraction.
func (r *reader) readFraction() bool {
	if r.has(second) && r.skip(".") && r.rest != "" {
		return len(r.rest) <= 9 && r.readNumber(item{letter: 'S', width: len(r.rest)})
	}
	return r.rest == ""
}

// ParseDate reads a year, and perhaps a month and a day, up to a space.
func ParseDate(s string) (int64, bool) {
	s, _, _ = strings.Cut(strings.TrimSpace(s), " ")
	days, ok := value.ParseDate(s)
	if !ok {
		r := reader{rest: s}
		if r.read(looseDate.items) && r.rest == "" {
			days, ok = value.DateOf(r.values[year], r.valueOr(month, 1), r.valueOr(day, 1))
		}
	}
	return days * value.Day, ok
}

// ParseTime reads an hour, and perhaps minutes and seconds.
func ParseTime(s string) (int64, bool) {
	r := reader{rest: strings.TrimSpace(s)}
	if !r.read(looseTime.items) || !r.readFraction() {
		return 0, false
	}
	micros, ok := r.clock()
	return micros, ok && micros < value.Day
}
