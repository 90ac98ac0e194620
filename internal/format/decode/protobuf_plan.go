package decode

import (
	"cmp"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pgweir/internal/format/protoschema"
	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
)

// smallNumbers is how many field numbers are looked up in an array.
const smallNumbers = 128

// protoPlan says how to read one type of message into a row. It also holds what has been found of
// the message in hand: a type is finite, so no plan is used again within itself.
type protoPlan struct {
	fields []*protoField
	small  [smallNumbers]*protoField
	large  map[protowire.Number]*protoField
}

// protoField is a field that is read.
type protoField struct {
	number   protowire.Number
	kind     protoreflect.Kind
	wire     protowire.Type
	repeated bool
	to       *target // nil for a member of a oneof that only displaces the others
	item     *target // of one value: to, or its element

	unsuited   error                             // the field's type can't go into the column
	enum       protoreflect.EnumValueDescriptors // if it is an enum
	inner      *protoPlan                        // if it is a message, or a map's entry
	innerWidth int
	combine    protoCombiner // makes one value of the inner row; nil to keep the row
	rivals     []*protoField // the other members of its oneof

	absent     protoValue // what it is if the message lacks it, provided that it
	hasDefault bool

	found protoValue // its last value; if it is repeated, the message from its first value on
	state protoState
}

// protoValue is a value as it is on the wire: a number's bits, or else bytes.
type protoValue struct {
	bits  uint64
	bytes []byte
}

// protoState is what a message has shown of a field.
type protoState uint8

const (
	protoAbsent protoState = iota
	protoPresent
	protoMerged   // a message that came in parts, which have been joined
	protoMiswired // its layout is not that of its type
)

func (p *protoPlan) field(number protowire.Number) *protoField {
	if number < smallNumbers {
		return p.small[number]
	}
	return p.large[number]
}

func (p *protoPlan) add(f *protoField) {
	p.fields = append(p.fields, f)
	if f.number < smallNumbers {
		p.small[f.number] = f
	} else {
		p.large[f.number] = f
	}
}

// protoBinder makes plans.
type protoBinder struct {
	readDefaults bool
	// mismatch is the first column that has no field, or one of another type. With a registry, whose
	// schemas change, the first kind is NULL and the second a bad value.
	mismatch error
}

// bindMessage pairs a message's fields with the targets of their names.
func (b *protoBinder) bindMessage(message protoreflect.MessageDescriptor, targets []target, declared []string) *protoPlan {
	plan := &protoPlan{large: map[protowire.Number]*protoField{}}
	for i := range targets {
		to := &targets[i]
		if to.Kind == value.KindNull {
			continue
		}
		field := protoschema.Field(message, to.name, declared)
		if field == nil || plan.field(field.Number()) != nil {
			hint := suggest.Hint(to.name, protoschema.FieldNames(message))
			b.mismatch = cmp.Or(b.mismatch, fmt.Errorf("the message %s has no field for the column %s%s", message.FullName(), to.path, hint))
			continue
		}
		plan.add(b.bindField(field, to, b.readDefaults || !field.HasPresence() && field.Cardinality() != protoreflect.Repeated))
	}
	for i := range message.Oneofs().Len() {
		plan.bindOneof(message.Oneofs().Get(i).Fields())
	}
	return plan
}

// bindOneof makes each member of a oneof displace those that are read.
func (p *protoPlan) bindOneof(members protoreflect.FieldDescriptors) {
	var read []*protoField
	for i := range members.Len() {
		if f := p.field(members.Get(i).Number()); f != nil {
			read = append(read, f)
		}
	}
	for i := 0; i < members.Len() && read != nil; i++ {
		member := members.Get(i)
		if p.field(member.Number()) == nil {
			p.add(&protoField{number: member.Number(), wire: protoschema.WireType(member.Kind())})
		}
		f := p.field(member.Number())
		for _, rival := range read {
			if rival != f {
				f.rivals = append(f.rivals, rival)
			}
		}
	}
}

func (b *protoBinder) bindField(field protoreflect.FieldDescriptor, to *target, hasDefault bool) *protoField {
	f := &protoField{
		number: field.Number(), kind: field.Kind(), wire: protoschema.WireType(field.Kind()),
		repeated: field.Cardinality() == protoreflect.Repeated, to: to, item: to, hasDefault: hasDefault,
	}
	var suited bool
	switch {
	case field.IsMap():
		suited = to.Kind == value.KindMap
		if suited {
			b.bindParts(f, field.Message(), to.parts)
		}
	case field.IsList():
		suited = to.Kind == value.KindArray && b.bindItem(f, field, to.part(0))
	default:
		suited = b.bindItem(f, field, to)
		f.absent = defaultOf(field)
	}
	if !suited {
		f.unsuited = to.refuse("a Protobuf " + protoschema.Describe(field))
		b.mismatch = cmp.Or(b.mismatch, f.unsuited)
	}
	return f
}

// bindItem says how one value of a field is read. It reports whether the target can take that.
func (b *protoBinder) bindItem(f *protoField, field protoreflect.FieldDescriptor, item *target) bool {
	f.item = item
	message := field.Message()
	switch {
	case field.Enum() != nil:
		f.enum = field.Enum().Values()
		return !item.IsNested()
	case message == nil:
		return !item.IsNested()
	case item.Kind == value.KindRow:
		f.inner = b.bindMessage(message, item.parts, fieldNames(item.Fields))
		f.innerWidth = len(item.parts)
		return true
	}
	parts, combine := wellKnownParts(message, item)
	if combine != nil {
		f.combine = combine
		b.bindParts(f, message, parts)
	}
	return combine != nil
}

// bindParts reads the fields 1, 2, ... of a map's entry or a well-known message. None is ever NULL.
func (b *protoBinder) bindParts(f *protoField, message protoreflect.MessageDescriptor, parts []target) {
	f.inner = &protoPlan{}
	f.innerWidth = len(parts)
	for i := range parts {
		if field := message.Fields().ByNumber(protowire.Number(i + 1)); field != nil && parts[i].Kind != value.KindNull {
			f.inner.add(b.bindField(field, &parts[i], true))
		}
	}
}

// defaultOf returns a singular field's default as it would be on the wire.
func defaultOf(field protoreflect.FieldDescriptor) protoValue {
	if field.Message() != nil {
		return protoValue{}
	}
	switch given := field.Default(); field.Kind() {
	case protoreflect.StringKind:
		return protoValue{bytes: []byte(given.String())}
	case protoreflect.BytesKind:
		return protoValue{bytes: given.Bytes()}
	case protoreflect.BoolKind:
		return protoValue{bits: protowire.EncodeBool(given.Bool())}
	case protoreflect.EnumKind:
		return protoValue{bits: uint64(given.Enum())}
	case protoreflect.FloatKind:
		return protoValue{bits: uint64(math.Float32bits(float32(given.Float())))}
	case protoreflect.DoubleKind:
		return protoValue{bits: math.Float64bits(given.Float())}
	case protoreflect.Sint32Kind, protoreflect.Sint64Kind:
		return protoValue{bits: protowire.EncodeZigZag(given.Int())}
	case protoreflect.Uint32Kind, protoreflect.Uint64Kind, protoreflect.Fixed32Kind, protoreflect.Fixed64Kind:
		return protoValue{bits: given.Uint()}
	default:
		return protoValue{bits: uint64(given.Int())}
	}
}
