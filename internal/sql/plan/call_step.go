package plan

import (
	"slices"

	"pgweir/internal/sql/expr"
)

// Call computes an expression that calls users' functions. It appends NewSlots columns,
// for the calls' results (see expr.UserCall), and then the expression's value.
type Call struct {
	Value     *expr.Expr
	NewSlots  int
	Column    int               // the position that the value gets
	Functions map[int]*Function // by the position of the slot, which an earlier Call may have added
}

func (*Call) step()         {}
func (*Call) readsOutside() {}

// Remote is what a step asks for many rows at once: a *Lookup or a *Function.
type Remote interface{ remote() }

func (*Lookup) remote()   {}
func (*Function) remote() {}

// flowLayout is a flow while its steps are being given their positions.
type flowLayout struct {
	planner *planner
	steps   []Step
	row     []int // the ids of the columns after the steps so far
	slots   []slot
	err     error
}

// slot is the column that holds the result of a call.
type slot struct {
	call *expr.Expr
	id   int
}

// place turns an expression's ids into positions. If it calls a user's function, a step of its own
// computes it first, and what is returned is that step's column.
func (l *flowLayout) place(e *expr.Expr) *expr.Expr {
	if !callsUserFunction(e) {
		return renumber(e, l.row)
	}
	step := &Call{Functions: map[int]*Function{}}
	width := len(l.row)
	// Slots are found by the ids of their calls' arguments, so they are given before the columns are renumbered.
	slotted := e.WithSlots(func(part *expr.Expr) int {
		position := l.slotOf(part)
		if part.IsUserCall() && l.err == nil {
			step.Functions[position], l.err = l.planner.functionOf(part)
		}
		return position
	})
	step.Value = renumber(slotted, l.row)
	step.NewSlots = len(l.row) - width
	step.Column = len(l.row)
	l.steps = append(l.steps, step)
	l.row = append(slices.Clip(l.row), l.planner.newIDs(1))
	return expr.Column(step.Column, l.planner.outline(e), e.Type)
}

// slotOf returns the position of a call's slot. Equal calls share one, so that each is made once for a row.
func (l *flowLayout) slotOf(call *expr.Expr) int {
	for _, s := range l.slots {
		if position := slices.Index(l.row, s.id); position >= 0 && expr.Equal(s.call, call) && !contains(call, (*expr.Expr).IsRandom) {
			return position
		}
	}
	id := l.planner.newIDs(1)
	l.slots = append(l.slots, slot{call, id})
	l.row = append(slices.Clip(l.row), id)
	return len(l.row) - 1
}

// addJoin adds a *Lookup or an *Unnest whose condition is still over ids, and which appends some columns.
// The step evaluates its condition match by match, so one that calls a user's function becomes a filter after it.
func (l *flowLayout) addJoin(step Step, added []int, condition **expr.Expr, isLeft bool) {
	l.add(step, added)
	on := *condition
	switch {
	case on == nil:
	case !callsUserFunction(on):
		*condition = l.place(on)
	case isLeft:
		l.err = refuseUserCall(on, l.planner.insertPos, "the ON of a LEFT JOIN, apart from its keys", "compute it in a view, or after the join")
	default:
		*condition = nil
		filter := &Filter{l.place(on)}
		l.add(filter, nil)
	}
}

func (l *flowLayout) add(step Step, added []int) {
	l.steps = append(l.steps, step)
	l.row = slices.Concat(l.row, added)
}
