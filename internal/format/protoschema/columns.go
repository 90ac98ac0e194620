package protoschema

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"pgweir/internal/sql/value"
)

var columnTypes = map[protoreflect.Kind]value.Type{
	protoreflect.BoolKind: value.BooleanType, protoreflect.EnumKind: value.StringType,
	protoreflect.Int32Kind: value.IntType, protoreflect.Sint32Kind: value.IntType, protoreflect.Sfixed32Kind: value.IntType,
	protoreflect.Int64Kind: value.BigIntType, protoreflect.Sint64Kind: value.BigIntType, protoreflect.Sfixed64Kind: value.BigIntType,
	protoreflect.Uint32Kind: value.BigIntType, protoreflect.Fixed32Kind: value.BigIntType,
	protoreflect.Uint64Kind: value.DecimalType(20, 0), protoreflect.Fixed64Kind: value.DecimalType(20, 0),
	protoreflect.FloatKind: value.FloatType, protoreflect.DoubleKind: value.DoubleType,
	protoreflect.StringKind: value.StringType, protoreflect.BytesKind: value.BytesType,
}

var wellKnownTypes = map[protoreflect.FullName]value.Type{
	Timestamp: value.InstantType(6), Date: value.DateType, TimeOfDay: value.TimeType(6), Decimal: value.DecimalType(value.MaxPrecision, 18),
}

// maxDerivedFields bounds a schema whose messages each use another several times.
const maxDerivedFields = 5000

// Columns returns a column for each field of a message. It leaves out what no SQL type can
// hold: a message within itself, and one without fields.
func Columns(message protoreflect.MessageDescriptor) []value.Field {
	return (&columnFinder{}).columns(message)
}

type columnFinder struct {
	enclosing []protoreflect.FullName
	fields    int
}

func (c *columnFinder) columns(message protoreflect.MessageDescriptor) (columns []value.Field) {
	if slices.Contains(c.enclosing, message.FullName()) || c.fields > maxDerivedFields {
		return nil
	}
	c.enclosing = append(c.enclosing, message.FullName())
	defer func() { c.enclosing = c.enclosing[:len(c.enclosing)-1] }()
	for i := range message.Fields().Len() {
		c.fields++
		field := message.Fields().Get(i)
		item := field
		if field.IsMap() {
			item = field.MapValue()
		}
		t, held := c.itemType(item)
		switch {
		case !held:
			continue
		case field.IsMap():
			t = value.MapType(columnTypes[field.MapKey().Kind()], t)
		case field.IsList():
			t = value.ArrayType(t)
		}
		columns = append(columns, value.Field{Name: string(field.Name()), Type: t})
	}
	return columns
}

func (c *columnFinder) itemType(field protoreflect.FieldDescriptor) (t value.Type, held bool) {
	message := field.Message()
	if message == nil {
		return columnTypes[field.Kind()], true
	}
	if wrapped := Wrapped(message); wrapped != nil {
		return c.itemType(wrapped)
	}
	if t, wellKnown := wellKnownTypes[message.FullName()]; wellKnown {
		return t, true
	}
	fields := c.columns(message)
	return value.RowType(fields...), len(fields) > 0
}

var fieldTypes = map[value.Kind]string{
	value.KindBoolean: "bool", value.KindTinyInt: "int32", value.KindSmallInt: "int32", value.KindInt: "int32", value.KindBigInt: "int64",
	value.KindFloat: "float", value.KindDouble: "double", value.KindString: "string", value.KindBytes: "bytes",
	value.KindDecimal: "string", value.KindDate: "string", value.KindTime: "string",
	value.KindTimestamp: string(Timestamp), value.KindInstant: string(Timestamp),
}

var fieldName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Derive returns a schema whose first message has a field for each column, numbered in their order.
func Derive(columns []value.Field) (string, error) {
	message, err := deriveMessage("Record", columns)
	header := "syntax = \"proto3\";\n"
	if strings.Contains(message, string(Timestamp)) {
		header += "import \"google/protobuf/timestamp.proto\";\n"
	}
	return header + message, err
}

func deriveMessage(name string, columns []value.Field) (string, error) {
	text := "message " + name + " {\n"
	for i, column := range columns {
		if !fieldName.MatchString(column.Name) {
			return "", fmt.Errorf("a field's name is made of letters, digits and underscores, and %q is not", column.Name)
		}
		item := column.Type
		declaration := "optional %s"
		switch item.Kind {
		case value.KindArray:
			declaration = "repeated %s"
			item = item.Item(0)
		case value.KindMap:
			declaration = "map<" + fieldTypes[item.Item(0).Kind] + ", %s>"
			item = item.Item(1)
		}
		typeName, isPlain := fieldTypes[item.Kind]
		if item.Kind == value.KindRow {
			typeName = column.Name + "_Row"
			nested, err := deriveMessage(typeName, item.Fields)
			if err != nil {
				return "", err
			}
			text += nested
		} else if !isPlain {
			return "", fmt.Errorf("no field can hold %s, which is %s; put the inner part in a ROW", column.Name, column.Type)
		}
		text += fmt.Sprintf("  "+declaration+" %s = %d;\n", typeName, column.Name, i+1)
	}
	return text + "}\n", nil
}
