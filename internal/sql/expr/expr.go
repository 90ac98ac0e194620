// Package expr type-checks and evaluates scalar expressions with Flink's
// meaning. One evaluator serves every expression, before and after GROUP BY.
package expr

import (
	"math"
	"slices"
	"time"

	"pgweir/internal/sql/value"
)

// Expr is a type-checked expression over the columns of one row. It is
// immutable; build it with Column, Literal, Call and Cast.
type Expr struct {
	Type  value.Type
	Op    string // OpColumn, OpLiteral, or a function's or operator's canonical name
	Args  []*Expr
	Index int         // OpColumn: the position in the row; a user's call: that of its slot
	Name  string      // OpColumn: what String prints
	Value value.Value // OpLiteral

	compile  compiler // of the declaration that the arguments matched
	volatile bool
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
	Zone *time.Location // the job's time zone
	Now  int64          // the clock, in microseconds since the epoch
	// Watermark is that of the rows' partition or stage, as a TIMESTAMP. It is NULL before the first.
	Watermark value.Value
	Arena     value.Arena // holds computed text and lists until its owner resets it

	Wanted WantedCall // set when an evaluation ends in ErrCallWanted

	stack           []value.Value // the arguments of the calls in progress
	readZoneOrClock bool          // whether a result has depended on the zone or the clock
	recentTimes     recentTimes
}

// Functions read the Env through zone and now, which tells fold that a call is no constant.
func (env *Env) zone() *time.Location {
	env.readZoneOrClock = true
	return env.Zone
}

func (env *Env) now() int64 {
	env.readZoneOrClock = true
	return env.Now
}

// Eval computes an expression for one row. An error is about that row's data.
type Eval func(env *Env, row []value.Value) (value.Value, error)

// Walk visits e and then everything under it.
func (e *Expr) Walk(visit func(*Expr)) {
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Substitute returns e with each column replaced by an expression of its type.
func (e *Expr) Substitute(replace func(column *Expr) *Expr) *Expr {
	switch e.Op {
	case OpColumn:
		return replace(e)
	case OpLiteral:
		return e
	}
	call := *e
	call.Args = make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		call.Args[i] = arg.Substitute(replace)
	}
	folded, _ := fold(&call) // a failure is left for the rows that reach it
	return folded
}

// Volatile reports whether e reads the clock or chance.
func (e *Expr) Volatile() bool {
	return e.volatile || slices.ContainsFunc(e.Args, (*Expr).Volatile)
}

// Equal reports whether two expressions are the same computation.
func Equal(a, b *Expr) bool {
	switch {
	case a == b:
		return true
	case a == nil || b == nil || a.Op != b.Op || a.Index != b.Index || !a.Type.Equal(b.Type):
		return false
	case a.Type.IsFloat() && math.Signbit(a.Value.Float()) != math.Signbit(b.Value.Float()):
		return false
	default:
		return value.Compare(a.Type, a.Value, b.Value) == 0 && slices.EqualFunc(a.Args, b.Args, Equal)
	}
}

func (e *Expr) isLiteral() bool { return e.Op == OpLiteral }

func (e *Expr) isTextLiteral() bool {
	return e.isLiteral() && e.Type.Kind == value.KindString && !e.Value.IsNull()
}
