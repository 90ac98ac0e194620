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
	buffersPerLane = 2 // one is parsed while the other fills
	// A chunk is kept small enough to be still in the cache when it is decoded.
	chunkRecords  = 1024
	chunkInflated = 256 << 10
)

// delivery is a fetch reply on its way to a lane, or an error that ends reading.
type delivery struct {
	buffer []byte // to be freed afterwards, if not nil
	parts  []slice
	err    error
	parsed chan struct{} // if not nil, closed once this and all before it are delivered
}

// slice is one partition's part of a reply.
type slice struct {
	partition     source.Partition
	batches       []byte // whole ones only
	from, next    int64  // the offsets to deliver; the batches may reach beyond them
	end           int64
	drained       bool
	committedOnly bool
	aborted       []*sarama.AbortedTransaction
}

// lane turns replies into chunks and delivers them, on one goroutine.
type lane struct {
	deliver    source.Lane
	fetchBytes int
	queue      chan delivery
	free       chan []byte

	chunk    source.Chunk
	headers  []source.Header // of the chunk's records
	inflater inflater
	aborting map[int64]bool // the producers that are within an aborted transaction
}

func makeLane(deliver source.Lane, fetchBytes int) *lane {
	l := &lane{
		deliver: deliver, fetchBytes: fetchBytes,
		queue: make(chan delivery, buffersPerLane), free: make(chan []byte, buffersPerLane),
		chunk: source.Chunk{Records: make([]source.Record, 0, chunkRecords)}, aborting: map[int64]bool{},
	}
	for range buffersPerLane {
		l.free <- []byte{}
	}
	return l
}

// borrow waits for a free buffer. Buffers grow with the replies, and shrink
// again after an outsize batch.
func (l *lane) borrow(ctx context.Context, size int) ([]byte, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case buffer := <-l.free:
		usual := l.fetchBytes + replySlack
		if cap(buffer) < size || cap(buffer) > 2*max(usual, size) {
			buffer = make([]byte, max(size, min(2*size, usual)))
		}
		return buffer[:size], nil
	}
}

func (l *lane) send(ctx context.Context, d delivery) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case l.queue <- d:
		return nil
	}
}

// drain waits until the lane has delivered all that was sent to it.
func (l *lane) drain(ctx context.Context) error {
	parsed := make(chan struct{})
	if err := l.send(ctx, delivery{parsed: parsed}); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-parsed:
		return nil
	}
}

func (l *lane) run(ctx context.Context) error {
	defer l.inflater.close()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case d := <-l.queue:
			if d.err != nil {
				return d.err
			}
			for i := range d.parts {
				if err := l.unpack(ctx, &d.parts[i]); err != nil {
					return err
				}
			}
			if d.buffer != nil {
				l.free <- d.buffer
			}
			if d.parsed != nil {
				close(d.parsed)
			}
			l.inflater.shrink()
		}
	}
}

// unpack delivers a slice as one chunk or more.
func (l *lane) unpack(ctx context.Context, s *slice) error {
	slices.SortFunc(s.aborted, func(a, b *sarama.AbortedTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	clear(l.aborting)
	for rest := s.batches; len(rest) > 0 && s.from < s.next; {
		var b batch
		b, rest = cutBatch(rest)
		if err := l.unpackBatch(ctx, s, b); err != nil {
			return err
		}
	}
	defer l.inflater.keep(0)
	return l.flush(ctx, s, s.next, s.drained)
}

func (l *lane) unpackBatch(ctx context.Context, s *slice, b batch) error {
	if err := b.verify(); err != nil {
		return s.fault(b, err)
	}
	if b.legacy() {
		return l.unpackLegacy(ctx, s, b)
	}
	if l.hidden(s, b) {
		return nil
	}
	data, done := b.records(), true
	if b.codec() != sarama.CompressionNone && len(data) > 0 {
		l.inflater.open(b.codec(), data)
		data, done = nil, false
	}
	for {
		var err error
		if data, err = l.parseRecords(b, data, s.from, s.next); err != nil {
			return s.fault(b, err)
		}
		switch {
		case done && len(data) == 0:
			return nil
		case len(l.chunk.Records) == chunkRecords:
			err = l.flushSoFar(ctx, s)
		case done:
			err = s.fault(b, errMalformed)
		default:
			if err := l.makeRoom(ctx, s, len(data)); err != nil {
				return err
			}
			if data, done, err = l.inflater.next(len(data)); err != nil {
				err = s.fault(b, err)
			}
		}
		if err != nil {
			return err
		}
	}
}

// makeRoom empties the inflater, but for some unread bytes, once it is full. The
// records that lie in it are delivered first.
func (l *lane) makeRoom(ctx context.Context, s *slice, unread int) error {
	if len(l.chunk.Records) > 0 {
		if len(l.inflater.out) < chunkInflated {
			return nil
		}
		if err := l.flushSoFar(ctx, s); err != nil {
			return err
		}
	}
	l.inflater.keep(unread)
	return nil
}

// hidden reports whether a batch is a transaction marker or was aborted. It must
// see a slice's batches in order: a producer's batches are aborted from an offset
// that the broker lists up to that producer's next abort marker.
func (l *lane) hidden(s *slice, b batch) bool {
	for len(s.aborted) > 0 && s.aborted[0].FirstOffset < b.next() {
		l.aborting[s.aborted[0].ProducerID] = true
		s.aborted = s.aborted[1:]
	}
	if b.control() {
		if b.abortMarker() {
			delete(l.aborting, b.producer())
		}
		return true
	}
	return s.committedOnly && b.transactional() && l.aborting[b.producer()]
}

func (s *slice) fault(b batch, err error) error {
	return fmt.Errorf("cannot read %s at offset %d: %w", s.partition, b.offset(), err)
}

// flushSoFar delivers the records gathered so far, of which there must be some.
func (l *lane) flushSoFar(ctx context.Context, s *slice) error {
	return l.flush(ctx, s, l.chunk.Records[len(l.chunk.Records)-1].Offset+1, false)
}

func (l *lane) flush(ctx context.Context, s *slice, next int64, drained bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	records := l.chunk.Records
	l.chunk = source.Chunk{Partition: s.partition, Records: records, Next: next, End: max(s.end, next), Drained: drained}
	err := l.deliver(ctx, &l.chunk)
	l.chunk.Records, l.headers = records[:0], l.headers[:0]
	return err
}
