package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"pgweir/internal/sql/value"
)

// spelling is one way to write a time.
type spelling struct {
	precision int    // of a count since 1970: 0 for seconds, 3 for milliseconds, ...
	layout    string // of a text, for Go; "" for a count
	pattern   string // the same, for SQL
	hasOffset bool
}

// standardText is what a TIMESTAMP column reads by itself.
var standardText = &spelling{}

var epochSpellings = []*spelling{{precision: 0}, {precision: 3}, {precision: 6}, {precision: 9}}

var textSpellings = []*spelling{
	{layout: "2006/01/02 15:04:05", pattern: "yyyy/MM/dd HH:mm:ss"},
	{layout: "02.01.2006 15:04:05", pattern: "dd.MM.yyyy HH:mm:ss"},
	{layout: "02/01/2006 15:04:05", pattern: "dd/MM/yyyy HH:mm:ss"},
	{layout: "01/02/2006 15:04:05", pattern: "MM/dd/yyyy HH:mm:ss"},
	{layout: "01/02/2006 03:04:05 PM", pattern: "MM/dd/yyyy hh:mm:ss a"},
	{layout: "02/Jan/2006:15:04:05 -0700", pattern: "dd/MMM/yyyy:HH:mm:ss Z", hasOffset: true},
}

// timeEvidence has, for each spelling, the values that it reads, in microseconds since 1970.
type timeEvidence map[*spelling][]int64

func (e *timeEvidence) add(how *spelling, micros int64) {
	if *e == nil {
		*e = timeEvidence{}
	}
	(*e)[how] = append((*e)[how], micros)
}

// addEpoch takes a number for a count in the unit that puts it between the years 2001 and 2096.
func (e *timeEvidence) addEpoch(number string) {
	const earliest, latest = 1e9, 4e9 // seconds
	count, err := strconv.ParseFloat(number, 64)
	for _, how := range epochSpellings {
		if err == nil && earliest <= count && count < latest {
			e.add(how, int64(count*1e6))
		}
		count /= 1000
	}
}

func (e *timeEvidence) addSpelt(content string) {
	for _, how := range textSpellings {
		if len(content) != len(how.layout) {
			continue
		}
		if parsed, err := time.Parse(how.layout, content); err == nil {
			e.add(how, parsed.UnixMicro())
		}
	}
}

// eventTime is a field that tells when a row happened.
type eventTime struct {
	path     string // as SQL spells it
	isColumn bool   // it is no part of a ROW
	t        value.Type
	spelling *spelling
	times    []int64
	score    int
}

// What a field's name says of its being the event time.
var (
	bestName     = regexp.MustCompile(`^(?i:@?(event_?)?(ts|time|timestamp|datetime|time_?stamp)(_?(ms|millis|utc))?|occurred_?at)$`)
	startName    = regexp.MustCompile(`(?i)event|creat|start|pickup|order|placed|sent`)
	timeName     = regexp.MustCompile(`(?i:time|date|epoch|millis|(^|[^a-z])(ts|ms|at|on)$)|[a-z](Ts|Ms|At)$`)
	unlikelyName = regexp.MustCompile(`(?i)birth|expir|deadline|until|valid|(^|[^a-z])(due|dob)($|[^a-z])`)
)

func scoreName(name string) int {
	switch {
	case unlikelyName.MatchString(name):
		return -1
	case bestName.MatchString(name):
		return 3
	case startName.MatchString(name):
		return 2
	case timeName.MatchString(name):
		return 1
	}
	return 0
}

// findEventTime returns the likeliest field among those that have a time in at least so many
// rows, or nil. Of equally likely fields it is the first.
func findEventTime(columns []value.Field, rows *shape, least int, prefix string) (best *eventTime) {
	for _, column := range columns {
		member := rows.members[column.Name]
		if member == nil {
			continue
		}
		var found *eventTime
		if column.Type.Kind == value.KindRow {
			found = findEventTime(column.Type.Fields, member, least, prefix+quoteName(column.Name)+".")
		} else {
			found = asEventTime(column, member, least, prefix)
		}
		if found != nil && (best == nil || found.score > best.score) {
			best = found
		}
	}
	return best
}

func asEventTime(column value.Field, values *shape, least int, prefix string) *eventTime {
	var fitting []*spelling
	for how, times := range values.times {
		if len(times) >= least {
			fitting = append(fitting, how)
		}
	}
	// Two fit where 01/02/2024 may be in January or in February.
	if len(fitting) != 1 {
		return nil
	}
	how := fitting[0]
	score := scoreName(column.Name)
	// An id or an amount may be as large as a count of seconds is.
	isCount := slices.Contains(epochSpellings, how)
	if score < 0 || isCount && !timeName.MatchString(column.Name) && (how.precision != 3 || idName.MatchString(column.Name)) && !createdName.MatchString(column.Name) {
		return nil
	}
	return &eventTime{path: prefix + quoteName(column.Name), isColumn: prefix == "", t: column.Type, spelling: how, times: values.times[how], score: score}
}

var (
	idName      = regexp.MustCompile(`(?i)(id|key|number|no)$`)
	createdName = regexp.MustCompile(`(?i)^(created|updated|modified)$`)
)

// expression returns the SQL that gives the field as a timestamp, or "" if its column is one.
func (e *eventTime) expression() string {
	how := e.spelling
	switch {
	case e.t.IsTimestamp() && e.isColumn:
		return ""
	case e.t.IsTimestamp():
		return e.path
	case how == standardText:
		return fmt.Sprintf("CAST(%s AS TIMESTAMP(3))", e.path)
	case how.hasOffset:
		return fmt.Sprintf("TO_TIMESTAMP_LTZ(%s, '%s')", e.path, how.pattern)
	case how.pattern != "":
		return fmt.Sprintf("TO_TIMESTAMP(%s, '%s')", e.path, how.pattern)
	case e.t.IsNumeric():
		return fmt.Sprintf("TO_TIMESTAMP_LTZ(%s, %d)", e.path, how.precision)
	}
	return fmt.Sprintf("TO_TIMESTAMP_LTZ(CAST(%s AS DOUBLE), %d)", e.path, how.precision)
}

// windowUnit returns the unit that cuts some times into a readable number of windows. It goes by
// the middle four fifths of them, since real data has strays.
func windowUnit(micros []int64) string {
	if len(micros) == 0 {
		return "MINUTE"
	}
	sorted := slices.Sorted(slices.Values(micros))
	tenth := len(sorted) / 10
	switch span := sorted[len(sorted)-1-tenth] - sorted[tenth]; {
	case span < value.Day/4:
		return "MINUTE"
	case span < 60*value.Day:
		return "HOUR"
	}
	return "DAY"
}
