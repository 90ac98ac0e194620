package encode

import (
	"fmt"
	"math"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pgweir/internal/format/protoschema"
	"pgweir/internal/sql/value"
)

// newValueWriter writes what follows a field's tag. An array or a map can't hold a NULL, so
// there, as in Flink, it becomes the type's zero.
func (w *protobufWriter) newValueWriter(field protoreflect.FieldDescriptor, t value.Type) (valueWriter, error) {
	switch kind := field.Kind(); {
	case kind == protoreflect.MessageKind:
		return w.newInnerWriter(field, t)
	case kind == protoreflect.StringKind && !t.IsNested() && t.Kind != value.KindBytes, kind == protoreflect.BytesKind && t.IsText():
		return w.newTextWriter(kind, t), nil
	case kind == protoreflect.BoolKind && t.Kind == value.KindBoolean:
		return func(dst []byte, v value.Value) ([]byte, error) { return append(dst, byte(v.Int())), nil }, nil
	case kind == protoreflect.DoubleKind && t.IsFloat():
		return func(dst []byte, v value.Value) ([]byte, error) {
			return protowire.AppendFixed64(dst, math.Float64bits(v.Float())), nil
		}, nil
	case kind == protoreflect.FloatKind && t.IsFloat():
		return func(dst []byte, v value.Value) ([]byte, error) {
			return protowire.AppendFixed32(dst, math.Float32bits(float32(v.Float()))), nil
		}, nil
	case kind == protoreflect.EnumKind && t.Kind == value.KindString:
		return newEnumWriter(field.Enum()), nil
	}
	bounds, isInteger := integerBounds[field.Kind()]
	if isInteger && (t.IsExact() && t.Scale == 0 || t.IsTimestamp() || t.Kind == value.KindDate || t.Kind == value.KindTime) {
		return newIntegerWriter(field, t, bounds), nil
	}
	return nil, unsuited(field, t)
}

func unsuited(field protoreflect.FieldDescriptor, t value.Type) error {
	return fmt.Errorf("the field %s is %s, which can't take %s", field.FullName(), protoschema.Describe(field), t)
}

func (w *protobufWriter) newTextWriter(kind protoreflect.Kind, t value.Type) valueWriter {
	return func(dst []byte, v value.Value) ([]byte, error) {
		switch {
		case v.IsNull() && kind == protoreflect.StringKind:
			return protowire.AppendString(dst, w.NullString), nil
		case t.IsText():
			return protowire.AppendString(dst, v.Text()), nil
		}
		text := value.AppendText(dst, t, v, time.UTC)
		if t.Kind == value.KindInstant {
			text = append(text, 'Z')
		}
		return prefixLength(text, len(dst)), nil
	}
}

func newEnumWriter(enum protoreflect.EnumDescriptor) valueWriter {
	return func(dst []byte, v value.Value) ([]byte, error) {
		named := enum.Values().Get(0)
		if !v.IsNull() {
			named = enum.Values().ByName(protoreflect.Name(v.Text()))
		}
		if named == nil {
			return nil, unwritable("%s is no value of the enum %s", value.Describe(value.StringType, v), enum.FullName())
		}
		return protowire.AppendVarint(dst, uint64(named.Number())), nil
	}
}

// integerRange is the least and the greatest value of a kind of integer.
type integerRange struct {
	least int64
	most  uint64
}

var (
	signed32      = integerRange{math.MinInt32, math.MaxInt32}
	signed64      = integerRange{math.MinInt64, math.MaxInt64}
	integerBounds = map[protoreflect.Kind]integerRange{
		protoreflect.Int32Kind: signed32, protoreflect.Sint32Kind: signed32, protoreflect.Sfixed32Kind: signed32, protoreflect.EnumKind: signed32,
		protoreflect.Int64Kind: signed64, protoreflect.Sint64Kind: signed64, protoreflect.Sfixed64Kind: signed64,
		protoreflect.Uint32Kind: {0, math.MaxUint32}, protoreflect.Fixed32Kind: {0, math.MaxUint32},
		protoreflect.Uint64Kind: {0, math.MaxUint64}, protoreflect.Fixed64Kind: {0, math.MaxUint64},
	}
)

func (r integerRange) holds(v value.Value) bool {
	if n := v.Wide(); n.Hi == 0 {
		return n.Lo <= r.most
	}
	return !v.IsWide() && v.Int() >= r.least
}

// newIntegerWriter writes a DATE as days, and other times as milliseconds.
func newIntegerWriter(field protoreflect.FieldDescriptor, t value.Type, bounds integerRange) valueWriter {
	kind := field.Kind()
	return func(dst []byte, given value.Value) ([]byte, error) {
		v := given
		if t.IsTimestamp() || t.Kind == value.KindTime {
			v = value.Int(value.FloorDiv(v.Int(), value.Millisecond))
		}
		switch {
		case !bounds.holds(v):
			return nil, unwritable("%s is out of range for the %s field %s", value.Describe(t, given), kind, field.Name())
		case kind == protoreflect.Sint32Kind, kind == protoreflect.Sint64Kind:
			return protowire.AppendVarint(dst, protowire.EncodeZigZag(v.Int())), nil
		case protoschema.WireType(kind) == protowire.Fixed32Type:
			return protowire.AppendFixed32(dst, uint32(v.Int())), nil
		case protoschema.WireType(kind) == protowire.Fixed64Type:
			return protowire.AppendFixed64(dst, uint64(v.Int())), nil
		}
		return protowire.AppendVarint(dst, uint64(v.Int())), nil
	}
}

// newInnerWriter writes a ROW, or the value that a well-known message stands for, as a message.
func (w *protobufWriter) newInnerWriter(field protoreflect.FieldDescriptor, t value.Type) (valueWriter, error) {
	message := field.Message()
	columns := t.Fields
	split := value.Value.List
	switch {
	case t.Kind == value.KindRow:
	case protoschema.Wrapped(message) != nil:
		columns = []value.Field{{Name: "value", Type: t}}
		split = func(v value.Value) []value.Value { return []value.Value{v} }
	case message.FullName() == protoschema.Timestamp && t.IsTimestamp():
		columns = []value.Field{{Name: "seconds", Type: value.BigIntType}, {Name: "nanos", Type: value.IntType}}
		split = func(v value.Value) []value.Value {
			return []value.Value{value.Int(value.FloorDiv(v.Int(), value.Second)), value.Int(value.FloorMod(v.Int(), value.Second) * 1000)}
		}
	default:
		return nil, unsuited(field, t)
	}
	write, err := w.newMessageWriter(message, columns)
	return func(dst []byte, v value.Value) ([]byte, error) {
		if v.IsNull() {
			return prefixLength(dst, len(dst)), nil
		}
		extended, err := write(dst, split(v))
		if err != nil {
			return nil, err
		}
		return prefixLength(extended, len(dst)), nil
	}, err
}
