package kafkain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/IBM/sarama"
)

const (
	// A quiet partition is reported at most every reportEvery, and so at least
	// every reportEvery + longPoll.
	longPoll    = 900 * time.Millisecond
	reportEvery = 100 * time.Millisecond
	// remoteWait is the wait of a fetch that has a backlog to read. Such a fetch asks for
	// no minimum, so a broker answers at once, unless it has to read from tiered storage:
	// Kafka 3.6 and 3.7 give that read up when the fetch's wait is over (KAFKA-15776).
	remoteWait = 5 * time.Second
	// stallPause keeps a broker that withholds a backlog from being asked in a spin.
	stallPause = 20 * time.Millisecond

	// trustFor is how long a check of the topic ids holds. Fetches go by name, so a
	// reply is delivered only with a check made after it, or so shortly before that
	// no cluster could have deleted, created and refilled the topic in between.
	trustFor = 50 * time.Millisecond

	// minPartitionBytes is the least to ask of a partition. A broker cuts the last batch
	// short to fit, and the less is asked for, the more of the reply is wasted so.
	minPartitionBytes = 256 << 10
)

// fetcher reads, for one lane, the partitions that one broker leads. It only
// skims a reply for the next offsets, so that it can fetch again while the lane
// parses.
type fetcher struct {
	reader *Reader
	route
	inbox    chan []*partitionState
	returned chan<- *partitionState

	partitions []*partitionState
	conn       *brokerConn
	buffer     []byte // borrowed from the lane for the reply in hand
	checkedAt  time.Time
	cluster    layout // as of the last check
	round      int
	prober     *prober // made at the first probe
}

func (f *fetcher) run(ctx context.Context) error {
	defer f.close()
	for {
		for len(f.partitions) == 0 || len(f.inbox) > 0 {
			if len(f.partitions) == 0 {
				f.disconnect()
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case more := <-f.inbox:
				f.partitions = append(f.partitions, more...)
				f.checkedAt = time.Time{}
				// The partitions' landmarks are up to date only once the lane has parsed their earlier replies.
				if err := f.lane.drain(ctx); err != nil {
					return err
				}
			}
		}
		err := f.fetch(ctx)
		f.freeBuffer()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case isFatal(err):
			// It goes behind the records already fetched, so that the job stops at the fault.
			return f.lane.send(ctx, delivery{err: err})
		case err != nil:
			for len(f.partitions) > 0 {
				f.giveBack(f.partitions[0], err)
			}
		}
	}
}

func (f *fetcher) freeBuffer() {
	if f.buffer != nil {
		f.lane.free <- f.buffer
		f.buffer = nil
	}
}

func (f *fetcher) close() {
	f.disconnect()
	if f.prober != nil {
		f.prober.unpacker.inflater.close()
	}
}

func (f *fetcher) disconnect() {
	if f.conn != nil {
		f.conn.close()
		f.conn = nil
	}
}

func (f *fetcher) giveBack(state *partitionState, reason error) {
	f.partitions = slices.DeleteFunc(f.partitions, func(other *partitionState) bool { return other == state })
	f.checkedAt = time.Time{}
	state.suspend(reason)
	f.returned <- state
}

// fetch makes one request and queues its reply for the lane.
func (f *fetcher) fetch(ctx context.Context) error {
	request, asked := f.nextRequest()
	if len(asked) == 0 {
		if err := f.lane.send(ctx, delivery{parts: f.finished()}); err != nil {
			return err
		}
		return sleep(ctx, longPoll)
	}
	// The finished partitions are listed before the exchange: a partition that finishes in this reply has records to deliver yet.
	reply := delivery{parts: f.finished()}
	outcomes, err := f.exchange(ctx, request, asked)
	if err != nil {
		return err
	}
	moved := false
	for _, o := range outcomes {
		moved = moved || o.changed
		if o.fault == nil && (o.changed || time.Since(o.state.reportedAt) >= reportEvery) {
			reply.parts = append(reply.parts, o.part)
			o.state.reportedAt = time.Now()
		}
	}
	reply.buffer = f.buffer
	f.buffer = nil
	if err := f.lane.send(ctx, reply); err != nil {
		return err
	}
	for _, o := range outcomes {
		if isFatal(o.fault) {
			return o.fault
		}
		if o.fault != nil {
			f.giveBack(o.state, o.fault)
		}
	}
	if !moved && request.MinBytes == 0 {
		return sleep(ctx, stallPause)
	}
	return nil
}

// fetchOutcome is what a reply held for one partition: a part to deliver, or a fault.
type fetchOutcome struct {
	state   *partitionState
	part    replyPart
	changed bool // the part has records, or another end than the last
	fault   error
}

// exchange sends a request, checks the reply, and moves the positions over it. The parts
// lie in f.buffer. A partition that the broker said nothing about has no outcome.
func (f *fetcher) exchange(ctx context.Context, request *sarama.FetchRequest, asked []*partitionState) ([]fetchOutcome, error) {
	response, err := f.request(ctx, request)
	if err != nil {
		return nil, err
	}
	batches := f.conn.interceptor.takeBatches()
	cluster, err := f.recheck(ctx)
	if err != nil {
		return nil, err
	}
	var outcomes []fetchOutcome
	for _, state := range asked {
		block := response.GetBlock(state.Topic, state.Number)
		if err := f.checkBlock(ctx, state, block, cluster); err != nil {
			outcomes = append(outcomes, fetchOutcome{state: state, fault: err})
		} else if block != nil && block.Err == sarama.ErrNoError {
			outcomes = append(outcomes, f.accept(ctx, state, block, batches[state.Partition]))
		}
	}
	return outcomes, nil
}

// accept moves a partition's position over its part of a reply, if that comes from the log that it was reading.
func (f *fetcher) accept(ctx context.Context, state *partitionState, block *sarama.FetchResponseBlock, batches []byte) fetchOutcome {
	if err := f.checkLandmark(ctx, state, len(batches) > 0); err != nil {
		return fetchOutcome{state: state, fault: err}
	}
	askedAlone := state.starved
	part, changed := state.advance(block, batches, f.reader.config.Consumer.IsolationLevel)
	if askedAlone && state.starved {
		if err := f.skipEmptyTail(ctx, state, block); err != nil {
			return fetchOutcome{state: state, fault: err}
		}
		part = state.replyPart(part.from)
		changed = true
	}
	state.emptyReplies = 0
	state.wait.finish(true)
	return fetchOutcome{state: state, part: part, changed: changed}
}

// nextRequest builds the next request. It has every partition that is caught up and,
// in turns, as many of those with a backlog as the reply has room for.
func (f *fetcher) nextRequest() (*sarama.FetchRequest, []*partitionState) {
	room := f.lane.fetchBytes
	request := &sarama.FetchRequest{
		Version: fetchVersion, MinBytes: 1, MaxBytes: int32(room), MaxWaitTime: int32(longPoll.Milliseconds()),
		Isolation: f.reader.config.Consumer.IsolationLevel, SessionEpoch: -1,
	}
	var behind, asked []*partitionState
	for _, state := range f.partitions {
		if state.end < 0 || state.Next < min(state.end, state.Until) {
			behind = append(behind, state)
		}
	}
	add := func(state *partitionState, size int) {
		request.AddBlock(state.Topic, state.Number, state.Next, int32(size), -1)
		asked = append(asked, state)
	}
	f.round++
	slices.SortStableFunc(behind, func(a, b *partitionState) int { return cmp.Compare(a.askedInRound, b.askedInRound) })
	portion := max(room/max(len(behind), 1), minPartitionBytes)
	for _, state := range behind {
		request.MinBytes = 0
		request.MaxWaitTime = int32(remoteWait.Milliseconds())
		size := min(portion, state.fetchLimit)
		if state.largestBatch > 0 { // a whole number of batches, with a margin for their unevenness
			size = max(size/state.largestBatch, 1)*state.largestBatch + state.largestBatch/16
		}
		if len(asked) > 0 && (state.starved || size > room+state.largestBatch/8*len(behind)) {
			break
		}
		state.askedInRound = f.round
		room -= size
		if state.starved {
			// Only a reply's first partition is sure of a batch that exceeds the limits.
			add(state, min(f.lane.fetchBytes, state.fetchLimit))
			return request, asked
		}
		add(state, size)
	}
	for _, state := range f.partitions {
		if state.end >= 0 && state.end <= state.Next && state.Next < state.Until {
			add(state, max(min(minPartitionBytes, state.fetchLimit), state.largestBatch))
		}
	}
	return request, asked
}

func (f *fetcher) request(ctx context.Context, request *sarama.FetchRequest) (response *sarama.FetchResponse, err error) {
	if f.conn == nil {
		f.conn, err = f.reader.dial(ctx, f.address, requestTimeout)
		if err != nil {
			return nil, err
		}
		f.conn.interceptor.borrow = func(size int) (_ []byte, err error) {
			f.buffer, err = f.lane.borrow(ctx, size)
			return f.buffer, err
		}
	}
	response, err = call(ctx, f.reader, f.conn, (*sarama.Broker).Fetch, request)
	if err != nil {
		return nil, err
	}
	if code := sarama.KError(response.ErrorCode); code != sarama.ErrNoError {
		return nil, fmt.Errorf("the Kafka broker at %s refuses to fetch: %w", f.address, code)
	}
	return response, nil
}

// recheck asks the broker that has just replied which topics it holds under the
// fetcher's names. It returns nil if the last check still holds.
func (f *fetcher) recheck(ctx context.Context) (layout, error) {
	if time.Since(f.checkedAt) < trustFor {
		return nil, nil
	}
	var topics []string
	for _, state := range f.partitions {
		if !slices.Contains(topics, state.Topic) {
			topics = append(topics, state.Topic)
		}
	}
	started := time.Now()
	response, err := call(ctx, f.reader, f.conn, (*sarama.Broker).GetMetadata, f.reader.metadataRequest(topics))
	if err != nil {
		return nil, err
	}
	cluster := f.reader.layoutOf(response)
	f.cluster = cluster
	// The check vouches for later replies too, which may be for other partitions.
	if !slices.ContainsFunc(f.partitions, func(state *partitionState) bool { return state.checkTopic(cluster) != nil }) {
		f.checkedAt = started
	}
	return cluster, nil
}

// checkBlock returns why a partition's part of a reply can't be used, if it can't.
// A throttled reply has no parts.
func (f *fetcher) checkBlock(ctx context.Context, state *partitionState, block *sarama.FetchResponseBlock, cluster layout) error {
	if cluster != nil {
		if err := state.checkTopic(cluster); err != nil {
			return err
		}
		// A broker that was cut off from its cluster learns here that it no longer leads.
		if leader, err := cluster.leader(state.Partition); err == nil && leader != f.address {
			return fmt.Errorf("%s is moving to the broker at %s", state.Partition, leader)
		}
	}
	switch {
	case block == nil:
		return nil
	case block.Err == sarama.ErrOffsetOutOfRange:
		return f.reader.explainRange(ctx, state)
	}
	return topicError(state.Topic, state.String(), block.Err)
}

// finished reports the partitions that have reached their limit, and so are no longer fetched.
func (f *fetcher) finished() []replyPart {
	var parts []replyPart
	for _, state := range f.partitions {
		if state.end >= 0 && state.Next >= state.Until && time.Since(state.reportedAt) >= reportEvery {
			parts = append(parts, state.replyPart(state.Next))
			state.reportedAt = time.Now()
		}
	}
	return parts
}
