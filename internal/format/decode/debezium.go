package decode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"pgweir/internal/sql/value"
)

var errTruncated = errors.New("the source table was truncated, and the rows that it held can't be taken back; " +
	"start the job afresh with pgweir reset --truncate")

// debeziumReader reads Debezium's change events, with or without their schema.
type debeziumReader struct {
	*jsonReader
	metadata []target // named by their keys
	schema   []byte   // the one that the slots are set up for
}

// envelope holds the positions of an event's parts; 0 stands for one that is absent or null.
type envelope struct {
	op                    []byte
	before, after, source int
	time                  int
	schema                []byte
	wrapped, empty        bool // it has a payload; which is null
}

func newDebezium(p *Part, targets, metadata []target, declared []value.Field) *debeziumReader {
	return &debeziumReader{jsonReader: newJSON(p, targets, declared), metadata: metadata}
}

func (r *debeziumReader) decode(_ context.Context, message []byte, out *Rows) error {
	if len(message) == 0 {
		return nil // a tombstone, as some converters write it
	}
	r.start(out.Arena)
	var e envelope
	if err := r.end(r.readEnvelope(r.begin(message), &e)); err != nil || e.empty && e.op == nil {
		return err
	}
	switch string(e.op) {
	case `"c"`, `"r"`:
		e.before = 0
	case `"u"`, `"d"`:
		if e.before == 0 {
			return errors.New("an UPDATE or DELETE came without its 'before' row, so it can't be taken back; " +
				"run ALTER TABLE ... REPLICA IDENTITY FULL on the source table, then start the job afresh from a new snapshot")
		}
	case `"t"`:
		return errTruncated
	case "":
		return malformed("the message is no Debezium change event: it has no 'op'")
	default:
		return malformed("the change event's 'op' is %s, not c, r, u or d", excerpt(strings.Trim(alias(e.op), `"`)))
	}
	if err := r.useSchema(e.schema); err != nil {
		return err
	}
	first := out.Len()
	if e.before != 0 && r.addRow(e.before, -1, out) == broken {
		return r.err
	}
	if string(e.op) != `"d"` {
		if e.after == 0 {
			return malformed("the change event has no 'after' row")
		}
		if r.addRow(e.after, 1, out) == broken {
			return r.err
		}
	}
	for i := range r.metadata {
		v := r.readMetadata(&r.metadata[i], &e)
		for row := first; row < out.Len(); row++ {
			out.Row(row)[r.metadata[i].place] = v
		}
	}
	return nil
}

// readEnvelope checks the event and finds its parts. The rows are read later,
// since the operation and the schema, which say how, can come after them.
func (r *debeziumReader) readEnvelope(i int, e *envelope) int {
	if at(r.text, i) != '{' {
		return r.expected(i, "an object")
	}
	return r.members(i, func(key []byte, i int) int {
		if string(key) == "payload" && !e.wrapped {
			if e.wrapped, e.empty = true, at(r.text, i) == 'n'; !e.empty {
				return r.readEnvelope(i, e)
			}
		}
		if string(key) == "schema" && len(r.schema) > 0 && bytes.HasPrefix(r.text[i:], r.schema) {
			e.schema = r.schema
			return i + len(r.schema)
		}
		end := r.skip(i)
		if end == broken || r.text[i] == 'n' {
			return end
		}
		switch string(key) {
		case "op":
			e.op = r.text[i:end]
		case "before":
			e.before = i
		case "after":
			e.after = i
		case "source":
			e.source = i
		case "ts_ms":
			e.time = i
		case "schema":
			e.schema = r.text[i:end]
		}
		return end
	})
}

// readMetadata returns NULL for what the event lacks or holds in another form.
func (r *debeziumReader) readMetadata(t *target, e *envelope) (v value.Value) {
	i := e.time
	if name, inSource := strings.CutPrefix(envelopeMetadata[t.name], "source."); inSource {
		if i = 0; e.source != 0 && r.text[e.source] == '{' {
			r.members(e.source, func(key []byte, at int) int {
				if string(key) == name {
					i = at
				}
				return r.skip(at)
			})
		}
	}
	if i == 0 {
		return value.Null
	}
	if n, end := scanShortNumber(r.text, i); end != broken && t.IsTimestamp() {
		v, _ = t.fromEpochMillis(n.whole())
	} else if r.text[i] == '"' {
		v, _ = t.fromText(r.unescape(r.text[i+1 : r.skip(i)-1]))
	}
	return v
}

// connectType is what Kafka Connect's schema adds to a field's JSON.
type connectType struct {
	counts  bool // the message is Debezium's, so that times can be numbers
	unit    unit // what they count; noUnit without a schema
	decimal bool // a string is the digits of a decimal, in Base64
	scale   int
}

// connectUnits are the units of the time types of Kafka Connect and Debezium.
var connectUnits = map[string]unit{
	"org.apache.kafka.connect.data.Date":      days,
	"org.apache.kafka.connect.data.Time":      millis,
	"org.apache.kafka.connect.data.Timestamp": millis,
	"io.debezium.time.Date":                   days,
	"io.debezium.time.Time":                   millis,
	"io.debezium.time.Timestamp":              millis,
	"io.debezium.time.MicroTime":              micros,
	"io.debezium.time.MicroTimestamp":         micros,
	"io.debezium.time.NanoTime":               nanos,
	"io.debezium.time.NanoTimestamp":          nanos,
}

// connectSchema is Kafka Connect's description of a value.
type connectSchema struct {
	Field, Name   string
	Fields        []connectSchema
	Items, Values *connectSchema
	Parameters    struct {
		Scale json.Number
	}
}

// useSchema sets the slots up for an event's schema, which may be empty.
func (r *debeziumReader) useSchema(text []byte) error {
	if bytes.Equal(text, r.schema) {
		return nil
	}
	var schema connectSchema
	if len(text) > 0 {
		if err := json.Unmarshal(text, &schema); err != nil || text[0] != '{' {
			return malformed("the change event's 'schema' is not one of Kafka Connect: %s", excerpt(alias(text)))
		}
	}
	r.schema = append(r.schema[:0], text...)
	schema.field("after").describe(r.root)
	return nil
}

// field returns an empty schema for a name that it lacks.
func (c *connectSchema) field(name string) *connectSchema {
	found := &connectSchema{}
	for i := range c.Fields {
		if c.Fields[i].Field == name {
			return &c.Fields[i]
		}
		if strings.EqualFold(c.Fields[i].Field, name) {
			found = &c.Fields[i]
		}
	}
	return found
}

func (c *connectSchema) describe(o *object) {
	for i := range o.slots {
		c.field(o.slots[i].name).describeSlot(&o.slots[i])
	}
}

func (c *connectSchema) describeSlot(s *slot) {
	switch {
	case s.row != nil:
		c.describe(s.row)
	case s.item != nil:
		cmp.Or(c.Items, c.Values, &connectSchema{}).describeSlot(s.item)
	default:
		scale, err := strconv.ParseInt(string(c.Parameters.Scale), 10, 16)
		s.connect.unit, s.connect.scale = connectUnits[c.Name], int(scale)
		s.connect.decimal = err == nil && c.Name == "org.apache.kafka.connect.data.Decimal"
		if s.fast = shortcutTo(s.Type); s.connect.decimal {
			s.fast = noShortcut // Base64 can look like a number
		}
	}
}

// fromConnectCount converts a number into a date or a time.
func (s *slot) fromConnectCount(number string) (value.Value, error) {
	n, _, ok := parseInteger(number)
	if !ok {
		return value.Null, s.refuse(excerpt(number))
	}
	u := cmp.Or(s.connect.unit, s.evidentUnit(n))
	if u == noUnit {
		return value.Null, fmt.Errorf("%w: it could count milliseconds or microseconds; have the connector send its schema "+
			"(value.converter.schemas.enable=true), or declare the field as BIGINT and convert it", s.refuse(excerpt(number)))
	}
	return s.fromCount(n, u, false)
}

// evidentUnit stands in for a schema. Debezium's unit follows the precision of the
// database's column, which a job often declares otherwise, so only the number's size
// can tell. It returns noUnit where that leaves two units plausible.
func (t *target) evidentUnit(n int64) unit {
	// As milliseconds, these are 1970-04-26 and 2286; as microseconds, the second is 1970-04-26.
	const april1970, year2286 = 1e10, 1e13
	size, limit := max(n, -n), value.MaxTimestamp
	if t.Kind == value.KindTime {
		limit = value.Day - 1
	}
	switch {
	case t.Kind == value.KindDate:
		return days
	case size > limit:
		return nanos
	case size > limit/1000:
		return micros
	case n == 0, t.IsTimestamp() && april1970 <= size && size < year2286:
		return millis
	}
	return noUnit
}

func (t *target) fromConnectDecimal(text string, scale int, arena *value.Arena) (value.Value, error) {
	digits, err := t.fromBase64(text, arena)
	if err != nil {
		return value.Null, err
	}
	return t.fromUnscaled([]byte(digits.Text()), scale, arena)
}

// fromVariableDecimal converts Debezium's form of a NUMERIC without a fixed scale.
func (t *target) fromVariableDecimal(object []byte, arena *value.Arena) (value.Value, error) {
	var decimal struct {
		Scale *int16
		Value string
	}
	if err := json.Unmarshal(object, &decimal); err != nil || decimal.Scale == nil || decimal.Value == "" {
		return value.Null, t.refuse(excerpt(alias(object)))
	}
	return t.fromConnectDecimal(decimal.Value, int(*decimal.Scale), arena)
}
