package decode

import (
	"fmt"

	"github.com/twmb/avro"

	"pgweir/internal/sql/value"
)

// DeriveAvroSchema returns the schema that Flink gives the part's columns. Its error is an *OptionError.
func (p *Part) DeriveAvroSchema() (*avro.Schema, error) {
	node := p.avroNode(value.RowType(p.Fields...), "record")
	node.Namespace = "org.apache.flink.avro.generated" // as in Flink, so that the schemas are compatible
	schema, err := node.Schema()
	if err != nil {
		return nil, &OptionError{p.Option, fmt.Sprintf("the columns make no Avro schema, whose names are letters, digits and underscores: %v", err)}
	}
	return schema, nil
}

var avroPrimitives = map[value.Kind]string{
	value.KindNull: "null", value.KindBoolean: "boolean", value.KindTinyInt: "int", value.KindSmallInt: "int", value.KindInt: "int",
	value.KindBigInt: "long", value.KindFloat: "float", value.KindDouble: "double", value.KindString: "string", value.KindBytes: "bytes",
}

// avroNode maps a type as Flink does. A record takes the name.
func (p *Part) avroNode(t value.Type, name string) avro.SchemaNode {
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
		return avro.SchemaNode{Type: "array", Items: new(p.avroField(t.Fields[0], name))}
	case t.Kind == value.KindMap:
		return avro.SchemaNode{Type: "map", Values: new(p.avroField(t.Fields[1], name))}
	case t.Kind == value.KindRow:
		record := avro.SchemaNode{Type: "record", Name: name}
		for _, field := range t.Fields {
			node := p.avroField(field, name+"_"+field.Name)
			record.Fields = append(record.Fields, avro.SchemaField{Name: field.Name, Type: node, HasDefault: node.Type == "union"})
		}
		return record
	}
	return avro.SchemaNode{Type: avroPrimitives[t.Kind]}
}

// avroField makes a union with null, except in plain Avro for what is NOT NULL: with no registry
// to tell them, readers can only assume Flink's schema.
func (p *Part) avroField(field value.Field, name string) avro.SchemaNode {
	node := p.avroNode(field.Type, name)
	if field.NotNull && p.Name == PlainAvro {
		return node
	}
	return avro.SchemaNode{Type: "union", Branches: []avro.SchemaNode{{Type: "null"}, node}}
}
