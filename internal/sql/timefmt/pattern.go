// Package timefmt reads and writes times by Java's DateTimeFormatter patterns,
// in English, and reads the loose spellings that Flink accepts without one.
package timefmt

import (
	"errors"
	"fmt"
	"strings"
)

// Pattern is a compiled pattern, which goroutines may share.
type Pattern struct {
	items []item
	unit  int64 // the finest that it shows, in microseconds
	// fastLength is the length of the text if the pattern is yyyy-MM-dd HH:mm:ss or a
	// close relative, which has a fast path; fastSeparator is then its eleventh byte.
	fastLength    int
	fastSeparator byte
	fastSuffix    string
}

// item is a run of one letter, literal text, or the start of an optional section.
type item struct {
	letter byte   // 0 for text, '[' for a section
	width  int    // how often the letter is repeated; for a section, how many items it holds
	text   string // literal text
	// numberFollows is whether a number follows with nothing between, and reservedDigits
	// how many digits such numbers need, as in yyyyMMdd.
	numberFollows  bool
	reservedDigits int
}

const (
	maxLength = 1024
	maxDepth  = 16
)

// maxWidths is how often each supported letter may be repeated.
var maxWidths = map[byte]int{
	'y': 9, 'u': 9, 'Y': 9, 'Q': 4, 'q': 4, 'M': 4, 'L': 4, 'w': 2, 'd': 2, 'D': 3, 'E': 4, 'a': 1,
	'H': 2, 'k': 2, 'K': 2, 'h': 2, 'm': 2, 's': 2, 'S': 9, 'n': 9, 'X': 5, 'x': 5, 'Z': 5, 'V': 2, 'z': 3,
}

// SQL is yyyy-MM-dd HH:mm:ss, the pattern that functions use when given none.
var SQL, _ = Compile(SQLPattern)

// SQLPattern is the text of SQL.
const SQLPattern = "yyyy-MM-dd HH:mm:ss"

// Compile checks a pattern and prepares it.
func Compile(pattern string) (*Pattern, error) {
	if len(pattern) > maxLength {
		return nil, fmt.Errorf("the time pattern is longer than %d bytes; shorten it", maxLength)
	}
	items, err := scan(pattern)
	if err != nil {
		return nil, fmt.Errorf("the time pattern %.60q %w", pattern, err)
	}
	for i := len(items) - 2; i >= 0; i-- {
		if next := items[i+1]; next.isNumber() {
			items[i].numberFollows = true
			items[i].reservedDigits = next.width + next.reservedDigits
		}
	}
	p := &Pattern{items: items, unit: finestUnit(items)}
	p.findFastPath(pattern)
	return p, nil
}

func (p *Pattern) findFastPath(pattern string) {
	if rest, ok := strings.CutSuffix(pattern, "'Z'"); ok {
		pattern = rest
		p.fastSuffix = "Z"
	}
	pattern = strings.Replace(pattern, "dd'T'HH", "ddTHH", 1)
	const longest = "HH:mm:ss.SSSSSSSSS"
	if n := len(pattern); (n == 19 || n > 20) && strings.HasPrefix(pattern, "yyyy-MM-dd") &&
		(pattern[10] == ' ' || pattern[10] == 'T') && strings.HasPrefix(longest, pattern[11:]) {
		p.fastLength = n
		p.fastSeparator = pattern[10]
	}
}

func scan(s string) ([]item, error) {
	var items []item
	var open []int
	closeSection := func() {
		start := open[len(open)-1]
		items[start].width = len(items) - start - 1
		open = open[:len(open)-1]
	}
	for s != "" {
		c := s[0]
		size := 1
		switch {
		case c|0x20-'a' < 26:
			size = len(s) - len(strings.TrimLeft(s, s[:1]))
			if err := checkLetter(c, size); err != nil {
				return nil, err
			}
			items = append(items, item{letter: c, width: size})
		case c == '\'':
			var text string
			text, size = quoted(s)
			if size == 0 {
				return nil, errors.New("has a quote that is never closed; write two for an apostrophe")
			}
			items = append(items, item{text: text})
		case c == '[' && len(open) < maxDepth:
			open = append(open, len(items))
			items = append(items, item{letter: c})
		case c == ']' && len(open) > 0:
			closeSection()
			items = append(items, item{}) // so that numbers don't abut across the bracket
		case strings.IndexByte("[]{}#", c) >= 0:
			return nil, fmt.Errorf("can't have %q there; put it in single quotes", s[:1])
		default:
			items = append(items, item{text: s[:1]})
		}
		s = s[size:]
	}
	for len(open) > 0 {
		closeSection()
	}
	return items, nil
}

func checkLetter(c byte, width int) error {
	switch most, supported := maxWidths[c]; {
	case !supported:
		return fmt.Errorf("has the letter %q, which is not supported; if it is text, quote it (in SQL: ''T'')", string(rune(c)))
	case width > most || c == 'V' && width == 1 || c == 'Z' && width == 4:
		return fmt.Errorf("has %q, which is not supported; write %q",
			strings.Repeat(string(rune(c)), min(width, 12)), strings.Repeat(string(rune(c)), most))
	default:
		return nil
	}
}

// quoted reads the quoted text that s starts with. The size is 0 if it has no end.
func quoted(s string) (text string, size int) {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] != '\'':
		case i+1 < len(s) && s[i+1] == '\'':
			i++
		case i == 1:
			return "'", 2
		default:
			return strings.ReplaceAll(s[1:i], "''", "'"), i + 1
		}
	}
	return "", 0
}

func (it item) isNumber() bool {
	switch it.letter {
	case 'M', 'L', 'Q', 'q':
		return it.width <= 2
	case 0, '[', 'E', 'a', 'X', 'x', 'Z', 'V', 'z':
		return false
	default:
		return true
	}
}

var (
	months   = strings.Fields("January February March April May June July August September October November December")
	weekdays = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")
	halves   = []string{"AM", "PM"}
	quarters = []string{"Q1", "Q2", "Q3", "Q4"}
	ordinals = []string{"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}
)

// names returns the words for a field's values, and the value of the first.
func (it item) names() (words []string, first int) {
	switch {
	case it.letter == 'E':
		return weekdays, 0
	case it.letter == 'a':
		return halves, 0
	case it.letter == 'M' || it.letter == 'L':
		return months, 1
	case it.width == 3:
		return quarters, 1
	default:
		return ordinals, 1
	}
}

// shorten abbreviates a word unless the item asks for it in full.
func (it item) shorten(word string) string {
	if it.width < 4 {
		return word[:min(3, len(word))]
	}
	return word
}
