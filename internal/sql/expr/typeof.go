package expr

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"pgweir/internal/sql/value"
)

var typeFunctions = []declaration{
	declare("TYPEOF", takes(value.StringType, anything, optional(literalParam("BOOLEAN literal", ofKind(value.KindBoolean)))), typeOf),
}

// typeOf names a type as Flink does. Only a constant is known to be NOT NULL, and only a constant
// text has a length.
func typeOf(e *Expr, _ []Eval) (Eval, error) {
	arg := e.Args[0]
	inFull := len(e.Args) > 1 && e.Args[1].Value.Bool()
	name := flinkTypeName(arg.Type, inFull)
	if arg.isTextLiteral() {
		name = fmt.Sprintf("CHAR(%d)", utf8.RuneCountInString(arg.Value.Text()))
	}
	if arg.isLiteral() && !arg.Value.IsNull() {
		name += " NOT NULL"
	}
	return func(*Env, []value.Value) (value.Value, error) { return value.String(name), nil }, nil
}

func flinkTypeName(t value.Type, inFull bool) string {
	switch {
	case t.Multiset:
		return "MULTISET<" + flinkTypeName(t.Item(0), inFull) + ">"
	case t.IsNested():
		parts := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			parts[i] = flinkTypeName(field.Type, inFull)
			if t.Kind == value.KindRow {
				parts[i] = "`" + strings.ReplaceAll(field.Name, "`", "``") + "` " + parts[i]
			}
		}
		return fmt.Sprintf("%s<%s>", t.Kind, strings.Join(parts, ", "))
	case inFull && t.Kind == value.KindString:
		return fmt.Sprintf("VARCHAR(%d)", math.MaxInt32)
	case inFull && t.Kind == value.KindBytes:
		return fmt.Sprintf("VARBINARY(%d)", math.MaxInt32)
	case inFull && t.Kind == value.KindInstant:
		return fmt.Sprintf("TIMESTAMP(%d) WITH LOCAL TIME ZONE", t.Precision)
	default:
		return t.String()
	}
}
