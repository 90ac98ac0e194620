package expr

import "pgweir/internal/sql/value"

// logic is three-valued, and evaluates no more arguments than it needs.
var logic = []declaration{
	declare("AND", takes(value.BooleanType, many(boolean)), connective(false)),
	declare("OR", takes(value.BooleanType, many(boolean)), connective(true)),
	declare("NOT", takes(value.BooleanType, boolean), unary(func(_ *Env, v value.Value) (value.Value, error) {
		return value.Bool(!v.Bool()), nil
	})),
	declare("IS NULL", takes(value.BooleanType, anything), predicate(value.Value.IsNull, true)),
	declare("IS NOT NULL", takes(value.BooleanType, anything), predicate(value.Value.IsNull, false)),
	declare("IS TRUE", takes(value.BooleanType, boolean), predicate(value.Value.Bool, true)),
	declare("IS NOT TRUE", takes(value.BooleanType, boolean), predicate(value.Value.Bool, false)),
	declare("IS FALSE", takes(value.BooleanType, boolean), predicate(isFalse, true)),
	declare("IS NOT FALSE", takes(value.BooleanType, boolean), predicate(isFalse, false)),
	declare("CASE", signature{"BOOLEAN conditions and results of one type", checkCase}, compileCase),
	declare("IF", derives(checkCase, boolean, anything, anything).described("BOOLEAN and two results of one type"), compileCase),
	declare("COALESCE", derives(unify, many(anything)).described("values of one type"), coalesce),
	declare("IFNULL", derives(unify, anything, anything).described("two values of one type"), coalesce).withAliases("NVL"),
}

// connective is AND or OR, which one argument equal to decisive settles.
func connective(decisive bool) compiler {
	return func(_ *Expr, args []Eval) (Eval, error) {
		return func(env *Env, row []value.Value) (value.Value, error) {
			result := value.Bool(!decisive)
			for _, arg := range args {
				switch v, err := arg(env, row); {
				case err != nil:
					return value.Null, err
				case v.IsNull():
					result = value.Null
				case v.Bool() == decisive:
					return v, nil
				}
			}
			return result, nil
		}, nil
	}
}

func isFalse(v value.Value) bool { return !v.IsNull() && !v.Bool() }

// predicate compiles a predicate such as IS NULL, which is never NULL itself.
func predicate(holds func(value.Value) bool, want bool) compiler {
	return func(_ *Expr, args []Eval) (Eval, error) {
		arg := args[0]
		return func(env *Env, row []value.Value) (value.Value, error) {
			v, err := arg(env, row)
			return value.Bool(holds(v) == want), err
		}, nil
	}
}

func checkCase(args []*Expr) (value.Type, error) {
	if len(args) < 3 || len(args)%2 == 0 {
		return value.Type{}, errMismatch
	}
	last := len(args) - 1
	var results []*Expr
	for i := 0; i < last; i += 2 {
		var err error
		args[i], err = boolean.accept(args[i])
		if err != nil {
			return value.Type{}, err
		}
		results = append(results, args[i+1])
	}
	results = append(results, args[last])
	t, err := unify(results)
	for i, result := range results {
		args[min(2*i+1, last)] = result
	}
	return t, err
}

func compileCase(_ *Expr, args []Eval) (Eval, error) {
	last := len(args) - 1
	return func(env *Env, row []value.Value) (value.Value, error) {
		for i := 0; i < last; i += 2 {
			if v, err := args[i](env, row); err != nil {
				return value.Null, err
			} else if v.Bool() {
				return args[i+1](env, row)
			}
		}
		return args[last](env, row)
	}, nil
}

func coalesce(_ *Expr, args []Eval) (Eval, error) {
	return func(env *Env, row []value.Value) (value.Value, error) {
		for _, arg := range args {
			if v, err := arg(env, row); err != nil || !v.IsNull() {
				return v, err
			}
		}
		return value.Null, nil
	}, nil
}
