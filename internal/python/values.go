package python

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"pgweir/internal/sql/value"
)

// In messages, values are JSON:
//
//	BOOLEAN, integers, STRING    as they are
//	FLOAT, DOUBLE                a number; a string if it isn't finite
//	DECIMAL                      a string
//	BYTES                        a string, in base 64
//	times and intervals          the integer that a value.Value holds
//	ROW, ARRAY, MAP              a list of the items that a value.Value holds

// typeMessage tells the worker how to read or write a value.
type typeMessage struct {
	Kind   string         `json:"kind"`
	Fields []fieldMessage `json:"fields"`
}

type fieldMessage struct {
	Name string      `json:"name"`
	Type typeMessage `json:"type"`
}

func newTypeMessage(t value.Type) typeMessage {
	message := typeMessage{Kind: t.Kind.String()}
	for _, field := range t.Fields {
		message.Fields = append(message.Fields, fieldMessage{field.Name, newTypeMessage(field.Type)})
	}
	return message
}

// appendList spells some values as a list.
func appendList(dst []byte, items []value.Value, typeOf func(i int) value.Type) []byte {
	dst = append(dst, '[')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendValue(dst, typeOf(i), item)
	}
	return append(dst, ']')
}

func appendValue(dst []byte, t value.Type, v value.Value) []byte {
	switch {
	case v.IsNull():
		return append(dst, "null"...)
	case t.Kind == value.KindBoolean:
		return strconv.AppendBool(dst, v.Bool())
	case t.Kind == value.KindString:
		return value.AppendJSON(dst, t, v)
	case t.Kind == value.KindBytes:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), []byte(v.Text())), '"')
	case t.Kind == value.KindDecimal, t.IsFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return append(value.AppendText(append(dst, '"'), t, v, nil), '"')
	case t.IsFloat():
		return strconv.AppendFloat(dst, v.Float(), 'e', -1, 64)
	case t.IsInteger():
		return value.AppendText(dst, t, v, nil)
	case t.IsNested():
		return appendList(dst, v.List(), t.Item)
	default:
		return strconv.AppendInt(dst, v.Int(), 10)
	}
}

// readValue reads a function's result. Its error is about that one call.
func readValue(t value.Type, raw json.RawMessage) (value.Value, error) {
	if string(raw) == "null" {
		return value.Null, nil
	}
	if t.IsNested() {
		return readList(t, raw)
	}
	text := string(raw)
	if raw[0] == '"' && !strings.Contains(text, `\`) {
		text = text[1 : len(text)-1]
	} else if raw[0] == '"' {
		var unquoted string
		if err := json.Unmarshal(raw, &unquoted); err != nil {
			return value.Null, err
		}
		text = unquoted
	}
	v, fits := readScalar(t, text)
	if !fits {
		return value.Null, fmt.Errorf("it returned %.50s, which doesn't fit %s", text, t)
	}
	return v, nil
}

func readList(t value.Type, raw json.RawMessage) (value.Value, error) {
	var parts []json.RawMessage
	if err := json.Unmarshal(raw, &parts); err != nil {
		return value.Null, err
	}
	if t.Kind == value.KindRow && len(parts) != len(t.Fields) || t.Kind == value.KindMap && len(parts)%2 != 0 {
		return value.Null, fmt.Errorf("it returned %d values for %s", len(parts), t)
	}
	items := make([]value.Value, len(parts))
	for i, part := range parts {
		var err error
		items[i], err = readValue(t.Item(i), part)
		if err != nil {
			return value.Null, err
		}
	}
	return value.List(items), nil
}

func readScalar(t value.Type, text string) (_ value.Value, fits bool) {
	switch t.Kind {
	case value.KindBoolean:
		return value.Bool(text == "true"), true
	case value.KindString:
		return value.String(text), true
	case value.KindBytes:
		decoded, err := base64.StdEncoding.DecodeString(text)
		return value.Bytes(decoded), err == nil
	case value.KindDecimal:
		return value.ParseDecimal(text, t.Precision, t.Scale)
	case value.KindFloat:
		f, err := strconv.ParseFloat(text, 32)
		return value.Float(f), err == nil
	case value.KindDouble:
		f, err := strconv.ParseFloat(text, 64)
		return value.Float(f), err == nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case t.IsInteger():
		return value.Int(n), err == nil && value.IntFits(t.Kind, n)
	case t.Kind == value.KindDate:
		return value.Int(n), err == nil
	default:
		return value.Int(value.Truncate(n, t.Precision)), err == nil && value.InRange(n)
	}
}
