package expr

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"pgweir/internal/sql/value"
)

// JSON_OBJECT and JSON_ARRAY take NULL or ABSENT and then values that are JSON
// text already: the parser puts JSON_STRING around each one that isn't.
var jsonMakers = []declaration{
	declare("JSON_STRING", takes(value.StringType, anything), typed(jsonString)),
	declare("JSON_QUOTE", takes(value.StringType, text), unary(jsonQuote)),
	declare("JSON", takes(value.StringType, text), unary(jsonText)),
	declare("JSON_OBJECT", takes(value.StringType, constantText, optional(many(text))).
		described("STRING VALUE value, ..."), nullable(jsonObject)),
	declare("JSON_ARRAY", takes(value.StringType, constantText, optional(many(text))), nullable(jsonArray)),
}

func jsonString(env *Env, e *Expr, args []value.Value) (value.Value, error) {
	return textResult(env, appendJSON(env.Arena.Buffer(64), e.Args[0].Type, args[0]))
}

// jsonQuote also escapes / and all that is past ASCII.
func jsonQuote(env *Env, v value.Value) (value.Value, error) {
	quoted := env.Arena.Buffer(len(v.Text()) + 2)
	for _, unit := range utf16.Encode([]rune(string(value.AppendJSON(nil, value.StringType, v)))) {
		switch {
		case unit == '/':
			quoted = append(quoted, `\/`...)
		case unit >= utf8.RuneSelf:
			quoted = fmt.Appendf(quoted, `\u%04x`, unit)
		default:
			quoted = append(quoted, byte(unit))
		}
	}
	return textResult(env, quoted)
}

// jsonText is JSON(text): it checks the text, and spells it as the constructors would.
func jsonText(env *Env, v value.Value) (value.Value, error) {
	if javaTrim(v.Text()) == "" {
		return value.Null, nil
	}
	if !validJSON(env, v.Text()) {
		return value.Null, fmt.Errorf("%s is not valid JSON", quote(v.Text()))
	}
	sorted, ok := sortedJSON(javaTrim(v.Text()), 0)
	if !ok {
		return value.Null, fmt.Errorf("%s is nested more than %d deep", quote(v.Text()), maxJSONDepth)
	}
	return value.String(sorted), nil
}

// maxJSONDepth bounds the work of sortedJSON, which reads a text once for each level.
const maxJSONDepth = 100

// sortedJSON returns a valid JSON value without spaces, and with the keys of its objects in order.
func sortedJSON(s string, depth int) (sorted string, ok bool) {
	if !isContainer(s) || depth == maxJSONDepth {
		return s, !isContainer(s)
	}
	var members []member
	for item, rest := nextJSON(s[1:]); item != ""; item, rest = nextJSON(rest) {
		var m member
		if s[0] == '{' {
			m.key = unquoteJSON(item)
			item, rest = nextJSON(rest)
		}
		m.json, ok = sortedJSON(item, depth+1)
		if !ok {
			return "", false
		}
		members = append(members, m)
	}
	if s[0] == '{' {
		return string(appendObject(nil, members)), true
	}
	return string(appendArray(nil, members)), true
}

// appendJSON writes as Flink's JSON functions do, which unlike its JSON format
// sort an object's keys and put a T in a timestamp.
func appendJSON(dst []byte, t value.Type, v value.Value) []byte {
	if v.IsNull() || !t.IsNested() {
		start := len(dst)
		dst = value.AppendJSON(dst, t, v)
		if space := bytes.IndexByte(dst[start:], ' '); t.IsTimestamp() && space >= 0 {
			dst[start+space] = 'T'
		}
		return dst
	}
	var members []member
	items := v.List()
	for i := 0; i < len(items); i++ {
		var key string
		switch t.Kind {
		case value.KindRow:
			key = t.Fields[i].Name
		case value.KindMap:
			key = string(value.AppendText(nil, t.Item(0), items[i], nil))
			i++
		}
		members = append(members, member{key, string(appendJSON(nil, t.Item(i), items[i]))})
	}
	if t.Kind == value.KindArray {
		return appendArray(dst, members)
	}
	return appendObject(dst, members)
}

// member is a part of an object or, with no key, of an array.
type member struct{ key, json string }

func appendArray(dst []byte, members []member) []byte {
	dst = append(dst, '[')
	for _, m := range members {
		dst = append(append(dst, m.json...), ',')
	}
	return append(bytes.TrimSuffix(dst, []byte(",")), ']')
}

// appendObject keeps the last member of each key.
func appendObject(dst []byte, members []member) []byte {
	slices.SortStableFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })
	dst = append(dst, '{')
	for i, m := range members {
		if i+1 == len(members) || members[i+1].key != m.key {
			dst = append(value.AppendJSON(dst, value.StringType, value.String(m.key)), ':')
			dst = append(append(dst, m.json...), ',')
		}
	}
	return append(bytes.TrimSuffix(dst, []byte(",")), '}')
}

// addMember applies NULL ON NULL or ABSENT ON NULL.
func addMember(members []member, onNull value.Value, key string, json value.Value) []member {
	switch {
	case !json.IsNull():
		return append(members, member{key, json.Text()})
	case onNull.Text() == "NULL":
		return append(members, member{key, "null"})
	default:
		return members
	}
}

func jsonObject(env *Env, _ *Expr, args []value.Value) (value.Value, error) {
	var members []member
	for i := 1; i+1 < len(args); i += 2 {
		if args[i].IsNull() {
			return value.Null, errors.New("a key of JSON_OBJECT is NULL")
		}
		members = addMember(members, args[0], args[i].Text(), args[i+1])
	}
	return textResult(env, appendObject(env.Arena.Buffer(64), members))
}

func jsonArray(env *Env, _ *Expr, args []value.Value) (value.Value, error) {
	var members []member
	for _, arg := range args[1:] {
		members = addMember(members, args[0], "", arg)
	}
	return textResult(env, appendArray(env.Arena.Buffer(64), members))
}
