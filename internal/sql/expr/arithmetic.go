package expr

import (
	"fmt"
	"math"
	"math/big"

	"pgweir/internal/sql/value"
)

var arithmetic = []declaration{
	operator("+", sumType, addIntegers, addFloats, atCommonScale(value.Int128.Add, (*big.Int).Add)),
	operator("-", sumType, subtractIntegers, subtractFloats, atCommonScale(value.Int128.Sub, (*big.Int).Sub)),
	operator("*", productType, multiplyIntegers, multiplyFloats, multiplyExact),
	operator("/", quotientType, divideIntegers, divideFloats, value.Divide),
	operator("%", remainderType, remainderOfIntegers, remainderOfFloats, remainderExact).withAliases("MOD"),
	declare("+", derives(firstType, number), identity),
	declare("-", derives(firstType, number), negate),
}

// exactFunc computes with two exact numbers of the given scales, to a third scale.
type exactFunc func(a value.Int128, aScale int, b value.Int128, bScale, scale int) (value.Int128, bool)

// operator declares arithmetic on numbers. Its integer form need only handle
// what fits in 64 bits: the exact form takes over where that gives up.
func operator(name string, decimal func(a, b value.Type) value.Type,
	integers func(a, b int64) (int64, bool), floats binaryFunc, exact exactFunc,
) declaration {
	check := func(args []*Expr) (value.Type, error) {
		a, b := args[0].Type, args[1].Type
		switch {
		case a.IsFloat() || b.IsFloat():
			return unify(args)
		case a.IsInteger() && b.IsInteger():
			return value.Type{Kind: max(a.Kind, b.Kind)}, nil
		default:
			return decimal(asDecimal(a), asDecimal(b)), nil
		}
	}
	return declare(name, derives(check, number, number), func(e *Expr, args []Eval) (Eval, error) {
		kind := e.Type.Kind
		slow := checkedExact(e, exact)
		switch kind {
		case value.KindDouble:
			return onBoth(e, args, floats), nil
		case value.KindFloat:
			return onBoth(e, args, func(env *Env, a, b value.Value) (value.Value, error) {
				v, err := floats(env, a, b)
				return floatOf(kind, v.Float()), err
			}), nil
		case value.KindDecimal:
			return onBoth(e, args, slow), nil
		}
		return onBoth(e, args, func(env *Env, a, b value.Value) (value.Value, error) {
			if n, ok := integers(a.Int(), b.Int()); ok && !a.IsWide() && !b.IsWide() && value.IntFits(kind, n) {
				return value.Int(n), nil
			}
			return slow(env, a, b)
		}), nil
	})
}

// checkedExact wraps an exact operation in the checks for division by zero and for overflow.
func checkedExact(e *Expr, exact exactFunc) binaryFunc {
	divides := e.Op == "/" || e.Op == "%"
	aScale := e.Args[0].Type.Scale
	bScale := e.Args[1].Type.Scale
	if e.Op == "/" && e.Type.IsInteger() {
		exact = divideWhole
	}
	return func(_ *Env, a, b value.Value) (value.Value, error) {
		if divides && b.Wide().Sign() == 0 {
			return value.Null, fmt.Errorf("%w in %s", errDivisionByZero, describeCall(e, a, b))
		}
		n, ok := exact(a.Wide(), aScale, b.Wide(), bScale, e.Type.Scale)
		if !ok || !typeHolds(e.Type, n, a.IsWide() || b.IsWide()) {
			return value.Null, overflow(e, a, b)
		}
		return value.Wide(n), nil
	}
}

// typeHolds reports whether an exact type holds n. A BIGINT may be wide only if it
// was computed from a wide one, which is to say from a SUM.
func typeHolds(t value.Type, n value.Int128, fromWide bool) bool {
	switch {
	case t.Kind == value.KindDecimal:
		return n.Fits(t.Precision)
	case n.IsInt64():
		return value.IntFits(t.Kind, int64(n.Lo))
	default:
		return fromWide
	}
}

func negate(e *Expr, args []Eval) (Eval, error) {
	return onFirst(e, args, func(_ *Env, v value.Value) (value.Value, error) { return negative(e, v) }), nil
}

func negative(e *Expr, v value.Value) (value.Value, error) {
	if e.Type.IsFloat() {
		return value.Float(-v.Float()), nil
	}
	n, ok := value.Int128{}.Sub(v.Wide())
	if !ok || !typeHolds(e.Type, n, v.IsWide()) {
		return value.Null, overflow(e, v)
	}
	return value.Wide(n), nil
}

// minScale is how many digits after the point a DECIMAL result keeps, at least,
// when it has to give some up.
const minScale = 6

func boundedDecimal(precision, scale int) value.Type {
	if excess := precision - value.MaxPrecision; excess > 0 {
		return value.DecimalType(value.MaxPrecision, max(scale-excess, min(scale, minScale)))
	}
	return value.DecimalType(precision, scale)
}

func sumType(a, b value.Type) value.Type {
	scale := max(a.Scale, b.Scale)
	return boundedDecimal(max(a.Precision-a.Scale, b.Precision-b.Scale)+scale+1, scale)
}

func productType(a, b value.Type) value.Type {
	return boundedDecimal(a.Precision+b.Precision+1, a.Scale+b.Scale)
}

func quotientType(a, b value.Type) value.Type {
	scale := max(minScale, a.Scale+b.Precision+1)
	return boundedDecimal(a.Precision-a.Scale+b.Scale+scale, scale)
}

func remainderType(a, b value.Type) value.Type {
	scale := max(a.Scale, b.Scale)
	return boundedDecimal(min(a.Precision-a.Scale, b.Precision-b.Scale)+scale, scale)
}

// A sum has overflowed if its sign differs from the signs of both operands.
func addIntegers(a, b int64) (int64, bool) { return a + b, (a^(a+b))&(b^(a+b)) >= 0 }

func subtractIntegers(a, b int64) (int64, bool) { return a - b, (a^b)&(a^(a-b)) >= 0 }

func multiplyIntegers(a, b int64) (int64, bool) {
	if a == int64(int32(a)) && b == int64(int32(b)) {
		return a * b, true
	}
	n, _ := value.Int128Of(a).Mul(value.Int128Of(b))
	return a * b, n.IsInt64()
}

func divideIntegers(a, b int64) (int64, bool) {
	if b == 0 || a == math.MinInt64 {
		return 0, false
	}
	return a / b, true
}

func remainderOfIntegers(a, b int64) (int64, bool) {
	if b == 0 {
		return 0, false
	}
	return a % b, true
}

func addFloats(_ *Env, a, b value.Value) (value.Value, error) {
	return value.Float(a.Float() + b.Float()), nil
}

func subtractFloats(_ *Env, a, b value.Value) (value.Value, error) {
	return value.Float(a.Float() - b.Float()), nil
}

func multiplyFloats(_ *Env, a, b value.Value) (value.Value, error) {
	return value.Float(a.Float() * b.Float()), nil
}

func divideFloats(_ *Env, a, b value.Value) (value.Value, error) {
	return value.Float(a.Float() / b.Float()), nil
}

func remainderOfFloats(_ *Env, a, b value.Value) (value.Value, error) {
	return value.Float(math.Mod(a.Float(), b.Float())), nil
}

// atCommonScale makes the exactFunc of an operation on numbers of equal scale.
func atCommonScale(small func(a, b value.Int128) (value.Int128, bool), large func(z, a, b *big.Int) *big.Int) exactFunc {
	return func(a value.Int128, aScale int, b value.Int128, bScale, scale int) (value.Int128, bool) {
		common := max(aScale, bScale)
		x, xFits := a.Rescale(aScale, common)
		y, yFits := b.Rescale(bScale, common)
		if n, ok := small(x, y); ok && xFits && yFits {
			return n.Rescale(common, scale)
		}
		n := large(new(big.Int), timesPowerOfTen(a, common-aScale), timesPowerOfTen(b, common-bScale))
		return value.DivideBig(n, big.NewInt(1), scale-common)
	}
}

func timesPowerOfTen(n value.Int128, digits int) *big.Int {
	power, _ := value.Int128Of(1).Rescale(0, digits) // no scale is too large for this
	return new(big.Int).Mul(n.Big(), power.Big())
}

var remainderExact = atCommonScale(func(a, b value.Int128) (value.Int128, bool) {
	n, ok := remainderOfIntegers(int64(a.Lo), int64(b.Lo))
	return value.Int128Of(n), ok && a.IsInt64() && b.IsInt64()
}, (*big.Int).Rem)

func multiplyExact(a value.Int128, aScale int, b value.Int128, bScale, scale int) (value.Int128, bool) {
	if n, ok := a.Mul(b); ok {
		return n.Rescale(aScale+bScale, scale)
	}
	return value.DivideBig(new(big.Int).Mul(a.Big(), b.Big()), big.NewInt(1), scale-aScale-bScale)
}

func divideWhole(a value.Int128, _ int, b value.Int128, _, _ int) (value.Int128, bool) {
	return value.Int128FromBig(new(big.Int).Quo(a.Big(), b.Big()))
}

// cutDigits drops the last digits of n, towards zero.
func cutDigits(n value.Int128, digits int) value.Int128 {
	const step = 18
	negative := n.Sign() < 0
	for ; digits > 0 && n.Sign() != 0; digits -= step {
		n, _ = n.QuoRem64(uint64(math.Pow10(min(digits, step))))
		if negative {
			n = n.Neg()
		}
	}
	return n
}
