package expr

import (
	"errors"

	"pgweir/internal/sql/value"
)

// RequireFirst returns a condition that is TRUE where a row's number is 1, and fails any other
// row with a reason. No query can call it.
func RequireFirst(number *Expr, reason string) *Expr {
	err := errors.New(reason)
	check := unary(func(_ *Env, v value.Value) (value.Value, error) {
		if v.Int() != 1 {
			return value.Null, err
		}
		return value.Bool(true), nil
	})
	return &Expr{Type: value.BooleanType, Op: "REQUIRE_FIRST", Args: []*Expr{number}, compile: check}
}
