package catalog

import (
	"strings"
	"time"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// Conversion changes a value's type between a job and a user's table. It takes the
// value as a row of one, and is nil where there is nothing to do.
func Conversion(from, to value.Type) (expr.Eval, error) {
	switch {
	case from.Kind == to.Kind:
		return nil, nil
	case from.Kind == value.KindArray:
		return func(env *expr.Env, row []value.Value) (value.Value, error) {
			return arrayLiteral(env, from.Item(0), row[0]), nil
		}, nil
	}
	cast, err := expr.Cast(expr.Column(0, "value", from), to)
	if err != nil {
		return nil, err
	}
	return expr.Compile(cast), nil
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// arrayLiteral spells an ARRAY as Postgres reads one.
func arrayLiteral(env *expr.Env, item value.Type, array value.Value) value.Value {
	if array.IsNull() {
		return array
	}
	text := append(env.Arena.Buffer(0), '{')
	for i, v := range array.List() {
		if i > 0 {
			text = append(text, ',')
		}
		switch {
		case v.IsNull():
			text = append(text, "NULL"...)
		case item.Kind == value.KindString:
			text = append(append(append(text, '"'), arrayEscapes.Replace(v.Text())...), '"')
		case item.Kind == value.KindInstant:
			text = append(value.AppendText(append(text, '"'), item, v, time.UTC), `+00"`...)
		default:
			text = append(value.AppendText(append(text, '"'), item, v, time.UTC), '"')
		}
	}
	return env.Arena.Keep(append(text, '}'))
}
