package expr

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"pgweir/internal/sql/value"
)

var patterns = []declaration{
	declare("LIKE", takes(value.BooleanType, text, text, optional(constantText)), matching(compileLike)),
	declare("SIMILAR TO", takes(value.BooleanType, text, text, optional(constantText)), matching(compileSimilar)),
	declare("REGEXP", takes(value.BooleanType, text, text), withPattern(compilePrefiltered, regexpMatches)),
	declare("REGEXP_REPLACE", takes(value.StringType, text, text, text), withPattern(compileFinder, regexpReplace)),
	declare("REGEXP_EXTRACT", takes(value.StringType, text, text, optional(integer)), withPattern(compilePrefiltered, regexpExtract)),
	declare("REGEXP_SUBSTR", takes(value.StringType, text, text), withPattern(compilePrefiltered, regexpExtract)),
	declare("REGEXP_EXTRACT_ALL", takes(value.ArrayType(value.StringType), text, text, optional(integer)),
		withPattern(compileFinder, regexpExtractAll)),
	declare("REGEXP_COUNT", takes(value.IntType, text, text), withPattern(compileFinder, regexpCount)),
	declare("REGEXP_INSTR", takes(value.IntType, text, text), withPattern(compilePrefiltered, regexpPosition)),
	declare("STR_TO_MAP", takes(value.MapType(value.StringType, value.StringType), text, optional(constantText), optional(constantText)), strToMap),
}

// maxPattern bounds the bytes of a pattern, which may come from a row.
const maxPattern = 64 << 10

// noEscape is no character.
const noEscape rune = -1

type matcher func(string) bool

func matching(compile func(pattern string, escape rune) (matcher, error)) compiler {
	return func(e *Expr, args []Eval) (Eval, error) {
		escape := noEscape
		if len(e.Args) > 2 {
			given := []rune(e.Args[2].Value.Text())
			if len(given) != 1 {
				return nil, errors.New("ESCAPE takes exactly one character")
			}
			escape = given[0]
		}
		prepare, err := cachedParser(e.Args[1], func(pattern string) (matcher, error) { return compile(pattern, escape) })
		return onBoth(e, args, func(_ *Env, v, pattern value.Value) (value.Value, error) {
			matches, err := prepare(pattern.Text())
			return value.Bool(err == nil && matches(v.Text())), err
		}), err
	}
}

func compileLike(pattern string, escape rune) (matcher, error) {
	if strings.Contains(pattern, "_") || strings.ContainsRune(pattern, escape) {
		return compileWildcards(pattern, escape, "")
	}
	parts := strings.Split(pattern, "%")
	if len(parts) == 1 {
		return func(s string) bool { return s == pattern }, nil
	}
	return func(s string) bool {
		s, found := strings.CutPrefix(s, parts[0])
		for i := 1; found && i < len(parts)-1; i++ {
			_, s, found = strings.Cut(s, parts[i])
		}
		return found && strings.HasSuffix(s, parts[len(parts)-1])
	}, nil
}

var similarClasses = strings.NewReplacer("[:ALPHA:]", "[:alpha:]", "[:UPPER:]", "[:upper:]", "[:LOWER:]", "[:lower:]",
	"[:DIGIT:]", "[:digit:]", "[:SPACE:]", " ", "[:WHITESPACE:]", "[:space:]", "[:ALNUM:]", "[:alnum:]")

func compileSimilar(pattern string, escape rune) (matcher, error) {
	return compileWildcards(similarClasses.Replace(pattern), escape, "[]()|^-+*?{}.")
}

// compileWildcards translates % and _ into a regular expression, in which the
// operators keep their meaning.
func compileWildcards(pattern string, escape rune, operators string) (matcher, error) {
	var out strings.Builder
	escaped := false
	brackets := 0
	for r, c := range characters(pattern) {
		switch operator := strings.ContainsRune(operators, r); {
		case escaped && !operator && r != '%' && r != '_' && r != escape:
			return nil, fmt.Errorf("the pattern %s escapes %q, which needs no escape; double the escape character", quote(pattern), string(r))
		case escaped:
			fmt.Fprintf(&out, `\x{%x}`, r)
			escaped = false
		case r == escape:
			escaped = true
		case operator:
			brackets += strings.Count(c, "[") - strings.Count(c, "]")
			out.WriteString(c)
		case r == '%' && brackets == 0:
			out.WriteString(".*")
		case r == '_' && brackets == 0:
			out.WriteString(".")
		default:
			out.WriteString(regexp.QuoteMeta(c))
		}
	}
	if escaped {
		return nil, fmt.Errorf("the pattern %s ends in its escape character; double it", quote(pattern))
	}
	re, err := compilePrefiltered("(?s)^(?:" + out.String() + ")$")
	if err != nil {
		return nil, err
	}
	return re.matches, nil
}

var (
	// javaEscape finds every escape, so that an escaped backslash starts none.
	javaEscape = regexp.MustCompile(`(?s)\\(u[[:xdigit:]]{4}|.)`)
	// javaClassAlgebra finds [a-z&&[^x]] and [a[b]], to which Go gives another meaning.
	javaClassAlgebra = regexp.MustCompile(`\[[^\]]*(&&|\[[^:])`)
)

func compileRegexp(pattern string) (*regexp.Regexp, error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("the pattern %s is longer than 64 kB; shorten it", quote(pattern))
	}
	if javaClassAlgebra.MatchString(javaEscape.ReplaceAllString(pattern, "x")) {
		return nil, fmt.Errorf("the regular expression %s nests or intersects character classes; list the characters in one", quote(pattern))
	}
	re, err := regexp.Compile(javaEscape.ReplaceAllStringFunc(pattern, func(escape string) string {
		if len(escape) == len(`\u0000`) {
			return `\x{` + escape[2:] + "}"
		}
		return escape
	}))
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("the regular expression %s has %s at %s; write it in RE2 syntax, without look-around or back-references",
			quote(pattern), fault.Code, quote(fault.Expr))
	}
	return re, err
}

func regexpMatches(_ *Env, re prefiltered, args []value.Value) (value.Value, error) {
	return value.Bool(re.matches(args[0].Text())), nil
}

// matchFinder finds all matches as Java does. Go leaves out an empty match that
// directly follows another; following finds it, given the character before.
type matchFinder struct{ re, following *regexp.Regexp }

func compileFinder(pattern string) (f matchFinder, err error) {
	f.re, err = compileRegexp(pattern)
	if err == nil {
		f.following, err = compileRegexp(`\A(?s:.)(?:` + pattern + ")")
	}
	return f, err
}

func (f matchFinder) all(s string) ([][]int, error) {
	most := maxItems / (f.re.NumSubexp() + 3)
	found := f.re.FindAllStringSubmatchIndex(s, most+1)
	if len(found) > most {
		return nil, fmt.Errorf("the regular expression %s matches more than %d times", quote(f.re.String()), most)
	}
	matches := make([][]int, 0, len(found))
	for i, match := range found {
		matches = append(matches, match)
		end := match[1]
		if end == match[0] || i+1 < len(found) && found[i+1][0] == end {
			continue
		}
		_, size := utf8.DecodeLastRuneInString(s[:end])
		if empty := f.following.FindStringSubmatchIndex(s[end-size:]); empty != nil {
			for j := range empty {
				if empty[j] >= 0 {
					empty[j] = end
				}
			}
			matches = append(matches, empty)
		}
	}
	return matches, nil
}

// regexpReplace takes its replacement literally, $1 and all, as Flink does.
func regexpReplace(env *Env, f matchFinder, args []value.Value) (value.Value, error) {
	s := args[0].Text()
	done := 0
	matches, err := f.all(s)
	if err != nil {
		return value.Null, err
	}
	b := env.Arena.Buffer(len(s))
	for _, match := range matches {
		b = append(append(b, s[done:match[0]]...), args[2].Text()...)
		done = match[1]
		if len(b) > maxResult {
			return value.Null, errTooLong
		}
	}
	return textResult(env, append(b, s[done:]...))
}

// matchGroup returns a group of a match, or NULL if it took no part.
func matchGroup(s string, match []int, n int) value.Value {
	if n < 0 || 2*n >= len(match) || match[2*n] < 0 {
		return value.Null
	}
	return value.String(s[match[2*n]:match[2*n+1]])
}

func regexpExtract(_ *Env, re prefiltered, args []value.Value) (value.Value, error) {
	return matchGroup(args[0].Text(), re.find(args[0].Text()), intOr(args, 2, 0)), nil
}

func regexpExtractAll(env *Env, f matchFinder, args []value.Value) (value.Value, error) {
	s := args[0].Text()
	n := intOr(args, 2, 1)
	if n < 0 || n > f.re.NumSubexp() {
		return value.Null, nil
	}
	matches, err := f.all(s)
	items := env.Arena.Items(len(matches))
	for i, match := range matches {
		items[i] = matchGroup(s, match, n)
	}
	return value.List(items), err
}

func regexpCount(_ *Env, f matchFinder, args []value.Value) (value.Value, error) {
	matches, err := f.all(args[0].Text())
	return value.Int(int64(len(matches))), err
}

func regexpPosition(_ *Env, re prefiltered, args []value.Value) (value.Value, error) {
	if match := re.find(args[0].Text()); match != nil {
		return intResult(utf8.RuneCountInString(args[0].Text()[:match[0]]) + 1)
	}
	return intResult(0)
}

func strToMap(e *Expr, args []Eval) (Eval, error) {
	delimiters := []*regexp.Regexp{regexp.MustCompile(","), regexp.MustCompile("=")}
	for i, arg := range e.Args[1:] {
		var err error
		delimiters[i], err = compileRegexp(arg.Value.Text())
		if err != nil {
			return nil, err
		}
	}
	return onFirst(e, args, func(env *Env, v value.Value) (value.Value, error) {
		pairs := delimiters[0].Split(v.Text(), maxItems)
		for len(pairs) > 0 && pairs[len(pairs)-1] == "" {
			pairs = pairs[:len(pairs)-1]
		}
		items, err := newItems(env, 2*len(pairs))
		if err != nil {
			return value.Null, err
		}
		for _, pair := range pairs {
			if at := delimiters[1].FindStringIndex(pair); at != nil {
				items = append(items, value.String(pair[:at[0]]), value.String(pair[at[1]:]))
			} else {
				items = append(items, value.String(pair), value.Null)
			}
		}
		return value.List(uniqueKeys(value.StringType, items, 2)), nil
	}), nil
}
