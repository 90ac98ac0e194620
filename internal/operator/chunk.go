package operator

import (
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Chunk is a bounded run of changes to a relation: the one thing that operators exchange.
// It belongs to its sender, and lasts for the call that delivers it.
type Chunk struct {
	// Withdrawn lists origins whose rows are all taken back, before the Changes apply. It
	// lets an operator correct a row without knowing what the steps after it made of the
	// row. Only a sink or the keep operator, which remember that, are given any.
	Withdrawn []Origin

	Changes []Change
	Width   int
	Values  []value.Value // a row for each change
	Origins []Origin      // one for each change; empty if the rows come from a source

	keys []byte // the encoded keys, end to end, once an Intake has made them
}

// Change is what is known of a row besides its values.
type Change struct {
	Weight int64 // so many copies of the row are added, or if negative taken back; 0 leaves it out
	Time   int64 // on the wall clock
	// FirstEnd is the first window that the row counts in, or windows.MinTime if it counts in
	// all that hold it. Only allowed-lateness sets it.
	FirstEnd int64
	Order    Order
	keyEnd   int32
}

// Order is a row's place among the events, for FIRST_VALUE and LAST_VALUE.
type Order struct {
	Time, Partition, Offset int64
}

// Origin is what an emitted row was made from: one window of a stage, and the groups in it
// whose keys share a hash. Rows are withdrawn an origin at a time.
type Origin struct {
	Stage int
	windows.Span
	Hash int64

	Key      []byte // of the row's own group
	Replaces bool   // the group had a published row in this window before

	// Cause stands for all of the above in a row from a table of changes: it names the change.
	Cause int32
}

// Row returns the i-th change's row.
func (c *Chunk) Row(i int) []value.Value { return c.Values[i*c.Width:][:c.Width] }

// Key returns the encoded Keys of the i-th input row.
func (c *Chunk) Key(i int) []byte {
	var start int32
	if i > 0 {
		start = c.Changes[i-1].keyEnd
	}
	return c.keys[start:c.Changes[i].keyEnd]
}
