package encode

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"math/big"
	"time"

	"github.com/twmb/avro"

	"pgweir/internal/format/decode"
	"pgweir/internal/sql/value"
)

// avroWriter writes Avro in Confluent's framing.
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
	node := schemaOf(w.row, "record")
	node.Namespace = "org.apache.flink.avro.generated" // as in Flink, so that the schemas are compatible
	var err error
	w.Schema, err = node.Schema()
	if err != nil {
		return nil, refuse(format.Option, "the columns make no Avro schema, whose names are letters, digits and underscores: %v", err)
	}
	return w, nil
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
			return refuse(format.Option, "the field %s of 'avro-confluent.schema' has neither a column nor a default", field.Name)
		}
		delete(columns, field.Name)
	}
	for _, field := range format.Fields {
		if columns[field.Name] {
			return refuse(format.Option, "'avro-confluent.schema' must be a record with a field for the column %s", field.Name)
		}
	}
	return nil
}

var avroPrimitives = map[value.Kind]string{
	value.KindNull: "null", value.KindBoolean: "boolean", value.KindTinyInt: "int", value.KindSmallInt: "int", value.KindInt: "int",
	value.KindBigInt: "long", value.KindFloat: "float", value.KindDouble: "double", value.KindString: "string", value.KindBytes: "bytes",
}

// schemaOf maps a type as Flink does. A record takes the name.
func schemaOf(t value.Type, name string) avro.SchemaNode {
	needsMicros := t.Precision > 3
	switch {
	case t.Kind == value.KindDecimal:
		return avro.SchemaNode{Type: "bytes", LogicalType: "decimal", Precision: t.Precision, Scale: t.Scale}
	case t.Kind == value.KindDate:
		return avro.SchemaNode{Type: "int", LogicalType: "date"}
	case t.Kind == value.KindTime && needsMicros:
		return avro.SchemaNode{Type: "long", LogicalType: "time-micros"}
	case t.Kind == value.KindTime:
		return avro.SchemaNode{Type: "int", LogicalType: "time-millis"}
	case t.IsTimestamp() && needsMicros:
		return avro.SchemaNode{Type: "long", LogicalType: "timestamp-micros"}
	case t.IsTimestamp():
		return avro.SchemaNode{Type: "long", LogicalType: "timestamp-millis"}
	case t.Kind == value.KindArray:
		return avro.SchemaNode{Type: "array", Items: new(nullable(t.Item(0), name))}
	case t.Kind == value.KindMap:
		return avro.SchemaNode{Type: "map", Values: new(nullable(t.Item(1), name))}
	case t.Kind == value.KindRow:
		record := avro.SchemaNode{Type: "record", Name: name}
		for _, field := range t.Fields {
			record.Fields = append(record.Fields, avro.SchemaField{Name: field.Name, Type: nullable(field.Type, name+"_"+field.Name), HasDefault: true})
		}
		return record
	}
	return avro.SchemaNode{Type: avroPrimitives[t.Kind]}
}

func nullable(t value.Type, name string) avro.SchemaNode {
	return avro.SchemaNode{Type: "union", Branches: []avro.SchemaNode{{Type: "null"}, schemaOf(t, name)}}
}

func (w *avroWriter) write(ctx context.Context, dst []byte, fields []value.Value) (_ []byte, err error) {
	if w.id == 0 {
		w.id, err = w.Registry.Register(ctx, w.Subject, w.Schema.String(), w.log)
		if err != nil {
			return nil, fmt.Errorf("write Avro: %w", err)
		}
	}
	datum, err := avroValue(w.row, value.List(fields))
	if err != nil {
		return nil, err
	}
	dst, err = w.Schema.AppendEncode(binary.BigEndian.AppendUint32(append(dst, 0), uint32(w.id)), datum)
	if err != nil {
		return nil, unwritable("the row doesn't fit the Avro schema: %v", err)
	}
	return dst, nil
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
