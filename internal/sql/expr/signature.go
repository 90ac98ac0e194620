package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgweir/internal/sql/value"
)

// errMismatch says that a declaration is not for these arguments.
var errMismatch = errors.New("the arguments don't match")

// signature says what a function takes. Its check replaces arguments with their
// implicit casts, and returns the type of the result.
type signature struct {
	usage string
	check func(args []*Expr) (value.Type, error)
}

// param describes one argument.
type param struct {
	name               string
	accept             func(arg *Expr) (*Expr, error)
	optional, repeated bool
}

// The usual parameters. Each takes a bare NULL too.
var (
	anything    = paramOf("value", func(value.Type) bool { return true })
	number      = paramOf("number", value.Type.IsNumeric).orNull(value.IntType)
	anyInteger  = paramOf("integer", value.Type.IsInteger).orNull(value.IntType)
	boolean     = paramOf("BOOLEAN", ofKind(value.KindBoolean)).orNull(value.BooleanType)
	text        = paramOf("STRING", ofKind(value.KindString)).orNull(value.StringType)
	textOrBytes = paramOf("STRING or BYTES", value.Type.IsText).orNull(value.StringType)
	array       = paramOf("ARRAY", ofKind(value.KindArray))
	mapping     = paramOf("MAP", ofKind(value.KindMap))
	integer     = paramCastTo("integer", value.Type.IsInteger, value.IntType)
	double      = paramCastTo("number", value.Type.IsNumeric, value.DoubleType)
	printable   = paramCastTo("STRING", func(t value.Type) bool { return !t.IsNested() }, value.StringType)

	constantText    = literalParam("STRING literal", ofKind(value.KindString))
	constantInteger = literalParam("integer literal", ofKind(value.KindTinyInt, value.KindSmallInt, value.KindInt))
)

func ofKind(kinds ...value.Kind) func(value.Type) bool {
	return func(t value.Type) bool { return slices.Contains(kinds, t.Kind) }
}

// paramOf is a parameter whose argument keeps its type.
func paramOf(name string, admits func(value.Type) bool) param {
	return param{name: name, accept: func(arg *Expr) (*Expr, error) {
		if !admits(arg.Type) {
			return nil, errMismatch
		}
		return arg, nil
	}}
}

// paramCastTo is a parameter whose argument is converted, without wrapping.
func paramCastTo(name string, admits func(value.Type) bool, to value.Type) param {
	return param{name: name, accept: func(arg *Expr) (*Expr, error) {
		switch {
		case !admits(arg.Type) && arg.Type.Kind != value.KindNull:
			return nil, errMismatch
		case to.IsInteger():
			return Assign(arg, to)
		default:
			return Cast(arg, to)
		}
	}}
}

// literalParam is a parameter whose argument is known, and not NULL, before any row.
func literalParam(name string, admits func(value.Type) bool) param {
	return param{name: name, accept: func(arg *Expr) (*Expr, error) {
		if !arg.isLiteral() || arg.Value.IsNull() || !admits(arg.Type) {
			return nil, errMismatch
		}
		return arg, nil
	}}
}

// orNull lets a parameter take a bare NULL, as the given type.
func (p param) orNull(t value.Type) param {
	accept := p.accept
	p.accept = func(arg *Expr) (*Expr, error) {
		if arg.Type.Kind == value.KindNull {
			return Literal(value.Null, t), nil
		}
		return accept(arg)
	}
	return p
}

func optional(p param) param {
	p.optional = true
	return p
}

// many is a last parameter that takes one argument or more.
func many(p param) param {
	p.repeated = true
	return p
}

// takes is the signature of a function with one result type.
func takes(result value.Type, params ...param) signature {
	return derives(func([]*Expr) (value.Type, error) { return result, nil }, params...)
}

// derives is the signature of a function whose result type depends on its
// arguments. result is called once params have accepted the arguments, and may cast them further.
func derives(result func(args []*Expr) (value.Type, error), params ...param) signature {
	names := make([]string, len(params))
	required := 0
	open := false
	for i, p := range params {
		names[i] = p.name
		open = p.repeated
		if open {
			names[i] += ", ..."
		}
		if p.optional {
			names[i] = "[" + names[i] + "]"
		} else {
			required++
		}
	}
	return signature{usage: strings.Join(names, ", "), check: func(args []*Expr) (value.Type, error) {
		if len(args) < required || len(args) > len(params) && !open {
			return value.Type{}, errMismatch
		}
		for i := range args {
			var err error
			args[i], err = params[min(i, len(params)-1)].accept(args[i])
			if err != nil {
				return value.Type{}, err
			}
		}
		return result(args)
	}}
}

// described gives a signature a usage that says more than its parameters do.
func (s signature) described(usage string) signature {
	s.usage = usage
	return s
}

func firstType(args []*Expr) (value.Type, error) { return args[0].Type, nil }

// keyword returns the meaning of an argument that is one of a few words.
func keyword[T any](arg *Expr, meanings map[string]T) (T, error) {
	meaning, ok := meanings[arg.Value.Text()]
	if !ok {
		return meaning, fmt.Errorf("%s can't be used here; choose from %s",
			arg.Value.Text(), strings.Join(slices.Sorted(maps.Keys(meanings)), ", "))
	}
	return meaning, nil
}
