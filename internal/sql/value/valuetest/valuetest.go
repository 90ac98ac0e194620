// Package valuetest draws types and awkward values for property tests.
package valuetest

import (
	"math"
	"math/rand/v2"

	"pgweir/internal/sql/value"
)

var scalarTypes = []value.Type{
	value.BooleanType, value.IntType, value.BigIntType, value.DecimalType(value.MaxPrecision, 3), value.FloatType,
	value.DoubleType, value.StringType, value.BytesType, value.DateType, value.TimeType(6), value.TimestampType(6),
	value.InstantType(3), value.IntervalType, value.MonthsType,
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Type draws a type that is nested at most depth deep.
func Type(random *rand.Rand, depth int) value.Type {
	if depth == 0 || random.IntN(4) == 0 {
		return pick(random, scalarTypes...)
	}
	a, b := Type(random, depth-1), Type(random, depth-1)
	row := value.RowType(value.Field{Name: `long "name"`, Type: a}, value.Field{Name: "b", Type: b})
	return pick(random, row, value.ArrayType(a), value.MapType(a, b), value.MultisetType(a))
}

// Value draws one of a few values of a type, so that equal ones are common.
func Value(random *rand.Rand, t value.Type) value.Value {
	const nullOneIn = 6
	switch {
	case random.IntN(nullOneIn) == 0:
		return value.Null
	case t.IsNested():
		count := len(t.Fields)
		if t.Kind != value.KindRow {
			count *= random.IntN(3)
		}
		items := make([]value.Value, count)
		for i := range items {
			items[i] = Value(random, t.Item(i))
		}
		return value.List(items)
	case t.IsText():
		return value.String(pick(random, "", "a", "a\x00", "é\"\\\n", "\xff", "null"))
	case t.IsFloat():
		f := pick(random, 0, math.Copysign(0, -1), math.NaN(), math.Inf(-1), 0.1, -3e38, math.SmallestNonzeroFloat64)
		if t.Kind == value.KindFloat {
			f = float64(float32(f))
		}
		return value.Float(f)
	default:
		return exactValue(random, t)
	}
}

func exactValue(random *rand.Rand, t value.Type) value.Value {
	switch t.Kind {
	case value.KindBoolean:
		return value.Bool(random.IntN(2) == 0)
	case value.KindDecimal:
		return pick(random, value.Int(0), value.Int(-1500), value.Wide(value.Int128{Hi: 1 << 60, Lo: 7}), value.Wide(value.Int128{Hi: -9}))
	case value.KindBigInt, value.KindInterval:
		return value.Int(pick[int64](random, 0, 1, math.MinInt64, math.MaxInt64))
	case value.KindTime:
		return value.Int(pick[int64](random, 0, 1, value.Day-1))
	case value.KindTimestamp, value.KindInstant:
		return value.Int(pick[int64](random, 0, -1, value.MinTimestamp, value.MaxTimestamp, value.MaxTimestamp+1))
	default:
		return value.Int(pick[int64](random, 0, -1, 20_000, 9_000_000))
	}
}
