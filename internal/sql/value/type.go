// Package value holds Flink SQL's types and the values that rows are made of,
// with their order and their text.
package value

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds, each with the constructor of its values.
const (
	KindNull      Kind = iota // the type of a bare NULL
	KindBoolean               // Bool
	KindTinyInt               // Int
	KindSmallInt              // Int
	KindInt                   // Int
	KindBigInt                // Int; a SUM past 64 bits is Wide
	KindDecimal               // Wide or Int: the digits without the point
	KindFloat                 // Float, rounded to float32
	KindDouble                // Float
	KindString                // String; also CHAR and VARCHAR
	KindBytes                 // String
	KindDate                  // Int: days since 1970
	KindTime                  // Int: microseconds since midnight
	KindTimestamp             // Int: wall-clock microseconds since 1970
	KindInstant               // Int: microseconds since the epoch; TIMESTAMP_LTZ
	KindInterval              // Int: microseconds
	KindMonths                // Int: a year-month interval, in months
	KindRow                   // List: the fields
	KindArray                 // List: the elements
	KindMap                   // List: key, value, key, value, ...
)

var kindNames = [...]string{
	"NULL", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "DECIMAL", "FLOAT", "DOUBLE", "STRING", "BYTES",
	"DATE", "TIME", "TIMESTAMP", "TIMESTAMP_LTZ", "INTERVAL DAY TO SECOND", "INTERVAL YEAR TO MONTH",
	"ROW", "ARRAY", "MAP",
}

func (k Kind) String() string { return kindNames[k] }

// MaxPrecision is the most digits that a DECIMAL holds.
const MaxPrecision = 38

// Type is a SQL type. Every type admits NULL.
type Type struct {
	Kind      Kind
	Multiset  bool    // MAP: it is a MULTISET, whose keys are the elements and whose values count them
	Precision int     // DECIMAL: digits in all. Times: digits of the second, of which six are kept
	Scale     int     // DECIMAL: digits after the point
	Fields    []Field // ROW: its fields. ARRAY: the element. MAP: the key and the value
}

// Field is a named type: a column, or a part of a ROW.
type Field struct {
	Name string
	Type Type
	// NotNull is set where a table declares it. It is checked where rows enter and
	// leave the job, and makes no difference between types.
	NotNull bool
}

// The types that need no parameters.
var (
	NullType     = Type{Kind: KindNull}
	BooleanType  = Type{Kind: KindBoolean}
	TinyIntType  = Type{Kind: KindTinyInt}
	SmallIntType = Type{Kind: KindSmallInt}
	IntType      = Type{Kind: KindInt}
	BigIntType   = Type{Kind: KindBigInt}
	FloatType    = Type{Kind: KindFloat}
	DoubleType   = Type{Kind: KindDouble}
	StringType   = Type{Kind: KindString}
	BytesType    = Type{Kind: KindBytes}
	DateType     = Type{Kind: KindDate}
	IntervalType = Type{Kind: KindInterval}
	MonthsType   = Type{Kind: KindMonths}
)

// DecimalType is DECIMAL(precision, scale).
func DecimalType(precision, scale int) Type {
	return Type{Kind: KindDecimal, Precision: precision, Scale: scale}
}

// TimeType is TIME(precision).
func TimeType(precision int) Type { return Type{Kind: KindTime, Precision: precision} }

// TimestampType is TIMESTAMP(precision).
func TimestampType(precision int) Type { return Type{Kind: KindTimestamp, Precision: precision} }

// InstantType is TIMESTAMP_LTZ(precision).
func InstantType(precision int) Type { return Type{Kind: KindInstant, Precision: precision} }

// RowType is ROW<fields>.
func RowType(fields ...Field) Type { return Type{Kind: KindRow, Fields: fields} }

// ArrayType is ARRAY<element>.
func ArrayType(element Type) Type { return Type{Kind: KindArray, Fields: []Field{{Type: element}}} }

// MapType is MAP<key, element>.
func MapType(key, element Type) Type {
	return Type{Kind: KindMap, Fields: []Field{{Type: key}, {Type: element}}}
}

// MultisetType is MULTISET<element>. As in Flink, it is a MAP from each element to its count.
func MultisetType(element Type) Type {
	t := MapType(element, IntType)
	t.Multiset = true
	return t
}

// IsInteger reports whether t is one of the four integer types.
func (t Type) IsInteger() bool { return KindTinyInt <= t.Kind && t.Kind <= KindBigInt }

// IsExact reports whether t is an integer or a DECIMAL.
func (t Type) IsExact() bool { return KindTinyInt <= t.Kind && t.Kind <= KindDecimal }

// IsFloat reports whether t is FLOAT or DOUBLE.
func (t Type) IsFloat() bool { return t.Kind == KindFloat || t.Kind == KindDouble }

// IsNumeric reports whether t is a number.
func (t Type) IsNumeric() bool { return t.IsExact() || t.IsFloat() }

// IsText reports whether t's values are made by String.
func (t Type) IsText() bool { return t.Kind == KindString || t.Kind == KindBytes }

// IsTimestamp reports whether t is TIMESTAMP or TIMESTAMP_LTZ.
func (t Type) IsTimestamp() bool { return t.Kind == KindTimestamp || t.Kind == KindInstant }

// IsNested reports whether t is a ROW, an ARRAY or a MAP.
func (t Type) IsNested() bool { return t.Kind >= KindRow }

// Item returns the type of the i-th item in the List of a nested value.
func (t Type) Item(i int) Type { return t.Fields[i%len(t.Fields)].Type }

// Equal reports whether two types are the same.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.Multiset == other.Multiset && t.Precision == other.Precision && t.Scale == other.Scale &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

// String spells the type as Flink SQL does.
func (t Type) String() string {
	switch {
	case t.Kind == KindDecimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	case t.Kind == KindTime || t.IsTimestamp():
		return fmt.Sprintf("%s(%d)", t.Kind, t.Precision)
	case t.Multiset:
		return fmt.Sprintf("MULTISET<%s>", t.Item(0))
	case t.IsNested():
		parts := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			parts[i] = strings.TrimSpace(field.Name + " " + field.Type.String())
		}
		return fmt.Sprintf("%s<%s>", t.Kind, strings.Join(parts, ", "))
	default:
		return t.Kind.String()
	}
}
