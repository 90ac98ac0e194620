package decode

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// scanner checks and steps over JSON. Its methods take the position of a
// token's first byte and return the position after it, or broken.
//
// Beyond the standard it takes what real producers write and Flink or Python
// reads: control characters in strings, NaN, Infinity and -Infinity.
type scanner struct {
	text  []byte
	depth int
	err   error // why the last position was broken

	// The text has no backslash from noEscapeFrom to before noEscapeTo.
	noEscapeFrom, noEscapeTo int
}

// broken is the position after anything that is not JSON.
const broken = -1

func (s *scanner) stop(err error) int {
	s.err = err
	return broken
}

func (s *scanner) expected(i int, what string) int {
	if i >= len(s.text) {
		return s.stop(malformed("malformed JSON: it ends after %d bytes, where %s should follow", len(s.text), what))
	}
	return s.stop(malformed("malformed JSON at byte %d: expected %s, found %s", i+1, what, excerpt(asString(s.text[i:]))))
}

// at returns the byte at i, or 0 past the end.
func at(b []byte, i int) byte {
	if uint(i) < uint(len(b)) {
		return b[i]
	}
	return 0
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func (s *scanner) space(i int) int {
	for isSpace(at(s.text, i)) {
		i++
	}
	return i
}

var byteOrderMark = []byte("\ufeff")

// begin starts on a message and returns the position of its first token.
func (s *scanner) begin(message []byte) int {
	s.text = message
	s.depth = 0
	s.noEscapeTo = 0
	if at(message, 0) == '{' {
		return 0
	}
	return s.space(len(message) - len(bytes.TrimPrefix(message, byteOrderMark)))
}

// end reports how a message whose document ended at i was malformed, if it was.
// Flink ignores whatever follows; a second document would be lost that way.
func (s *scanner) end(i int) error {
	switch {
	case i == len(s.text):
		return nil
	case i == broken:
		return s.err
	case bytes.IndexByte(s.text[i:], '{') >= 0:
		return malformed("a second JSON object follows byte %d; send one a message, or an array of them", i)
	}
	return nil
}

// skip steps over any value.
func (s *scanner) skip(i int) int {
	switch at(s.text, i) {
	case '"':
		return s.skipString(i)
	case '{':
		return s.members(i, func(_ []byte, i int) int { return s.skip(i) })
	case '[':
		return s.elements(i, s.skip)
	case 't':
		return s.literal(i, "true")
	case 'f':
		return s.literal(i, "false")
	case 'n':
		return s.literal(i, "null")
	case 'N':
		return s.literal(i, "NaN")
	case 'I':
		return s.literal(i, "Infinity")
	}
	return s.skipNumber(i)
}

func (s *scanner) literal(i int, word string) int {
	if len(s.text)-i < len(word) || string(s.text[i:i+len(word)]) != word {
		return s.expected(i, "a value")
	}
	return i + len(word)
}

// members calls visit with each key of an object, still escaped, and the
// position of its value, which visit steps over.
func (s *scanner) members(i int, visit func(key []byte, i int) int) int {
	return s.list(i, '}', func(i int) int {
		key, i := s.key(i)
		if i == broken {
			return broken
		}
		return visit(key, i)
	})
}

// elements has visit step over each element of an array.
func (s *scanner) elements(i int, visit func(i int) int) int { return s.list(i, ']', visit) }

func (s *scanner) list(i int, closer byte, visit func(i int) int) int {
	s.depth++
	if s.depth > maxDepth {
		return s.stop(errTooDeep)
	}
	i = s.space(i + 1)
	for more := at(s.text, i) != closer; more; {
		i = visit(i)
		if i == broken {
			return broken
		}
		i = s.space(i)
		more = at(s.text, i) == ','
		if more {
			i = s.space(i + 1)
		} else if at(s.text, i) != closer {
			return s.expected(i, "a comma or "+string(closer))
		}
	}
	s.depth--
	return i + 1
}

// key returns a member's key, still escaped, and the position of its value.
func (s *scanner) key(i int) (key []byte, next int) {
	if at(s.text, i) != '"' {
		return nil, s.expected(i, "a key in double quotes")
	}
	end := s.skipString(i)
	if end == broken {
		return nil, broken
	}
	colon := s.space(end)
	if at(s.text, colon) != ':' {
		return nil, s.expected(colon, "a colon")
	}
	return s.text[i+1 : end-1], s.space(colon + 1)
}

func (s *scanner) skipNumber(start int) int {
	b := s.text
	i := start
	if at(b, i) == '-' {
		i++
		if at(b, i) == 'I' {
			return s.literal(i, "Infinity")
		}
	}
	end := skipDigits(b, i)
	if end == i {
		return s.expected(start, "a value")
	}
	if b[i] == '0' && end > i+1 {
		return s.expected(start, "a number without leading zeros")
	}
	if at(b, end) == '.' {
		i = end + 1
		end = skipDigits(b, i)
	}
	if end > i && at(b, end)|0x20 == 'e' {
		i = end + 1
		if at(b, i) == '+' || at(b, i) == '-' {
			i++
		}
		end = skipDigits(b, i)
	}
	if end == i {
		return s.expected(i, "a digit")
	}
	return end
}

func skipDigits(b []byte, i int) int {
	for uint(i) < uint(len(b)) && isDigit(b[i]) {
		i++
	}
	return i
}

// Masks for looking at eight bytes at once.
const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

func word(b []byte, i int) uint64 { return binary.LittleEndian.Uint64(b[i : i+8 : len(b)]) }

// firstOf sets the high bit of the first byte of w that is c, and of none before it.
func firstOf(w uint64, c byte) uint64 {
	w ^= lowBits * uint64(c)
	return (w - lowBits) &^ w & highBits
}

// unusual sets the high bit of the first byte of w that is a quote, a
// backslash, NUL or not ASCII, and of none before it.
func unusual(w uint64) uint64 {
	return ((w ^ lowBits*'"' - lowBits) | (w ^ lowBits*'\\' - lowBits) | (w - lowBits) | w) & highBits
}

// plainEnd returns the position of the first unusual byte from i on.
func plainEnd(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		if found := unusual(word(b, i)); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(b) && unusual(uint64(b[i]))&0x80 == 0 {
		i++
	}
	return i
}

// skipLongString is skipString, but faster if the string is long and has no escape.
func (s *scanner) skipLongString(i int) int {
	if i < s.noEscapeFrom || i >= s.noEscapeTo {
		s.noEscapeFrom = i
		s.noEscapeTo = len(s.text)
		if length := bytes.IndexByte(s.text[i:], '\\'); length >= 0 {
			s.noEscapeTo = i + length
		}
	}
	if length := bytes.IndexByte(s.text[i+1:s.noEscapeTo], '"'); length >= 0 {
		return i + length + 2
	}
	return s.skipString(i)
}

func (s *scanner) skipString(i int) int {
	b := s.text
	for i++; i < len(b); {
		if i+8 <= len(b) {
			w := word(b, i)
			found := firstOf(w, '"') | firstOf(w, '\\')
			i += bits.TrailingZeros64(found) / 8
			if found == 0 {
				continue
			}
		}
		switch b[i] {
		case '"':
			return i + 1
		case '\\':
			_, size := escape(b[i:])
			if size == 0 {
				return s.expected(i, `an escape such as \n or \u00e9`)
			}
			i += size
		default:
			i++
		}
	}
	return s.expected(i, "a closing quote")
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escape reads the escape at the start of b, or a surrogate pair of them. The
// size is 0 if there is none.
func escape(b []byte) (r rune, size int) {
	if c := shortEscapes[at(b, 1)]; c != 0 {
		return rune(c), 2
	}
	r = codeUnit(b)
	if r < 0 {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		if pair := utf16.DecodeRune(r, codeUnit(b[6:])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

// codeUnit reads \uXXXX, or returns -1.
func codeUnit(b []byte) rune {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return -1
	}
	unit, err := strconv.ParseUint(asString(b[2:6]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}

// appendUnescaped appends the contents of a checked string. A lone surrogate
// becomes invalid UTF-8, so that one check refuses both.
func appendUnescaped(dst, text []byte) []byte {
	for {
		i := bytes.IndexByte(text, '\\')
		if i < 0 {
			return append(dst, text...)
		}
		dst = append(dst, text[:i]...)
		r, size := escape(text[i:])
		if utf16.IsSurrogate(r) {
			dst = append(dst, 0xff)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
		text = text[i+size:]
	}
}

// appendCompact appends a checked value without spaces between its tokens and
// without the escapes that JSON doesn't need.
func appendCompact(dst, text []byte) []byte {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			r, size := escape(text[i:])
			if r < ' ' || r == '"' || r == '\\' || utf16.IsSurrogate(r) {
				dst = append(dst, text[i:i+size]...)
			} else {
				dst = utf8.AppendRune(dst, r)
			}
			i += size - 1
		case quoted && c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789ABCDEF"[c&15])
		case quoted || !isSpace(c):
			dst = append(dst, c)
			quoted = quoted != (c == '"')
		}
	}
	return dst
}
