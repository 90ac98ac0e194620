package encode

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pgweir/internal/format/decode"
	"pgweir/internal/format/protoschema"
	"pgweir/internal/sql/value"
)

// protobufWriter writes Protobuf, in Confluent's framing if it has a registry.
type protobufWriter struct {
	decode.ProtobufOptions
	writeMessage messageWriter
	log          *slog.Logger
	schema       string // to register
	id           int32  // 0 until the schema is registered
}

// messageWriter appends a row as the fields of a message.
type messageWriter func(dst []byte, row []value.Value) ([]byte, error)

// valueWriter appends one value: a whole field, or what follows a field's tag.
type valueWriter func(dst []byte, v value.Value) ([]byte, error)

func newProtobuf(format *decode.Part, subject string, log *slog.Logger) (w *protobufWriter, err error) {
	w = &protobufWriter{ProtobufOptions: format.Protobuf, log: log}
	w.Subject = cmp.Or(w.Subject, subject)
	if w.Registry != nil {
		err = w.deriveSchema(format.Fields)
	}
	if err == nil {
		w.writeMessage, err = w.newMessageWriter(w.Message, format.Fields)
	}
	if err != nil {
		return nil, refuse(format.Option, "the columns can't be written as Protobuf: %v", err)
	}
	return w, nil
}

func (w *protobufWriter) deriveSchema(columns []value.Field) (err error) {
	w.schema, err = protoschema.Derive(columns)
	if err != nil {
		return err
	}
	file, err := protoschema.Compile(w.schema, nil)
	if err != nil {
		return err
	}
	w.Message = file.Messages().Get(0)
	return nil
}

func (w *protobufWriter) write(ctx context.Context, dst []byte, fields []value.Value) (_ []byte, err error) {
	if w.Registry == nil {
		return w.writeMessage(dst, fields)
	}
	if w.id == 0 {
		w.id, err = w.Registry.RegisterProtobuf(ctx, w.Subject, w.schema, w.log)
		if err != nil {
			return nil, fmt.Errorf("write Protobuf: %w", err)
		}
	}
	const firstMessage = 0 // the path to the type within the schema
	return w.writeMessage(append(appendSchemaID(dst, w.id), firstMessage), fields)
}

// columnWriter writes one column of a row as its field.
type columnWriter struct {
	place int
	field protoreflect.FieldDescriptor
	write valueWriter
}

// newMessageWriter writes fields in the order of their numbers, as generated code does, so
// that a key has the same bytes from any producer.
func (w *protobufWriter) newMessageWriter(message protoreflect.MessageDescriptor, columns []value.Field) (messageWriter, error) {
	var names []string
	for _, column := range columns {
		names = append(names, column.Name)
	}
	var writers []columnWriter
	for place, column := range columns {
		field := protoschema.Field(message, column.Name, names) // which the format has checked
		write, err := w.newFieldWriter(field, column.Type)
		if err != nil {
			return nil, err
		}
		writers = append(writers, columnWriter{place, field, write})
	}
	slices.SortFunc(writers, func(a, b columnWriter) int { return cmp.Compare(a.field.Number(), b.field.Number()) })
	for i := range message.RequiredNumbers().Len() {
		required := message.Fields().ByNumber(message.RequiredNumbers().Get(i))
		if !slices.ContainsFunc(writers, func(c columnWriter) bool { return c.field == required }) {
			return nil, fmt.Errorf("the required field %s has no column", required.FullName())
		}
	}
	return func(dst []byte, row []value.Value) ([]byte, error) { return appendColumns(dst, writers, row) }, nil
}

func appendColumns(dst []byte, writers []columnWriter, row []value.Value) (_ []byte, err error) {
	for i, column := range writers {
		if row[column.place].IsNull() {
			if column.field.Cardinality() == protoreflect.Required {
				return nil, unwritable("the required field %s is NULL", column.field.Name())
			}
			continue
		}
		oneof := column.field.ContainingOneof()
		isRival := func(other columnWriter) bool {
			return other.field.ContainingOneof() == oneof && !row[other.place].IsNull()
		}
		if oneof != nil && !oneof.IsSynthetic() && slices.ContainsFunc(writers[:i], isRival) {
			return nil, unwritable("several fields of the oneof %s have a value", oneof.Name())
		}
		dst, err = column.write(dst, row[column.place])
		if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// newFieldWriter writes a value that isn't NULL as a field, with its tags.
func (w *protobufWriter) newFieldWriter(field protoreflect.FieldDescriptor, t value.Type) (valueWriter, error) {
	switch {
	case field.IsMap():
		return w.newMapWriter(field, t)
	case field.IsList():
		return w.newListWriter(field, t)
	}
	write, err := w.newValueWriter(field, t)
	tag := tagOf(field)
	omitsZero := !field.HasPresence()
	return func(dst []byte, v value.Value) ([]byte, error) {
		extended, err := write(append(dst, tag...), v)
		if err == nil && omitsZero && !slices.ContainsFunc(extended[len(dst)+len(tag):], func(b byte) bool { return b != 0 }) {
			return dst, nil
		}
		return extended, err
	}, err
}

func tagOf(field protoreflect.FieldDescriptor) []byte {
	return protowire.AppendTag(nil, field.Number(), protoschema.WireType(field.Kind()))
}

func (w *protobufWriter) newListWriter(field protoreflect.FieldDescriptor, t value.Type) (valueWriter, error) {
	write, err := w.newValueWriter(field, t.Item(0))
	var tag []byte
	if !field.IsPacked() {
		tag = tagOf(field)
	}
	return func(dst []byte, v value.Value) (_ []byte, err error) {
		if field.IsPacked() && len(v.List()) > 0 {
			dst = protowire.AppendTag(dst, field.Number(), protowire.BytesType)
		}
		start := len(dst)
		for i := 0; i < len(v.List()) && err == nil; i++ {
			dst, err = write(append(dst, tag...), v.List()[i])
		}
		if err == nil && field.IsPacked() && len(dst) > start {
			dst = prefixLength(dst, start)
		}
		return dst, err
	}, err
}

func (w *protobufWriter) newMapWriter(field protoreflect.FieldDescriptor, t value.Type) (valueWriter, error) {
	writeKey, keyErr := w.newValueWriter(field.MapKey(), t.Item(0))
	writeValue, valueErr := w.newValueWriter(field.MapValue(), t.Item(1))
	entryTag := tagOf(field)
	keyTag := tagOf(field.MapKey())
	valueTag := tagOf(field.MapValue())
	return func(dst []byte, v value.Value) (_ []byte, err error) {
		for entry := range slices.Chunk(v.List(), 2) {
			dst = append(dst, entryTag...)
			start := len(dst)
			dst, err = writeKey(append(dst, keyTag...), entry[0])
			if err == nil {
				dst, err = writeValue(append(dst, valueTag...), entry[1])
			}
			if err != nil {
				return nil, err
			}
			dst = prefixLength(dst, start)
		}
		return dst, nil
	}, cmp.Or(keyErr, valueErr)
}

// prefixLength puts before the bytes from start on their number.
func prefixLength(dst []byte, start int) []byte {
	var room [10]byte
	return slices.Insert(dst, start, protowire.AppendVarint(room[:0], uint64(len(dst)-start))...)
}
