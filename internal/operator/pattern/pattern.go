// Package pattern is MATCH_RECOGNIZE: it finds runs of consecutive rows that follow a pattern.
//
// Every row may begin a match, so a key has a list of partial matches, oldest first. A partial
// match doesn't hold its rows, but only what the conditions and measures read of them. The rules
// are Flink's: a greedy variable gives no row back, the first way to complete from a row is that
// row's match, and a match is emitted once no partial match is older.
package pattern

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/operator/ordered"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// Spec is a pattern. Its rows are the shape's Keys, and then the Readings of a match that Emitted lists.
type Spec struct {
	Order     ordered.Order // begins with a time
	Variables []Variable
	Readings  []Reading
	Emitted   []int
	Skip      Skip
	// Within is how many microseconds after its first row a match can no longer take any, or 0.
	Within int64
	// ReminderFlag is the position of a value that is NULL in all input rows, if there is a Within.
	// It is TRUE in the rows by which the operator tells itself that time has passed.
	ReminderFlag int
}

// Variable is a pattern variable with its quantifier.
type Variable struct {
	Name     string
	Min, Max int64
	// Greedy is set if a row that meets the condition can't go to a later variable.
	Greedy bool
	// Reluctant is set if, of two ways to match the same rows, that with fewer here is preferred.
	Reluctant bool
	// Condition is over the Readings, with the row in hand counted as this variable's. It may be nil.
	Condition *expr.Expr
}

// The functions of a Reading that are no aggregates.
const (
	First = "FIRST"
	Last  = "LAST"
)

// AllRows is the Variable of a Reading of the whole match.
const AllRows = -1

// Reading is something that is read of a variable's rows: an aggregate, or a value of the row that
// is Offset rows from the First or the Last.
type Reading struct {
	aggregate.Call
	Variable int
	Offset   int
}

// Skip is the AFTER MATCH SKIP: where the next match may begin.
type Skip struct {
	To       SkipTarget
	Variable int
}

// SkipTarget is a kind of Skip.
type SkipTarget uint8

// The kinds of Skip. The last two have a Variable.
const (
	ToNextRow SkipTarget = iota
	PastLastRow
	ToFirst
	ToLast
)

// Kind implements operator.Spec.
func (Spec) Kind(*operator.Shape) string { return "MATCH_RECOGNIZE" }

// Columns implements operator.Spec.
func (s Spec) Columns(shape *operator.Shape) []value.Field {
	return slices.Concat(shape.Keys, s.resultFields())
}

func (s Spec) resultFields() (fields []value.Field) {
	for _, i := range s.Emitted {
		fields = append(fields, value.Field{Name: s.Readings[i].Name, Type: s.Readings[i].Type})
	}
	return fields
}

// New implements operator.Spec.
func (s Spec) New(env *operator.Env) operator.Operator {
	compiled := compile(s, env.Values)
	return ordered.New(env, ordered.Program{
		Order: s.Order, Results: s.resultFields(), Checkpoint: compiled.columns, EmitsEarlierRows: true,
		NewMachine: func(_ *ordered.History, out *ordered.Output) ordered.Machine {
			return &machine{
				program: compiled, out: out, env: expr.Env{Zone: env.Zone}, packer: operator.NewPacker(compiled.columns),
				readings: make([]value.Value, len(s.Readings)),
			}
		},
	})
}
