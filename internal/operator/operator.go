// Package operator is the contract between the operators, which keep state and compute
// results from it, and everything around them. Each operator is a package below this one.
//
// An operator takes chunks of weighted rows, keeps what it needs in a Store, and gives
// the changes of its result to an Emitter. It holds nothing from one commit to the next
// but what is in the Store and its Timeline, and runs no SQL.
package operator

import (
	"errors"
	"time"

	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Spec is an operator as the planner describes it.
type Spec interface {
	// Kind names the operator for people, as in "TUMBLE" or "Top-N".
	Kind(shape *Shape) string
	// Columns lists the columns of the rows that the operator emits.
	Columns(shape *Shape) []value.Field
	// New returns the operator. It must not use the Store or the Emitter yet: both are
	// nil when only the tables are wanted.
	New(env *Env) Operator
}

// Env is what an operator works with. It stays the same for the operator's life.
type Env struct {
	*Shape
	Store    Store
	Timeline *Timeline
	Out      *Emitter
	// InheritsRows is set if the job has read a table of changes since stored format 1.
	InheritsRows bool
	// PacksDistinct is set unless the job began with a stored row for each DISTINCT value.
	PacksDistinct bool
}

// ErrInheritedRows reports a change to rows that are counted but not stored, which doesn't say
// what those were: a truncation, or a change without its whole row before.
var ErrInheritedRows = errors.New("the job began before pgweir stored the rows that it counts, so it can't take back a TRUNCATE, " +
	"a new snapshot, or a change that was made without REPLICA IDENTITY FULL")

// Operator is one stateful step of a job. Only the goroutine that commits calls it, inside
// the job's transaction, and it flushes Env.Out after each call. After an error the
// operator is not used again.
type Operator interface {
	// Tables declares the operator's state. The first table is the one that status shows.
	Tables() []*Table

	// NewBuffer returns an empty buffer. It may be called from any goroutine.
	NewBuffer() Buffer

	// Apply stores a buffer's changes, corrects the published rows that they affect, and
	// publishes the rows that are due now. The buffer is spent afterwards. A commit calls
	// Apply with a nil time whenever a buffer fills, and ends with one call that has a time.
	Apply(changes Buffer, now *Time) error

	// Expire deletes a bounded amount of the state that is past use.
	Expire(horizon Horizon) (Expiry, error)

	// Feeding returns the times of the input rows that would change an emitted row whose
	// time is in the spans. Once a later operator has expired those, these must be refused.
	Feeding(spans []windows.Span) ([]windows.Span, error)

	// Republish withdraws and emits again every published row that still has its state.
	Republish() error

	// Retry does the same for some origins, whose rows were refused. They have no Key.
	Retry(origins []Origin) error
}

// Buffer holds an operator's input in memory, folded as far as it can be, until Apply. A
// buffer fills while the operator applies the one before, so it must not use the Env.
type Buffer interface {
	// Add takes in a chunk. It copies what it keeps, and skips changes of weight 0.
	Add(chunk *Chunk)

	// Bytes is about how much memory the buffer takes, with what applying it will.
	Bytes() int

	// Admitted reports whether every change would still count as it was judged to, under
	// a rule and a watermark that may have moved on since.
	Admitted(rule *windows.Lateness, watermark int64) bool

	// Split counts the entries in windows that end by a time, which few further events
	// will touch, and the others. A large batch is best committed when most are closed.
	Split(closed int64) (before, after int)
}

// Horizon says which state is past use: that of the windows which end by Passed, and
// which no change has touched for Untouched.
type Horizon struct {
	Passed    int64
	Untouched time.Duration
	Limit     int // the most rows to delete from a table
}

// Expiry says what one call of Expire has given up.
type Expiry struct {
	Times []windows.Span // input rows at these times can't count any more
	Ends  []windows.Span // the windows that end in these spans are final
	More  bool           // the limit left some rows for the next call
}

// Upgrader is an Operator whose state was laid out otherwise in stored format 1.
type Upgrader interface {
	// OldTables lists the tables of format 1 that the new ones replace. They are set
	// aside before the new tables are made, and dropped after Upgrade.
	OldTables() []*Table
	// Upgrade fills the new tables. It changes no result.
	Upgrade() error
}

// Replayer is an Operator that holds all its output, from which the state of the operator
// after it can be made anew.
type Replayer interface {
	// Replay emits every row again, with a weight of 1.
	Replay() error
}
