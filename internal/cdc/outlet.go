package cdc

import (
	"context"
	"time"

	"pgweir/internal/source"
)

// chunkBytes keeps a chunk within the processor's cache.
const chunkBytes = 128 << 10

// outlet gathers events into chunks, and hands those to the lane.
type outlet struct {
	lane    source.Lane
	chunk   source.Chunk // Next and Unfinished are those of the last one delivered
	text    []byte       // of the chunk's records, end to end
	sent    time.Time
	failure error // ends Read as it is
}

// add makes a record of what has been appended to text, and keeps the result.
func (o *outlet) add(text []byte, offset, millis int64) {
	o.chunk.Records = append(o.chunk.Records, source.Record{Offset: offset, Timestamp: millis, Value: text[len(o.text):]})
	o.text = text
}

func (o *outlet) full() bool { return len(o.text) >= chunkBytes }

// deliver hands over the records so far, after which reading can resume at next.
func (o *outlet) deliver(ctx context.Context, next, end int64) error {
	o.chunk.Next, o.chunk.End, o.chunk.Drained, o.chunk.Unfinished = next, max(next, end), end <= next, false
	return o.send(ctx)
}

// deliverPart hands over records that count only together with those to come.
func (o *outlet) deliverPart(ctx context.Context, end int64) error {
	o.chunk.End, o.chunk.Drained, o.chunk.Unfinished = max(o.chunk.Next, end), false, true
	return o.send(ctx)
}

func (o *outlet) send(ctx context.Context) error {
	o.failure, o.sent = o.lane(ctx, &o.chunk), time.Now()
	o.discard()
	return o.failure
}

func (o *outlet) discard() { o.chunk.Records, o.text = o.chunk.Records[:0], o.text[:0] }
