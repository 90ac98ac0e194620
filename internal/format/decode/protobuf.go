package decode

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pgweir/internal/sql/value"
)

var (
	errProtobufShort = malformed("malformed Protobuf: the message is cut short, or holds a length that is not its own")
	errProtobufTag   = malformed("malformed Protobuf: a field has no valid number and type; a message with a schema id is 'protobuf-confluent'")
)

// protobufReader reads messages of one type. It first finds where the fields that are read lie, and
// then converts them, since a later value replaces an earlier one and an absent field has a default.
type protobufReader struct {
	collector
	plan *protoPlan
	err  error // how the message is malformed
}

func newProtobuf(p *Part, targets []target, log *slog.Logger) payload {
	reader := protobufReader{collector: collector{lenient: p.Lenient}}
	if p.Name == RegistryProtobuf {
		return &registryProtobufReader{protobufReader: reader, part: p, targets: targets, log: log, plans: map[string]*protoPlan{}}
	}
	reader.plan = p.bindProtobuf(p.Protobuf.Message, targets)
	return &reader
}

func (p *Part) bindProtobuf(message protoreflect.MessageDescriptor, targets []target) *protoPlan {
	binder := &protoBinder{readDefaults: p.Protobuf.ReadDefaults}
	return binder.bindMessage(message, targets, fieldNames(p.Fields))
}

func (r *protobufReader) decode(_ context.Context, message []byte, out *Rows) error {
	r.start(out.Arena)
	r.err = nil
	r.readMessage(r.plan, message, out.Add(1), out.fault)
	return r.err
}

// readMessage reads a message's fields into row, and reports each value that doesn't suit its column.
func (r *protobufReader) readMessage(plan *protoPlan, message []byte, row []value.Value, report func(place int, err error)) {
	r.locate(plan, message)
	for _, f := range plan.fields {
		if f.to != nil && r.err == nil {
			v, fault := r.readField(f)
			if fault == nil {
				row[f.to.place] = v
			} else if !r.lenient {
				report(f.to.place, fault)
			}
		}
		f.state = protoAbsent
		f.found.bytes = nil
	}
}

// locate notes what a message has of each field in the plan.
func (r *protobufReader) locate(plan *protoPlan, message []byte) {
	for len(message) > 0 {
		if size := plan.locateNumber(message); size > 0 {
			message = message[size:]
			continue
		}
		number, wire, found, rest := r.cutField(message)
		if f := plan.field(number); f != nil {
			f.note(wire, found, message)
		}
		message = rest
	}
}

// locateNumber is locate for the usual field: a number with a tag of one byte, which is either not
// read or is read on its own. It returns the field's size, or 0 for any other field.
func (p *protoPlan) locateNumber(message []byte) (size int) {
	const firstTag = 1 << 3
	tag := message[0]
	if tag < firstTag || tag >= 0x80 {
		return 0
	}
	var bits uint64
	wire := protowire.Type(tag & 7)
	switch wire {
	case protowire.VarintType:
		bits, size = protowire.ConsumeVarint(message[1:])
	case protowire.Fixed64Type:
		bits, size = protowire.ConsumeFixed64(message[1:])
	}
	if size <= 0 {
		return 0
	}
	if f := p.small[tag>>3]; f != nil {
		if f.wire != wire || f.repeated || f.rivals != nil || f.state == protoMiswired {
			return 0
		}
		f.found.bits = bits
		f.state = protoPresent
	}
	return 1 + size
}

// note takes in one occurrence of the field, which is at the start of from.
func (f *protoField) note(wire protowire.Type, found protoValue, from []byte) {
	for _, rival := range f.rivals {
		rival.state = protoAbsent
	}
	switch isPacked := f.repeated && wire == protowire.BytesType && wire != f.wire; {
	case wire != f.wire && !isPacked, f.state == protoMiswired:
		f.state = protoMiswired
	case isPacked && len(found.bytes) == 0: // it holds no value
	case f.repeated && f.state == protoAbsent:
		f.found.bytes = from
		f.state = protoPresent
	case f.repeated:
	case f.inner == nil || f.state == protoAbsent:
		f.found = found
		f.state = protoPresent
	case f.state == protoPresent:
		f.found.bytes = slices.Concat(f.found.bytes, found.bytes)
		f.state = protoMerged
	default:
		f.found.bytes = append(f.found.bytes, found.bytes...)
	}
}

// cutField takes the first field off a message. After an error the number is 0 and nothing is left.
func (r *protobufReader) cutField(message []byte) (number protowire.Number, wire protowire.Type, found protoValue, rest []byte) {
	tag := uint64(message[0])
	size := 1
	if tag >= 0x80 {
		tag, size = protowire.ConsumeVarint(message)
	}
	number, wire = protowire.DecodeTag(tag)
	if size < 0 || !number.IsValid() || wire == protowire.EndGroupType || wire > protowire.Fixed32Type {
		r.err = errProtobufTag
		return 0, wire, found, nil
	}
	found, rest = r.cutValue(number, wire, message[size:])
	return number, wire, found, rest
}

// cutValue takes one value off some bytes. After an error nothing is left.
func (r *protobufReader) cutValue(number protowire.Number, wire protowire.Type, data []byte) (found protoValue, rest []byte) {
	var size int
	switch wire {
	case protowire.VarintType:
		found.bits, size = protowire.ConsumeVarint(data)
	case protowire.Fixed64Type:
		found.bits, size = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(data)
		found.bits = uint64(bits)
	case protowire.BytesType:
		found.bytes, size = protowire.ConsumeBytes(data)
	default:
		found.bytes, size = protowire.ConsumeGroup(number, data)
	}
	if size < 0 {
		r.err = errProtobufShort
		return protoValue{}, nil
	}
	return found, data[size:]
}

// readField converts a field that has been located. A fault says that it doesn't suit its column.
func (r *protobufReader) readField(f *protoField) (value.Value, error) {
	switch {
	case f.state == protoAbsent && !f.hasDefault:
		return value.Null, nil
	case f.unsuited != nil:
		return value.Null, f.unsuited
	case f.state == protoMiswired:
		return value.Null, f.to.refuse("a value of another type than the schema's " + f.kind.String())
	case f.repeated:
		return r.readItems(f)
	case f.state == protoAbsent:
		return r.readValue(f, f.absent)
	}
	return r.readValue(f, f.found)
}

// readItems gathers a repeated field's values, which may be packed and may lie among other fields.
func (r *protobufReader) readItems(f *protoField) (v value.Value, fault error) {
	height := len(r.stack)
	for rest := f.found.bytes; len(rest) > 0 && r.err == nil; {
		var number protowire.Number
		var wire protowire.Type
		var found protoValue
		number, wire, found, rest = r.cutField(rest)
		switch {
		case number != f.number:
		case wire == f.wire:
			r.pushItem(f, found, &fault)
		default:
			for packed := found.bytes; len(packed) > 0 && r.err == nil; {
				found, packed = r.cutValue(number, f.wire, packed)
				r.pushItem(f, found, &fault)
			}
		}
	}
	return r.pop(f.to, height, fault)
}

// pushItem adds an element of an array, or an entry of a map.
func (r *protobufReader) pushItem(f *protoField, found protoValue, fault *error) {
	item, err := r.readValue(f, found)
	if f.to.Kind == value.KindMap {
		key := value.Null
		if entry := item.List(); len(entry) == 2 {
			key = entry[0]
			item = entry[1]
		}
		r.push(key, err, fault)
	}
	withinLimit := r.push(item, err, fault)
	if !withinLimit {
		r.err = errTooManyValues
	}
}

func (r *protobufReader) readValue(f *protoField, found protoValue) (value.Value, error) {
	to := f.item
	var n int64
	switch f.kind {
	case protoreflect.StringKind, protoreflect.BytesKind:
		return to.fromText(asString(found.bytes))
	case protoreflect.DoubleKind:
		return r.fromFloat(to, &value.DoubleType, math.Float64frombits(found.bits))
	case protoreflect.FloatKind:
		return r.fromFloat(to, &value.FloatType, float64(math.Float32frombits(uint32(found.bits))))
	case protoreflect.BoolKind:
		return to.fromBool(found.bits != 0)
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return r.readInner(f, found.bytes)
	case protoreflect.EnumKind:
		n = int64(int32(found.bits))
		if named := f.enum.ByNumber(protoreflect.EnumNumber(n)); named != nil && to.IsText() {
			return value.String(string(named.Name())), nil
		}
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind:
		n = int64(int32(found.bits))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		n = int64(uint32(found.bits))
	case protoreflect.Sint32Kind:
		n = protowire.DecodeZigZag(found.bits & math.MaxUint32)
	case protoreflect.Sint64Kind:
		n = protowire.DecodeZigZag(found.bits)
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		if found.bits > math.MaxInt64 {
			return to.fromValue(value.DecimalType(value.MaxPrecision, 0), value.Wide(value.Int128{Lo: found.bits}), r.arena)
		}
		n = int64(found.bits)
	default:
		n = int64(found.bits)
	}
	return to.fromInteger(n, noUnit, false, r.arena)
}

func (r *protobufReader) fromFloat(to *target, from *value.Type, f float64) (value.Value, error) {
	if to.Kind == value.KindDouble {
		return value.Float(f), nil
	}
	return to.fromValue(*from, value.Float(f), r.arena)
}

// readInner reads a message within another.
func (r *protobufReader) readInner(f *protoField, message []byte) (v value.Value, fault error) {
	if !r.spend(f.innerWidth) {
		r.err = errTooManyValues
		return value.Null, nil
	}
	row := r.arena.Items(f.innerWidth)
	r.readMessage(f.inner, message, row, func(_ int, err error) { fault = cmp.Or(fault, err) })
	switch {
	case fault != nil:
		return value.Null, fault
	case f.combine != nil:
		return f.combine(f.item, row, r.arena)
	}
	return value.List(row), nil
}
