package encode

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"math/big"
	"time"

	"pgweir/internal/format/decode"
	"pgweir/internal/sql/value"
)

// avroWriter writes Avro, in Confluent's framing if it has a registry.
type avroWriter struct {
	decode.AvroOptions
	row value.Type
	log *slog.Logger
	id  int32 // 0 until the schema is registered
}

func newAvro(format *decode.Part, subject string, log *slog.Logger) (*avroWriter, error) {
	w := &avroWriter{AvroOptions: format.Avro, row: value.RowType(format.Fields...), log: log}
	w.Subject = cmp.Or(w.Subject, subject)
	if w.Schema != nil {
		return w, checkSchema(format)
	}
	var err error
	w.Schema, err = format.DeriveAvroSchema()
	return w, err
}

// checkSchema compares the names in a given schema with the columns.
func checkSchema(format *decode.Part) error {
	root := format.Avro.Schema.Root()
	columns := map[string]bool{}
	for _, field := range format.Fields {
		columns[field.Name] = true
	}
	for _, field := range root.Fields {
		if !columns[field.Name] && !field.HasDefault {
			return refuse(format.Option, "the field %s of '%s.schema' has neither a column nor a default", field.Name, format.Name)
		}
		delete(columns, field.Name)
	}
	for _, field := range format.Fields {
		if columns[field.Name] {
			return refuse(format.Option, "'%s.schema' must be a record with a field for the column %s", format.Name, field.Name)
		}
	}
	return nil
}

func (w *avroWriter) write(ctx context.Context, dst []byte, fields []value.Value) (_ []byte, err error) {
	if w.Registry != nil && w.id == 0 {
		w.id, err = w.Registry.Register(ctx, w.Subject, w.Schema.String(), w.log)
		if err != nil {
			return nil, fmt.Errorf("write Avro: %w", err)
		}
	}
	datum, err := avroValue(w.row, value.List(fields))
	if err != nil {
		return nil, err
	}
	if w.Registry != nil {
		dst = appendSchemaID(dst, w.id)
	}
	dst, err = w.Schema.AppendEncode(dst, datum)
	if err != nil {
		return nil, unwritable("the row doesn't fit the Avro schema: %v", err)
	}
	return dst, nil
}

// appendSchemaID begins a message in Confluent's framing.
func appendSchemaID(dst []byte, id int32) []byte {
	return binary.BigEndian.AppendUint32(append(dst, 0), uint32(id))
}

// avroValue returns a value as the Avro library takes it.
func avroValue(t value.Type, v value.Value) (any, error) {
	switch {
	case v.IsNull():
		return nil, nil
	case t.IsNested():
		return avroList(t, v.List())
	case t.IsInteger():
		return v.Int(), nil
	}
	switch t.Kind {
	case value.KindBoolean:
		return v.Bool(), nil
	case value.KindDecimal:
		return new(big.Rat).SetFrac(v.Wide().Big(), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Scale)), nil)), nil
	case value.KindFloat:
		return float32(v.Float()), nil
	case value.KindDouble:
		return v.Float(), nil
	case value.KindString:
		return v.Text(), nil
	case value.KindBytes:
		return []byte(v.Text()), nil
	case value.KindDate:
		return time.UnixMicro(v.Int() * value.Day).UTC(), nil
	case value.KindTime:
		return time.Duration(v.Int()) * time.Microsecond, nil
	}
	return time.UnixMicro(v.Int()).UTC(), nil
}

func avroList(t value.Type, items []value.Value) (any, error) {
	list := make([]any, len(items))
	for i, item := range items {
		var err error
		list[i], err = avroValue(t.Item(i), item)
		if err != nil {
			return nil, err
		}
	}
	if t.Kind == value.KindArray {
		return list, nil
	}
	object := make(map[string]any, len(list))
	for i, item := range list {
		switch {
		case t.Kind == value.KindRow:
			object[t.Fields[i].Name] = item
		case i%2 == 1:
			object[items[i-1].Text()] = item
		case item == nil:
			return nil, unwritable("a MAP has a NULL key, which Avro lacks")
		}
	}
	return object, nil
}
