package syntax

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// Secrets are found in the raw text and not among the tokens, because they
// must also be hidden in comments and in files that don't parse.

// span is a range of bytes in a file.
type span struct{ from, to int }

const (
	mask   = "****"
	quotes = "'\"`‘’“”"
)

var (
	quotedKey   = regexp.MustCompile(`[` + quotes + `]([A-Za-z][\w.-]*)[` + quotes + `]\s*=\s*`)
	secretKey   = regexp.MustCompile(`(?i)(?:passw(?:or)?d|secret|credentials?|jaas\.config|user-info|[.-]token|[.-]key)\b(?:[` + quotes + `]?\s*[=:]+>?\s*|[` + quotes + `][ \t]+)`)
	urlPassword = regexp.MustCompile(`[:/]/[^\s/:@']*:((?:[^\n']|'')*)@`)
	// In an address that lacks its slashes, the password may start at any colon.
	urlWithoutSlashes     = regexp.MustCompile(`(?i)url[` + quotes + `]?\s*[=:]\s*[` + quotes + `][^\n/:']*:((?:[^\n']|'')*)@`)
	slashes               = regexp.MustCompile(`^(?:\w+:)?//`)
	urlQuery              = regexp.MustCompile(`(?i)\w*(?:pas+w|pass|s+word|pwd|secret|token)\w*=((?:[^\n&']|'')*)`)
	urlQueryWithoutEquals = regexp.MustCompile(`(?i)[?&]\w*password([^=\n&'][^\n&']*)`)
	variable              = regexp.MustCompile(`^\$\{\w+\}$`)
)

func findSecrets(text string, public func(key string) bool) []span {
	var found []span
	afterKey := func(keys *regexp.Regexp, hides func(match []int) bool) {
		done := 0
		for _, match := range keys.FindAllStringSubmatchIndex(text, -1) {
			if match[1] >= done && hides(match) {
				secret := valueAt(text, match[1])
				found = append(found, secret)
				done = secret.to
			}
		}
	}
	afterKey(quotedKey, func(match []int) bool { return !public(text[match[2]:match[3]]) })
	afterKey(secretKey, func(match []int) bool {
		// In ON a.key = b.key the word is a column's name.
		return !strings.EqualFold(text[match[0]:match[0]+4], ".key") || strings.ContainsAny(text[match[0]:match[1]], quotes)
	})
	for _, pattern := range []*regexp.Regexp{urlPassword, urlQuery, urlQueryWithoutEquals} {
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			found = append(found, span{match[2], match[3]})
		}
	}
	for _, match := range urlWithoutSlashes.FindAllStringSubmatchIndex(text, -1) {
		if !slashes.MatchString(text[match[2]:match[3]]) {
			found = append(found, span{match[2], match[3]})
		}
	}
	slices.SortFunc(found, func(a, b span) int { return a.from - b.from })
	var secrets []span
	for _, s := range found {
		switch last := len(secrets) - 1; {
		case s.from == s.to || variable.MatchString(text[s.from:s.to]):
		case last >= 0 && s.from <= secrets[last].to:
			secrets[last].to = max(secrets[last].to, s.to)
		default:
			secrets = append(secrets, s)
		}
	}
	return secrets
}

// valueAt finds the value that starts at an offset. A quote ends it only where
// an option can end, since one inside a password is often left undoubled.
func valueAt(text string, start int) span {
	opening, size := utf8.DecodeRuneInString(text[start:])
	if !strings.ContainsRune(quotes, opening) {
		if length := strings.IndexAny(text[start:], "\n';"); length >= 0 {
			return span{start, start + length}
		}
		return span{start, len(text)}
	}
	start += size
	for i := start; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case strings.HasPrefix(text[i:], "''"):
			size++
		case (r == opening || opening > utf8.RuneSelf && strings.ContainsRune(quotes, r)) && endsOption(text[i+size:]):
			return span{start, i}
		}
		i += size
	}
	return span{start, len(text)}
}

func endsOption(rest string) bool {
	rest = strings.TrimLeft(rest, " \t")
	return rest == "" || strings.ContainsRune(",);\n", rune(rest[0])) || strings.HasPrefix(rest, "--") || strings.HasPrefix(rest, "/*")
}

// Mask returns text that is no job file, such as an argument, with its passwords hidden.
func Mask(text string) string {
	s := source{text: text, secrets: findSecrets(text, func(string) bool { return true })}
	return s.masked(0, len(text))
}

// masked returns a range of the text with its secrets hidden.
func (s *source) masked(from, to int) string {
	var out strings.Builder
	first := sort.Search(len(s.secrets), func(i int) bool { return s.secrets[i].to > from })
	for _, secret := range s.secrets[first:] {
		if secret.from >= to {
			break
		}
		out.WriteString(s.text[from:max(from, secret.from)])
		out.WriteString(mask)
		from = min(secret.to, to)
	}
	out.WriteString(s.text[from:to])
	return out.String()
}
