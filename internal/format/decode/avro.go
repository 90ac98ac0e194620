package decode

import (
	"cmp"
	"context"
	"encoding/binary"
	"log/slog"
	"math"

	"github.com/google/uuid"

	"pgweir/internal/sql/value"
)

var errAvroShort = malformed("malformed Avro: the message is cut short, or holds a length that is not its own")

// avroReader reads Avro in Confluent's framing. It steps over the fields that
// aren't read, where a general decoder would build them all.
type avroReader struct {
	collector
	targets  []target
	declared []string
	plans    *avroPlans[[]binding]

	// The first error empties rest, after which every read gives zero.
	rest       []byte
	err        error
	depth      int
	valuesLeft int // how many more values may be skipped; some take no bytes
}

func newAvro(p *Part, targets []target, log *slog.Logger) *avroReader {
	r := &avroReader{targets: targets, declared: fieldNames(p.Fields)}
	r.plans = newAvroPlans(p.Avro, log, r.bindSchema)
	return r
}

func (r *avroReader) decode(ctx context.Context, message []byte, out *Rows) error {
	plan, err := r.plans.find(ctx, message)
	if err != nil {
		return err
	}
	r.begin(message, out.Arena)
	r.readRecord(plan, out.Add(1), out.fault)
	return r.finish(message)
}

// begin starts on a message whose header has been checked.
func (r *avroReader) begin(message []byte, arena *value.Arena) {
	r.beginRecord(message[avroHeader:], arena)
}

func (r *avroReader) beginRecord(record []byte, arena *value.Arena) {
	r.start(arena)
	r.rest = record
	r.err = nil
	r.depth = 0
	r.valuesLeft = maxValues + 4*len(record)
}

// finish reports how a message that has been read to its end was malformed, if it was.
func (r *avroReader) finish(message []byte) error {
	if r.err == nil && len(r.rest) > 0 {
		return malformed("malformed Avro: %d bytes are left after the record of schema %d", len(r.rest), schemaID(message))
	}
	return r.err
}

// bindSchema pairs the schema that wrote a message with the columns.
func (r *avroReader) bindSchema(written, own *avroType) ([]binding, error) {
	switch {
	case written.kind == avroRecord:
		return bindFields(written, r.targets, r.declared, own.of(avroRecord))
	case written.of(avroRecord) != nil:
		return r.bindUnion(written, own.of(avroRecord))
	case len(r.declared) != 1:
		return nil, malformed("it is an Avro %s, not a record", written.Type)
	}
	// Keys are often a bare string or number, which is then the one column.
	var to *target
	if len(r.targets) == 1 {
		to = &r.targets[0]
	}
	b, err := bind(written, to, nil)
	return []binding{b}, err
}

// bindUnion binds a schema that is one of several records, each of which is a whole row.
func (r *avroReader) bindUnion(written, own *avroType) ([]binding, error) {
	union := binding{avroType: written, step: stepUnion}
	for _, branch := range written.parts {
		b := binding{avroType: branch, step: stepNoRow}
		if branch.kind == avroRecord {
			var err error
			b.inner, err = bindFields(branch, r.targets, r.declared, own)
			if err != nil {
				return nil, err
			}
			b.step = stepRow
		}
		union.inner = append(union.inner, b)
	}
	return []binding{union}, nil
}

// readRecord reads a record's fields into row, and reports each value that doesn't suit its column.
func (r *avroReader) readRecord(fields []binding, row []value.Value, report func(place int, err error)) {
	for i := range fields {
		b := &fields[i]
		if b.step == stepUnion {
			// A branch's number is nearly always one byte, which holds it doubled.
			if len(r.rest) > 0 && r.rest[0]&0x81 == 0 && int(r.rest[0]/2) < len(b.inner) {
				b = &b.inner[r.rest[0]/2]
				r.rest = r.rest[1:]
			} else if branch, ok := r.readChoice(len(b.inner)); ok {
				b = &b.inner[branch]
			} else {
				return
			}
		}
		var v value.Value
		var fault error
		switch b.step {
		case stepNull:
			continue
		case stepSkipLong:
			r.long()
			continue
		case stepSkipBytes:
			r.take(r.long())
			continue
		case stepSkipDouble:
			r.take(8)
			continue
		case stepDouble:
			v = value.Float(r.double())
		case stepInteger:
			v = value.Int(r.long())
			if !value.IntFits(b.to.Kind, v.Int()) {
				v, fault = b.to.fromValue(value.BigIntType, v, r.arena)
			}
		case stepString:
			v, fault = b.to.fromText(asString(r.take(r.long())))
		case stepRow:
			r.readRecord(b.inner, row, report)
			continue
		case stepNoRow:
			r.stop(malformed("the message is an Avro %s, not a record", b.Type))
			return
		default:
			if b.to == nil {
				r.skip(b.avroType)
				continue
			}
			v, fault = r.readField(b)
		}
		row[b.to.place] = v
		if fault != nil {
			report(b.to.place, fault)
		}
	}
}

// readField reads from the message, or else the field's default.
func (r *avroReader) readField(b *binding) (value.Value, error) {
	if b.preset == nil {
		return r.read(b)
	}
	rest := r.rest
	r.rest = b.preset
	v, fault := r.read(b)
	r.rest = rest
	return v, fault
}

// read converts any value. A fault says that it is well-formed but doesn't suit the target.
func (r *avroReader) read(b *binding) (value.Value, error) {
	t := b.to
	switch b.kind {
	case avroNull:
		return value.Null, nil
	case avroUnion:
		if branch, ok := r.readChoice(len(b.inner)); ok {
			return r.read(&b.inner[branch])
		}
		return value.Null, nil
	case avroBoolean:
		return t.fromBool(at(r.take(1), 0) != 0)
	case avroLong:
		return t.fromInteger(r.long(), b.unit, b.wall, r.arena)
	case avroFloat:
		var bits [4]byte
		copy(bits[:], r.take(4))
		return t.fromValue(value.FloatType, value.Float(float64(math.Float32frombits(binary.LittleEndian.Uint32(bits[:])))), r.arena)
	case avroDouble:
		return t.fromValue(value.DoubleType, value.Float(r.double()), r.arena)
	case avroString, avroBytes:
		return r.fromBytes(b, r.take(r.long()))
	case avroFixed:
		return r.fromBytes(b, r.take(int64(b.Size)))
	case avroEnum:
		if symbol, ok := r.readChoice(len(b.Symbols)); ok {
			return t.fromText(b.Symbols[symbol])
		}
		return value.Null, nil
	}
	switch {
	case b.variableScale && t.Kind != value.KindRow:
		scale := r.long()
		return t.fromUnscaled(r.take(r.long()), int(int16(scale)), r.arena)
	case b.inner == nil:
		r.skip(b.avroType)
		return value.Null, t.refuse("an Avro " + b.Type)
	case b.kind == avroRecord:
		return r.readRow(b)
	}
	return r.readItems(b)
}

func (r *avroReader) fromBytes(b *binding, data []byte) (value.Value, error) {
	switch {
	case b.to.Kind == value.KindBytes:
	case b.decimal:
		return b.to.fromUnscaled(data, b.Scale, r.arena)
	case b.kind == avroFixed && b.LogicalType == "uuid" && len(data) == len(uuid.UUID{}):
		return b.to.fromText(uuid.UUID(data).String())
	}
	return b.to.fromText(asString(data))
}

func (r *avroReader) readRow(b *binding) (v value.Value, fault error) {
	if !r.spend(len(b.to.parts)) {
		r.stop(errTooManyValues)
		return value.Null, nil
	}
	r.valuesLeft -= len(b.inner)
	fields := r.arena.Items(len(b.to.parts))
	r.readRecord(b.inner, fields, func(_ int, err error) { fault = cmp.Or(fault, err) })
	if fault != nil {
		return value.Null, fault
	}
	return value.List(fields), nil
}

func (r *avroReader) readItems(b *binding) (v value.Value, fault error) {
	height := len(r.stack)
	r.eachItem(func() {
		if b.kind == avroMap {
			key, err := b.to.part(0).fromText(asString(r.take(r.long())))
			r.push(key, err, &fault)
		}
		item, err := r.read(&b.inner[0])
		withinLimit := r.push(item, err, &fault)
		if !withinLimit {
			r.stop(errTooManyValues)
		}
	})
	return r.pop(b.to, height, fault)
}
