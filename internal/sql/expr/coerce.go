package expr

import (
	"slices"
	"strings"

	"pgweir/internal/sql/value"
)

// CommonType returns the narrowest type that holds the values of a and of b.
func CommonType(a, b value.Type) (value.Type, bool) {
	first := a
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == value.KindNull, a.IsInteger() && b.IsInteger():
		return b, true
	case a.IsExact() && b.IsExact():
		a = asDecimal(a)
		digits := max(a.Precision-a.Scale, b.Precision-b.Scale)
		scale := min(max(a.Scale, b.Scale), value.MaxPrecision-digits)
		return value.DecimalType(digits+scale, scale), true
	case a.Kind == value.KindDecimal && b.IsFloat():
		return value.DoubleType, true
	case a.IsNumeric() && b.IsNumeric():
		return b, true
	case a.IsNested() && a.Kind == b.Kind && len(a.Fields) == len(b.Fields):
		fields := make([]value.Field, len(a.Fields))
		for i := range fields {
			t, ok := CommonType(a.Fields[i].Type, b.Fields[i].Type)
			if !ok {
				return value.Type{}, false
			}
			fields[i] = value.Field{Name: first.Fields[i].Name, Type: t}
		}
		return value.Type{Kind: a.Kind, Multiset: a.Multiset && b.Multiset, Fields: fields}, true
	case !a.IsNested() && a.Kind == b.Kind, isDated(a) && b.IsTimestamp():
		return value.Type{Kind: b.Kind, Precision: max(a.Precision, b.Precision)}, true
	default:
		return value.Type{}, false
	}
}

func isDated(t value.Type) bool { return t.Kind == value.KindDate || t.IsTimestamp() }

func isTemporal(t value.Type) bool { return isDated(t) || t.Kind == value.KindTime }

// asDecimal returns the DECIMAL that an exact type counts as.
func asDecimal(t value.Type) value.Type {
	if !t.IsInteger() {
		return t
	}
	return value.DecimalType([...]int{value.KindTinyInt: 3, value.KindSmallInt: 5, value.KindInt: 10, value.KindBigInt: 19}[t.Kind], 0)
}

// unify casts all of args to their common type.
func unify(args []*Expr) (value.Type, error) { return unifyEvery(args, 0, 1) }

// unifyEvery casts every step-th argument, from the given one, to their common type.
func unifyEvery(args []*Expr, from, step int) (common value.Type, err error) {
	for i := from; i < len(args); i += step {
		var ok bool
		common, ok = CommonType(common, args[i].Type)
		if !ok {
			return common, errMismatch
		}
	}
	for i := from; i < len(args) && err == nil; i += step {
		args[i], err = Cast(args[i], common)
	}
	return common, err
}

// comparison prepares args to be compared with each other. Text beside a time or
// a BOOLEAN is read as one, and so is a literal beside a number. Text that is no time is NULL.
func comparison(args []*Expr) (value.Type, error) {
	var other value.Type
	for _, arg := range args {
		if arg.Type.Kind != value.KindString && other.Kind == value.KindNull {
			other = arg.Type
		}
	}
	if other.Kind == value.KindTime || other.IsTimestamp() {
		other.Precision = 6
	}
	allExact := true
	for i, arg := range args {
		var err error
		switch {
		case arg.isTextLiteral() && other.IsNumeric():
			args[i], err = Cast(arg, numberType(arg.Value.Text()))
		case arg.Type.Kind == value.KindString && isTemporal(other) && !arg.isLiteral():
			args[i] = castOrNull(arg, other)
		case arg.Type.Kind == value.KindString && (isTemporal(other) || other.Kind == value.KindBoolean):
			args[i], err = Cast(arg, other)
		}
		if err != nil {
			return value.Type{}, err
		}
		allExact = allExact && (args[i].Type.IsExact() || args[i].Type.Kind == value.KindNull)
	}
	if allExact { // their common type could round one or be too small for a wide SUM
		return value.BooleanType, nil
	}
	_, err := unify(args)
	return value.BooleanType, err
}

// looseComparison also reads a STRING column beside a number as one. Flink does so
// everywhere but in = and <>.
func looseComparison(args []*Expr) (_ value.Type, err error) {
	const scale = 18 // leaves room for any BIGINT
	if other := slices.IndexFunc(args, func(arg *Expr) bool { return arg.Type.IsNumeric() }); other >= 0 {
		number := value.DoubleType
		if args[other].Type.IsExact() {
			number = value.DecimalType(value.MaxPrecision, scale)
		}
		for i, arg := range args {
			if arg.Type.Kind == value.KindString && !arg.isTextLiteral() && err == nil {
				args[i], err = Cast(arg, number)
			}
		}
	}
	if err != nil {
		return value.Type{}, err
	}
	return comparison(args)
}

// numberType is a type that holds the number in s, if it is one.
func numberType(s string) value.Type {
	_, fraction, _ := strings.Cut(javaTrim(s), ".")
	if len(s) > value.MaxPrecision || strings.ContainsAny(s, "eEnN") {
		return value.DoubleType
	}
	return value.DecimalType(max(len(s), 1), len(fraction))
}
