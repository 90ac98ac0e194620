// Package join joins two inputs that both change: regular, interval and window joins of every kind.
//
// Each side keeps its rows in a table of pages (pages.go). A change on one side reads the other
// side's rows with its key, emits a row for each that matches, and is then stored (apply.go).
// A side whose rows appear without a partner, or once for any number of them, stores with each
// row how many it has.
//
// A join with Bounds also files its rows by time. A change then reads only the times that can
// match it, some rows wait for the watermark (publish.go), and retention deletes the past (expire.go).
package join

import (
	"slices"
	"time"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// Kind says which rows a join gives.
type Kind uint8

// The kinds of join.
const (
	Inner Kind = iota // each pair of rows that match
	Left              // those, and each left row without a match
	Right             // those, and each right row without a match
	Full              // those, and each row without a match
	Semi              // each left row with a match, once
	Anti              // each left row without a match
	Mark              // each left row once, with whether it has a match
)

func (k Kind) String() string {
	return [...]string{"inner", "left", "right", "full", "semi", "anti", "mark"}[k]
}

// The two sides, as indexes.
const (
	LeftSide = iota
	RightSide
)

// SideNames has the name of each side.
var SideNames = [2]string{"left", "right"}

// GivesPairs reports whether a match gives a row that is made of both sides.
func (k Kind) GivesPairs() bool { return k <= Full }

// KeepsUnmatched reports whether a side's rows appear if they have no match.
func (k Kind) KeepsUnmatched(side int) bool {
	if side == RightSide {
		return k == Right || k == Full
	}
	return k == Left || k == Full || k == Anti || k == Mark
}

// KeepsAnyUnmatched reports whether either side's rows do. A new row can then take one back.
func (k Kind) KeepsAnyUnmatched() bool { return k != Inner && k != Semi }

// CountsMatches reports whether it matters if one of a side's rows has a match.
func (k Kind) CountsMatches(side int) bool {
	return k.KeepsUnmatched(side) || k == Semi && side == LeftSide
}

// Spec is a join. The first of the shape's Values is TRUE in a row of the right side. The left
// side's values follow, and then the right side's; a row has NULL in those of the other side.
//
// A side's row is the Keys and its own values. The joined row is the left row, the right row,
// and a BOOLEAN that says whether the two match; a missing side is all NULL.
type Spec struct {
	Join  Kind
	Sides [2]Side
	// NullsMatch says for each key whether a NULL in it equals a NULL.
	NullsMatch []bool
	// Condition is what a match needs besides equal keys, over the joined row. It may be nil.
	Condition *expr.Expr
	// Bounds is nil in a regular join.
	Bounds *Bounds
	// Output lists the columns of the joined row that the operator emits.
	Output []int
}

// Side describes one input of a join.
type Side struct {
	Values   int  // how many of the shape's Values are its own
	Retracts bool // it may take rows back
	TimeAt   int  // with Bounds, where its row has its time
	// TTL, if it isn't 0, is how long a key's rows are kept after the last of them has come.
	// It is for a side of a regular join that never takes a row back.
	TTL time.Duration
}

// Bounds say how far apart in time two rows can be that match. They only narrow the search:
// the Condition has the exact comparison.
type Bounds struct {
	// Lower and Upper bound the right row's time less the left row's, in milliseconds.
	Lower, Upper int64
	// Window is set in a window join. A row's time is then its window's end, and the bounds are 0.
	Window bool
	// HoldsMatches is set if a window's matches wait until it closes, as its other rows do.
	HoldsMatches bool
}

// Reach is how far a row's partners can be from it, in either direction.
func (b *Bounds) Reach() int64 { return max(b.Upper, -b.Lower, 0) }

// Kind implements operator.Spec.
func (s Spec) Kind(*operator.Shape) string {
	switch {
	case s.Bounds == nil:
		return s.Join.String() + " join"
	case s.Bounds.Window:
		return s.Join.String() + " window join"
	default:
		return s.Join.String() + " interval join"
	}
}

// Columns implements operator.Spec.
func (s Spec) Columns(shape *operator.Shape) []value.Field {
	joined := s.JoinedFields(shape)
	columns := make([]value.Field, len(s.Output))
	for i, position := range s.Output {
		columns[i] = joined[position]
	}
	return columns
}

// JoinedFields returns the columns of the joined row.
func (s Spec) JoinedFields(shape *operator.Shape) []value.Field {
	matched := value.Field{Name: "matched", Type: value.BooleanType}
	return slices.Concat(s.fields(shape, LeftSide), s.fields(shape, RightSide), []value.Field{matched})
}

// fields returns the columns of a side's row.
func (s Spec) fields(shape *operator.Shape, side int) []value.Field {
	return slices.Concat(shape.Keys, shape.Values[s.firstValue(side):][:s.Sides[side].Values])
}

// firstValue returns where a side's values begin among the shape's.
func (s Spec) firstValue(side int) int {
	if side == RightSide {
		return 1 + s.Sides[LeftSide].Values
	}
	return 1
}

// New implements operator.Spec.
func (s Spec) New(env *operator.Env) operator.Operator {
	j := &join{Env: env, spec: s, addresses: newAddresses(env.Keys), index: newSliceIndex(env)}
	if s.Bounds != nil {
		j.times = newTimes(s.Bounds, env.Shape)
	}
	for number := range j.sides {
		j.sides[number] = j.newSide(number)
	}
	j.output = newOutput(env, s)
	return j
}

type join struct {
	*operator.Env
	operator.Exact
	spec      Spec
	sides     [2]*side
	addresses *addresses
	times     *times // nil in a regular join
	index     *sliceIndex
	output    *output
}

func (j *join) Tables() []*operator.Table {
	tables := []*operator.Table{j.sides[LeftSide].pages.Table, j.sides[RightSide].pages.Table}
	for _, s := range j.sides {
		if s.lifetimes != nil {
			tables = append(tables, s.lifetimes.Table)
		}
	}
	return tables
}
