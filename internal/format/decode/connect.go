package decode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"pgweir/internal/sql/value"
)

// connectType is what Kafka Connect's schema adds to a field's JSON.
type connectType struct {
	numericTimes bool     // the message is Debezium's, so that times can be numbers
	unit         timeUnit // what such a number counts; noUnit without a schema
	decimal      bool     // a string is the digits of a decimal, in Base64
	scale        int
}

// connectUnits are the units of the time types of Kafka Connect and Debezium.
var connectUnits = map[string]timeUnit{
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

// connectReader reads rows in the JSON of Kafka Connect, whose schema says what the
// numbers and strings in them stand for.
type connectReader struct {
	*jsonReader
	schema []byte // the schema that the slots are set up for
}

// useSchema sets the slots up for a message's schema, which may be empty. The row is the
// schema's field of some name, or the whole of it if the name is "".
func (r *connectReader) useSchema(text []byte, rowField string) error {
	if bytes.Equal(text, r.schema) {
		return nil
	}
	var schema connectSchema
	if len(text) > 0 {
		if err := json.Unmarshal(text, &schema); err != nil || text[0] != '{' {
			return malformed("the change event's 'schema' is not one of Kafka Connect: %s", excerpt(asString(text)))
		}
	}
	r.schema = append(r.schema[:0], text...)
	row := &schema
	if rowField != "" {
		row = schema.field(rowField)
	}
	row.configure(r.root)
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

// configure sets up each of an object's slots for its field of the schema.
func (c *connectSchema) configure(o *objectReader) {
	for i := range o.slots {
		c.field(o.slots[i].name).configureSlot(&o.slots[i])
	}
}

func (c *connectSchema) configureSlot(s *slot) {
	switch {
	case s.row != nil:
		c.configure(s.row)
	case s.item != nil:
		cmp.Or(c.Items, c.Values, &connectSchema{}).configureSlot(s.item)
	default:
		scale, err := strconv.ParseInt(string(c.Parameters.Scale), 10, 16)
		s.connect.unit = connectUnits[c.Name]
		s.connect.scale = int(scale)
		s.connect.decimal = err == nil && c.Name == "org.apache.kafka.connect.data.Decimal"
		s.fast = shortcutTo(s.Type)
		if s.connect.decimal {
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
	u := cmp.Or(s.connect.unit, s.unitBySize(n))
	if u == noUnit {
		return value.Null, fmt.Errorf("%w: it could count milliseconds or microseconds; have the connector send its schema "+
			"(value.converter.schemas.enable=true), or declare the field as BIGINT and convert it", s.refuse(excerpt(number)))
	}
	return s.fromCount(n, u, false)
}

// unitBySize tells what a number counts, in a message without a schema. Debezium's unit follows the precision of the
// database's column, which a job often declares otherwise, so only the number's size
// can tell. It returns noUnit where that leaves two units plausible.
func (t *target) unitBySize(n int64) timeUnit {
	// As milliseconds, these are 1970-04-26 and 2286; as microseconds, the second is 1970-04-26.
	const april1970, year2286 = 1e10, 1e13
	size := max(n, -n)
	limit := value.MaxTimestamp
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
		return value.Null, t.refuse(excerpt(asString(object)))
	}
	return t.fromConnectDecimal(decimal.Value, int(*decimal.Scale), arena)
}
