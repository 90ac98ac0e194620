package value

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// encodedText is how a STRING is stored if jsonb can't hold it.
type encodedText struct {
	Bytes []byte `json:"base64"`
}

// AppendStored appends v as JSON from which ParseStored gives exactly v back, even after
// Postgres has held it as jsonb. It is part of the stored format. It differs from AppendJSON
// where jsonb would lose something: a MAP is an array of [key, value] pairs, -0.0 is a string,
// and a STRING with a NUL or invalid UTF-8 is {"base64": ...}.
func AppendStored(dst []byte, t Type, v Value) []byte {
	switch {
	case v.IsNull():
		return append(dst, "null"...)
	case t.IsNested():
		return appendStoredList(dst, t, v.List())
	case t.IsFloat() && v.Float() == 0 && math.Signbit(v.Float()):
		return append(dst, `"-0.0"`...)
	case t.Kind == KindString && (strings.IndexByte(v.Text(), 0) >= 0 || !utf8.ValidString(v.Text())):
		dst = append(dst, `{"base64":`...)
		return append(AppendJSON(dst, BytesType, v), '}')
	case isStoredAsCount(t, v):
		return strconv.AppendInt(dst, v.Int(), 10)
	default:
		return AppendJSON(dst, t, v)
	}
}

// isStoredAsCount reports whether v is a time or an interval that its text wouldn't give back.
func isStoredAsCount(t Type, v Value) bool {
	switch t.Kind {
	case KindInterval, KindMonths:
		return true
	case KindDate:
		return v.Int() < MinTimestamp/Day || v.Int() > MaxTimestamp/Day
	case KindTime:
		return v.Int() < 0 || v.Int() >= Day
	default:
		return t.IsTimestamp() && !InRange(v.Int())
	}
}

func appendStoredList(dst []byte, t Type, items []Value) []byte {
	brackets := "[]"
	if t.Kind == KindRow {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		if t.Kind == KindRow {
			dst = append(appendQuoted(dst, t.Fields[i].Name), ':')
		}
		if t.Kind == KindMap && i%2 == 0 {
			dst = append(dst, '[')
		}
		dst = AppendStored(dst, t.Item(i), item)
		if t.Kind == KindMap && i%2 == 1 {
			dst = append(dst, ']')
		}
	}
	return append(dst, brackets[1])
}

// ParseStored reads what AppendStored wrote. The value shares no memory with the text. A part
// that is missing or isn't of its type, as after an edit of the job, is NULL.
func ParseStored(t Type, text []byte) Value {
	switch {
	case len(text) == 0 || text[0] == 'n':
		return Null
	case t.IsNested():
		return parseStoredList(t, text)
	case text[0] == '"':
		var s string
		if json.Unmarshal(text, &s) != nil {
			return Null
		}
		return parseStoredScalar(t, s)
	case text[0] == '{':
		var encoded encodedText
		if t.Kind != KindString || json.Unmarshal(text, &encoded) != nil {
			return Null
		}
		return Bytes(encoded.Bytes)
	case t.Kind == KindBoolean:
		return Bool(text[0] == 't')
	case t.IsFloat() || t.IsText():
		return parseStoredScalar(t, string(text))
	default:
		return orNull(ParseDecimal(string(text), MaxPrecision, t.Scale))
	}
}

func orNull(v Value, ok bool) Value {
	if !ok {
		return Null
	}
	return v
}

// parseStoredScalar reads a value that is stored as a JSON string, or a floating-point number.
func parseStoredScalar(t Type, s string) Value {
	switch t.Kind {
	case KindString:
		return String(s)
	case KindBytes:
		bytes, err := base64.StdEncoding.DecodeString(s)
		return orNull(Bytes(bytes), err == nil)
	case KindFloat:
		f, err := strconv.ParseFloat(s, 32)
		return orNull(Float(f), err == nil)
	case KindDouble:
		f, err := strconv.ParseFloat(s, 64)
		return orNull(Float(f), err == nil)
	case KindDate:
		days, ok := ParseDate(s)
		return orNull(Int(days), ok)
	case KindTime:
		micros, ok := ParseTime(s)
		return orNull(Int(micros), ok)
	case KindTimestamp, KindInstant:
		micros, _, _, ok := ParseTimestamp(s)
		return orNull(Int(micros), ok)
	default:
		return Null
	}
}

func parseStoredList(t Type, text []byte) Value {
	var (
		parts []json.RawMessage
		err   error
	)
	switch t.Kind {
	case KindRow:
		var fields map[string]json.RawMessage
		err = json.Unmarshal(text, &fields)
		for _, field := range t.Fields {
			parts = append(parts, fields[field.Name])
		}
	case KindMap:
		var pairs [][2]json.RawMessage
		err = json.Unmarshal(text, &pairs)
		for _, pair := range pairs {
			parts = append(parts, pair[0], pair[1])
		}
	default:
		err = json.Unmarshal(text, &parts)
	}
	items := make([]Value, len(parts))
	for i, part := range parts {
		items[i] = ParseStored(t.Item(i), part)
	}
	return orNull(List(items), err == nil)
}
