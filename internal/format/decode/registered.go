package decode

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"pgweir/internal/format/protoschema"
	"pgweir/internal/format/registry"
	"pgweir/internal/sql/value"
)

// SchemaID returns the id in a message that has Confluent's framing.
func SchemaID(message []byte) (id int32, framed bool) {
	if !isAvro(message) {
		return 0, false
	}
	return schemaID(message), true
}

// Registered returns the format and the columns that read such a message, from its schema in a registry.
func Registered(ctx context.Context, client *registry.Client, message []byte, log *slog.Logger) (format string, columns []value.Field, err error) {
	schema, err := client.Schema(ctx, schemaID(message), log)
	if errors.Is(err, registry.ErrNotAvro) {
		columns, err = registeredProtobuf(ctx, client, message, log)
		return RegistryProtobuf, columns, err
	}
	if err != nil {
		return "", nil, fmt.Errorf("schema id %d: %w", schemaID(message), err)
	}
	written, err := resolveAvro(schema)
	if err != nil {
		return "", nil, err
	}
	format = Avro
	if after := written.field("after", nil, nil); after >= 0 && written.field("op", nil, nil) >= 0 && written.parts[after].of(avroRecord) != nil {
		format = DebeziumAvro
		written = written.parts[after]
	}
	t, held := (&avroColumnFinder{}).columnType(written)
	switch {
	case !held:
		return format, nil, nil
	case t.Kind == value.KindRow:
		return format, t.Fields, nil
	}
	return format, []value.Field{{Name: "value", Type: t}}, nil
}

func registeredProtobuf(ctx context.Context, client *registry.Client, message []byte, log *slog.Logger) ([]value.Field, error) {
	// The registry's word on a JSON schema says more than a header that makes no sense.
	if _, err := client.Protobuf(ctx, schemaID(message), log); err != nil {
		return nil, fmt.Errorf("schema id %d is not Avro, and %w", schemaID(message), err)
	}
	header, _, err := cutProtobufHeader(message)
	if err != nil {
		return nil, err
	}
	written, err := header.messageType(ctx, client, log)
	if err != nil {
		return nil, err
	}
	return protoschema.Columns(written), nil
}

// avroColumnFinder gives Avro's types their SQL types.
type avroColumnFinder struct {
	enclosing []*avroType
	fields    int
}

var avroColumnTypes = map[avroKind]value.Type{
	avroBoolean: value.BooleanType, avroLong: value.BigIntType, avroFloat: value.FloatType, avroDouble: value.DoubleType,
	avroString: value.StringType, avroEnum: value.StringType, avroBytes: value.BytesType, avroFixed: value.BytesType,
}

// columnType reports that no type holds null, a record within itself, or a union of nested types.
func (c *avroColumnFinder) columnType(t *avroType) (_ value.Type, held bool) {
	switch {
	case t.kind == avroUnion:
		return c.unionType(t)
	case t.variableScale:
		return value.DecimalType(value.MaxPrecision, 18), true
	case t.kind == avroRecord:
		return c.recordType(t)
	case t.kind == avroArray:
		item, held := c.columnType(t.parts[0])
		return value.ArrayType(item), held
	case t.kind == avroMap:
		item, held := c.columnType(t.parts[0])
		return value.MapType(value.StringType, item), held
	case t.decimal && t.Precision <= value.MaxPrecision:
		return value.DecimalType(t.Precision, t.Scale), true
	case t.decimal, t.LogicalType == "uuid":
		return value.StringType, true
	case t.unit != noUnit:
		return avroTimeType(t), true
	case t.Type == "int":
		return value.IntType, true
	}
	plain, held := avroColumnTypes[t.kind]
	return plain, held
}

func avroTimeType(t *avroType) value.Type {
	precision := 6
	if t.unit == millis {
		precision = 3
	}
	connectName, _ := t.Props["connect.name"].(string)
	switch {
	case t.unit == days:
		return value.DateType
	case strings.HasPrefix(t.LogicalType, "time-"), strings.HasSuffix(connectName, "Time"):
		return value.TimeType(precision)
	case strings.HasPrefix(t.LogicalType, "timestamp-"):
		return value.InstantType(precision)
	}
	return value.TimestampType(precision)
}

func (c *avroColumnFinder) unionType(t *avroType) (_ value.Type, held bool) {
	branches := slices.DeleteFunc(slices.Clone(t.parts), func(branch *avroType) bool { return branch.kind == avroNull })
	if len(branches) == 1 {
		return c.columnType(branches[0])
	}
	return value.StringType, !slices.ContainsFunc(branches, func(branch *avroType) bool { return branch.kind >= avroRecord })
}

func (c *avroColumnFinder) recordType(t *avroType) (_ value.Type, held bool) {
	const maxFields = 5000 // for a schema whose records each use another several times
	if slices.Contains(c.enclosing, t) || c.fields > maxFields {
		return value.NullType, false
	}
	c.enclosing = append(c.enclosing, t)
	var fields []value.Field
	for i, part := range t.parts {
		c.fields++
		if fieldType, held := c.columnType(part); held {
			fields = append(fields, value.Field{Name: t.Fields[i].Name, Type: fieldType})
		}
	}
	c.enclosing = c.enclosing[:len(c.enclosing)-1]
	return value.RowType(fields...), len(fields) > 0
}
