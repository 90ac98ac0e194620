package decode

import (
	"bytes"
	"context"
	"strings"

	"pgweir/internal/sql/value"
)

// debeziumReader reads Debezium's change events in JSON, with or without their schema.
type debeziumReader struct {
	connectReader
	keys     connectReader // reads the same columns from a record's key
	metadata []target      // named by their keys
	event    event
	parts    *objectReader // knows the members of an envelope
	// anyRow reads no field. It steps over rows faster than skip does, since it learns their keys.
	anyRow *objectReader

	// The events of one transaction from the Postgres source all have the same 'source'.
	lastSource     []byte
	lastProvenance Provenance
}

func newDebezium(p *Part, targets, metadata []target, declared []value.Field) *debeziumReader {
	return &debeziumReader{
		connectReader: connectReader{jsonReader: newJSON(p, targets, declared)},
		keys:          connectReader{jsonReader: newJSON(p, targets, declared)},
		metadata:      metadata,
		parts:         newEnvelopeObject(),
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
	first := out.Len()
	var e envelope
	if err := r.end(r.readEnvelope(r.begin(message), &e, out)); err != nil {
		return err
	}
	if e.nullPayload && e.op == nil {
		out.cut(first)
		return nil // a tombstone, wrapped with its schema
	}
	if err := r.event.setOp(strings.Trim(asString(e.op), `"`)); err != nil {
		return err
	}
	if needed := r.neededRows(&e); needed != e.read || !bytes.Equal(e.schema, r.schema) {
		out.cut(first)
		if err := r.readRowsAgain(e.schema, needed, out); err != nil {
			return err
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

// neededRows returns the positions of the rows that the event's operation makes use of.
func (r *debeziumReader) neededRows(e *envelope) (needed rowPositions) {
	if r.event.before != nil && r.event.wantsBefore {
		needed.before = e.rows.before
	}
	if r.event.after != nil {
		needed.after = e.rows.after
	}
	return needed
}

// readRowsAgain reads the rows of a checked event, now that its schema and operation are known.
func (r *debeziumReader) readRowsAgain(schema []byte, rows rowPositions, out *Rows) error {
	if err := r.useSchema(schema, "after"); err != nil {
		return err
	}
	r.start(out.Arena)
	if rows.before != 0 && r.addBefore(rows.before, out) == broken {
		return r.err
	}
	if rows.after != 0 && r.addRow(rows.after, 1, out) == broken {
		return r.err
	}
	return nil
}

func (r *debeziumReader) addBefore(i int, out *Rows) int {
	end := r.addRow(i, -1, out)
	r.event.beforeIsPartial = !r.root.foundAll()
	return end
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
