package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/sql/timefmt"
	"pgweir/internal/sql/value"
)

// In an error about a row, a value from the data stands in double quotes and
// nothing else does. The log leaves quoted values out, so the rest of the error must name the field.

// fieldError is a call's failure, with the fields that the call reads.
type fieldError struct {
	cause  error
	fields []string
}

func (f *fieldError) Unwrap() error { return f.cause }

func (f *fieldError) Error() string {
	return fmt.Sprintf("%v (from %s)", f.cause, strings.Join(f.fields, ", "))
}

// withFieldNames adds the fields that a call reads to its error, unless the error names fields already.
func withFieldNames(call *Expr, err error) error {
	const mostShown = 5
	if _, named := errors.AsType[*fieldError](err); named {
		return err
	}
	fields := call.appendFields(nil)
	if len(fields) == 0 {
		return err
	}
	return &fieldError{cause: err, fields: fields[:min(len(fields), mostShown)]}
}

// isField reports whether e is a named column, or a field within one.
func (e *Expr) isField() bool {
	return e.Op == OpColumn && e.Name != "" || e.Op == "FIELD" && e.Args[0].isField()
}

func (e *Expr) appendFields(fields []string) []string {
	if e.isField() {
		if name := e.String(); !slices.Contains(fields, name) {
			return append(fields, name)
		}
		return fields
	}
	for _, arg := range e.Args {
		fields = arg.appendFields(fields)
	}
	return fields
}

// Required is a condition that is TRUE where e has a value, and fails where e is
// NULL. Its error names the column that e is meant for.
func Required(e *Expr, column string) *Expr {
	errNull := fmt.Errorf("%s is declared NOT NULL, but the row has NULL for it", column)
	compile := func(_ *Expr, args []Eval) (Eval, error) {
		return func(env *Env, row []value.Value) (value.Value, error) {
			v, err := args[0](env, row)
			if err == nil && v.IsNull() {
				err = errNull
			}
			return value.Bool(true), err
		}, nil
	}
	return &Expr{Type: value.BooleanType, Op: "REQUIRED", Args: []*Expr{e}, compile: compile}
}

// ExplainNull says why e is NULL for a row: which field is NULL, or which
// function made NULL of which values.
func ExplainNull(e *Expr, env *Env, row []value.Value) string {
	if e.isField() {
		return "field " + e.String() + " is missing or NULL"
	}
	var given []string
	for _, arg := range e.Args {
		if arg.isLiteral() {
			continue
		}
		v, err := Compile(arg)(env, row)
		if err != nil {
			continue // the call didn't need this argument
		}
		if v.IsNull() {
			return ExplainNull(arg, env, row)
		}
		given = append(given, value.Describe(arg.Type, v))
	}
	values := strings.Join(given, ", ")
	if pattern, ok := e.timePattern(); ok {
		return withFieldNames(e, fmt.Errorf("the text %s does not fit the pattern %s of %s", values, pattern, e.Op)).Error()
	}
	return withFieldNames(e, fmt.Errorf("%s gives NULL for %s", e.Op, values)).Error()
}

// timePattern spells the pattern by which a call reads text as a time, if it has a constant one.
func (e *Expr) timePattern() (pattern string, ok bool) {
	readers := []string{"TO_TIMESTAMP", "TO_TIMESTAMP_LTZ", "UNIX_TIMESTAMP"}
	switch {
	case !slices.Contains(readers, e.Op) || len(e.Args) == 0 || e.Args[0].Type.Kind != value.KindString:
		return "", false
	case len(e.Args) == 1:
		return "'" + timefmt.SQLPattern + "'", true
	default:
		return e.Args[1].String(), e.Args[1].isTextLiteral()
	}
}
