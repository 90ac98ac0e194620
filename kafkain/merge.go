package kafkain

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"pgweir/internal/source"
)

const (
	// queueBytes is the budget of all queues together, and maxQueueBytes of one.
	queueBytes    = 16 << 20
	maxQueueBytes = 1 << 20
	// idleRound is how long a round over several brokers takes while none has records.
	idleRound = 200 * time.Millisecond
)

// merger reads partitions in step: it delivers their records to one lane, always the
// one with the earliest timestamp among the partitions' next records.
//
// It works in rounds, on one goroutine. A round fetches for the queues that have room,
// and then delivers until it would need a record that has not been fetched. An idle
// partition holds nothing up: once it was found empty, every record that was in Kafka
// before that, and so is settled, may go ahead of whatever it gets later.
type merger struct {
	reader   *Reader
	deliver  source.Lane
	queues   []*queue
	queueOf  map[source.Partition]*queue
	parser   *lane               // unpacks replies into the queues
	fetchers map[string]*fetcher // by address; they have no goroutines of their own
	widths   map[string]int      // how many partitions of each topic are read
	outgrown *waiter             // holds the merge up once a topic has more
	chunk    source.Chunk
	moved    bool // this round has fetched or delivered something, or has waited for records
}

func newMerger(r *Reader, cursors []*cursor, deliver source.Lane) *merger {
	m := &merger{
		reader: r, deliver: deliver, outgrown: r.waits.newWaiter(),
		queueOf: map[source.Partition]*queue{}, fetchers: map[string]*fetcher{}, widths: map[string]int{},
	}
	for _, c := range cursors {
		q := &queue{cursor: c, budget: min(queueBytes/len(cursors), maxQueueBytes), told: -1}
		c.appetite = q.budget / 2
		m.queues = append(m.queues, q)
		m.queueOf[c.Partition] = q
		m.widths[c.Topic] = max(m.widths[c.Topic], int(c.Number)+1)
	}
	enqueue := func(_ context.Context, chunk *source.Chunk) error {
		return m.queueOf[chunk.Partition].add(chunk.Records)
	}
	m.parser = makeLane(notingLandmarks(cursors, enqueue), maxFetchBytes)
	return m
}

func (m *merger) run(ctx context.Context) error {
	defer m.close()
	for ctx.Err() == nil {
		if err := m.round(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (m *merger) close() {
	m.outgrown.over(false)
	m.parser.inflater.close()
	for _, f := range m.fetchers {
		f.close()
	}
}

func (m *merger) round(ctx context.Context) error {
	m.moved = false
	for _, q := range m.queues {
		q.settled = max(q.settled, q.end)
		q.caughtUp = false
		q.compact()
	}
	if err := m.resume(ctx); err != nil {
		return err
	}
	wanting := map[string][]*cursor{}
	for _, q := range m.queues {
		if q.leader != "" && q.wantsMore() {
			wanting[q.leader] = append(wanting[q.leader], q.cursor)
		}
	}
	for address, cursors := range wanting {
		if err := m.fetch(ctx, address, cursors, len(wanting)); err != nil {
			return err
		}
	}
	if err := m.checkWidths(); err != nil {
		return sleep(ctx, m.outgrown.failed(err))
	}
	m.outgrown.over(true)
	if err := m.merge(ctx); err != nil {
		return err
	}
	if err := m.report(ctx); err != nil || m.moved {
		return err
	}
	return sleep(ctx, stallPause)
}

// checkWidths returns an error if a topic has gained partitions. They may hold earlier
// records, so nothing is delivered until the group has assigned them and reading starts anew.
func (m *merger) checkWidths() error {
	for _, f := range m.fetchers {
		for name, topic := range f.cluster {
			if len(topic.leaders) > m.widths[name] {
				return fmt.Errorf("topic %s has new partitions, which the job's group has not assigned yet", name)
			}
		}
	}
	return nil
}

// resume looks for the leaders of the suspended partitions, if one's pause is over.
func (m *merger) resume(ctx context.Context) error {
	var suspended []*cursor
	for _, q := range m.queues {
		if q.leader == "" {
			suspended = append(suspended, q.cursor)
		}
	}
	if !slices.ContainsFunc(suspended, func(c *cursor) bool { return time.Now().After(c.retryAt) }) {
		return nil
	}
	for _, f := range m.fetchers {
		f.checked = time.Time{}
	}
	return m.reader.findLeaders(ctx, suspended)
}

// fetch makes one request to one of the round's brokers, and queues its reply.
func (m *merger) fetch(ctx context.Context, address string, cursors []*cursor, brokers int) error {
	f := m.fetchers[address]
	if f == nil {
		f = &fetcher{reader: m.reader, route: route{m.parser, address}}
		m.fetchers[address] = f
	}
	f.cursors = cursors
	request, asked := f.plan()
	if len(asked) == 0 {
		return nil
	}
	switch {
	case request.MinBytes == 0:
	case !m.idle():
		request.MinBytes = 0
	case brokers > 1:
		request.MaxWaitTime = int32(idleRound.Milliseconds())/int32(brokers) + 1
	}
	defer f.freeBuffer()
	defer m.parser.inflater.shrink()
	outcomes, err := f.exchange(ctx, request, asked)
	if err != nil {
		for _, c := range cursors {
			outcomes = append(outcomes, outcome{cursor: c, fault: err})
		}
	}
	for _, o := range outcomes {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case isFatal(o.fault):
			return o.fault
		case o.fault != nil:
			o.cursor.suspend(o.fault)
		default:
			m.moved = m.moved || o.news || request.MinBytes > 0
			if err := m.queueOf[o.cursor.Partition].fill(ctx, m.parser, &o.part); err != nil {
				return err
			}
		}
	}
	if err != nil {
		f.hangUp()
	}
	return nil
}

// idle reports whether no record is known of that is still to be delivered.
func (m *merger) idle() bool {
	return !slices.ContainsFunc(m.queues, func(q *queue) bool { return q.end < 0 || q.position() < min(q.end, q.Until) })
}

// merge delivers runs of records, for as long as it knows which comes next and some are settled.
func (m *merger) merge(ctx context.Context) error {
	var ready []*queue // those with a next record, the earliest first
	for _, q := range m.queues {
		if q.hasHead() {
			ready = append(ready, q)
		} else if !q.complete() {
			return nil
		}
	}
	slices.SortStableFunc(ready, func(a, b *queue) int { return cmp.Compare(a.headTime(), b.headTime()) })
	for slices.ContainsFunc(ready, (*queue).headIsSettled) {
		q, others := ready[0], ready[1:]
		if q.deferred {
			m.moved = m.moved || !q.due
			q.due = true
			return nil
		}
		if err := m.send(ctx, q, runLength(q, others)); err != nil {
			return err
		}
		m.moved = true
		switch {
		case q.hasHead():
			at := sort.Search(len(others), func(i int) bool { return others[i].headTime() > q.headTime() })
			copy(ready, others[:at])
			ready[at] = q
		case q.complete():
			ready = others
		default:
			return nil
		}
	}
	return nil
}

// runLength is how many records of the earliest queue go before any of the others.
// One that is not settled goes only to make way for another queue's that is.
func runLength(q *queue, others []*queue) int {
	lastTime, endOffset := int64(math.MaxInt64), q.settled
	if len(others) > 0 {
		lastTime = others[0].headTime()
	}
	if slices.ContainsFunc(others, (*queue).headIsSettled) {
		endOffset = source.NoLimit
	}
	records := q.waiting()
	for i := range records {
		if records[i].Timestamp > lastTime || records[i].Offset >= endOffset {
			return i
		}
	}
	return len(records)
}

// report tells the lane of progress over markers and gaps, and that quiet partitions are still read.
func (m *merger) report(ctx context.Context) error {
	now := time.Now()
	for _, q := range m.queues {
		if q.end < 0 || q.told == q.position() && now.Sub(q.reported) < reportEvery {
			continue
		}
		q.reported = now
		if err := m.send(ctx, q, 0); err != nil {
			return err
		}
	}
	return nil
}

// send delivers the first records of a queue, and removes them.
func (m *merger) send(ctx context.Context, q *queue, count int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	waiting := q.waiting()
	m.chunk = source.Chunk{Partition: q.Partition, Records: waiting[:count], Next: q.Next, End: max(q.end, q.settled, q.Next)}
	if count < len(waiting) {
		m.chunk.Next = waiting[count].Offset
	} else {
		m.chunk.Drained = q.drained && q.complete()
	}
	q.told = m.chunk.Next
	err := m.deliver(ctx, &m.chunk)
	q.remove(count)
	return err
}
