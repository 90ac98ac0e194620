package protoschema

import (
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// The messages that stand for one SQL value.
const (
	Timestamp protoreflect.FullName = "google.protobuf.Timestamp"
	Date      protoreflect.FullName = "google.type.Date"
	TimeOfDay protoreflect.FullName = "google.type.TimeOfDay"
	Decimal   protoreflect.FullName = "confluent.type.Decimal"
)

// Wrapped returns the one field of a message such as google.protobuf.StringValue, and otherwise nil.
func Wrapped(message protoreflect.MessageDescriptor) protoreflect.FieldDescriptor {
	name := string(message.FullName())
	if !strings.HasPrefix(name, "google.protobuf.") || !strings.HasSuffix(name, "Value") || message.Fields().Len() != 1 {
		return nil
	}
	return message.Fields().ByName("value")
}

// WireType says how one value of a kind is laid out.
func WireType(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	}
	return protowire.VarintType
}

// Describe spells a field's type as a schema does.
func Describe(field protoreflect.FieldDescriptor) string {
	if field.IsMap() {
		return "map<" + Describe(field.MapKey()) + ", " + Describe(field.MapValue()) + ">"
	}
	name := field.Kind().String()
	if field.Message() != nil {
		name = string(field.Message().FullName())
	}
	if field.IsList() {
		return "repeated " + name
	}
	return name
}
