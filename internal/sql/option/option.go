// Package option reads the 'key' = 'value' options of tables and SET
// statements: their names, Flink's spellings of values, and ${VAR}.
package option

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"pgweir/internal/sql/syntax"
	"pgweir/internal/suggest"
)

// Env looks up an environment variable.
type Env func(name string) (string, bool)

var variable = regexp.MustCompile(`\$\{[A-Za-z_]\w*\}`)

// Expand replaces each ${VAR}. One that is unset becomes its own name, and is
// reported in the error.
func (env Env) Expand(text string, pos syntax.Pos) (string, error) {
	var err error
	return variable.ReplaceAllStringFunc(text, func(reference string) string {
		name := reference[len("${") : len(reference)-1]
		if found, ok := env(name); ok {
			return found
		}
		if err == nil {
			err = pos.Errorf("the environment variable %s is not set; set it, or write the value here", name)
		}
		return name
	}), err
}

// Set is the options of one table or job. It keeps the first fault that it
// meets, so read what is needed and then call Err.
type Set struct {
	owner   syntax.Pos
	env     Env
	entries map[string]syntax.Option
	err     error
}

// NewSet gathers options, of which the last with a key counts. Faults about a
// missing one point at the owner.
func NewSet(owner syntax.Pos, env Env, options ...syntax.Option) *Set {
	s := &Set{owner: owner, env: env, entries: map[string]syntax.Option{}}
	for _, o := range options {
		s.entries[o.Key] = o
	}
	return s
}

// Err returns the first fault.
func (s *Set) Err() error { return s.err }

func (s *Set) recordFault(err error) {
	if s.err == nil {
		s.err = err
	}
}

// Fail records a fault in an option.
func (s *Set) Fail(key, format string, args ...any) {
	pos := s.owner
	if entry, ok := s.entries[key]; ok {
		pos = entry.KeyPos
	}
	s.recordFault(pos.Errorf(format, args...))
}

// Keys lists the options that are given, in alphabetical order.
func (s *Set) Keys() []string { return slices.Sorted(maps.Keys(s.entries)) }

// Has reports whether an option is given.
func (s *Set) Has(key string) bool {
	_, ok := s.entries[key]
	return ok
}

// First returns the first of some spellings that is given, else the last.
func (s *Set) First(keys ...string) string {
	if i := slices.IndexFunc(keys, s.Has); i >= 0 {
		return keys[i]
	}
	return keys[len(keys)-1]
}

// Known refuses the first option that is not among the names and that the
// caller won't check elsewhere.
func (s *Set) Known(what string, names []string, elsewhere func(key string) bool) {
	for _, key := range s.Keys() {
		if !slices.Contains(names, key) && !elsewhere(key) {
			s.Fail(key, "'%s' is not an option of %s%s", key, what, suggest.Hint(key, names))
			return
		}
	}
}

// Peek returns a value, and whether all its variables are set. It is never a fault.
func (s *Set) Peek(key string) (text string, complete bool) {
	text, err := s.env.Expand(s.entries[key].Value, s.owner)
	return text, err == nil
}

// Text returns a value, or "" if it is not given.
func (s *Set) Text(key string) string {
	entry := s.entries[key]
	text, err := s.env.Expand(entry.Value, entry.ValuePos)
	s.recordFault(err)
	return text
}

// Require records a fault unless the option is given.
func (s *Set) Require(key, example string) {
	if strings.TrimSpace(s.entries[key].Value) == "" {
		s.Fail(key, "the table needs the option '%s', as in '%[1]s' = '%s'", key, example)
	}
}

// Choice returns one of the choices as it is spelt there; the first is the default.
func (s *Set) Choice(key string, choices ...string) string {
	if !s.Has(key) {
		return choices[0]
	}
	text := strings.TrimSpace(s.Text(key))
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) }); i >= 0 {
		return choices[i]
	}
	s.Fail(key, "'%s' takes '%s'%s", key, strings.Join(choices, "', '"), suggest.Hint(text, choices))
	return choices[0]
}

// Flag returns a boolean that is false by default.
func (s *Set) Flag(key string) bool { return s.Choice(key, "false", "true") == "true" }

// Count returns a whole number that is not negative.
func (s *Set) Count(key string, otherwise int64) int64 {
	if !s.Has(key) {
		return otherwise
	}
	n, err := strconv.ParseInt(strings.TrimSpace(s.Text(key)), 10, 64)
	if err != nil || n < 0 {
		s.Fail(key, "'%s' takes a whole number, 0 or more", key)
	}
	return n
}

const day = 24 * time.Hour

var (
	durationUnits = map[string]time.Duration{
		"d": day, "day": day, "h": time.Hour, "hour": time.Hour, "m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"s": time.Second, "sec": time.Second, "second": time.Second,
		"": time.Millisecond, "ms": time.Millisecond, "milli": time.Millisecond, "millisecond": time.Millisecond,
	}
	durationPattern = regexp.MustCompile(`^(?:pt?)?(\d+) *([a-z]*)$`)
)

// Duration returns a length of time such as '10 s', '5min' or 'PT1H'. A bare
// number is in milliseconds.
func (s *Set) Duration(key string, otherwise time.Duration) time.Duration {
	if !s.Has(key) {
		return otherwise
	}
	if match := durationPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(s.Text(key)))); match != nil {
		unit, ok := durationUnits[match[2]]
		if !ok {
			unit, ok = durationUnits[strings.TrimSuffix(match[2], "s")]
		}
		if n, err := strconv.ParseInt(match[1], 10, 64); ok && err == nil && n <= int64(math.MaxInt64/unit) {
			return time.Duration(n) * unit
		}
	}
	s.Fail(key, "'%s' takes a whole number and a unit (ms, s, min, h or d), as in '10 s', up to 290 years", key)
	return otherwise
}
