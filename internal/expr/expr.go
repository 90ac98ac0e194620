// Package expr type-checks and evaluates scalar expressions with Flink's
// meaning. One evaluator serves every expression, before and after GROUP BY.
package expr

import (
	"time"

	"pgweir/internal/value"
)

// Expr is a type-checked expression over the columns of one row. It is
// immutable; build it with Column, Literal, Call and Cast.
type Expr struct {
	Type  value.Type
	Op    string // OpColumn, OpLiteral, or a function's or operator's canonical name
	Args  []*Expr
	Index int         // OpColumn: the position in the row
	Name  string      // OpColumn: what String prints
	Value value.Value // OpLiteral
}

// The operations that are not functions.
const (
	OpColumn  = "column"
	OpLiteral = "literal"
)

// Column refers to a position in the row.
func Column(index int, name string, t value.Type) *Expr {
	return &Expr{Type: t, Op: OpColumn, Index: index, Name: name}
}

// Literal is a constant.
func Literal(v value.Value, t value.Type) *Expr { return &Expr{Type: t, Op: OpLiteral, Value: v} }

// Env is what evaluation needs besides the row. Each goroutine has its own.
type Env struct {
	Zone  *time.Location // the job's time zone
	Now   int64          // the clock, in microseconds since the epoch
	Arena value.Arena    // holds computed text and lists until its owner resets it
}

// Eval computes an expression for one row. An error is about that row's data.
type Eval func(env *Env, row []value.Value) (value.Value, error)
