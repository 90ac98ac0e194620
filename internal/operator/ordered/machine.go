// Package ordered runs a computation over each key's rows in their order, and corrects its
// result when a row comes late or is taken back. OVER, the temporal join and MATCH_RECOGNIZE
// are such computations: each supplies a [Machine], and this package does the rest.
//
// Rows wait in one table until the watermark passes them (waiting.go). They are then given to
// their key's machine, and stored in pages. A page holds some rows of one key, and a checkpoint
// of the machine as it stood after the last of them (pages.go).
//
// Rows in order need only the key's last checkpoint. For a late row, two machines start from the
// checkpoint before it: one reads the rows as they were, the other as they are, and what differs
// between their outputs is emitted. They stop at the first page whose checkpoint comes out as
// it was (replay.go).
package ordered

import (
	"math"

	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// Row is an input row without its key.
type Row struct {
	// Position is a number that rises with the first item of the order. If that is a time or an
	// integer, in ascending order, it is the value itself.
	Position int64
	Values   []value.Value // the shape's Values; they never change, so a machine may keep them
}

// Never is later than every position.
const Never = math.MaxInt64

// Program is what an operator adds to this package.
type Program struct {
	Order Order
	// Results lists the columns that the machine emits. The shape's Keys are put before them.
	Results []value.Field
	// Checkpoint lists the columns that store a machine. Each name must be operator.Reserved.
	Checkpoint []operator.Column
	// Cached counts the last columns of Checkpoint, which only repeat what the rows from
	// Needs.From on would tell. Two machines that differ in no other column act alike.
	Cached int
	// EmitsEarlierRows is set if a row can change a result that has an earlier time.
	EmitsEarlierRows bool

	NewMachine func(history *History, out *Output) Machine
}

// Machine computes the results of one key at a time. From the same checkpoint and rows it must
// emit the same, since that is how a published row is taken back.
type Machine interface {
	// Load puts the machine in the state that Save gave, or at a key's start if that is nil.
	Load(checkpoint []value.Value)
	// Step takes in all the key's rows at the next position, in their order.
	Step(rows []Row)
	// Save appends the checkpoint's columns to dst. They last until the next call of any method.
	Save(dst []value.Value) ([]value.Value, error)
	// Needs says what the machine depends on, given the position of its last Step.
	Needs(last int64) Needs
}

// Needs is what retention must leave of a key.
type Needs struct {
	// From is the position of the first row that the machine may yet read from its History,
	// or Never.
	From int64
	// Until is the last position at which a further row would be treated otherwise than as the
	// key's first, or Never.
	Until int64
}

// Finisher is a Machine with results that hold only while no further row comes.
type Finisher interface {
	// Finish emits those results. It leaves the machine as it is.
	Finish()
}

// Timer is a Machine with results that wait for time to pass.
type Timer interface {
	// Reminder returns a row that the machine is to be given when the watermark passes it, or nil.
	Reminder() []value.Value
}

// Shift adds a distance to a position, and stops at the ends of all positions.
func Shift(position, distance int64) int64 {
	switch {
	case distance > 0 && position > math.MaxInt64-distance:
		return math.MaxInt64
	case distance < 0 && position < math.MinInt64-distance:
		return math.MinInt64
	default:
		return position + distance
	}
}
