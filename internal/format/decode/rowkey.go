package decode

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strings"

	"pgweir/internal/sql/value"
)

// A row's key is its key columns' values in compact JSON, in the order of their names, with
// commas between them: 7, or "fr",7. So it is the same whatever the spacing, the order of the
// fields and the schema of a message. A row without a key has a digest of its declared
// columns in place of one. Both are part of the stored format.

// soleNumber returns the row's key for a record's key such as {"id":7}, which is what most tables
// have. For any other it returns nil, and a fieldSet must make the key.
func soleNumber(recordKey []byte) []byte {
	if at(recordKey, 0) != '{' || at(recordKey, 1) != '"' {
		return nil
	}
	number, named := bytes.CutPrefix(recordKey[plainEnd(recordKey, 2):], []byte(`":`))
	digits := skipDigits(number, 0)
	if !named || digits == 0 || string(number[digits:]) != "}" || number[0] == '0' && digits > 1 {
		return nil
	}
	return number[:digits:digits]
}

// fieldSet gathers the fields of a key or of a row, to make the row's key of.
type fieldSet struct {
	fields  []namedText
	text    []byte // the fields' spellings, end to end
	scanner scanner
}

type namedText struct {
	name       string
	raw        []byte // the value as a JSON message has it, or else
	start, end int    // its spelling, in the set's text
}

func (s *fieldSet) reset() {
	s.fields = s.fields[:0]
	s.text = s.text[:0]
}

// addText adds a field whose spelling has been appended to the set's text.
func (s *fieldSet) addText(name string, extended []byte) {
	s.fields = append(s.fields, namedText{name: name, start: len(s.text), end: len(extended)})
	s.text = extended
}

// addJSON adds the members of an object. Any other message becomes one field without a name.
func (s *fieldSet) addJSON(message []byte) (isObject bool) {
	json := &s.scanner
	start := json.begin(message)
	isObject = at(message, start) == '{'
	var end int
	if isObject {
		end = json.members(start, func(name []byte, i int) int {
			end := json.skip(i)
			if end != broken {
				s.fields = append(s.fields, namedText{name: asString(name), raw: message[i:end]})
			}
			return end
		})
	} else {
		end = json.skip(start)
	}
	if end == broken || json.space(end) < len(message) {
		s.reset()
		s.addText("", value.AppendJSON(s.text, value.StringType, value.Bytes(message)))
		return false
	}
	if !isObject {
		s.fields = append(s.fields, namedText{raw: message[start:end]})
	}
	return isObject
}

func (s *fieldSet) find(name string) *namedText {
	for i := range s.fields {
		if s.fields[i].name == name {
			return &s.fields[i]
		}
	}
	return nil
}

func (s *fieldSet) appendValue(dst []byte, field namedText) []byte {
	switch {
	case field.raw == nil:
		return append(dst, s.text[field.start:field.end]...)
	case isDigit(field.raw[0]):
		return append(dst, field.raw...)
	default:
		return appendCompact(dst, field.raw)
	}
}

func (s *fieldSet) isNull(field namedText) bool {
	return string(field.raw) == "null" || string(s.text[field.start:field.end]) == "null"
}

func (s *fieldSet) sort() {
	if len(s.fields) > 1 {
		slices.SortStableFunc(s.fields, func(a, b namedText) int { return strings.Compare(a.name, b.name) })
	}
}

// key returns the key that the fields make, or nil if none has a value.
func (s *fieldSet) key(arena *value.Arena) []byte {
	if !slices.ContainsFunc(s.fields, func(field namedText) bool { return !s.isNull(field) }) {
		return nil
	}
	s.sort()
	const usual = 64
	key := arena.Buffer(usual)
	for i, field := range s.fields {
		if i > 0 {
			key = append(key, ',')
		}
		key = s.appendValue(key, field)
	}
	arena.Keep(key)
	return key
}

// digest returns what stands for the key of a row that has none. It leaves out NULLs and
// undeclared fields, so that it is the same after the source table has gained a column.
func (s *fieldSet) digest(declared []string, arena *value.Arena) []byte {
	s.sort()
	var room [512]byte
	content := room[:0]
	for _, field := range s.fields {
		isDeclared := slices.ContainsFunc(declared, func(name string) bool { return strings.EqualFold(name, field.name) })
		if isDeclared && !s.isNull(field) {
			content = append(append(content, field.name...), ':')
			content = append(s.appendValue(content, field), ',')
		}
	}
	const kept = 16
	sum := sha256.Sum256(content)
	key := append(arena.Buffer(kept+1), sum[:kept]...)
	key = append(key, '#') // which no key ends in
	arena.Keep(key)
	return key
}

// onlyValue returns the text of a key that is one value without a name.
func (s *fieldSet) onlyValue() (text []byte, found bool) {
	if len(s.fields) != 1 || s.fields[0].name != "" || s.isNull(s.fields[0]) {
		return nil, false
	}
	text = s.appendValue(nil, s.fields[0])
	if quoted, ok := bytes.CutPrefix(text, []byte(`"`)); ok {
		return appendUnescaped(nil, quoted[:len(quoted)-1]), true
	}
	return text, true
}
