package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgweir/internal/sql/value"
)

// ErrUnknownFunction is what Call wraps for a name that isn't in Names.
var ErrUnknownFunction = errors.New("unknown function")

// declaration is one form of a function or operator. Of several with one name,
// the first that takes the arguments is used.
type declaration struct {
	name      string
	aliases   []string
	signature signature
	compile   compiler
	volatile  bool
}

func declare(name string, s signature, compile compiler) declaration {
	return declaration{name: name, signature: s, compile: compile}
}

func (d declaration) withAliases(aliases ...string) declaration {
	d.aliases = aliases
	return d
}

// asVolatile marks a function that reads the clock or chance.
func (d declaration) asVolatile() declaration {
	d.volatile = true
	return d
}

var declarations = func() map[string][]declaration {
	byName := map[string][]declaration{}
	for _, d := range slices.Concat(logic, comparisons, arithmetic, intervals, maths, texts, patterns,
		encodings, collections, jsonFunctions, jsonMakers, jsonQueries, calendar, timeTexts, setFunctions, randoms,
		typeFunctions, periodFunctions, formatFunctions) {
		for _, name := range append([]string{d.name}, d.aliases...) {
			byName[name] = append(byName[name], d)
		}
	}
	return byName
}()

// Names lists the functions and operators that Call knows, sorted.
func Names() []string { return slices.Sorted(maps.Keys(declarations)) }

// Call applies a function or an operator, named in upper case. It adds the
// implicit casts, checks constant patterns, and folds a constant to a literal.
func Call(name string, args ...*Expr) (*Expr, error) {
	forms, known := declarations[name]
	if !known {
		return nil, fmt.Errorf("%w %s", ErrUnknownFunction, name)
	}
	for _, d := range forms {
		e := &Expr{Op: d.name, Args: slices.Clone(args), compile: d.compile, volatile: d.volatile}
		var err error
		e.Type, err = d.signature.check(e.Args)
		if errors.Is(err, errMismatch) {
			continue
		} else if err == nil {
			_, err = d.compile(e, make([]Eval, len(args)))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		e, _ = fold(e) // a failure is left for the rows that reach it
		return e, nil
	}
	return nil, mismatch(name, forms, args)
}

func mismatch(name string, forms []declaration, args []*Expr) error {
	const mostShown = 8
	var wanted, given []string
	for _, d := range forms {
		wanted = append(wanted, "("+d.signature.usage+")")
	}
	for _, arg := range args[:min(len(args), mostShown)] {
		given = append(given, arg.Type.String())
	}
	if len(args) > mostShown {
		given = append(given, "...")
	}
	return fmt.Errorf("%s takes %s, not (%s); change the arguments or CAST them",
		name, strings.Join(wanted, " or "), strings.Join(given, ", "))
}

// fold returns the literal that a call of literals always gives, or else the
// call itself, with the error if it always fails.
func fold(e *Expr) (*Expr, error) {
	if e.volatile || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !arg.isLiteral() }) {
		return e, nil
	}
	var env Env
	v, err := Compile(e)(&env, nil)
	if err != nil || env.readZoneOrClock {
		return e, err
	}
	return Literal(value.Clone(e.Type, v), e.Type), nil
}
