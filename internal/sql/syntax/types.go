package syntax

import (
	"maps"
	"math"
	"slices"

	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
)

const (
	maxTimePrecision     = 9
	defaultTimePrecision = 6
	defaultDecimalDigits = 10
)

var plainTypes = map[string]value.Type{
	"BOOLEAN": value.BooleanType, "TINYINT": value.TinyIntType, "SMALLINT": value.SmallIntType,
	"INT": value.IntType, "INTEGER": value.IntType, "BIGINT": value.BigIntType,
	"FLOAT": value.FloatType, "REAL": value.FloatType, "DOUBLE": value.DoubleType,
	"STRING": value.StringType, "BYTES": value.BytesType, "DATE": value.DateType,
}

// foreignTypes are what other dialects call Flink's types.
var foreignTypes = map[string]string{
	"TEXT": "STRING", "UUID": "STRING", "JSON": "STRING", "JSONB": "STRING", "LONG": "BIGINT", "INT8": "BIGINT", "INT4": "INT",
	"SERIAL": "INT", "BIGSERIAL": "BIGINT", "FLOAT8": "DOUBLE", "BOOL": "BOOLEAN", "BYTEA": "BYTES",
	"DATETIME": "TIMESTAMP(3)", "TIMESTAMPTZ": "TIMESTAMP_LTZ(3)",
}

func (p *parser) dataType() Type {
	defer p.nest()()
	t := p.baseType()
	arrays := 0
	for {
		switch {
		case p.accept("NOT", "NULL"):
			t.NotNull = true
		case p.is("NULL") && !p.is("NULL", "ON"): // the second belongs to JSON_VALUE
			p.take()
		case arrays < MaxNesting && p.accept("ARRAY"):
			t = Type{Type: arrayOf(t)}
			arrays++
		default:
			return t
		}
	}
}

func (t Type) field(name string) value.Field {
	return value.Field{Name: name, Type: t.Type, NotNull: t.NotNull}
}

func arrayOf(element Type) value.Type {
	return value.Type{Kind: value.KindArray, Fields: []value.Field{element.field("")}}
}

func (p *parser) baseType() Type {
	if p.peek(0).kind != tokenWord {
		p.expected("a type")
	}
	pos := p.pos()
	shown := p.describeNext()
	name := p.take().keyword
	if t, ok := plainTypes[name]; ok {
		p.accept("PRECISION")
		return Type{Type: t}
	}
	switch name {
	case "VARCHAR", "CHAR", "CHARACTER":
		if name == "VARCHAR" || p.accept("VARYING") {
			return Type{Type: value.StringType, Length: p.parameter("a length", 0, 1, math.MaxInt32)}
		}
		return Type{Type: value.StringType, Length: p.parameter("a length", 1, 1, math.MaxInt32), Padded: true}
	case "BINARY", "VARBINARY":
		p.parameter("a length", 1, 1, math.MaxInt32)
		return Type{Type: value.BytesType}
	case "DECIMAL", "DEC", "NUMERIC":
		return Type{Type: p.decimalType()}
	case "TIME", "TIMESTAMP", "TIMESTAMP_LTZ":
		return Type{Type: p.timeType(name)}
	case "ARRAY", "MAP", "MULTISET", "ROW":
		return Type{Type: p.nestedType(name)}
	case "RAW", "INTERVAL", "VARIANT":
		p.failAt(pos, "the type %s is not supported; use STRING, a number, ARRAY, MAP or ROW", name)
	}
	hint := suggest.Hint(name, append(slices.Collect(maps.Keys(plainTypes)), "VARCHAR", "DECIMAL", "TIME", "TIMESTAMP", "TIMESTAMP_LTZ", "ARRAY", "MAP", "ROW"))
	if ours, ok := foreignTypes[name]; ok {
		hint = "; Flink SQL calls it " + ours
	}
	p.failAt(pos, "unknown type %s%s", shown, hint)
	return Type{}
}

// parameter parses an optional number in parentheses.
func (p *parser) parameter(what string, otherwise, least, most int) int {
	if !p.accept("(") {
		return otherwise
	}
	n := p.integer(what, least, most)
	p.expect(")")
	return n
}

func (p *parser) decimalType() value.Type {
	precision := defaultDecimalDigits
	scale := 0
	if p.accept("(") {
		precision = p.integer("a DECIMAL's precision", 1, value.MaxPrecision)
		if p.accept(",") {
			scale = p.integer("this DECIMAL's scale", 0, precision)
		}
		p.expect(")")
	}
	return value.DecimalType(precision, scale)
}

func (p *parser) timeType(name string) value.Type {
	precision := defaultTimePrecision
	if name == "TIME" {
		precision = 0
	}
	precision = p.parameter("the precision of a time", precision, 0, maxTimePrecision)
	if p.is("WITH", "TIME", "ZONE") {
		p.fail("WITH TIME ZONE is not supported; use TIMESTAMP_LTZ")
	}
	p.accept("WITHOUT", "TIME", "ZONE")
	switch {
	case name == "TIME":
		return value.TimeType(precision)
	case name == "TIMESTAMP_LTZ" || p.accept("WITH", "LOCAL", "TIME", "ZONE"):
		return value.InstantType(precision)
	default:
		return value.TimestampType(precision)
	}
}

func (p *parser) nestedType(name string) value.Type {
	if name == "ROW" && p.is("(") {
		return value.RowType(parenthesized(p, p.fieldParser())...)
	}
	p.expect("<")
	var t value.Type
	switch name {
	case "ROW":
		t = value.RowType(commaList(p, p.fieldParser())...)
	case "ARRAY":
		t = arrayOf(p.dataType())
	case "MULTISET":
		t = value.MultisetType(p.dataType().Type)
	default:
		key := p.dataType()
		p.expect(",")
		t = value.Type{Kind: value.KindMap, Fields: []value.Field{key.field(""), p.dataType().field("")}}
	}
	p.expect(">")
	return t
}

// fieldParser returns the rule for the fields of one ROW.
func (p *parser) fieldParser() func() value.Field {
	seen := map[string]bool{}
	return func() value.Field {
		name := p.anyName()
		if seen[name.Text] {
			p.failAt(name.Pos, "the ROW has two fields named %s; rename one", name.Text)
		}
		seen[name.Text] = true
		field := p.dataType().field(name.Text)
		if p.accept("COMMENT") || p.peek(0).kind == tokenString {
			p.text()
		}
		return field
	}
}
