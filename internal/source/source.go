// Package source is the boundary between the engine and what it reads: logs of
// records in numbered partitions. Kafka topics are such logs, and so is a
// Postgres table's change stream.
package source

import (
	"context"
	"errors"
	"fmt"
)

// Partition is one ordered log.
type Partition struct {
	Topic  string
	Number int32
}

func (p Partition) String() string { return fmt.Sprintf("%s partition %d", p.Topic, p.Number) }

// Extent is what a partition holds at one moment.
type Extent struct {
	Partition
	TopicID string // changes when the topic is recreated; empty if the broker has no ids
	Start   int64  // the first offset still held
	End     int64  // the offset after the last committed record
}

// Header is a record header.
type Header struct {
	Key, Value []byte
}

// Record is one message. Its bytes belong to the reader: copy what outlives
// the call that delivered it.
type Record struct {
	Offset     int64
	Timestamp  int64 // epoch milliseconds; negative if the record has none
	Key, Value []byte
	Headers    []Header
}

// Chunk is the next run of committed records of one partition. A chunk without
// records reports progress over markers and gaps, or that the partition is
// still read to its end.
type Chunk struct {
	Partition
	Records []Record
	Next    int64 // the offset to read after this chunk
	End     int64 // the partition's end, as of this read
	// Drained is set if nothing is left to read, not even an open transaction.
	Drained bool
	// Unfinished is set if reading cannot resume from Next. The chunk then
	// commits only together with those that follow, up to a finished one.
	Unfinished bool
}

// StartMode says where a job's first run begins.
type StartMode int

// The startup modes.
const (
	FromGroup StartMode = iota // the group's offsets, else the fallback
	FromEarliest
	FromLatest
	FromTimestamp
	FromOffsets
)

// Bound is a place in every partition of some topics: where to start, or stop.
type Bound struct {
	Mode      StartMode
	Group     string              // FromGroup; may be empty
	OrLatest  bool                // FromGroup: the fallback is the end, not the beginning
	Timestamp int64               // FromTimestamp, in epoch milliseconds
	Offsets   map[Partition]int64 // FromOffsets; other partitions are as for FromGroup
	// Opening marks a place to start. All that is in a topic which had to be waited
	// for came after the job's start, so there the latest offset is the earliest.
	Opening bool
}

// Position is where to read one partition.
type Position struct {
	Partition
	TopicID string // as stored; reading stops with ErrRecreated if it differs
	Next    int64
	Until   int64 // no record at or past this offset is delivered; NoLimit for none
	// Landmark is a record that was read earlier. Reading stops if the log has another in its place.
	Landmark Landmark
	// InStep partitions all go to one lane, merged by their records' timestamps.
	InStep bool
}

// NoLimit is the Until of a partition that is read for ever.
const NoLimit = 1<<63 - 1

// Lane takes the chunks of some partitions, in order and one at a time. It may
// block to slow the reader down.
type Lane func(context.Context, *Chunk) error

// Member names one process among those that share a job's partitions.
type Member struct {
	Group string
	ID    string // a process that reuses a dead one's id takes its place at once
	// InStep lists the topics that are read in step. One member gets all their partitions.
	InStep []string
	// InStepPatterns select further topics that are read in step.
	InStepPatterns Patterns
}

// Reader is a set of topics in one system. Its methods wait out outages, so an
// error other than the context's needs a person, or is one of those below.
type Reader interface {
	// Extents lists every partition. It waits for topics that don't exist yet.
	Extents(ctx context.Context) ([]Extent, error)
	// Resolve turns a bound into an offset for every partition of the topics, or with none
	// named, of all the reader's.
	Resolve(ctx context.Context, topics []string, bound Bound) (map[Partition]int64, error)
	// Share calls own with this member's partitions, again after each change,
	// until ctx ends or own returns an error. It cancels own's context when
	// the partitions are taken away and waits for it to return. If own returns
	// nil unasked, the member asks the group again.
	Share(ctx context.Context, member Member, own func(context.Context, []Partition) error) error
	// Read delivers chunks until ctx ends or a lane fails. It calls newLane once
	// for each goroutine that delivers. Every reachable partition gets a chunk
	// about once a second at least.
	Read(ctx context.Context, from []Position, newLane func() Lane) error
	// Committed reports offsets that are durable in Postgres. It doesn't block.
	Committed(next map[Partition]int64)
	// Waiting says in a sentence what the reader is waiting for, or returns "".
	Waiting() string
	// Close leaves the group and releases all connections.
	Close() error
}

var (
	// ErrRecreated means that a topic is no longer the one whose offsets are stored.
	ErrRecreated = errors.New("the topic was recreated")
	// ErrDisplaced means that another process has joined with this member's id.
	ErrDisplaced = errors.New("another process took this one's place in the group")
	// ErrWithdrawn, as the cause that ends Share's context, has the member hand its
	// partitions to the others at once. Share may be called again afterwards.
	ErrWithdrawn = errors.New("this process has stepped aside")
	// ErrInterrupted means that Read lost its connection between unfinished chunks,
	// and has to start again from what is committed.
	ErrInterrupted = errors.New("reading was interrupted")
)

// GapError reports records that were deleted before they were read.
type GapError struct {
	Partition
	From, To int64 // the first missing offset, and the first that is still held
}

func (e *GapError) Error() string {
	return fmt.Sprintf("offsets %d-%d of %s were deleted before the job read them", e.From, e.To-1, e.Partition)
}
