package expr

import (
	"errors"

	"pgweir/internal/sql/value"
)

var errSeveralRows = errors.New("a subquery that stands for a value has more than one row")

// OnlyValue is the value of a scalar subquery, which fails if the subquery has several rows.
func OnlyValue(e, rows *Expr) *Expr {
	compile := func(_ *Expr, args []Eval) (Eval, error) {
		return func(env *Env, row []value.Value) (value.Value, error) {
			count, err := args[1](env, row)
			if err == nil && !count.IsNull() && count.Int() > 1 {
				err = errSeveralRows
			}
			if err != nil {
				return value.Null, err
			}
			return args[0](env, row)
		}, nil
	}
	return &Expr{Type: e.Type, Op: "SINGLE_VALUE", Args: []*Expr{e, rows}, compile: compile}
}
