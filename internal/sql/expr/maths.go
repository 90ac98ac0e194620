package expr

import (
	"math"
	"strconv"

	"pgweir/internal/sql/value"
)

var maths = []declaration{
	declare("ABS", derives(firstType, number), typed(abs)),
	declare("SIGN", derives(signType, number), typed(sign)),
	declare("FLOOR", derives(wholeType, number), toWhole(math.Floor, -1)),
	declare("CEIL", derives(wholeType, number), toWhole(math.Ceil, 1)).withAliases("CEILING"),
	declare("ROUND", derives(roundedType, number, optional(integer)), rounding(roundDigits)),
	declare("TRUNCATE", derives(roundedType, number, optional(integer)), rounding(cutDigits)),
	declareReal1("SQRT", math.Sqrt), declareReal1("EXP", math.Exp),
	declareReal1("LN", math.Log), declareReal1("LOG", math.Log), declareReal1("LOG10", log10),
	declareReal1("LOG2", func(x float64) float64 { return math.Log(x) / math.Ln2 }),
	declareReal2("LOG", func(base, x float64) float64 { return math.Log(x) / math.Log(base) }),
	declareReal2("POWER", math.Pow).withAliases("POW"),
	declareReal1("SIN", math.Sin), declareReal1("COS", math.Cos), declareReal1("TAN", math.Tan),
	declareReal1("COT", func(x float64) float64 { return 1 / math.Tan(x) }),
	declareReal1("ASIN", math.Asin), declareReal1("ACOS", math.Acos), declareReal1("ATAN", math.Atan), declareReal2("ATAN2", math.Atan2),
	declareReal1("SINH", math.Sinh), declareReal1("COSH", math.Cosh), declareReal1("TANH", math.Tanh),
	declareReal1("DEGREES", func(x float64) float64 { return x * (180 / math.Pi) }),
	declareReal1("RADIANS", func(x float64) float64 { return x * (math.Pi / 180) }),
	declareReal0("PI", func() float64 { return math.Pi }),
	declareReal0("E", func() float64 { return math.E }),
}

func declareReal0(name string, f func() float64) declaration {
	return declare(name, takes(value.DoubleType), strict(func(*Env, []value.Value) (value.Value, error) {
		return value.Float(f()), nil
	}))
}

func declareReal1(name string, f func(float64) float64) declaration {
	return declare(name, takes(value.DoubleType, double), unary(func(_ *Env, v value.Value) (value.Value, error) {
		return value.Float(f(v.Float())), nil
	}))
}

func declareReal2(name string, f func(a, b float64) float64) declaration {
	return declare(name, takes(value.DoubleType, double, double), binary(func(_ *Env, a, b value.Value) (value.Value, error) {
		return value.Float(f(a.Float(), b.Float())), nil
	}))
}

// log10 is exact for powers of ten, as Java's is and Go's is not.
func log10(x float64) float64 {
	y := math.Log10(x)
	if n := math.Round(y); math.Abs(n) < 300 && math.Pow10(int(n)) == x {
		return n
	}
	return y
}

func abs(_ *Env, e *Expr, args []value.Value) (value.Value, error) {
	switch v := args[0]; {
	case e.Type.IsFloat():
		return value.Float(math.Abs(v.Float())), nil
	case v.Wide().Sign() < 0:
		return negative(e, v)
	default:
		return v, nil
	}
}

func signType(args []*Expr) (value.Type, error) {
	if t := args[0].Type; t.Kind == value.KindDecimal && t.Precision == t.Scale {
		return boundedDecimal(t.Precision+1, t.Scale), nil
	}
	return args[0].Type, nil
}

func sign(_ *Env, e *Expr, args []value.Value) (value.Value, error) {
	switch v := args[0]; {
	case e.Type.IsExact():
		n, _ := value.Int128Of(int64(v.Wide().Sign())).Rescale(0, e.Type.Scale)
		return value.Wide(n), nil
	case v.Float() == 0 || math.IsNaN(v.Float()):
		return v, nil
	default:
		return value.Float(math.Copysign(1, v.Float())), nil
	}
}

func wholeType(args []*Expr) (value.Type, error) {
	t := args[0].Type
	t.Scale = 0
	return t, nil
}

// toWhole is FLOOR or CEIL, which move a fraction in the given direction.
func toWhole(float func(float64) float64, direction int) compiler {
	return func(e *Expr, args []Eval) (Eval, error) {
		t := e.Args[0].Type
		return onFirst(e, args, func(_ *Env, v value.Value) (value.Value, error) {
			if t.IsFloat() {
				return value.Float(float(v.Float())), nil
			}
			n := cutDigits(v.Wide(), t.Scale)
			if back, _ := n.Rescale(0, t.Scale); v.Wide().Cmp(back) == direction {
				n, _ = n.Add(value.Int128Of(int64(direction)))
			}
			return value.Wide(n), nil
		}), nil
	}
}

func roundedType(args []*Expr) (value.Type, error) {
	t := args[0].Type
	places := 0
	if len(args) > 1 {
		if !args[1].isLiteral() {
			return t, nil
		}
		places = max(int(args[1].Value.Int()), 0)
	}
	if places >= t.Scale && (t.Kind != value.KindDecimal || places > 0) {
		return t, nil
	}
	return value.DecimalType(min(t.Precision-t.Scale+places+1, value.MaxPrecision), places), nil
}

func roundDigits(n value.Int128, digits int) value.Int128 {
	n, _ = n.Rescale(digits, 0) // fewer digits always fit
	return n
}

// rounding is ROUND or TRUNCATE, by how it drops digits.
func rounding(drop func(n value.Int128, digits int) value.Int128) compiler {
	return typed(func(_ *Env, e *Expr, args []value.Value) (value.Value, error) {
		const mostPlaces = 400 // past the digits of any number
		v := args[0]
		t := e.Args[0].Type
		places := min(max(intOr(args, 1, 0), -mostPlaces), mostPlaces)
		if t.IsFloat() {
			return floatOf(t.Kind, roundFloat(v.Float(), places, drop)), nil
		}
		places = min(places, t.Scale)
		n, ok := drop(v.Wide(), t.Scale-places).Rescale(places, e.Type.Scale)
		if !ok || !typeHolds(e.Type, n, v.IsWide()) {
			return value.Null, overflow(e, args...)
		}
		return value.Wide(n), nil
	})
}

// roundFloat works on the shortest decimal spelling, so that 1.005 rounds up.
func roundFloat(f float64, places int, drop func(n value.Int128, digits int) value.Int128) float64 {
	const shortest = 17 // the most digits in that spelling
	if f == 0 || math.IsNaN(f) || math.IsInf(f, 0) {
		return f
	}
	scale := shortest + 1 - int(math.Floor(math.Log10(math.Abs(f))))
	if places >= scale {
		return f
	}
	digits, _ := decimalOf(f, value.MaxPrecision, scale)
	n := drop(digits.Wide(), scale-places)
	if 0 <= places && places <= value.MaxPrecision {
		return n.Float(places)
	}
	f, _ = value.ParseFloat(n.Big().String() + "e" + strconv.Itoa(-places))
	return f
}
