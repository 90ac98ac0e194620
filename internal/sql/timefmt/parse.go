package timefmt

import (
	"math"
	"strings"
	"time"

	"pgweir/internal/sql/value"
)

// Time is what a text said.
type Time struct {
	Wall      int64          // the wall-clock time, in microseconds since 1970
	zone      *time.Location // the zone that the text named, if any
	offset    int32          // in seconds
	hasOffset bool
}

// Instant places t by the offset or zone in its text, or else in the given zone.
func (t Time) Instant(zone *time.Location) int64 {
	switch {
	case t.hasOffset:
		return t.Wall - int64(t.offset)*value.Second
	case t.zone != nil:
		return value.FromWall(t.Wall, t.zone)
	default:
		return value.FromWall(t.Wall, zone)
	}
}

// LaterInstant is Instant as SimpleDateFormat has it: of a time that the clocks repeat, it takes the second.
func (t Time) LaterInstant(zone *time.Location) int64 {
	later := value.FromWall(t.Wall+value.Day, zone) - value.Day
	if t.hasOffset || t.zone != nil || value.ToWall(later, zone) != t.Wall {
		return t.Instant(zone)
	}
	return later
}

// Parse reads all of s as DateTimeFormatter does: widths and letter case count,
// and 30 February is the month's last day. Missing fields are those of 1970-01-01.
func (p *Pattern) Parse(s string) (Time, bool) {
	if wall, ok := p.parseFast(s); ok {
		return Time{Wall: wall}, true
	}
	r := reader{rest: s}
	if !r.read(p.items) || r.rest != "" {
		return Time{}, false
	}
	return r.resolve()
}

// ParseLenient reads the start of s as SimpleDateFormat does: numbers may have
// any width, letter case is free, and 30 February runs into March.
func (p *Pattern) ParseLenient(s string) (Time, bool) {
	if wall, ok := p.parseFast(s); ok {
		return Time{Wall: wall}, true
	}
	r := reader{rest: s, lenient: true}
	if !r.read(p.items) {
		return Time{}, false
	}
	return r.resolve()
}

// parseFast is the fast path for yyyy-MM-dd HH:mm:ss and its close relatives.
func (p *Pattern) parseFast(s string) (int64, bool) {
	if p.fastLength == 0 || len(s) != p.fastLength+len(p.fastSuffix) || s[10] != p.fastSeparator || s[16] != ':' || p.fastSuffix != "" && s[p.fastLength] != 'Z' {
		return 0, false
	}
	wall, _, hasOffset, ok := value.ParseTimestamp(s[:p.fastLength])
	return wall, ok && !hasOffset
}

type field uint8

const (
	year field = iota
	quarter
	month
	week
	dayOfYear
	day
	weekday
	amPM
	hour
	hourOfAmPM
	minute
	second
	nano
	fieldCount
)

var fieldOf = [128]field{
	'y': year, 'u': year, 'Y': year, 'Q': quarter, 'q': quarter, 'M': month, 'L': month, 'w': week, 'D': dayOfYear, 'd': day,
	'E': weekday, 'a': amPM, 'H': hour, 'k': hour, 'K': hourOfAmPM, 'h': hourOfAmPM, 'm': minute, 's': second, 'S': nano, 'n': nano,
}

// reader is a parse in progress. Copying it saves its state.
type reader struct {
	rest    string
	lenient bool
	values  [fieldCount]int
	seen    uint16
	result  Time
}

func (r *reader) has(f field) bool { return r.seen&(1<<f) != 0 }

// set fails if the field has been read before with another value.
func (r *reader) set(f field, n int) bool {
	agrees := !r.has(f) || r.values[f] == n
	r.values[f] = n
	r.seen |= 1 << f
	return agrees
}

func (r *reader) valueOr(f field, fallback int) int {
	if r.has(f) {
		return r.values[f]
	}
	return fallback
}

func (r *reader) skip(prefix string) (ok bool) {
	r.rest, ok = strings.CutPrefix(r.rest, prefix)
	return ok
}

// digits reads a number of fewest to most digits, leaving the last reserve.
func (r *reader) digits(fewest, most, reserve int) (n, size int, ok bool) {
	for size < len(r.rest) && size < most+reserve && r.rest[size]-'0' <= 9 {
		size++
	}
	if size < fewest {
		return 0, 0, false
	}
	size = max(size-reserve, fewest)
	for i := range size {
		n = n*10 + int(r.rest[i]-'0')
	}
	r.rest = r.rest[size:]
	return n, size, true
}

func (r *reader) read(items []item) bool {
	for i := 0; i < len(items); i++ {
		ok := true
		switch it := items[i]; it.letter {
		case 0:
			ok = r.skip(it.text)
		case '[':
			saved := *r
			matched := r.read(items[i+1 : i+1+it.width])
			if !matched { // the section is optional
				*r = saved
			}
			i += it.width
		case 'X', 'x', 'Z':
			ok = r.readOffset(it)
		case 'V', 'z':
			ok = r.readZone()
		default:
			if it.isNumber() {
				ok = r.readNumber(it)
			} else {
				ok = r.readName(it)
			}
		}
		if !ok {
			return false
		}
	}
	return true
}

func (r *reader) readNumber(it item) bool {
	const mostDigits = 9
	f := fieldOf[it.letter]
	fewest := it.width
	most := it.width
	reserve := 0
	switch {
	case r.lenient && !it.numberFollows:
		r.rest = strings.TrimLeft(r.rest, " \t")
		fewest = 1
		most = mostDigits
	case r.lenient || it.letter == 'S':
	case it.width == 1 || it.letter == 'n' || f == year && it.width == 3 || f == dayOfYear && it.width == 2:
		most = mostDigits
		reserve = it.reservedDigits
	}
	n, size, ok := r.digits(fewest, most, reserve)
	switch {
	case it.letter == 'S':
		n *= int(math.Pow10(mostDigits - size))
	case f == year && it.width == 2 && size == 2:
		n += 2000
	case it.letter == 'k' && n == 24:
		n = 0
	case it.letter == 'K' && n > 11 && !r.lenient:
		return false
	}
	return ok && r.set(f, n)
}

func (r *reader) readName(it item) bool {
	words, first := it.names()
	for i, word := range words {
		for _, spelling := range [...]string{word, item{}.shorten(word)} {
			if len(r.rest) < len(spelling) {
				continue
			}
			if given := r.rest[:len(spelling)]; given == it.shorten(word) || r.lenient && strings.EqualFold(given, spelling) {
				r.rest = r.rest[len(spelling):]
				return r.set(fieldOf[it.letter], first+i)
			}
		}
	}
	return false
}

func (r *reader) readOffset(it item) bool {
	zulu, colon, withSeconds := it.offsetStyle()
	r.result.offset = 0
	r.result.hasOffset = true
	if (zulu || r.lenient) && r.skip("Z") {
		return true
	}
	sign := 1
	if r.skip("-") {
		sign = -1
	} else if !r.skip("+") {
		return false
	}
	hours, _, ok := r.digits(2, 2, 0)
	minutes, hasMinutes := r.offsetPart(colon)
	seconds := hours*3600 + minutes*60
	if hasMinutes && withSeconds {
		n, _ := r.offsetPart(colon)
		seconds += n
	}
	r.result.offset = int32(sign * seconds)
	return ok && seconds <= 18*3600 && (hasMinutes || r.lenient || it.width == 1 && it.letter != 'Z')
}

// offsetPart reads an offset's minutes or seconds, if they are there.
func (r *reader) offsetPart(colon bool) (int, bool) {
	saved := r.rest
	if r.skip(":") == colon || r.lenient {
		if n, _, ok := r.digits(2, 2, 0); ok && n < 60 {
			return n, true
		}
	}
	r.rest = saved
	return 0, false
}

func (r *reader) readZone() bool {
	size := strings.IndexFunc(r.rest+" ", func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("/_+-:", c)
	})
	zone, err := Zone(r.rest[:size])
	r.result.zone = zone
	r.rest = r.rest[size:]
	return err == nil
}

func (r *reader) resolve() (Time, bool) {
	days, isDate := r.date()
	micros, isTime := r.clock()
	r.result.Wall = days*value.Day + micros
	return r.result, isDate && isTime && value.InRange(r.result.Wall)
}

func (r *reader) date() (int64, bool) {
	y := r.valueOr(year, 1970)
	m := r.valueOr(month, 1)
	d := r.valueOr(day, 1)
	newYear, ok := value.DateOf(y, 1, 1)
	var days int64
	switch {
	case r.has(dayOfYear) && !r.has(day):
		days = newYear + int64(r.values[dayOfYear]) - 1
	case r.has(week) && !r.has(month):
		const thursday = 4 // the first day of 1970
		days = newYear - value.FloorMod(newYear+thursday, 7) + int64(r.values[week]-1)*7 + int64(r.values[weekday])
		return days, ok && 1 <= r.values[week] && r.values[week] <= 53
	case r.lenient:
		days = time.Date(y, time.Month(m), d, 0, 0, 0, 0, time.UTC).Unix() / (value.Day / value.Second)
	case d <= 31:
		days, ok = value.DateOf(y, m, min(d, value.DaysIn(y, m)))
	default:
		return 0, false
	}
	if !ok || days < value.MinTimestamp/value.Day || days > value.MaxTimestamp/value.Day {
		return 0, false
	}
	redundant := r.has(dayOfYear) || r.has(year) && r.has(day) && (r.has(weekday) || r.has(quarter))
	if r.lenient || !redundant {
		return days, true
	}
	// Fields that say the same thing twice must agree.
	t := time.UnixMicro(days * value.Day).UTC()
	for _, letter := range []byte("yQMDE") {
		if f := fieldOf[letter]; r.has(f) && r.values[f] != (item{letter: letter}).fieldValue(t) {
			return 0, false
		}
	}
	return days, true
}

func (r *reader) clock() (int64, bool) {
	h := r.values[hour]
	ok := true
	if r.has(hourOfAmPM) && !r.has(hour) {
		// Without AM or PM, hh was surely meant as HH.
		h = r.values[hourOfAmPM]
		if r.has(amPM) {
			ok = h <= 12
			h = h%12 + 12*r.values[amPM]
		}
	} else if r.has(hour) && r.has(amPM) {
		ok = h%24/12 == r.values[amPM]
	}
	micros := int64(h)*value.Hour + int64(r.values[minute])*value.Minute + int64(r.values[second])*value.Second + int64(r.values[nano]/1000)
	return micros, r.lenient || ok && micros <= value.Day && r.values[minute] < 60 && r.values[second] < 60
}
