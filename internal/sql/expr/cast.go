package expr

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"pgweir/internal/sql/timefmt"
	"pgweir/internal/sql/value"
)

const (
	opCast    = "CAST"
	opTryCast = "TRY_CAST"
	opAssign  = "ASSIGN"
)

// Cast converts e as CAST does. A literal that can't be converted is an error.
func Cast(e *Expr, to value.Type) (*Expr, error) { return cast(opCast, e, to) }

// TryCast is Cast, with NULL for a value that can't be converted.
func TryCast(e *Expr, to value.Type) (*Expr, error) { return cast(opTryCast, e, to) }

// Assign converts e for a sink column. It makes only the implicit conversions,
// and a number that doesn't fit is an error for its row. An e that has the type
// already is returned as it is, so a BIGINT may still be wide.
func Assign(e *Expr, to value.Type) (*Expr, error) {
	if !assignable(e.Type, to) && (!e.isTextLiteral() || !isTemporal(to)) {
		return nil, fmt.Errorf("%s can't be stored as %s; CAST it, or change the column's type", e.Type, to)
	}
	return cast(opAssign, e, to)
}

// castOrNull is TryCast under the name of CAST, which is how jobs' definitions have the
// conversion of text that is compared with a time.
func castOrNull(e *Expr, to value.Type) *Expr {
	return &Expr{Type: to, Op: opCast, Args: []*Expr{e}, compile: func(e *Expr, args []Eval) (Eval, error) {
		return compileCast(&Expr{Type: e.Type, Op: opTryCast, Args: e.Args}, args)
	}}
}

func assignable(from, to value.Type) bool {
	if from.IsNested() && from.Kind == to.Kind && len(from.Fields) == len(to.Fields) {
		for i := range from.Fields {
			if !assignable(from.Item(i), to.Item(i)) {
				return false
			}
		}
		return true
	}
	return from.Kind == value.KindNull || from.Kind == to.Kind && !from.IsNested() || from.IsNumeric() && to.IsNumeric() ||
		isDated(from) && isDated(to) || from.IsTimestamp() && to.Kind == value.KindTime
}

func cast(op string, e *Expr, to value.Type) (*Expr, error) {
	if e.Type.Equal(to) {
		return e, nil
	}
	if _, ok := converter(e.Type, to, false); ok {
		return fold(&Expr{Type: to, Op: op, Args: []*Expr{e}, compile: compileCast})
	}
	remedy := "choose another type"
	switch {
	case e.Type.IsNumeric() && isDated(to):
		remedy = "use TO_TIMESTAMP_LTZ(x, 3) for milliseconds or TO_TIMESTAMP_LTZ(x, 0) for seconds"
	case isDated(e.Type) && to.IsNumeric():
		remedy = "use EXTRACT(EPOCH FROM x)"
	}
	return nil, fmt.Errorf("%s can't be cast to %s; %s", e.Type, to, remedy)
}

// conversion converts a value that isn't NULL, and reports whether it could.
type conversion func(env *Env, v value.Value) (value.Value, bool)

func compileCast(e *Expr, args []Eval) (Eval, error) {
	from := e.Args[0].Type
	convert, ok := converter(from, e.Type, e.Op == opAssign)
	switch {
	case !ok:
		return nil, errors.New("the argument of a cast has changed its type")
	case convert == nil:
		return args[0], nil
	}
	return onFirst(e, args, func(env *Env, v value.Value) (value.Value, error) {
		switch result, ok := convert(env, v); {
		case ok:
			return result, nil
		case e.Op == opTryCast:
			return value.Null, nil
		case from.IsNumeric():
			return value.Null, fmt.Errorf("%s is out of range for %s", value.Describe(from, v), e.Type)
		default:
			return value.Null, fmt.Errorf("%s is not a valid %s", value.Describe(from, v), e.Type)
		}
	}), nil
}

// converter returns the conversion between two types, if there is one; it is nil
// where values stay as they are. With checked set, no number wraps or saturates.
func converter(from, to value.Type, checked bool) (conversion, bool) {
	switch {
	case from.Kind == value.KindNull, from.Equal(to), from.IsText() && to.IsText():
		return nil, true
	case to.Kind == value.KindString:
		return func(env *Env, v value.Value) (value.Value, bool) {
			result, err := textResult(env, value.AppendText(env.Arena.Buffer(64), from, v, zoneOf(env, from)))
			return result, err == nil
		}, true
	case from.Kind == value.KindString:
		convert := textParser(to)
		return convert, convert != nil
	case from.IsNumeric() && to.IsNumeric():
		return numberConverter(from, to, checked), true
	case from.Kind == value.KindBoolean && to.IsNumeric():
		return numberConverter(value.TinyIntType, to, checked), true
	case from.IsExact() && to.Kind == value.KindBoolean:
		return func(_ *Env, v value.Value) (value.Value, bool) { return value.Bool(v.Wide().Sign() != 0), true }, true
	case from.IsFloat() && to.Kind == value.KindBoolean:
		return func(_ *Env, v value.Value) (value.Value, bool) { return value.Bool(v.Float() != 0), true }, true
	case isTemporal(from) && isTemporal(to):
		return timeConverter(from, to), from.Kind == to.Kind || from.IsTimestamp() || to.IsTimestamp()
	case from.IsNested() && from.Kind == to.Kind && len(from.Fields) == len(to.Fields):
		return listConverter(from, to, checked)
	default:
		return nil, false
	}
}

func listConverter(from, to value.Type, checked bool) (conversion, bool) {
	parts := make([]conversion, len(from.Fields))
	for i := range parts {
		var ok bool
		parts[i], ok = converter(from.Item(i), to.Item(i), checked)
		if !ok {
			return nil, false
		}
	}
	return func(env *Env, v value.Value) (value.Value, bool) {
		items := env.Arena.Items(len(v.List()))
		for i, item := range v.List() {
			if convert := parts[i%len(parts)]; convert != nil && !item.IsNull() {
				var ok bool
				item, ok = convert(env, item)
				if !ok {
					return value.Null, false
				}
			}
			items[i] = item
		}
		return value.List(items), true
	}, true
}

func numberConverter(from, to value.Type, checked bool) conversion {
	switch {
	case from.IsInteger() && to.IsInteger() && from.Kind <= to.Kind, from.IsFloat() && to.Kind == value.KindDouble:
		return nil
	case from.IsFloat():
		return floatConverter(to, checked)
	case to.IsFloat():
		return func(_ *Env, v value.Value) (value.Value, bool) {
			return floatOf(to.Kind, v.Wide().Float(from.Scale)), true
		}
	case to.Kind == value.KindDecimal:
		return func(_ *Env, v value.Value) (value.Value, bool) {
			n, ok := v.Wide().Rescale(from.Scale, to.Scale)
			return value.Wide(n), ok && n.Fits(to.Precision)
		}
	case from.IsInteger() && !checked:
		unused := 64 - 8<<(to.Kind-value.KindTinyInt)
		return func(_ *Env, v value.Value) (value.Value, bool) {
			return value.Int(v.Int() << unused >> unused), !v.IsWide()
		}
	default:
		return func(_ *Env, v value.Value) (value.Value, bool) {
			v = value.Wide(cutDigits(v.Wide(), from.Scale))
			return v, !v.IsWide() && value.IntFits(to.Kind, v.Int())
		}
	}
}

func floatOf(kind value.Kind, f float64) value.Value {
	if kind == value.KindFloat {
		f = float64(float32(f))
	}
	return value.Float(f)
}

func floatConverter(to value.Type, checked bool) conversion {
	switch to.Kind {
	case value.KindFloat:
		return func(_ *Env, v value.Value) (value.Value, bool) {
			result := floatOf(to.Kind, v.Float())
			return result, !checked || math.IsInf(result.Float(), 0) == math.IsInf(v.Float(), 0)
		}
	case value.KindDecimal:
		return func(_ *Env, v value.Value) (value.Value, bool) { return decimalOf(v.Float(), to.Precision, to.Scale) }
	}
	// Java saturates INT and BIGINT. The smaller types it wraps, to no one's use.
	greatest := int64(math.MaxInt64) >> (64 - 8<<(to.Kind-value.KindTinyInt))
	limit := -float64(-greatest - 1)
	saturates := !checked && to.Kind >= value.KindInt
	return func(_ *Env, v value.Value) (value.Value, bool) {
		switch f := math.Trunc(v.Float()); {
		case math.IsNaN(f):
			return value.Int(0), saturates
		case f >= limit:
			return value.Int(greatest), saturates
		case f < -limit:
			return value.Int(-greatest - 1), saturates
		default:
			return value.Int(int64(f)), true
		}
	}
}

// decimalOf rounds the shortest spelling of f, as Java's BigDecimal.valueOf does.
func decimalOf(f float64, precision, scale int) (value.Value, bool) {
	var buffer [32]byte
	return value.ParseDecimal(string(strconv.AppendFloat(buffer[:0], f, 'e', -1, 64)), precision, scale)
}

func timeConverter(from, to value.Type) conversion {
	if from.Kind == to.Kind && from.Precision <= to.Precision {
		return nil
	}
	return func(env *Env, v value.Value) (value.Value, bool) {
		if from.Kind == to.Kind {
			return value.Int(value.Truncate(v.Int(), to.Precision)), true
		}
		return fromWall(env, to.Kind, value.Truncate(toWall(env, from.Kind, v), to.Precision))
	}
}

// javaTrim removes what Java's String.trim does.
func javaTrim(s string) string { return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' }) }

// textParser returns the conversion from STRING, or nil if there is none.
func textParser(to value.Type) conversion {
	switch {
	case to.IsInteger():
		return func(_ *Env, v value.Value) (value.Value, bool) {
			digits, fraction, _ := strings.Cut(javaTrim(v.Text()), ".")
			if fraction != "" && (digits == "" || digits == "-" || digits == "+") {
				digits = "0"
			}
			n, err := strconv.ParseInt(digits, 10, 64)
			return value.Int(n), err == nil && value.IntFits(to.Kind, n) && strings.Trim(fraction, "0123456789") == ""
		}
	case to.Kind == value.KindDecimal:
		return func(_ *Env, v value.Value) (value.Value, bool) {
			return value.ParseDecimal(javaTrim(v.Text()), to.Precision, to.Scale)
		}
	case to.IsFloat():
		return func(_ *Env, v value.Value) (value.Value, bool) {
			f, ok := value.ParseFloat(javaTrim(v.Text()))
			return floatOf(to.Kind, f), ok
		}
	case to.Kind == value.KindBoolean:
		return parseBoolean
	case isTemporal(to):
		parse := timefmt.ParseTimestamp
		if to.Kind == value.KindDate {
			parse = timefmt.ParseDate
		} else if to.Kind == value.KindTime {
			parse = timefmt.ParseTime
		}
		return func(env *Env, v value.Value) (value.Value, bool) {
			wall, parsed := parse(v.Text())
			result, ok := fromWall(env, to.Kind, value.Truncate(wall, to.Precision))
			return result, parsed && ok
		}
	default:
		return nil
	}
}

func parseBoolean(_ *Env, v value.Value) (value.Value, bool) {
	for i, word := range [...]string{"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"} {
		if strings.EqualFold(v.Text(), word) {
			return value.Bool(i%2 == 1), true
		}
	}
	return value.Null, false
}
