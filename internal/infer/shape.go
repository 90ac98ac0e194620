package infer

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"pgweir/internal/format/decode"
	"pgweir/internal/sql/value"
)

const (
	maxDepth      = 20   // what lies deeper is read as JSON text
	maxFields     = 500  // of one object; one with more is a MAP
	maxShapes     = 3000 // in all, which keeps the job within the limits of a file
	maxNameLength = 100
)

// kind is what one JSON value is. A shape's kinds are a set of them.
type kind uint16

const (
	boolean kind = 1 << iota
	integer
	hugeInteger // past 64 bits, and within a DECIMAL
	fraction
	text
	blankText
	dateText
	wallTimeText
	instantText
	object
	array
)

// shape is what the sample has at one place in its messages.
type shape struct {
	kinds   kind
	present int // how many values there were, other than null

	hasMicros bool         // a time has digits past the millisecond
	times     timeEvidence // of the numbers and strings

	names    []string // of an object's members, in the order in which they first came
	members  map[string]*shape
	overflow bool   // there were members that names has no room for, or can't spell
	element  *shape // of an array
}

// surveyor takes values into shapes, and counts the shapes.
type surveyor struct{ shapes int }

func (s *surveyor) add(to *shape, json []byte, depth int) {
	first := json[0]
	if first == 'n' || first == 'N' { // null, or the NaN that pandas writes for it
		return
	}
	to.present++
	switch {
	case first == 't' || first == 'f':
		to.kinds |= boolean
	case first == '"':
		to.addString(decode.Unquote(json))
	case first != '{' && first != '[':
		to.addNumber(string(json))
	case depth >= maxDepth:
		to.kinds |= text
	case first == '{':
		to.kinds |= object
		_ = decode.EachMember(json, func(name string, member []byte) { s.addMember(to, name, member, depth) }) // the message is well-formed
	default:
		to.kinds |= array
		if to.element == nil {
			to.element = &shape{}
		}
		_ = decode.EachElement(json, func(element []byte) { s.add(to.element, element, depth+1) })
	}
}

func (s *surveyor) addMember(to *shape, name string, json []byte, depth int) {
	if to.members[name] == nil {
		if len(to.names) == maxFields || s.shapes == maxShapes || !canName(name) {
			to.overflow = true
			return
		}
		if to.members == nil {
			to.members = map[string]*shape{}
		}
		s.shapes++
		to.names = append(to.names, name)
		to.members[name] = &shape{}
	}
	s.add(to.members[name], json, depth+1)
}

// canName reports whether a job file can spell a member's name.
func canName(name string) bool {
	return strings.TrimSpace(name) != "" && len(name) <= maxNameLength && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

func (s *shape) addNumber(number string) {
	_, err := strconv.ParseInt(number, 10, 64)
	switch digits := strings.TrimPrefix(number, "-"); {
	case err == nil:
		s.kinds |= integer
	case strings.Trim(digits, "0123456789") == "" && len(digits) <= value.MaxPrecision:
		s.kinds |= hugeInteger
	default:
		s.kinds |= fraction
	}
	s.times.addEpoch(number)
}

func (s *shape) addString(content string) {
	content = strings.TrimSpace(content)
	micros, offset, hasOffset, isTime := value.ParseTimestamp(content)
	_, isDate := value.ParseDate(content)
	switch {
	case content == "":
		s.kinds |= blankText
	case isDate:
		s.kinds |= dateText
	case isTime:
		s.kinds |= map[bool]kind{false: wallTimeText, true: instantText}[hasOffset]
		s.hasMicros = s.hasMicros || micros%value.Millisecond != 0
		s.times.add(standardText, micros-int64(offset)*value.Second)
	default:
		s.kinds |= text
		s.times.addEpoch(content)
		s.times.addSpelt(content)
	}
}

// sqlType returns the narrowest type that reads every value. STRING reads any.
func (s *shape) sqlType() value.Type {
	precision := 3
	if s.hasMicros {
		precision = 6
	}
	kinds := s.kinds
	if kinds&(object|array) == 0 {
		kinds &^= blankText // which the other types read as NULL
	}
	switch kinds {
	case boolean:
		return value.BooleanType
	case integer:
		return value.BigIntType
	case hugeInteger, integer | hugeInteger:
		return value.DecimalType(value.MaxPrecision, 0)
	case fraction, integer | fraction, hugeInteger | fraction, integer | hugeInteger | fraction:
		return value.DoubleType
	case dateText:
		return value.DateType
	case wallTimeText:
		return value.TimestampType(precision)
	case instantText, wallTimeText | instantText:
		return value.InstantType(precision)
	case array:
		return value.ArrayType(s.element.sqlType())
	case object:
		return s.objectType()
	}
	return value.StringType
}

func (s *shape) objectType() value.Type {
	if !s.isMap() {
		return value.RowType(s.columns()...)
	}
	values := s.columns()
	if s.overflow || len(values) == 0 || slices.ContainsFunc(values, func(f value.Field) bool { return !f.Type.Equal(values[0].Type) }) {
		return value.MapType(value.StringType, value.StringType)
	}
	return value.MapType(value.StringType, values[0].Type)
}

// isMap reports whether an object's names are data: there are none, too many, or many that are each rare.
func (s *shape) isMap() bool {
	const manyNames = 30
	const rare = 10 // the usual object has less than one name in so many
	var uses int
	for _, member := range s.members {
		uses += member.present
	}
	return len(s.names) == 0 || s.overflow || len(s.names) > manyNames && uses*rare < s.present*len(s.names)
}

func (s *shape) columns() []value.Field {
	columns := make([]value.Field, len(s.names))
	for i, name := range s.names {
		columns[i] = value.Field{Name: name, Type: s.members[name].sqlType()}
	}
	return columns
}

// objectsOf returns the rows that the json format finds in a message: an object, or an array of them.
func objectsOf(message []byte) (objects [][]byte) {
	isObject := func(json []byte) bool { return decode.EachMember(json, func(string, []byte) {}) == nil }
	if isObject(message) {
		return [][]byte{bytes.TrimLeft(message, "\ufeff \t\r\n")}
	}
	err := decode.EachElement(message, func(element []byte) { objects = append(objects, element) })
	if err != nil || slices.ContainsFunc(objects, func(element []byte) bool { return !isObject(element) }) {
		return nil
	}
	return objects
}

// shapeOf returns the shape of some JSON objects.
func shapeOf(objects [][]byte) *shape {
	var s surveyor
	root := &shape{}
	for _, json := range objects {
		s.add(root, json, 0)
	}
	return root
}
