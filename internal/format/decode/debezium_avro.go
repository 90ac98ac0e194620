package decode

import (
	"context"
	"encoding/base64"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"pgweir/internal/sql/value"
)

// debeziumAvroReader reads Debezium's change events in Confluent's Avro.
type debeziumAvroReader struct {
	*avroReader
	metadata  []target // named by their keys
	envelopes *avroPlans[*avroEnvelope]
	envelope  *avroEnvelope // the last event's
	event     event

	keys     *avroReader
	keyTypes *avroPlans[*avroType]
	jsonKeys connectReader // for a connector whose keys have another converter
}

// avroEnvelope is how to read the events that one schema wrote.
type avroEnvelope struct {
	*avroType
	row     *avroType // the record that 'before' and 'after' are
	columns []binding
}

func newDebeziumAvro(p *Part, targets, metadata []target, log *slog.Logger) *debeziumAvroReader {
	r := &debeziumAvroReader{
		avroReader: newAvro(p, targets, log),
		metadata:   metadata,
		keys:       newAvro(p, targets, log),
		keyTypes:   newAvroPlans(p.Avro, log, func(written, _ *avroType) (*avroType, error) { return written, nil }),
		jsonKeys:   connectReader{jsonReader: newJSON(&Part{Name: Debezium}, targets, p.Fields)},
	}
	r.envelopes = newAvroPlans(p.Avro, log, r.bindEnvelope)
	return r
}

func (r *debeziumAvroReader) lastEvent() *event { return &r.event }

func (r *debeziumAvroReader) bindEnvelope(written, own *avroType) (*avroEnvelope, error) {
	envelope := &avroEnvelope{avroType: written, row: written.recordField("after")}
	if envelope.row == nil || written.kind != avroRecord {
		return nil, malformed("it is no Debezium change event: it has no record 'after'")
	}
	if before := written.recordField("before"); before != nil && !slices.Equal(before.fieldNames(), envelope.row.fieldNames()) {
		return nil, malformed("it is no Debezium change event: 'before' and 'after' have different fields")
	}
	var err error
	envelope.columns, err = bindFields(envelope.row, r.targets, r.declared, own.recordField("after"))
	return envelope, err
}

// recordField returns the record that a record's field holds, perhaps in a union, or nil.
func (t *avroType) recordField(name string) *avroType {
	t = t.of(avroRecord)
	if t == nil {
		return nil
	}
	i := slices.Index(t.fieldNames(), name)
	if i < 0 {
		return nil
	}
	return t.parts[i].of(avroRecord)
}

func (t *avroType) fieldNames() (names []string) {
	for _, field := range t.Fields {
		names = append(names, field.Name)
	}
	return names
}

func (r *debeziumAvroReader) decode(ctx context.Context, message []byte, out *Rows) (err error) {
	r.event.reset()
	if len(message) == 0 {
		return nil // a tombstone, as some converters write it
	}
	r.envelope, err = r.envelopes.find(ctx, message)
	if err != nil {
		return err
	}
	r.begin(message, out.Arena)
	metadata := out.Arena.Items(len(r.metadata))
	op := r.readEnvelope(metadata)
	if err := r.finish(message); err != nil {
		return err
	}
	if err := r.event.setOp(op); err != nil {
		return err
	}
	if r.event.before != nil && r.event.wantsBefore {
		r.addRow(r.event.before, -1, metadata, out)
	}
	if r.event.after != nil {
		r.addRow(r.event.after, 1, metadata, out)
	}
	return r.err
}

// readEnvelope steps over an event, finds its parts, and fills in its metadata.
func (r *debeziumAvroReader) readEnvelope(metadata []value.Value) (op string) {
	r.eachField(r.envelope.avroType, func(name string, t *avroType) {
		switch {
		case name == "before" && t.kind == avroRecord:
			r.event.before = r.span(t)
		case name == "after" && t.kind == avroRecord:
			r.event.after = r.span(t)
		case name == "op" && t.kind == avroString:
			op = asString(r.take(r.long()))
		case name == "source" && t.kind == avroRecord:
			r.eachField(t, func(name string, t *avroType) { r.readScalar("source.", name, t, metadata) })
		default:
			r.readScalar("", name, t, metadata)
		}
	})
	return op
}

// readScalar reads a field of the envelope, or of its 'source', into whatever wants it.
func (r *debeziumAvroReader) readScalar(scope, name string, t *avroType, metadata []value.Value) {
	start := r.rest
	var number int64
	var text string
	switch t.kind {
	case avroLong:
		number = r.long()
	case avroString:
		text = asString(r.take(r.long()))
	default:
		r.skip(t)
		return
	}
	if scope != "" {
		switch name {
		case "txId":
			r.event.Transaction = transactionID(start[:len(start)-len(r.rest)])
		case "lsn":
			r.event.Position = number
		case "ts_ms":
			r.event.Millis = number
		}
	}
	for i := range r.metadata {
		column := &r.metadata[i]
		wanted, inScope := strings.CutPrefix(envelopeMetadata[column.name], scope)
		switch {
		case !inScope || wanted != name:
		case t.kind == avroString:
			metadata[i], _ = column.fromText(text) // as in JSON, what is in another form is NULL
		case column.IsTimestamp():
			metadata[i], _ = column.fromEpochMillis(number)
		}
	}
}

func (r *debeziumAvroReader) addRow(encoded []byte, weight int8, metadata []value.Value, out *Rows) {
	row := out.Add(weight)
	r.rest = encoded
	r.readRecord(r.envelope.columns, row, out.fault)
	for i, v := range metadata {
		row[r.metadata[i].place] = v
	}
}

func (r *debeziumAvroReader) addFields(row []byte, fields *fieldSet) {
	r.rest = row
	r.addFieldTexts(r.envelope.row, fields)
}

func (r *debeziumAvroReader) readKey(ctx context.Context, key []byte, fields *fieldSet, arena *value.Arena, out *Rows) error {
	if !isAvro(key) {
		return r.jsonKeys.readKey(key, fields, arena, out)
	}
	written, err := r.keyTypes.find(ctx, key)
	if err != nil {
		return err
	}
	r.keys.begin(key, arena)
	written = r.keys.branch(written)
	if written.kind != avroRecord {
		fields.addText("", r.keys.appendText(fields.text, written))
		return r.keys.finish(key)
	}
	r.keys.addFieldTexts(written, fields)
	if err := r.keys.finish(key); err != nil || out == nil {
		return err
	}
	return r.keys.decode(ctx, key, out)
}

// addFieldTexts adds the text of each of a record's values to a set.
func (r *avroReader) addFieldTexts(record *avroType, fields *fieldSet) {
	r.eachField(record, func(name string, t *avroType) { fields.addText(name, r.appendText(fields.text, t)) })
}

// appendText spells a value as JSON would, so that the spelling outlasts a change of schema,
// such as from int to long. What is neither text nor an integer is spelt by its bytes.
func (r *avroReader) appendText(dst []byte, t *avroType) []byte {
	switch t.kind {
	case avroNull:
		return append(dst, "null"...)
	case avroLong:
		return strconv.AppendInt(dst, r.long(), 10)
	case avroString:
		return value.AppendJSON(dst, value.StringType, value.Bytes(r.take(r.long())))
	default:
		return base64.StdEncoding.AppendEncode(dst, r.span(t))
	}
}
