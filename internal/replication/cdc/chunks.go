package cdc

import (
	"context"
	"time"

	"pgweir/internal/source"
)

// chunkWriter hands the records that have been buffered to the lane.
type chunkWriter struct {
	recordBuffer
	lane    source.Lane
	chunk   source.Chunk // the last one that was delivered
	sentAt  time.Time
	failure error // the lane's, which ends Read as it is
}

// deliver hands over the records so far, after which reading can resume at next.
func (w *chunkWriter) deliver(ctx context.Context, next, end int64) error {
	w.chunk.Next = next
	w.chunk.End = max(next, end)
	w.chunk.Drained = end <= next
	w.chunk.Unfinished = false
	return w.send(ctx)
}

// deliverPart hands over records that count only together with those to come.
func (w *chunkWriter) deliverPart(ctx context.Context, end int64) error {
	w.chunk.End = max(w.chunk.Next, end)
	w.chunk.Drained = false
	w.chunk.Unfinished = true
	return w.send(ctx)
}

func (w *chunkWriter) send(ctx context.Context) error {
	w.chunk.Records = w.records
	w.failure = w.lane(ctx, &w.chunk)
	w.sentAt = time.Now()
	w.discard()
	return w.failure
}
