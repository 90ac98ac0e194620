package decode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"time"

	"pgweir/internal/sql/value"
)

// JSONOptions are the options of json and debezium-json. All but the first
// concern writing only.
type JSONOptions struct {
	FailOnMissing bool
	ISOTimestamps bool   // a T between date and time
	OmitNulls     bool   // encode.ignore-null-fields
	PlainDecimals bool   // encode.decimal-as-plain-number
	NullKeys      string // map-null-key.mode: FAIL, DROP or LITERAL
	NullKey       string // map-null-key.literal
}

func (p *Part) configureJSON(o *options) {
	p.Lenient = o.flag("ignore-parse-errors")
	p.JSON = JSONOptions{
		ISOTimestamps: o.choice("timestamp-format.standard", "SQL", "ISO-8601") == "ISO-8601",
		OmitNulls:     o.flag("encode.ignore-null-fields"),
		PlainDecimals: o.flag("encode.decimal-as-plain-number"),
		NullKeys:      o.choice("map-null-key.mode", "FAIL", "DROP", "LITERAL"),
		NullKey:       o.text("map-null-key.literal", "null"),
	}
	if p.Name == Debezium {
		o.flag("schema-include") // each message shows whether it has one
	} else {
		o.flag("decode.json-parser.enabled")
		p.JSON.FailOnMissing = o.flag("fail-on-missing-field")
	}
	if p.Lenient && p.JSON.FailOnMissing {
		key, _, _ := o.lookup("fail-on-missing-field")
		o.fail(key, "'%s' and 'ignore-parse-errors' contradict each other; keep one", key)
	}
	p.checkTypes(o, anyType)
}

// jsonReader reads messages that hold an object, or an array of objects.
type jsonReader struct {
	scanner
	collector
	root          *objectReader
	failOnMissing bool
}

func newJSON(p *Part, targets []target, declared []value.Field) *jsonReader {
	return &jsonReader{
		collector:     collector{lenient: p.Lenient},
		root:          newObject(targets, declared, p.Name == Debezium),
		failOnMissing: p.JSON.FailOnMissing,
	}
}

func (r *jsonReader) decode(_ context.Context, message []byte, out *Rows) error {
	r.start(out.Arena)
	i := r.begin(message)
	if at(message, i) != '[' {
		return r.end(r.addRow(i, 1, out))
	}
	first := out.Len()
	return r.end(r.elements(i, func(i int) int {
		if err := out.checkRoom(first); err != nil {
			return r.stop(err)
		}
		return r.addRow(i, 1, out)
	}))
}

func (r *jsonReader) addRow(i int, weight int8, out *Rows) int {
	if at(r.text, i) != '{' {
		return r.expected(i, "an object")
	}
	i = r.readObject(r.root, i, out.Add(weight))
	if r.root.hasFaults || r.failOnMissing {
		r.takeFaults(r.root, out.fault)
	}
	return i
}

// takeFaults reports the faults of the object just read, and forgets them.
func (r *jsonReader) takeFaults(o *objectReader, report func(place int, err error)) {
	for i := range o.slots {
		s := &o.slots[i]
		if r.failOnMissing && s.setInRound < o.round {
			s.fault = fmt.Errorf("field %s is missing, and 'json.fail-on-missing-field' is set", s.path)
		}
		if s.fault != nil && !r.lenient {
			report(s.place, s.fault)
		}
		s.fault = nil
	}
	o.hasFaults = false
}

// read converts any value. A fault says that it is well-formed but doesn't suit the slot.
func (r *jsonReader) read(s *slot, i int) (v value.Value, end int, fault error) {
	first := at(r.text, i)
	switch {
	case first == '{' && s.Kind == value.KindRow:
		return r.readRow(s, i)
	case first == '{' && s.Kind == value.KindMap, first == '[' && s.Kind == value.KindArray:
		return r.readItems(s, i)
	}
	end = r.skip(i)
	if end == broken {
		return value.Null, broken, nil
	}
	switch token := r.text[i:end]; first {
	case 'n', 'N': // null, and the NaN that pandas writes for it
	case '"':
		v, fault = r.fromString(s, r.unescape(token[1:len(token)-1]))
	case 't', 'f':
		v, fault = s.fromBool(first == 't')
	case '{', '[':
		v, fault = r.fromNested(s, token)
	default:
		if s.connect.numericTimes && s.isTime() {
			v, fault = s.fromConnectCount(asString(token))
		} else {
			v, fault = s.fromNumber(asString(token))
		}
	}
	return v, end, fault
}

func (r *jsonReader) unescape(text []byte) string {
	if bytes.IndexByte(text, '\\') < 0 {
		return asString(text)
	}
	return r.arena.Keep(appendUnescaped(r.arena.Buffer(len(text)), text)).Text()
}

func (r *jsonReader) fromString(s *slot, text string) (value.Value, error) {
	switch {
	case s.Kind == value.KindBytes:
		return s.fromBase64(text, r.arena)
	case s.connect.decimal:
		return s.fromConnectDecimal(text, s.connect.scale, r.arena)
	}
	v, err := s.fromText(text)
	if err != nil && s.connect.numericTimes && s.Kind == value.KindDecimal {
		err = fmt.Errorf("%w; if that is Debezium's binary form, set its decimal.handling.mode to string", err)
	}
	return v, err
}

func (t *target) fromBase64(text string, arena *value.Arena) (value.Value, error) {
	decoded, err := base64.StdEncoding.AppendDecode(arena.Buffer(len(text)), []byte(text))
	if err != nil {
		return value.Null, fmt.Errorf("%w: it is not Base64", t.refuseText(text))
	}
	return arena.Keep(decoded), nil
}

// fromNested converts an object or an array into a type that isn't its own.
func (r *jsonReader) fromNested(s *slot, token []byte) (value.Value, error) {
	if s.Kind == value.KindString {
		return s.fromText(r.arena.Keep(appendCompact(r.arena.Buffer(len(token)), token)).Text())
	}
	if s.connect.numericTimes && s.IsNumeric() {
		return s.fromVariableDecimal(token, r.arena)
	}
	return value.Null, s.refuse(excerpt(asString(token)))
}

func (r *jsonReader) readRow(s *slot, i int) (v value.Value, end int, fault error) {
	if !r.spend(len(s.Fields)) {
		return value.Null, r.stop(errTooManyValues), nil
	}
	fields := r.arena.Items(len(s.Fields))
	end = r.readObject(s.row, i, fields)
	if s.row.hasFaults || r.failOnMissing {
		r.takeFaults(s.row, func(_ int, err error) { fault = cmp.Or(fault, err) })
	}
	if fault != nil {
		return value.Null, end, fault
	}
	return value.List(fields), end, nil
}

func (r *jsonReader) readItems(s *slot, i int) (v value.Value, end int, fault error) {
	height := len(r.stack)
	item := func(i int) int {
		v, end, err := r.read(s.item, i)
		withinLimit := r.push(v, err, &fault)
		if !withinLimit {
			return r.stop(errTooManyValues)
		}
		return end
	}
	if s.Kind == value.KindArray {
		end = r.elements(i, item)
	} else {
		end = r.members(i, func(key []byte, i int) int {
			v, err := s.part(0).fromText(r.unescape(key))
			r.push(v, err, &fault)
			return item(i)
		})
	}
	v, fault = r.pop(&s.target, height, fault)
	return v, end, fault
}

// Row reads one JSON object into some columns. The row points into the text.
func Row(ctx context.Context, text []byte, columns []value.Field, zone *time.Location) ([]value.Value, error) {
	targets := make([]target, len(columns))
	for i, column := range columns {
		targets[i] = newTarget(column, i, zone)
	}
	rows := Rows{Width: len(columns), Arena: &value.Arena{}}
	switch err := newJSON(&Part{Name: JSON}, targets, columns).decode(ctx, text, &rows); {
	case err != nil:
		return nil, err
	case rows.Len() != 1:
		return nil, malformed("it holds %d rows, not one", rows.Len())
	case len(rows.Faults) > 0:
		return nil, rows.Faults[0].Err
	}
	return rows.Row(0), nil
}
