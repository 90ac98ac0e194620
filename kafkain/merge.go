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
	reader          *Reader
	deliver         source.Lane
	queues          []*queue
	queueOf         map[source.Partition]*queue
	lane            *lane               // lends the buffers, and unpacks replies into the queues, on the merger's goroutine
	fetchers        map[string]*fetcher // by address; they have no goroutines of their own
	partitionCounts map[string]int      // how many partitions of each topic are read
	newPartitions   *waiter             // holds the merge up once a topic has more partitions than that
	chunk           source.Chunk
	progressed      bool // this round has fetched or delivered something, or has waited for records
}

func newMerger(r *Reader, states []*partitionState, deliver source.Lane) *merger {
	m := &merger{
		reader: r, deliver: deliver, newPartitions: r.waits.newWaiter(),
		queueOf: map[source.Partition]*queue{}, fetchers: map[string]*fetcher{}, partitionCounts: map[string]int{},
	}
	for _, state := range states {
		q := &queue{partitionState: state, budget: min(queueBytes/len(states), maxQueueBytes), deliveredNext: -1}
		state.fetchLimit = q.budget / 2
		m.queues = append(m.queues, q)
		m.queueOf[state.Partition] = q
		m.partitionCounts[state.Topic] = max(m.partitionCounts[state.Topic], int(state.Number)+1)
	}
	enqueue := func(_ context.Context, chunk *source.Chunk) error {
		return m.queueOf[chunk.Partition].add(chunk.Records)
	}
	m.lane = makeLane(notingLandmarks(states, enqueue), maxFetchBytes)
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
	m.newPartitions.finish(false)
	m.lane.inflater.close()
	for _, f := range m.fetchers {
		f.close()
	}
}

func (m *merger) round(ctx context.Context) error {
	m.progressed = false
	for _, q := range m.queues {
		q.settled = max(q.settled, q.end)
		q.caughtUp = false
		q.compact()
	}
	if err := m.resume(ctx); err != nil {
		return err
	}
	wanting := map[string][]*partitionState{}
	for _, q := range m.queues {
		if q.leader != "" && q.wantsMore() {
			wanting[q.leader] = append(wanting[q.leader], q.partitionState)
		}
	}
	for address, states := range wanting {
		if err := m.fetch(ctx, address, states, len(wanting)); err != nil {
			return err
		}
	}
	if err := m.checkPartitionCounts(); err != nil {
		return sleep(ctx, m.newPartitions.failed(err))
	}
	m.newPartitions.finish(true)
	if err := m.merge(ctx); err != nil {
		return err
	}
	if err := m.report(ctx); err != nil || m.progressed {
		return err
	}
	return sleep(ctx, stallPause)
}

// checkPartitionCounts returns an error if a topic has gained partitions. They may hold earlier
// records, so nothing is delivered until the group has assigned them and reading starts anew.
func (m *merger) checkPartitionCounts() error {
	for _, f := range m.fetchers {
		for name, topic := range f.cluster {
			if len(topic.leaders) > m.partitionCounts[name] {
				return fmt.Errorf("topic %s has new partitions, which the job's group has not assigned yet", name)
			}
		}
	}
	return nil
}

// resume looks for the leaders of the suspended partitions, if one's pause is over.
func (m *merger) resume(ctx context.Context) error {
	var suspended []*partitionState
	for _, q := range m.queues {
		if q.leader == "" {
			suspended = append(suspended, q.partitionState)
		}
	}
	if !slices.ContainsFunc(suspended, func(state *partitionState) bool { return time.Now().After(state.retryAt) }) {
		return nil
	}
	for _, f := range m.fetchers {
		f.checkedAt = time.Time{}
	}
	return m.reader.findLeaders(ctx, suspended)
}

// fetch makes one request to one of the round's brokers, and queues its reply.
func (m *merger) fetch(ctx context.Context, address string, states []*partitionState, brokers int) error {
	f := m.fetchers[address]
	if f == nil {
		f = &fetcher{reader: m.reader, route: route{m.lane, address}}
		m.fetchers[address] = f
	}
	f.partitions = states
	request, asked := f.nextRequest()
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
	defer m.lane.inflater.shrink()
	outcomes, err := f.exchange(ctx, request, asked)
	if err != nil {
		for _, state := range states {
			outcomes = append(outcomes, fetchOutcome{state: state, fault: err})
		}
	}
	for _, o := range outcomes {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case isFatal(o.fault):
			return o.fault
		case o.fault != nil:
			o.state.suspend(o.fault)
		default:
			m.progressed = m.progressed || o.changed || request.MinBytes > 0
			if err := m.queueOf[o.state.Partition].fill(ctx, m.lane.unpacker, &o.part); err != nil {
				return err
			}
		}
	}
	if err != nil {
		f.disconnect()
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
		q := ready[0]
		others := ready[1:]
		if q.deferred {
			m.progressed = m.progressed || !q.due
			q.due = true
			return nil
		}
		if err := m.send(ctx, q, runLength(q, others)); err != nil {
			return err
		}
		m.progressed = true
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
	lastTime := int64(math.MaxInt64)
	endOffset := q.settled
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
		if q.end < 0 || q.deliveredNext == q.position() && now.Sub(q.reportedAt) < reportEvery {
			continue
		}
		q.reportedAt = now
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
	q.deliveredNext = m.chunk.Next
	err := m.deliver(ctx, &m.chunk)
	q.remove(count)
	return err
}
