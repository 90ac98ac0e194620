package kafkain

import (
	"context"
	"errors"
	"unsafe"

	"pgweir/internal/source"
)

var errQueueFull = errors.New("the partition's queue is full")

// queue holds the records of one partition that are fetched, and wait for their turn in a merge.
// Of a reply it keeps what its budget allows; the rest is fetched again later.
type queue struct {
	*partitionState
	budget int

	records []source.Record // those from first on are waiting
	first   int
	bytes   []byte // the records' keys, values and headers
	used    int    // of the budget, by the records, also those before first

	// A first record that alone exceeds the budget is deferred: only its timestamp
	// is kept, and it is fetched again once it is due.
	deferred     bool
	deferredTime int64
	due          bool

	settled       int64 // the records before this offset were in Kafka before the round began
	caughtUp      bool  // a reply in this round left nothing to fetch
	deliveredNext int64 // the Next of the last chunk that was delivered
}

func (q *queue) waiting() []source.Record { return q.records[q.first:] }
func (q *queue) hasHead() bool            { return q.first < len(q.records) || q.deferred }

// headTime is the timestamp of the next record, of which there must be one.
func (q *queue) headTime() int64 {
	if q.deferred {
		return q.deferredTime
	}
	return q.records[q.first].Timestamp
}

// position is the offset of the first record that has not been delivered.
func (q *queue) position() int64 {
	if q.first < len(q.records) {
		return q.records[q.first].Offset
	}
	return q.Next
}

func (q *queue) headIsSettled() bool { return q.hasHead() && q.position() < q.settled }

// complete reports whether the partition holds nothing that belongs before another's settled
// records and is not in the queue.
func (q *queue) complete() bool { return q.caughtUp || q.Next >= q.Until }

// wantsMore reports whether the partition is to be fetched in this round.
func (q *queue) wantsMore() bool {
	if q.deferred {
		return q.due
	}
	return q.used < q.budget/2
}

// fill adds a part of a reply, or as much of it as fits.
func (q *queue) fill(ctx context.Context, replies *unpacker, part *replyPart) error {
	q.deferred = false
	err := replies.unpack(ctx, part)
	q.due = q.due && len(q.waiting()) == 0
	if errors.Is(err, errQueueFull) {
		q.fetchLimit = max(q.fetchLimit/2, 1)
		return nil
	}
	if len(part.batches) > 0 {
		q.fetchLimit = min(q.fetchLimit+q.fetchLimit/8+1024, q.budget)
	}
	q.caughtUp = q.Next >= q.end
	return err
}

// add copies records out of the reader's buffer. At one that doesn't fit, it moves the
// position back to that record and returns errQueueFull.
func (q *queue) add(records []source.Record) error {
	for _, record := range records {
		isHead := len(q.records) == 0
		if q.used+footprint(&record) > q.budget && (!isHead || !q.due) {
			q.deferred = isHead
			q.deferredTime = record.Timestamp
			q.Next = record.Offset
			q.drained = false
			return errQueueFull
		}
		q.push(record)
	}
	return nil
}

// push appends a copy of a record.
func (q *queue) push(record source.Record) {
	q.used += footprint(&record)
	record.Key = q.keep(record.Key)
	record.Value = q.keep(record.Value)
	headers := record.Headers
	record.Headers = nil
	for _, header := range headers {
		record.Headers = append(record.Headers, source.Header{Key: q.keep(header.Key), Value: q.keep(header.Value)})
	}
	q.records = append(q.records, record)
}

// compact moves the records of a queue that is running low to the front of its memory. It then
// has room before it is empty, so that one round can fetch for many queues.
func (q *queue) compact() {
	waiting := q.waiting()
	if len(waiting) == 0 || len(waiting) > len(q.records)/4 {
		return
	}
	q.reset()
	for _, record := range waiting {
		q.push(record)
	}
}

// footprint is the memory that a record takes in a queue.
func footprint(record *source.Record) int {
	size := int(unsafe.Sizeof(*record)) + len(record.Key) + len(record.Value)
	for _, header := range record.Headers {
		size += int(unsafe.Sizeof(header)) + len(header.Key) + len(header.Value)
	}
	return size
}

// keep returns a copy of data, which is nil only if data is.
func (q *queue) keep(data []byte) []byte {
	if data == nil {
		return nil
	}
	if q.bytes == nil {
		q.bytes = make([]byte, 0, q.budget)
	}
	start := len(q.bytes)
	q.bytes = append(q.bytes, data...)
	return q.bytes[start:len(q.bytes):len(q.bytes)]
}

// remove drops the first records. An empty queue uses its memory again.
func (q *queue) remove(count int) {
	q.first += count
	if q.first < len(q.records) {
		return
	}
	if q.used > q.budget {
		q.records = nil
		q.bytes = nil
	}
	q.reset()
}

func (q *queue) reset() {
	q.records = q.records[:0]
	q.bytes = q.bytes[:0]
	q.first = 0
	q.used = 0
}
