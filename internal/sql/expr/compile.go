package expr

import (
	"errors"
	"fmt"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"pgweir/internal/sql/value"
)

// compiler makes the Eval of a call from those of its arguments, which it must
// not run. Its error is about a constant argument.
type compiler func(e *Expr, args []Eval) (Eval, error)

// The shapes of functions over values that are not NULL.
type (
	unaryFunc  func(env *Env, v value.Value) (value.Value, error)
	binaryFunc func(env *Env, a, b value.Value) (value.Value, error)
	listFunc   func(env *Env, args []value.Value) (value.Value, error)
)

// Compile returns e's Eval, which goroutines may share if each has its own Env.
func Compile(e *Expr) Eval {
	switch e.Op {
	case OpColumn:
		index := e.Index
		return func(_ *Env, row []value.Value) (value.Value, error) { return row[index], nil }
	case OpLiteral:
		v := e.Value
		return func(*Env, []value.Value) (value.Value, error) { return v, nil }
	}
	args := make([]Eval, len(e.Args))
	for i, arg := range e.Args {
		args[i] = Compile(arg)
	}
	eval, err := e.compile(e, args)
	if err != nil { // Substitute has put in a constant that Call would have refused
		return func(*Env, []value.Value) (value.Value, error) { return value.Null, err }
	}
	return eval
}

// onFirst applies f to the first argument. As in onBoth and onAll, a NULL argument gives NULL.
func onFirst(e *Expr, args []Eval, f unaryFunc) Eval {
	if e.Args[0].Op == OpColumn {
		index := e.Args[0].Index
		return func(env *Env, row []value.Value) (value.Value, error) {
			if row[index].IsNull() {
				return value.Null, nil
			}
			result, err := f(env, row[index])
			if err != nil {
				return value.Null, withFieldNames(e, err)
			}
			return result, nil
		}
	}
	arg := args[0]
	return func(env *Env, row []value.Value) (value.Value, error) {
		v, err := arg(env, row)
		if err != nil || v.IsNull() {
			return value.Null, err
		}
		result, err := f(env, v)
		if err != nil {
			return value.Null, withFieldNames(e, err)
		}
		return result, nil
	}
}

// onBoth applies f to two arguments. A column beside a literal, the commonest
// shape by far, is spared the calls that would fetch them.
func onBoth(e *Expr, args []Eval, f binaryFunc) Eval {
	if b := e.Args[1].Value; e.Args[0].Op == OpColumn && !b.IsNull() {
		index := e.Args[0].Index
		return func(env *Env, row []value.Value) (value.Value, error) {
			if row[index].IsNull() {
				return value.Null, nil
			}
			result, err := f(env, row[index], b)
			if err != nil {
				return value.Null, withFieldNames(e, err)
			}
			return result, nil
		}
	}
	left, right := args[0], args[1]
	return func(env *Env, row []value.Value) (value.Value, error) {
		a, err := left(env, row)
		if err != nil || a.IsNull() {
			return value.Null, err
		}
		b, err := right(env, row)
		if err != nil || b.IsNull() {
			return value.Null, err
		}
		result, err := f(env, a, b)
		if err != nil {
			return value.Null, withFieldNames(e, err)
		}
		return result, nil
	}
}

// onAll applies f to all the arguments. f must not keep their slice, and with nulls
// set it is given NULLs too.
func onAll(e *Expr, args []Eval, nulls bool, f listFunc) Eval {
	return func(env *Env, row []value.Value) (value.Value, error) {
		base := len(env.stack)
		for _, arg := range args {
			v, err := arg(env, row)
			if err != nil || v.IsNull() && !nulls {
				env.stack = env.stack[:base]
				return value.Null, err
			}
			env.stack = append(env.stack, v)
		}
		v, err := f(env, env.stack[base:])
		env.stack = env.stack[:base]
		if err != nil {
			return value.Null, withFieldNames(e, err)
		}
		return v, nil
	}
}

func unary(f unaryFunc) compiler {
	return func(e *Expr, args []Eval) (Eval, error) { return onFirst(e, args, f), nil }
}

func binary(f binaryFunc) compiler {
	return func(e *Expr, args []Eval) (Eval, error) { return onBoth(e, args, f), nil }
}

// strict compiles a function that gives NULL if any of its arguments is NULL.
func strict(f listFunc) compiler {
	return func(e *Expr, args []Eval) (Eval, error) { return onAll(e, args, false, f), nil }
}

// typedFunc is a listFunc that needs the types of its call.
type typedFunc func(env *Env, e *Expr, args []value.Value) (value.Value, error)

func typed(f typedFunc) compiler { return withCall(false, f) }

// nullable is typed for a function that has its own rule for NULL.
func nullable(f typedFunc) compiler { return withCall(true, f) }

func withCall(nulls bool, f typedFunc) compiler {
	return func(e *Expr, args []Eval) (Eval, error) {
		return onAll(e, args, nulls, func(env *Env, values []value.Value) (value.Value, error) { return f(env, e, values) }), nil
	}
}

func identity(_ *Expr, args []Eval) (Eval, error) { return args[0], nil }

// cachedParser returns a cheap way to parse an argument's text: a literal is parsed
// now, and other text is remembered.
func cachedParser[T any](arg *Expr, parse func(string) (T, error)) (func(string) (T, error), error) {
	const remembered, longest = 32, 1 << 10
	if arg.isTextLiteral() {
		parsed, err := parse(arg.Value.Text())
		return func(string) (T, error) { return parsed, nil }, err
	}
	cache, err := lru.New[string, T](remembered)
	return func(s string) (T, error) {
		if parsed, ok := cache.Get(s); ok {
			return parsed, nil
		}
		s = strings.Clone(s) // the row's memory is about to be reused
		parsed, err := parse(s)
		if err == nil && len(s) <= longest {
			cache.Add(s, parsed)
		}
		return parsed, err
	}, err
}

// withPattern compiles a function whose second argument is a pattern of some kind.
func withPattern[T any](parse func(string) (T, error), f func(env *Env, pattern T, args []value.Value) (value.Value, error)) compiler {
	return func(e *Expr, args []Eval) (Eval, error) {
		prepare, err := cachedParser(e.Args[1], parse)
		return onAll(e, args, false, func(env *Env, values []value.Value) (value.Value, error) {
			pattern, err := prepare(values[1].Text())
			if err != nil {
				return value.Null, err
			}
			return f(env, pattern, values)
		}), err
	}
}

// maxResult bounds the bytes of one computed value.
const maxResult = 16 << 20

var (
	errTooLong        = errors.New("the result is longer than 16 MB")
	errDivisionByZero = errors.New("division by zero")
)

// textResult makes a value of what was appended to the arena's buffer.
func textResult(env *Env, b []byte) (value.Value, error) {
	if len(b) > maxResult {
		return value.Null, errTooLong
	}
	return env.Arena.Keep(b), nil
}

// intOr returns an optional integer argument, or its default.
func intOr(args []value.Value, i, fallback int) int {
	if i < len(args) {
		return int(args[i].Int())
	}
	return fallback
}

func intResult(n int) (value.Value, error) { return value.Int(int64(n)), nil }

func quote(s string) string { return value.Describe(value.StringType, value.String(s)) }

// overflow is the error of a call whose result its type can't hold.
func overflow(e *Expr, args ...value.Value) error {
	return withFieldNames(e, fmt.Errorf("%s is out of range for %s", describeCall(e, args...), e.Type))
}

// describeArgument spells a constant as the job file does, and any other value as data.
func describeArgument(arg *Expr, v value.Value) string {
	if arg.isLiteral() {
		return arg.String()
	}
	return value.Describe(arg.Type, v)
}

func describeCall(e *Expr, args ...value.Value) string {
	shown := make([]string, len(args))
	for i, v := range args {
		shown[i] = value.Describe(e.Args[i].Type, v)
	}
	if e.isOperator() && len(args) == 2 {
		return shown[0] + " " + e.Op + " " + shown[1]
	}
	return e.Op + "(" + strings.Join(shown, ", ") + ")"
}
