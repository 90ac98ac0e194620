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

	// minPortion is the least to ask of a partition. A broker cuts the last batch
	// short to fit, and the smaller the portion, the more of it that wastes.
	minPortion = 256 << 10
)

// fetcher reads, for one lane, the partitions that one broker leads. It only
// skims a reply for the next offsets, so that it can fetch again while the lane
// parses.
type fetcher struct {
	reader *Reader
	route
	inbox    chan []*cursor
	returned chan<- *cursor

	cursors []*cursor
	link    *link
	buffer  []byte // borrowed from the lane for the reply in hand
	checked time.Time
	cluster layout // as of the last check
	round   int
	prober  *prober // made at the first probe
}

func (f *fetcher) run(ctx context.Context) error {
	defer f.close()
	for {
		for len(f.cursors) == 0 || len(f.inbox) > 0 {
			if len(f.cursors) == 0 {
				f.hangUp()
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case more := <-f.inbox:
				f.cursors = append(f.cursors, more...)
				f.checked = time.Time{}
				// The cursors' landmarks are up to date only once the lane has parsed their earlier replies.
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
			for len(f.cursors) > 0 {
				f.giveBack(f.cursors[0], err)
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
	f.hangUp()
	if f.prober != nil {
		f.prober.lane.inflater.close()
	}
}

func (f *fetcher) hangUp() {
	if f.link != nil {
		f.link.close()
		f.link = nil
	}
}

func (f *fetcher) giveBack(c *cursor, reason error) {
	f.cursors = slices.DeleteFunc(f.cursors, func(other *cursor) bool { return other == c })
	f.checked = time.Time{}
	c.suspend(reason)
	f.returned <- c
}

// fetch makes one request and queues its reply for the lane.
func (f *fetcher) fetch(ctx context.Context) error {
	request, asked := f.plan()
	if len(asked) == 0 {
		if err := f.lane.send(ctx, delivery{parts: f.finished()}); err != nil {
			return err
		}
		return sleep(ctx, longPoll)
	}
	// This comes first: a cursor that finishes in this reply has records to deliver yet.
	reply := delivery{parts: f.finished()}
	outcomes, err := f.exchange(ctx, request, asked)
	if err != nil {
		return err
	}
	moved := false
	for _, o := range outcomes {
		moved = moved || o.news
		if o.fault == nil && (o.news || time.Since(o.cursor.reported) >= reportEvery) {
			reply.parts = append(reply.parts, o.part)
			o.cursor.reported = time.Now()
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
			f.giveBack(o.cursor, o.fault)
		}
	}
	if !moved && request.MinBytes == 0 {
		return sleep(ctx, stallPause)
	}
	return nil
}

// outcome is what a reply held for one cursor: a part to deliver, or a fault.
type outcome struct {
	cursor *cursor
	part   slice
	news   bool // the part has records, or another end than the last
	fault  error
}

// exchange sends a request, checks the reply, and moves the cursors over it. The parts
// lie in f.buffer. A cursor that the broker said nothing about has no outcome.
func (f *fetcher) exchange(ctx context.Context, request *sarama.FetchRequest, asked []*cursor) ([]outcome, error) {
	response, err := f.request(ctx, request)
	if err != nil {
		return nil, err
	}
	batches := f.link.tap.takeBatches()
	cluster, err := f.recheck(ctx)
	if err != nil {
		return nil, err
	}
	var outcomes []outcome
	for _, c := range asked {
		block := response.GetBlock(c.Topic, c.Number)
		if err := f.judge(ctx, c, block, cluster); err != nil {
			outcomes = append(outcomes, outcome{cursor: c, fault: err})
		} else if block != nil && block.Err == sarama.ErrNoError {
			outcomes = append(outcomes, f.accept(ctx, c, block, batches[c.Partition]))
		}
	}
	return outcomes, nil
}

// accept moves a cursor over its part of a reply, if that comes from the log that it was reading.
func (f *fetcher) accept(ctx context.Context, c *cursor, block *sarama.FetchResponseBlock, batches []byte) outcome {
	if err := f.checkLandmark(ctx, c, len(batches) > 0); err != nil {
		return outcome{cursor: c, fault: err}
	}
	askedAlone := c.starved
	part, news := c.advance(block, batches, f.reader.config.Consumer.IsolationLevel)
	if askedAlone && c.starved {
		if err := f.skipEmptyTail(ctx, c, block); err != nil {
			return outcome{cursor: c, fault: err}
		}
		part, news = c.slice(part.from), true
	}
	c.refusals = 0
	c.wait.over(true)
	return outcome{cursor: c, part: part, news: news}
}

// plan builds the next request. It has every partition that is caught up and,
// in turns, as many of those with a backlog as the reply has room for.
func (f *fetcher) plan() (*sarama.FetchRequest, []*cursor) {
	room := f.lane.fetchBytes
	request := &sarama.FetchRequest{
		Version: fetchVersion, MinBytes: 1, MaxBytes: int32(room), MaxWaitTime: int32(longPoll.Milliseconds()),
		Isolation: f.reader.config.Consumer.IsolationLevel, SessionEpoch: -1,
	}
	var behind, asked []*cursor
	for _, c := range f.cursors {
		if c.end < 0 || c.Next < min(c.end, c.Until) {
			behind = append(behind, c)
		}
	}
	add := func(c *cursor, size int) {
		request.AddBlock(c.Topic, c.Number, c.Next, int32(size), -1)
		asked = append(asked, c)
	}
	f.round++
	slices.SortStableFunc(behind, func(a, b *cursor) int { return cmp.Compare(a.turn, b.turn) })
	portion := max(room/max(len(behind), 1), minPortion)
	for _, c := range behind {
		request.MinBytes = 0
		request.MaxWaitTime = int32(remoteWait.Milliseconds())
		size := min(portion, c.appetite)
		if c.batch > 0 { // a whole number of batches, with a margin for their unevenness
			size = max(size/c.batch, 1)*c.batch + c.batch/16
		}
		if len(asked) > 0 && (c.starved || size > room+c.batch/8*len(behind)) {
			break
		}
		c.turn = f.round
		room -= size
		if c.starved {
			// Only a reply's first partition is sure of a batch that exceeds the limits.
			add(c, min(f.lane.fetchBytes, c.appetite))
			return request, asked
		}
		add(c, size)
	}
	for _, c := range f.cursors {
		if c.end >= 0 && c.end <= c.Next && c.Next < c.Until {
			add(c, max(min(minPortion, c.appetite), c.batch))
		}
	}
	return request, asked
}

func (f *fetcher) request(ctx context.Context, request *sarama.FetchRequest) (response *sarama.FetchResponse, err error) {
	if f.link == nil {
		if f.link, err = f.reader.dial(ctx, f.address, requestTimeout); err != nil {
			return nil, err
		}
		f.link.tap.borrow = func(size int) (_ []byte, err error) {
			f.buffer, err = f.lane.borrow(ctx, size)
			return f.buffer, err
		}
	}
	if response, err = call(ctx, f.reader, f.link, (*sarama.Broker).Fetch, request); err != nil {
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
	if time.Since(f.checked) < trustFor {
		return nil, nil
	}
	var topics []string
	for _, c := range f.cursors {
		if !slices.Contains(topics, c.Topic) {
			topics = append(topics, c.Topic)
		}
	}
	started := time.Now()
	response, err := call(ctx, f.reader, f.link, (*sarama.Broker).GetMetadata, f.reader.metadataRequest(topics))
	if err != nil {
		return nil, err
	}
	cluster := f.reader.layoutOf(response)
	f.cluster = cluster
	// The check vouches for later replies too, which may be for other cursors.
	if !slices.ContainsFunc(f.cursors, func(c *cursor) bool { return c.checkTopic(cluster) != nil }) {
		f.checked = started
	}
	return cluster, nil
}

// judge returns why a partition's part of a reply can't be used, if it can't.
// A throttled reply has no parts.
func (f *fetcher) judge(ctx context.Context, c *cursor, block *sarama.FetchResponseBlock, cluster layout) error {
	if cluster != nil {
		if err := c.checkTopic(cluster); err != nil {
			return err
		}
		// A broker that was cut off from its cluster learns here that it no longer leads.
		if leader, err := cluster.leader(c.Partition); err == nil && leader != f.address {
			return fmt.Errorf("%s is moving to the broker at %s", c.Partition, leader)
		}
	}
	switch {
	case block == nil:
		return nil
	case block.Err == sarama.ErrOffsetOutOfRange:
		return f.reader.explainRange(ctx, c)
	}
	return topicError(c.Topic, c.String(), block.Err)
}

// finished reports the partitions that have reached their limit, and so are no longer fetched.
func (f *fetcher) finished() []slice {
	var parts []slice
	for _, c := range f.cursors {
		if c.end >= 0 && c.Next >= c.Until && time.Since(c.reported) >= reportEvery {
			parts, c.reported = append(parts, c.slice(c.Next)), time.Now()
		}
	}
	return parts
}
