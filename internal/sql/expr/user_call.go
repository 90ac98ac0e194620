package expr

import (
	"errors"
	"strings"

	"pgweir/internal/sql/value"
)

// A user's function runs outside the evaluator, for many rows at once. So each call of one has a slot: a
// column of the row, which is NULL until the call has been made and then holds a list of its one result.
// Evaluation stops at the first empty slot that it reaches, and is begun again once that is filled.
// A call that a CASE or an AND guards is thus made only for the rows that get past the guard.

// opRemember keeps a random value in a slot, so that each attempt at a row takes the same way.
const opRemember = "remember"

// noSlot is the Index of a call that has not been given one.
const noSlot = -1

var (
	// ErrCallWanted ends an evaluation that has reached an empty slot. Env.Wanted says which.
	ErrCallWanted = errors.New("a user's function has yet to be called")
	errNoSlot     = errors.New("a user's function can't be called in this place; compute it in a view")
)

// WantedCall is a call that an evaluation needs.
type WantedCall struct {
	Slot int
	Args []value.Value // they are overwritten by the next evaluation
}

// UserCall is a call of a user's function. It can be evaluated only once WithSlots has placed it.
func UserCall(name string, result value.Type, volatile bool, args ...*Expr) *Expr {
	return &Expr{Type: result, Op: "`" + name + "`", Args: args, Index: noSlot, compile: compileUserCall, volatile: volatile}
}

// IsUserCall reports whether e is a call of a user's function.
func (e *Expr) IsUserCall() bool { return strings.HasPrefix(e.Op, "`") }

// UserFunction returns the name that UserCall was given.
func (e *Expr) UserFunction() string { return e.Op[1 : len(e.Op)-1] }

// IsRandom reports whether e is a call that may give another value for the same arguments at the same time.
func (e *Expr) IsRandom() bool {
	return e.Op == "RAND" || e.Op == "RAND_INTEGER" || e.Op == "UUID" || e.IsUserCall() && e.volatile
}

// WithSlots returns e with a slot for each user's call and each random value in it.
// slotOf is given each such part as it stands in e, and returns a position in the row.
func (e *Expr) WithSlots(slotOf func(part *Expr) int) *Expr {
	if e.Op == OpColumn || e.Op == OpLiteral {
		return e
	}
	placed := *e
	placed.Args = make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		placed.Args[i] = arg.WithSlots(slotOf)
	}
	switch {
	case e.IsUserCall():
		placed.Index = slotOf(e)
	case e.IsRandom():
		return &Expr{Type: e.Type, Op: opRemember, Args: []*Expr{&placed}, Index: slotOf(e), compile: compileRemember, volatile: true}
	}
	return &placed
}

// FillSlot returns what a slot holds once its value is known.
func FillSlot(env *Env, v value.Value) value.Value {
	items := env.Arena.Items(1)
	items[0] = v
	return value.List(items)
}

func compileUserCall(e *Expr, args []Eval) (Eval, error) {
	if e.Index == noSlot {
		return nil, errNoSlot
	}
	want := onAll(e, args, true, func(env *Env, values []value.Value) (value.Value, error) {
		env.Wanted = WantedCall{Slot: e.Index, Args: values}
		return value.Null, nil
	})
	return func(env *Env, row []value.Value) (value.Value, error) {
		if slot := row[e.Index]; !slot.IsNull() {
			return slot.List()[0], nil
		}
		if _, err := want(env, row); err != nil {
			return value.Null, err
		}
		return value.Null, ErrCallWanted
	}, nil
}

func compileRemember(e *Expr, args []Eval) (Eval, error) {
	return func(env *Env, row []value.Value) (value.Value, error) {
		if row[e.Index].IsNull() {
			v, err := args[0](env, row)
			if err != nil {
				return value.Null, err
			}
			row[e.Index] = FillSlot(env, v)
		}
		return row[e.Index].List()[0], nil
	}, nil
}
