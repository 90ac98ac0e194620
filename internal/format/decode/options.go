package decode

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"pgweir/internal/suggest"
)

// OptionError reports a table option that is wrong or missing.
type OptionError struct {
	Key     string
	Problem string // a sentence that names the option
}

func (e *OptionError) Error() string { return e.Problem }

// Owns reports whether a table option belongs to the table's format.
func Owns(key string) bool {
	first, _, dotted := strings.Cut(key, ".")
	return key == "format" || dotted && (first == "key" || first == "value" || slices.Contains(formatNames, first))
}

// Secret reports whether a format option's value must never be shown. A
// registry's URL is one, since it can hold a login.
func Secret(key string) bool {
	if !Owns(key) {
		return false
	}
	return slices.ContainsFunc(
		[]string{"password", "user-info", "user.info", "token", "secret", "keystore.key", ".url", "jaas"},
		func(word string) bool { return strings.Contains(key, word) },
	) || strings.HasSuffix(key, ".properties")
}

// options hands out a table's options. It keeps the first error, and the names
// that were asked for, so that whatever is left over can be refused.
type options struct {
	given    map[string]string
	prefixes []string // the spellings of the current part, such as "json." and "value.json."
	known    []string
	err      error
}

func (o *options) fail(key, format string, args ...any) {
	if o.err == nil {
		o.err = &OptionError{Key: key, Problem: fmt.Sprintf(format, args...)}
	}
}

// lookup finds an option under any of the prefixes.
func (o *options) lookup(name string) (key, text string, found bool) {
	key = o.prefixes[0] + name
	for _, prefix := range o.prefixes {
		o.known = append(o.known, prefix+name)
		given, ok := o.given[prefix+name]
		if !ok {
			continue
		}
		if found && given != text {
			o.fail(prefix+name, "'%s' and '%s' disagree; keep one", key, prefix+name)
		}
		key = prefix + name
		text = given
		found = true
	}
	return key, text, found
}

func (o *options) text(name, fallback string) string {
	if _, text, found := o.lookup(name); found {
		return text
	}
	return fallback
}

// choice returns one of the choices as it is spelt there; the first is the default.
func (o *options) choice(name string, choices ...string) string {
	key, text, found := o.lookup(name)
	if !found {
		return choices[0]
	}
	for _, choice := range choices {
		if strings.EqualFold(choice, strings.TrimSpace(text)) {
			return choice
		}
	}
	o.fail(key, "'%s' is '%s'; it takes '%s'", key, text, strings.Join(choices, "' or '"))
	return choices[0]
}

func (o *options) flag(name string) bool { return o.choice(name, "false", "true") == "true" }

// character returns an option of one character, which may be escaped as in Java.
func (o *options) character(name, fallback string) string {
	key, text, found := o.lookup(name)
	if !found {
		return fallback
	}
	if unescaped, err := strconv.Unquote(`"` + text + `"`); err == nil {
		text = unescaped
	}
	if utf8.RuneCountInString(text) != 1 || text == "\n" || text == "\r" {
		o.fail(key, `'%s' must be one character, such as ';' or '\t', and no line break`, key)
	}
	return text
}

// refuseUnknown refuses the first option with the prefix that nothing asked for.
func (o *options) refuseUnknown(prefix string) {
	for _, key := range slices.Sorted(maps.Keys(o.given)) {
		if Owns(key) && strings.HasPrefix(key, prefix) && !slices.Contains(o.known, key) {
			o.fail(key, "'%s' is not an option of this table's format%s", key, suggest.Hint(key, o.known))
		}
	}
}
