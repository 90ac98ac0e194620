package decode

import (
	"context"
)

func (p *Part) configurePlainAvro(o *options) {
	o.choice("encoding", "binary")
	o.text("codec", "")                // it is for files
	o.flag("timestamp_mapping.legacy") // both mappings have the same bytes
	p.configureAvroSchema(o)
	if p.Avro.Schema != nil || o.err != nil {
		return
	}
	p.Avro.Schema, o.err = p.DeriveAvroSchema()
}

// plainAvroReader reads messages that are one Avro record, without a schema id.
type plainAvroReader struct {
	avroReader
	plan    []binding
	planErr error
}

func newPlainAvro(p *Part, targets []target) *plainAvroReader {
	r := &plainAvroReader{avroReader: avroReader{targets: targets, declared: fieldNames(p.Fields)}}
	written, err := resolveAvro(p.Avro.Schema)
	if err == nil {
		r.plan, err = r.bindSchema(written, nil)
	}
	r.planErr = err
	return r
}

func (r *plainAvroReader) decode(_ context.Context, message []byte, out *Rows) error {
	if r.planErr != nil {
		return r.planErr
	}
	r.beginRecord(message, out.Arena)
	r.readRecord(r.plan, out.Add(1), out.fault)
	if r.err == nil && len(r.rest) > 0 {
		return malformed("malformed Avro: %d bytes are left after the record; without 'avro.schema', the table must declare "+
			"every field in its order, NOT NULL unless it is a union with null, and a message with a schema id is 'avro-confluent'", len(r.rest))
	}
	return r.err
}
