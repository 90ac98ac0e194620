package ingest

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"pgweir/internal/flow"
	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/source"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Encoder appends a sink's row to dst, in the form that the sink stores. With
// remove, only the key is needed. It belongs to one goroutine. Its error is the
// row's fault, unless it is an *Blocked.
type Encoder func(ctx context.Context, env *expr.Env, dst pgwire.Tuple, row []value.Value, remove bool) (pgwire.Tuple, error)

// Blocked is an Encoder's error that no other row would escape.
type Blocked struct{ Err error }

func (b *Blocked) Error() string { return b.Err.Error() }
func (b *Blocked) Unwrap() error { return b.Err }

// Wiring is a job together with what it needs to know of the database.
type Wiring struct {
	Job        *plan.Job
	Operators  []operator.Operator // for each stage; only NewBuffer is called
	Tables     flow.Tables
	NewEncoder func(*plan.Sink) Encoder
	Log        *slog.Logger
}

// Progress is what the last commit left of a stage's time.
type Progress struct {
	Watermark int64
	Expired   windows.Spans
	// NextEnd is the end of the first session that is still open.
	NextEnd int64
}

// Collector owns the batch that is filling.
type Collector struct {
	Wiring
	// Ends, if it is set before reading starts, is where to stop in each
	// partition. Sources that are read for ever are left out.
	Ends map[Place]int64
	// Final is set if no source is left out of Ends, so that the job ends there.
	Final bool

	mutex    sync.Mutex
	filling  *Batch
	cut      *Batch // the one that is committing
	spent    *Batch // the one before, whose memory for copied rows is used again
	cursors  []*cursor
	places   map[Place]*cursor
	progress []Progress
	pace     pace
	holding  bool          // a cut is due as soon as no cursor is unfinished
	inFlight int           // the bytes of the batch that is committing
	room     chan struct{} // closed when memory is freed
	changed  chan struct{} // wakes Next
}

// cursor is a Cursor with what only this process needs to know.
type cursor struct {
	Cursor
	unfinished bool
	reached    int64     // the watermark, counting unfinished chunks
	heard      time.Time // the last record
	drained    time.Time // the last time there was nothing left to read
	seenEnd    int64     // the records before this offset were in the partition at seenAt
	seenAt     time.Time
}

// arrival returns a time by which all of a chunk's records were in their partition. It
// stays the same through a backlog, whose records can then share reads of lookup tables.
func (c *cursor) arrival(chunk *source.Chunk) time.Time {
	if n := len(chunk.Records); n > 0 && chunk.Records[n-1].Offset >= c.seenEnd {
		c.seenEnd = chunk.End
		c.seenAt = time.Now()
	}
	return c.seenAt
}

func (c *cursor) behind() bool { return c.Next < c.End || c.unfinished }

// NewCollector starts collecting from committed cursors.
func NewCollector(wiring Wiring, cursors []Cursor, progress []Progress) *Collector {
	c := &Collector{
		Wiring: wiring, places: map[Place]*cursor{}, progress: progress,
		room: make(chan struct{}), changed: make(chan struct{}, 1),
	}
	now := time.Now()
	for _, committed := range cursors {
		committed.From = committed.Next
		own := &cursor{Cursor: committed, reached: committed.Watermark, heard: now}
		c.cursors = append(c.cursors, own)
		c.places[committed.Place] = own
	}
	c.filling = c.newBatch()
	c.pace = newPace(wiring.Job, c.cursors, now)
	// A run that begins at its end has no records to wait for.
	c.pace.ended = len(cursors) > 0 && !slices.ContainsFunc(c.cursors, func(own *cursor) bool { return !c.ended(own) })
	return c
}

func (c *Collector) newBatch() *Batch {
	b := &Batch{Copies: make([]Copies, len(c.Job.Inserts)), ByInsert: make([]Counts, len(c.Job.Inserts))}
	b.limits = limitsOf(c.Job)
	b.BySource = map[string]int64{}
	b.ByStage = map[int]int64{}
	b.laterSlices = map[int]map[int64]bool{}
	if old := c.spent; old != nil {
		c.spent = nil
		b.store = old.store
		b.store.Reset()
		for i, copies := range old.Copies {
			b.Copies[i] = Copies{copies.Writes[:0], copies.Records[:0], copies.Serials[:0]}
		}
	}
	for _, op := range c.Operators {
		b.Buffers = append(b.Buffers, op.NewBuffer())
	}
	return b
}

// Next waits until a commit is due or ctx ends, and then cuts the batch. There
// is a batch, perhaps an empty one, about every second at least.
func (c *Collector) Next(ctx context.Context) *Batch {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		c.mutex.Lock()
		wait := c.pace.wait(c.filling, c.backlog(), time.Now())
		c.holding = c.holding || wait <= 0
		if c.holding {
			wait = 0
			if c.unfinished() && !full(c.filling, 0) {
				wait = quiet
			}
		}
		c.mutex.Unlock()
		if wait <= 0 || ctx.Err() != nil {
			return c.Cut()
		}
		timer.Reset(wait)
		select {
		case <-ctx.Done():
		case <-c.changed:
		case <-timer.C:
		}
	}
}

func (c *Collector) backlog() bool {
	for _, cursor := range c.cursors {
		if cursor.behind() && !c.ended(cursor) {
			return true
		}
	}
	return false
}

func (c *Collector) unfinished() bool {
	return slices.ContainsFunc(c.cursors, func(cursor *cursor) bool { return cursor.unfinished })
}

func (c *Collector) ended(cursor *cursor) bool {
	end, bounded := c.Ends[cursor.Place]
	return bounded && cursor.Next >= end && !cursor.unfinished
}

// Cut takes the batch that was filling, and starts the next.
func (c *Collector) Cut() *Batch {
	const lately = 5 * time.Second
	c.mutex.Lock()
	defer c.mutex.Unlock()
	b := c.filling
	b.Cut = time.Now()
	b.CaughtUp = len(c.cursors) > 0
	b.Unfinished = c.unfinished()
	if c.Final {
		b.Ends = c.Ends
	}
	for _, cursor := range c.cursors {
		b.Cursors = append(b.Cursors, cursor.Cursor)
		b.CaughtUp = b.CaughtUp && b.Cut.Sub(cursor.drained) < lately
		cursor.From = cursor.Next
	}
	c.cut = b
	c.filling = c.newBatch()
	c.inFlight = b.Bytes()
	c.holding = b.Unfinished
	c.pace.cut(b)
	c.makeRoom()
	return b
}

// Committed ends the life of the last batch, and takes note of where it left time.
func (c *Collector) Committed(progress []Progress) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.spent = &Batch{Copies: c.cut.Copies, store: c.cut.store}
	c.cut = nil
	c.progress = progress
	if full(c.filling, c.inFlight) {
		c.pace.resumed(time.Now())
	}
	c.inFlight = 0
	c.pace.committed(progress)
	c.makeRoom()
}

func (c *Collector) makeRoom() {
	close(c.room)
	c.room = make(chan struct{})
}

// lock takes the mutex once the batch has room for more.
func (c *Collector) lock(ctx context.Context) error {
	for {
		c.mutex.Lock()
		if !full(c.filling, c.inFlight) && (!c.holding || c.unfinished()) {
			return nil
		}
		room := c.room
		c.mutex.Unlock()
		c.wake()
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-room:
		}
	}
}

func (c *Collector) wake() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// finish moves a cursor to the end of a chunk whose records are all folded.
func (c *Collector) finish(cursor *cursor, chunk *source.Chunk, until int64) {
	now := time.Now()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	before := cursor.Cursor
	if len(chunk.Records) > 0 {
		cursor.heard = now
	}
	cursor.End = chunk.End
	cursor.unfinished = chunk.Unfinished
	if !chunk.Unfinished {
		cursor.Next = max(cursor.Next, min(chunk.Next, until))
		cursor.Watermark = cursor.reached
	}
	if chunk.Drained {
		cursor.drained = now
	}
	timeout := c.Job.Settings.IdleTimeout
	cursor.Idle = chunk.Drained && timeout > 0 && now.Sub(cursor.heard) >= timeout || c.ended(cursor) && !c.Final
	if cursor.Cursor != before || len(chunk.Records) > 0 || c.holding {
		c.pace.moved(c.ended(cursor))
		c.wake()
	}
}
