package decode

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"pgweir/internal/sql/value"
)

// debeziumReader reads Debezium's change events in JSON, with or without their schema.
type debeziumReader struct {
	connectReader
	keys     connectReader // reads the same columns from a record's key
	metadata []target      // named by their keys
	event    event
	// anyRow reads no field. It steps over rows faster than skip does, since it learns their keys.
	anyRow *objectReader

	// The events of one transaction from the Postgres source all have the same 'source'.
	lastSource     []byte
	lastProvenance Provenance
}

// envelope holds the positions of an event's parts; 0 stands for one that is absent or null.
type envelope struct {
	op                    []byte
	before, after, source int
	time                  int
	schema                []byte
	wrapped               bool // it has a payload
	nullPayload           bool // the payload is null
}

func newDebezium(p *Part, targets, metadata []target, declared []value.Field) *debeziumReader {
	return &debeziumReader{
		connectReader: connectReader{jsonReader: newJSON(p, targets, declared)},
		keys:          connectReader{jsonReader: newJSON(p, targets, declared)},
		metadata:      metadata,
		anyRow:        newObject(nil, nil, false),
	}
}

func (r *debeziumReader) lastEvent() *event { return &r.event }

func (r *debeziumReader) decode(_ context.Context, message []byte, out *Rows) error {
	r.event.reset()
	if len(message) == 0 {
		return nil // a tombstone, as some converters write it
	}
	r.start(out.Arena)
	var e envelope
	if err := r.end(r.readEnvelope(r.begin(message), &e)); err != nil {
		return err
	}
	if e.nullPayload && e.op == nil {
		return nil // a tombstone, wrapped with its schema
	}
	if err := r.event.setOp(strings.Trim(asString(e.op), `"`)); err != nil {
		return err
	}
	if err := r.useSchema(e.schema, "after"); err != nil {
		return err
	}
	first := out.Len()
	if r.event.before != nil && r.event.wantsBefore {
		end := r.addRow(e.before, -1, out)
		if end == broken {
			return r.err
		}
		r.event.beforeIsPartial = slices.ContainsFunc(r.root.slots, func(s slot) bool { return s.setInRound < r.root.round })
	}
	if r.event.after != nil {
		end := r.addRow(e.after, 1, out)
		if end == broken {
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
		switch first := at(r.text, i); {
		case string(key) == "payload" && !e.wrapped:
			e.wrapped = true
			e.nullPayload = first == 'n'
			if !e.nullPayload {
				return r.readEnvelope(i, e)
			}
		case string(key) == "schema" && len(r.schema) > 0 && bytes.HasPrefix(r.text[i:], r.schema):
			e.schema = r.schema
			return i + len(r.schema)
		case string(key) == "source" && first == '{':
			e.source = i
			return r.readSource(i)
		}
		var end int
		if at(r.text, i) == '{' && (string(key) == "before" || string(key) == "after") {
			end = r.readObject(r.anyRow, i, nil)
		} else {
			end = r.skip(i)
		}
		if end == broken || r.text[i] == 'n' {
			return end
		}
		switch string(key) {
		case "op":
			e.op = r.text[i:end]
		case "before":
			e.before = i
			r.event.before = r.text[i:end]
		case "after":
			e.after = i
			r.event.after = r.text[i:end]
		case "ts_ms":
			e.time = i
		case "schema":
			e.schema = r.text[i:end]
		}
		return end
	})
}

// readSource reads the event's provenance from the object at start.
func (r *debeziumReader) readSource(start int) int {
	provenance := &r.event.Provenance
	if len(r.lastSource) > 0 && bytes.HasPrefix(r.text[start:], r.lastSource) {
		*provenance = r.lastProvenance
		return start + len(r.lastSource)
	}
	*provenance = Provenance{}
	end := r.members(start, func(key []byte, i int) int {
		end := r.skip(i)
		if end == broken || r.text[i] == 'n' {
			return end
		}
		switch string(key) {
		case "txId":
			provenance.Transaction = transactionID(r.text[i:end])
		case "lsn":
			provenance.Position = wholeNumber(r.text[i:end])
		case "ts_ms":
			provenance.Millis = wholeNumber(r.text[i:end])
		}
		return end
	})
	if end != broken {
		r.lastSource = append(r.lastSource[:0], r.text[start:end]...)
		r.lastProvenance = *provenance
	}
	return end
}

// wholeNumber returns 0 for a token that is no integer.
func wholeNumber(token []byte) int64 {
	if !isDigit(token[0]) {
		return 0
	}
	n, whole, ok := parseInteger(asString(token))
	if !whole || !ok {
		return 0
	}
	return n
}

// readMetadata returns NULL for what the event lacks or holds in another form.
func (r *debeziumReader) readMetadata(t *target, e *envelope) (v value.Value) {
	i := e.time
	if name, inSource := strings.CutPrefix(envelopeMetadata[t.name], "source."); inSource {
		i = r.findMember(e.source, name)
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

// findMember returns the position of a member's value in a checked object, or 0.
func (r *debeziumReader) findMember(object int, name string) (found int) {
	if object == 0 {
		return 0
	}
	r.members(object, func(key []byte, i int) int {
		if string(key) == name {
			found = i
		}
		return r.skip(i)
	})
	return found
}

func (r *debeziumReader) addFields(row []byte, fields *fieldSet) { fields.addJSON(row) }

func (r *debeziumReader) readKey(_ context.Context, key []byte, fields *fieldSet, arena *value.Arena, out *Rows) error {
	return r.keys.readKey(key, fields, arena, out)
}

// readKey is eventReader.readKey for a key in JSON, which may be wrapped with its schema.
// A key that is no JSON object is one field without a name.
func (r *connectReader) readKey(key []byte, fields *fieldSet, arena *value.Arena, out *Rows) error {
	var schema []byte
	isObject := fields.addJSON(key)
	if payload := fields.find("payload"); isObject && len(fields.fields) == 2 && payload != nil && fields.find("schema") != nil {
		schema = fields.find("schema").raw
		key = payload.raw
		fields.reset()
		isObject = fields.addJSON(key)
	}
	if out == nil || !isObject {
		return nil
	}
	if string(schema) == "null" {
		schema = nil
	}
	if err := r.useSchema(schema, ""); err != nil {
		return err
	}
	r.start(arena)
	return r.end(r.addRow(r.begin(key), -1, out))
}
