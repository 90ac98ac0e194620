package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"pgweir/internal/sql/value"
)

// dateOrder says how a column's dates that end in the year begin; 0 is unknown.
type dateOrder int

const (
	dayFirst dateOrder = iota + 1
	monthFirst
)

// date is what a cell means in either order, each as yyyy-MM-dd or "".
type date struct {
	dayFirst, monthFirst string
	clock                string // the time with the space before it, or ""
	shortYear            bool
	unambiguous          bool // its spelling leaves one order only, so it says nothing of the column
}

func (d date) order() dateOrder {
	switch {
	case d.unambiguous || d.shortYear:
		return 0
	case d.monthFirst == "":
		return dayFirst
	case d.dayFirst == "":
		return monthFirst
	}
	return 0
}

var (
	dateParts = regexp.MustCompile(`^(\d{1,4}|[A-Za-z]{3,9})([-/. ]) ?(\d{1,2}|[A-Za-z]{3,9}),?([-/. ]) ?(\d{1,4})(?:(?:T|,? +)(\d.*))?$`)
	timeParts = regexp.MustCompile(`^(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?[ \x{202f}]?([AaPp][Mm])? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$`)
)

func readDate(cell string) (d date, ok bool) {
	if _, _, _, ok := value.ParseTimestamp(cell); ok && len(cell) == len(time.DateTime) && cell[16] == ':' {
		return date{dayFirst: cell[:10], clock: " " + cell[11:], unambiguous: true}, true
	}
	parts := dateParts.FindStringSubmatch(cell)
	if parts == nil || parts[2] != parts[4] {
		return d, false
	}
	if parts[6] != "" {
		d.clock, ok = readClock(parts[6])
		if !ok {
			return d, false
		}
	}
	first := parts[1]
	second := parts[3]
	last := parts[5]
	separator := parts[2]
	named := first[0] > '9' || second[0] > '9'
	switch {
	case separator == " " && !named:
		return d, false
	case len(first) == 4 && first[0] <= '9':
		// Without padding or a time, 2024.1.5 is more likely a version.
		if separator != "." || len(second)+len(last) == 4 || d.clock != "" {
			d.dayFirst = spellDate(first, second, last)
			d.unambiguous = true
		}
	case len(last) == 2 && (separator == "/" || named || d.clock != ""):
		d.dayFirst = cmp.Or(spellDate("20"+last, second, first), spellDate("20"+last, first, second))
		d.shortYear = true
	case len(last) != 4:
	case named:
		d.dayFirst = cmp.Or(spellDate(last, second, first), spellDate(last, first, second))
		d.unambiguous = true
	case separator == ".":
		d.dayFirst = spellDate(last, second, first)
		d.unambiguous = true
	default:
		d.dayFirst = spellDate(last, second, first)
		d.monthFirst = spellDate(last, first, second)
	}
	return d, d.dayFirst != "" || d.monthFirst != ""
}

// spellDate returns yyyy-MM-dd, or "" if there is no such day. The month may be named in English.
func spellDate(year, month, day string) string {
	y, _ := strconv.Atoi(year) // what is no number gives 0, which no date has
	m, _ := strconv.Atoi(month)
	d, _ := strconv.Atoi(day)
	for known := time.January; known <= time.December && m == 0; known++ {
		if name := known.String(); len(month) >= 3 && len(month) <= len(name) && strings.EqualFold(month, name[:len(month)]) {
			m = int(known)
		}
	}
	if _, ok := value.DateOf(y, m, d); !ok {
		return ""
	}
	return fmt.Sprintf("%04d-%02d-%02d", y, m, d)
}

// readClock returns " HH:mm:ss", with the fraction and the offset if there are any.
func readClock(text string) (string, bool) {
	parts := timeParts.FindStringSubmatch(text)
	if parts == nil {
		return "", false
	}
	hour, _ := strconv.Atoi(parts[1]) // the pattern admits only digits
	if half := strings.ToUpper(parts[5]); half != "" {
		if hour < 1 || hour > 12 {
			return "", false
		}
		hour %= 12
		if half == "PM" {
			hour += 12
		}
	}
	clock := strings.TrimSuffix(fmt.Sprintf("%02d:%s:%s.%s", hour, parts[2], cmp.Or(parts[3], "00"), parts[4]), ".")
	_, ok := value.ParseTime(clock)
	return " " + clock + parts[6], ok
}

func (c *column) respellDate(d date) (string, error) {
	const remedy = "; format the column as yyyy-mm-dd and save it again"
	c.order = cmp.Or(c.order, d.order())
	if c.hasTimes && d.clock == "" {
		d.clock = " 00:00:00"
	}
	switch {
	case d.shortYear:
		return "", errors.New("has a year of two digits, which leaves the order of its parts open" + remedy)
	case d.unambiguous, d.dayFirst == d.monthFirst, c.order == dayFirst && d.dayFirst != "":
		return d.dayFirst + d.clock, nil
	case c.order == monthFirst && d.monthFirst != "":
		return d.monthFirst + d.clock, nil
	case c.order == 0:
		return "", fmt.Errorf("could be %s or %s%s", d.dayFirst, d.monthFirst, remedy)
	}
	return "", errors.New("has its day and month in another order than the file's other dates" + remedy)
}
