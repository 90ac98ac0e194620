package expr

import (
	"slices"
	"strings"

	"pgweir/internal/sql/value"
)

var (
	twoComparable = derives(comparison, anything, anything).described("two values of like types")
	twoOrdered    = derives(looseComparison, anything, anything).described("two values of like types")

	comparisons = []declaration{
		declare("=", twoComparable, relation(equal)),
		declare("<>", twoComparable, relation(less|greater|unordered)),
		declare("<", twoOrdered, relation(less)),
		declare("<=", twoOrdered, relation(less|equal)),
		declare(">", twoOrdered, relation(greater)),
		declare(">=", twoOrdered, relation(greater|equal)),
		declare("IS DISTINCT FROM", twoComparable, distinct(true)),
		declare("IS NOT DISTINCT FROM", twoComparable, distinct(false)),
		declare("BETWEEN", derives(looseComparison, anything, anything, anything).described("three values of like types"), between),
		declare("IN", derives(looseComparison, anything, many(anything)).described("values of like types"), in),
		declare("NULLIF", derives(checkNullIf, anything, anything).described("two values of like types"), nullIf),
		declare("GREATEST", derives(unify, many(anything)).described("values of one type"), extreme(1)),
		declare("LEAST", derives(unify, many(anything)).described("values of one type"), extreme(-1)),
	}
)

// outcome is the result of comparing two values, or a set of such results.
type outcome uint8

const (
	less outcome = 1 << iota
	equal
	greater
	unordered // as in Java, NaN is neither less than, equal to nor greater than anything
)

func outcomeOf(sign int) outcome { return 1 << (sign + 1) }

func orderFloats(a, b value.Value) outcome {
	switch x, y := a.Float(), b.Float(); {
	case x < y:
		return less
	case x > y:
		return greater
	case x == y:
		return equal
	default:
		return unordered
	}
}

func orderIntegers(a, b value.Value) outcome {
	switch x, y := a.Wide(), b.Wide(); {
	case x == y:
		return equal
	case x.Hi < y.Hi || x.Hi == y.Hi && x.Lo < y.Lo:
		return less
	default:
		return greater
	}
}

// orderer compares values that aren't NULL, of types that comparison has prepared.
func orderer(left, right value.Type) func(a, b value.Value) outcome {
	switch {
	case left.IsFloat():
		return orderFloats
	case left.IsText():
		return func(a, b value.Value) outcome { return outcomeOf(strings.Compare(a.Text(), b.Text())) }
	case left.IsNested():
		return func(a, b value.Value) outcome { return outcomeOf(value.Compare(left, a, b)) }
	case left.Scale == right.Scale:
		return orderIntegers
	}
	scale := max(left.Scale, right.Scale)
	return func(a, b value.Value) outcome {
		x, xFits := a.Wide().Rescale(left.Scale, scale)
		y, yFits := b.Wide().Rescale(right.Scale, scale)
		switch {
		case !xFits:
			return outcomeOf(a.Wide().Sign())
		case !yFits:
			return outcomeOf(-b.Wide().Sign())
		default:
			return outcomeOf(x.Cmp(y))
		}
	}
}

// orderers compares a call's first argument with each of the others.
func orderers(e *Expr) []func(a, b value.Value) outcome {
	orders := make([]func(a, b value.Value) outcome, len(e.Args)-1)
	for i, arg := range e.Args[1:] {
		orders[i] = orderer(e.Args[0].Type, arg.Type)
	}
	return orders
}

// relation compiles a comparison that is TRUE for a set of outcomes.
func relation(holds outcome) compiler {
	return func(e *Expr, args []Eval) (Eval, error) {
		left, right := e.Args[0].Type, e.Args[1].Type
		order := orderer(left, right)
		f := func(_ *Env, a, b value.Value) (value.Value, error) { return value.Bool(order(a, b)&holds != 0), nil }
		// Floats and integers get the same function with a direct call, which the compiler inlines.
		if left.IsFloat() {
			f = func(_ *Env, a, b value.Value) (value.Value, error) {
				return value.Bool(orderFloats(a, b)&holds != 0), nil
			}
		} else if !left.IsText() && !left.IsNested() && left.Scale == right.Scale {
			f = func(_ *Env, a, b value.Value) (value.Value, error) {
				return value.Bool(orderIntegers(a, b)&holds != 0), nil
			}
		}
		return onBoth(e, args, f), nil
	}
}

func distinct(want bool) compiler {
	return func(e *Expr, args []Eval) (Eval, error) {
		order := orderers(e)[0]
		return onAll(e, args, true, func(_ *Env, v []value.Value) (value.Value, error) {
			differ := v[0].IsNull() != v[1].IsNull() || !v[0].IsNull() && order(v[0], v[1]) != equal
			return value.Bool(differ == want), nil
		}), nil
	}
}

func between(e *Expr, args []Eval) (Eval, error) {
	orders := orderers(e)
	return onAll(e, args, true, func(_ *Env, v []value.Value) (value.Value, error) {
		result := value.Bool(true)
		for i, inside := range [...]outcome{greater | equal, less | equal} {
			if v[0].IsNull() || v[i+1].IsNull() {
				result = value.Null
			} else if orders[i](v[0], v[i+1])&inside == 0 {
				return value.Bool(false), nil
			}
		}
		return result, nil
	}), nil
}

func in(e *Expr, args []Eval) (Eval, error) {
	if !e.Args[0].Type.IsNested() && !slices.ContainsFunc(e.Args[1:], func(item *Expr) bool { return !item.isLiteral() }) {
		return onFirst(e, args, inConstants(e.Args[0].Type, e.Args[1:])), nil
	}
	orders := orderers(e)
	return func(env *Env, row []value.Value) (value.Value, error) {
		v, err := args[0](env, row)
		if err != nil || v.IsNull() {
			return value.Null, err
		}
		result := value.Bool(false)
		for i, arg := range args[1:] {
			switch item, err := arg(env, row); {
			case err != nil:
				return value.Null, err
			case item.IsNull():
				result = value.Null
			case orders[i](v, item) == equal:
				return value.Bool(true), nil
			}
		}
		return result, nil
	}, nil
}

func inConstants(t value.Type, items []*Expr) unaryFunc {
	absent := value.Bool(false)
	var members []value.Value
	for _, item := range items {
		v := item.Value
		if v.IsNull() {
			absent = value.Null
			continue
		}
		if item.Type.Scale != t.Scale { // an item that t can't hold exactly matches nothing
			n, fits := v.Wide().Rescale(item.Type.Scale, t.Scale)
			if !fits || orderer(item.Type, t)(v, value.Wide(n)) != equal {
				continue
			}
			v = value.Wide(n)
		}
		members = append(members, v)
	}
	switch {
	case t.IsText():
		return memberOf(members, value.Value.Text, absent)
	case t.IsFloat():
		return memberOf(members, value.Value.Float, absent)
	default:
		return memberOf(members, value.Value.Wide, absent)
	}
}

func memberOf[K comparable](members []value.Value, key func(value.Value) K, absent value.Value) unaryFunc {
	const few = 8 // up to here, looking at each is quicker than hashing
	keys := make([]K, len(members))
	set := make(map[K]bool, len(members))
	for i, member := range members {
		keys[i] = key(member)
		set[keys[i]] = true
	}
	return func(_ *Env, v value.Value) (value.Value, error) {
		if k := key(v); len(keys) <= few && slices.Contains(keys, k) || len(keys) > few && set[k] {
			return value.Bool(true), nil
		}
		return absent, nil
	}
}

// checkNullIf keeps the first argument's type, whatever it is compared as.
func checkNullIf(args []*Expr) (value.Type, error) {
	compared := slices.Clone(args)
	_, err := comparison(compared)
	args[1] = compared[1]
	return args[0].Type, err
}

func nullIf(e *Expr, args []Eval) (Eval, error) {
	compared := []*Expr{Column(0, "", e.Type), Column(1, "", e.Args[1].Type)}
	if e.Args[0].isLiteral() {
		compared[0] = e.Args[0]
	}
	if _, err := comparison(compared); err != nil {
		return nil, err
	}
	same := Compile(&Expr{Op: "=", Args: compared, compile: relation(equal)})
	return onAll(e, args, true, func(env *Env, v []value.Value) (value.Value, error) {
		if isSame, err := same(env, v); err != nil || isSame.Bool() {
			return value.Null, err
		}
		return v[0], nil
	}), nil
}

func extreme(sign int) compiler {
	return typed(func(_ *Env, e *Expr, args []value.Value) (value.Value, error) {
		return extremeOf(e.Type, args, sign), nil
	})
}

// extremeOf returns the greatest of items for sign 1 and the least for -1, NULLs aside.
func extremeOf(t value.Type, items []value.Value, sign int) value.Value {
	found := value.Null
	for _, item := range items {
		if found.IsNull() || !item.IsNull() && value.Compare(t, item, found) == sign {
			found = item
		}
	}
	return found
}
