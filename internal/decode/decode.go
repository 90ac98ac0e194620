// Package decode turns the bytes of a message into rows, reading only the
// columns that the job uses.
package decode

import (
	"context"
	"time"

	"pgweir/internal/source"
	"pgweir/internal/value"
)

// Column is a column that a job reads.
type Column struct {
	value.Field
	Metadata string // the METADATA key, or "" for a field of the message
}

// Schema says what to read from a table's messages.
type Schema struct {
	Physical []value.Field  // every physical column as declared, for formats that go by position
	Columns  []Column       // what to read; column i goes to position i of a row
	Zone     *time.Location // the job's time zone
}

// Fault is a column whose value could not be read. It is NULL in its row.
type Fault struct {
	Row, Column int
	Err         error
}

// Rows collects decoded rows. Their values share the records' bytes and Arena.
type Rows struct {
	Width   int           // values in a row; at least the schema's columns
	Values  []value.Value // the rows, end to end
	Weights []int8        // for each row: 1, or -1 if it takes an earlier row back
	Faults  []Fault
	Arena   *value.Arena
}

// Decoder reads one table's messages. Each goroutine has its own.
type Decoder interface {
	// Decode adds the record's rows to out: usually one, none for a tombstone.
	// If it fails it adds nothing. A *Malformed error is the record's fault;
	// any other stops the job.
	Decode(ctx context.Context, record *source.Record, from source.Partition, out *Rows) error
}

// Malformed reports a message that is not in the table's format.
type Malformed struct {
	Reason string
}

func (m *Malformed) Error() string { return m.Reason }
