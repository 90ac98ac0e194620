package kafkain

import (
	"context"

	"pgweir/internal/source"
)

const buffersPerLane = 2 // one is parsed while the other fills

// delivery is a fetch reply on its way to a lane, or an error that ends reading.
type delivery struct {
	buffer []byte // to be freed afterwards, if not nil
	parts  []replyPart
	err    error
	parsed chan struct{} // if not nil, closed once this and all before it are delivered
}

// lane is one reading goroutine. It lends buffers to its fetchers, and unpacks the replies
// that they fill them with.
type lane struct {
	*unpacker
	fetchBytes int // the most to ask for in one fetch
	queue      chan delivery
	free       chan []byte // the buffers that are not lent
}

func makeLane(deliver source.Lane, fetchBytes int) *lane {
	l := &lane{
		unpacker:   newUnpacker(deliver),
		fetchBytes: fetchBytes,
		queue:      make(chan delivery, buffersPerLane),
		free:       make(chan []byte, buffersPerLane),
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
