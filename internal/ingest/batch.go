// Package ingest turns records into the next commit. Lanes decode and evaluate in
// parallel, give each record one outcome in each INSERT, and fold it into the
// batch that is filling while the one before commits.
package ingest

import (
	"time"

	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/source"
)

// Batch is the effect of the records between two sets of offsets.
type Batch struct {
	Cursors  []Cursor          // every partition that this process reads
	Buffers  []operator.Buffer // for each stage
	Copies   []Copies          // for each INSERT
	Letters  []Letter
	Causes   []Cause // by the numbers that the table operator knows them by
	Counts   Counts
	ByInsert []Counts         // the outcomes in each of the job's INSERTs
	BySource map[string]int64 // the records read, by table
	ByStage  map[int]int64    // the rows put in the Buffers, by the stage's number
	Columns  ColumnUse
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

	// laterSlices holds, for a stage that is a plan.LaterWindow, the slices that the batch will change.
	laterSlices map[int]map[int64]bool

	store pgwire.Store
	bytes int // besides the store and the buffers

	limits limits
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
	Landmark  source.Landmark // the last record before Next
}

// Counts are numbers of outcomes. A record has one in each INSERT that reads it.
type Counts struct {
	Records  int64 // read, once each
	Counted  int64
	Filtered int64
	Late     int64
	Rejected int64
	// Overdue is how many of Counted came after the watermark had closed their window.
	Overdue int64
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Records += other.Records
	c.Counted += other.Counted
	c.Filtered += other.Filtered
	c.Late += other.Late
	c.Rejected += other.Rejected
	c.Overdue += other.Overdue
}

// Bytes is about how much memory the batch holds.
func (b *Batch) Bytes() int {
	bytes := b.copiedBytes()
	for _, buffer := range b.Buffers {
		bytes += buffer.Bytes()
	}
	return bytes
}

// copiedBytes is the memory that doesn't shrink by waiting for more records.
func (b *Batch) copiedBytes() int { return b.bytes + b.store.Bytes }

// keep copies a record out of the reader's buffer.
func (b *Batch) keep(placed Placed) Placed {
	const overhead = 250 // a Placed and a Write, in slices that grow
	b.bytes += overhead
	keep := func(bytes []byte) []byte {
		if bytes == nil {
			return nil
		}
		return b.store.Keep(bytes)
	}
	headers := placed.Headers
	placed.Key = keep(placed.Key)
	placed.Value = keep(placed.Value)
	placed.Headers = nil
	for _, header := range headers {
		placed.Headers = append(placed.Headers, source.Header{Key: keep(header.Key), Value: keep(header.Value)})
		b.bytes += overhead / 4
	}
	return placed
}
