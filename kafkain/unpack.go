package kafkain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/IBM/sarama"

	"pgweir/internal/source"
)

const (
	// A chunk is kept small enough to be still in the cache when it is decoded.
	chunkRecords  = 1024
	chunkInflated = 256 << 10
)

// replyPart is one partition's part of a reply.
type replyPart struct {
	partition     source.Partition
	batches       []byte // whole ones only
	from, next    int64  // the offsets to deliver; the batches may reach beyond them
	end           int64
	drained       bool
	committedOnly bool
	aborted       []*sarama.AbortedTransaction
}

// unpacker turns the parts of replies into chunks of records, and delivers each chunk.
type unpacker struct {
	deliver  source.Lane
	chunk    source.Chunk
	headers  []source.Header // of the chunk's records
	inflater inflater
	aborting map[int64]bool // the producers that are within an aborted transaction
}

func newUnpacker(deliver source.Lane) *unpacker {
	return &unpacker{
		deliver:  deliver,
		chunk:    source.Chunk{Records: make([]source.Record, 0, chunkRecords)},
		aborting: map[int64]bool{},
	}
}

// unpack delivers a part of a reply as one chunk or more.
func (u *unpacker) unpack(ctx context.Context, part *replyPart) error {
	slices.SortFunc(part.aborted, func(a, b *sarama.AbortedTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	clear(u.aborting)
	for rest := part.batches; len(rest) > 0 && part.from < part.next; {
		var b batch
		b, rest = cutBatch(rest)
		if err := u.unpackBatch(ctx, part, b); err != nil {
			return err
		}
	}
	defer u.inflater.keep(0)
	return u.flush(ctx, part, part.next, part.drained)
}

func (u *unpacker) unpackBatch(ctx context.Context, part *replyPart, b batch) error {
	if err := b.verify(); err != nil {
		return part.fault(b, err)
	}
	if b.legacy() {
		return u.unpackLegacy(ctx, part, b)
	}
	if u.isHidden(part, b) {
		return nil
	}
	data := b.records()
	done := true
	if b.codec() != sarama.CompressionNone && len(data) > 0 {
		u.inflater.open(b.codec(), data)
		data = nil
		done = false
	}
	for {
		var err error
		data, err = u.parseRecords(b, data, part.from, part.next)
		if err != nil {
			return part.fault(b, err)
		}
		switch {
		case done && len(data) == 0:
			return nil
		case len(u.chunk.Records) == chunkRecords:
			err = u.flushSoFar(ctx, part)
		case done:
			err = part.fault(b, errMalformed)
		default:
			if err := u.makeRoom(ctx, part, len(data)); err != nil {
				return err
			}
			data, done, err = u.inflater.next(len(data))
			if err != nil {
				err = part.fault(b, err)
			}
		}
		if err != nil {
			return err
		}
	}
}

// makeRoom empties the inflater, but for some unread bytes, once it is full. The
// records that lie in it are delivered first.
func (u *unpacker) makeRoom(ctx context.Context, part *replyPart, unread int) error {
	if len(u.chunk.Records) > 0 {
		if len(u.inflater.out) < chunkInflated {
			return nil
		}
		if err := u.flushSoFar(ctx, part); err != nil {
			return err
		}
	}
	u.inflater.keep(unread)
	return nil
}

// isHidden reports whether a batch is a transaction marker or was aborted. It must
// see a part's batches in order: a producer's batches are aborted from an offset
// that the broker lists up to that producer's next abort marker.
func (u *unpacker) isHidden(part *replyPart, b batch) bool {
	for len(part.aborted) > 0 && part.aborted[0].FirstOffset < b.next() {
		u.aborting[part.aborted[0].ProducerID] = true
		part.aborted = part.aborted[1:]
	}
	if b.control() {
		if b.abortMarker() {
			delete(u.aborting, b.producer())
		}
		return true
	}
	return part.committedOnly && b.transactional() && u.aborting[b.producer()]
}

func (part *replyPart) fault(b batch, err error) error {
	return fmt.Errorf("cannot read %s at offset %d: %w", part.partition, b.offset(), err)
}

// flushSoFar delivers the records gathered so far, of which there must be some.
func (u *unpacker) flushSoFar(ctx context.Context, part *replyPart) error {
	return u.flush(ctx, part, u.chunk.Records[len(u.chunk.Records)-1].Offset+1, false)
}

func (u *unpacker) flush(ctx context.Context, part *replyPart, next int64, drained bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	records := u.chunk.Records
	u.chunk = source.Chunk{Partition: part.partition, Records: records, Next: next, End: max(part.end, next), Drained: drained}
	err := u.deliver(ctx, &u.chunk)
	u.chunk.Records = records[:0]
	u.headers = u.headers[:0]
	return err
}
