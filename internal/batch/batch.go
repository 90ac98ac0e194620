// Package batch turns records into the next commit. Lanes decode and evaluate in
// parallel, give each record one outcome in each INSERT, and fold it into the
// batch that is filling while the one before commits.
package batch

import (
	"time"

	"pgweir/internal/groups"
	"pgweir/internal/pgwire"
	"pgweir/internal/source"
)

// Batch is the effect of the records between two sets of offsets.
type Batch struct {
	Cursors  []Cursor           // every partition that this process reads
	Partials []*groups.Partials // for each stage
	Copies   []Copies           // for each INSERT
	Letters  []Letter
	Counts   Counts
	Filled   []Column // columns that had their first value
	Cut      time.Time

	// Unfinished is set if a cursor stands where reading can't resume, so the
	// transaction must stay open for the next batch.
	Unfinished bool
	// CaughtUp is set if every cursor has lately been at its partition's end.
	CaughtUp bool
	// Ends, if set, is where the job ends. Once all its partitions are there,
	// whoever reads them, every open window is published.
	Ends map[Place]int64
	// Replayed lists the dead letters that the batch has taken in again.
	Replayed []int64
	// Retry asks for the refused rows to be tried again.
	Retry bool

	store pgwire.Store
	bytes int // besides the store and the partials
}

// Place is a partition as one source table reads it.
type Place struct {
	Source string
	source.Partition
}

// Cursor is how far a partition has been read.
type Cursor struct {
	Place
	TopicID   string
	From      int64 // the offset that was committed before this batch
	Next      int64
	End       int64 // the partition's end, when it was last seen
	Watermark int64
	Idle      bool
}

// Column is a column of a source table.
type Column struct {
	Source, Name string
}

// Counts are numbers of outcomes. A record has one in each INSERT that reads it.
type Counts struct {
	Records  int64 // read, once each
	Counted  int64
	Filtered int64
	Late     int64
	Rejected int64
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Records += other.Records
	c.Counted += other.Counted
	c.Filtered += other.Filtered
	c.Late += other.Late
	c.Rejected += other.Rejected
}

// Origin is a record and where it came from.
type Origin struct {
	*Place
	source.Record
	// Part is 0, except in a stream of changes, where the rows before and after
	// an update are parts 1 and 2. Each has its own outcome: a row that was never
	// counted must not be taken back, and its successor must still count.
	Part int32
}

// Letter is a record that an INSERT set aside.
type Letter struct {
	Origin
	Insert string
	Reason string
	Late   bool // it came too late; otherwise it is bad
}

// Copies is what an INSERT without aggregation writes. It keeps the records too,
// since one whose row Postgres refuses becomes a dead letter.
type Copies struct {
	Writes  []Write
	Origins []Origin
}

// Write is a row to put in a sink, or whose key to remove from it.
type Write struct {
	Tuple  pgwire.Tuple
	Remove bool
	Unit   int32 // writes of one unit stand together, and succeed or fail together
}

// Bytes is about how much memory the batch holds.
func (b *Batch) Bytes() int {
	bytes := b.copiedBytes()
	for _, partials := range b.Partials {
		bytes += partials.Bytes
	}
	return bytes
}

// copiedBytes is the memory that doesn't shrink by waiting for more records.
func (b *Batch) copiedBytes() int { return b.bytes + b.store.Bytes }

// keep copies a record out of the reader's buffer.
func (b *Batch) keep(origin Origin) Origin {
	const overhead = 250 // an Origin and a Write, in slices that grow
	b.bytes += overhead
	keep := func(bytes []byte) []byte {
		if bytes == nil {
			return nil
		}
		return b.store.Keep(bytes)
	}
	headers := origin.Headers
	origin.Key, origin.Value, origin.Headers = keep(origin.Key), keep(origin.Value), nil
	for _, header := range headers {
		origin.Headers = append(origin.Headers, source.Header{Key: keep(header.Key), Value: keep(header.Value)})
		b.bytes += overhead / 4
	}
	return origin
}
