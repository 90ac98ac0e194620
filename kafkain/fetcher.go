package kafkain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"pgweir/internal/source"
)

const (
	// A quiet partition is reported at most every reportEvery, and so at least
	// every reportEvery + longPoll.
	longPoll    = 900 * time.Millisecond
	reportEvery = 100 * time.Millisecond
	// stallPause keeps a broker that withholds a backlog from being asked in a spin.
	stallPause = 20 * time.Millisecond

	// trustFor is how long a check of the topic ids holds. Fetches go by name, so a
	// reply is delivered only with a check made after it, or so shortly before that
	// no cluster could have deleted, created and refilled the topic in between.
	trustFor = 50 * time.Millisecond

	// minShare is the least to ask of a partition. A broker cuts the last batch
	// short to fit, and the smaller the share, the more of it that wastes.
	minShare = 256 << 10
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
	round   int
}

func (f *fetcher) run(ctx context.Context) error {
	defer f.hangUp()
	for {
		for len(f.cursors) == 0 || len(f.inbox) > 0 {
			if len(f.cursors) == 0 {
				f.hangUp()
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case more := <-f.inbox:
				f.cursors, f.checked = append(f.cursors, more...), time.Time{}
			}
		}
		err := f.fetch(ctx)
		if f.buffer != nil {
			f.lane.free <- f.buffer
			f.buffer = nil
		}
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

func (f *fetcher) hangUp() {
	if f.link != nil {
		f.link.close()
		f.link = nil
	}
}

func (f *fetcher) giveBack(c *cursor, reason error) {
	f.cursors = slices.DeleteFunc(f.cursors, func(other *cursor) bool { return other == c })
	f.checked = time.Time{}
	c.retryAt, c.end, c.turn = time.Now().Add(c.wait.failed(reason)), -1, 0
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
	response, err := f.request(ctx, request)
	if err != nil {
		return err
	}
	cluster, err := f.recheck(ctx)
	if err != nil {
		return err
	}
	reply := delivery{buffer: f.buffer, parts: f.finished()}
	moved := false
	faults := map[*cursor]error{}
	for _, c := range asked {
		block := response.GetBlock(c.Topic, c.Number)
		if faults[c] = f.judge(ctx, c, block, cluster); faults[c] != nil || block == nil || block.Err != sarama.ErrNoError {
			continue
		}
		c.wait.over(true)
		part, news := c.advance(block, f.link.tap.batches[c.Partition], request.Isolation)
		moved = moved || news
		if news || time.Since(c.reported) >= reportEvery {
			reply.parts, c.reported = append(reply.parts, part), time.Now()
		}
	}
	f.buffer, f.link.tap.batches = nil, nil
	if err := f.lane.send(ctx, reply); err != nil {
		return err
	}
	for c, fault := range faults {
		if isFatal(fault) {
			return fault
		} else if fault != nil {
			f.giveBack(c, fault)
		}
	}
	if !moved && request.MaxWaitTime == 0 {
		return sleep(ctx, stallPause)
	}
	return nil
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
	share := max(room/max(len(behind), 1), minShare)
	for _, c := range behind {
		request.MaxWaitTime = 0
		size := share
		if c.batch > 0 { // a whole number of batches, with a margin for their unevenness
			size = max(share/c.batch, 1)*c.batch + c.batch/16
		}
		if len(asked) > 0 && (c.starved || size > room+c.batch/8*len(behind)) {
			break
		}
		c.turn, room = f.round, room-size
		if c.starved {
			// Only a reply's first partition is sure of a batch that exceeds the limits.
			add(c, f.lane.fetchBytes)
			return request, asked
		}
		add(c, size)
	}
	for _, c := range f.cursors {
		if c.end >= 0 && c.end <= c.Next && c.Next < c.Until {
			add(c, max(minShare, c.batch))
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

func (c *cursor) slice(from int64) slice {
	return slice{partition: c.Partition, from: from, next: c.Next, end: c.end, drained: c.drained}
}

// advance moves the cursor over the whole batches of a reply, and reports
// whether the reply told anything new.
func (c *cursor) advance(block *sarama.FetchResponseBlock, batches []byte, isolation sarama.IsolationLevel) (part slice, news bool) {
	from, end, drained := c.Next, c.end, c.drained
	batches, next, largest := skim(batches)
	c.Next = max(from, min(next, c.Until))
	c.end = block.HighWaterMarkOffset
	if isolation == sarama.ReadCommitted && block.LastStableOffset >= 0 {
		c.end = block.LastStableOffset
	}
	c.end = max(c.end, next) // a broker may read its marks before it reads the log
	c.drained = c.Next >= max(c.end, block.HighWaterMarkOffset)
	c.starved = c.Next == from && from < end && from < c.end
	c.batch = cmp.Or(largest, c.batch)

	part = c.slice(from)
	part.batches, part.aborted, part.committedOnly = batches, block.AbortedTransactions, isolation == sarama.ReadCommitted
	return part, c.Next != from || c.end != end || c.drained != drained
}

// explainRange finds out why a cursor's offset is not in its partition. That
// is an error unless the cursor has nothing more to read.
func (r *Reader) explainRange(ctx context.Context, c *cursor) error {
	cluster, err := r.describe(ctx, []string{c.Topic})
	if err != nil {
		return err
	}
	if err := c.checkTopic(cluster); err != nil {
		return err
	}
	only := []source.Partition{c.Partition}
	starts, err := r.listOffsets(ctx, cluster, only, sarama.OffsetOldest, sarama.ReadUncommitted)
	if err != nil {
		return err
	}
	if start := starts[c.Partition]; c.Next < start {
		if c.Next >= c.Until {
			c.end = start
			return nil
		}
		return fatal{&source.GapError{Partition: c.Partition, From: c.Next, To: start}}
	}
	ends, err := r.listOffsets(ctx, cluster, only, sarama.OffsetNewest, sarama.ReadUncommitted)
	switch end := ends[c.Partition]; {
	case err != nil:
		return err
	case c.Next <= end:
		return topicError(c.Topic, c.String(), sarama.ErrOffsetOutOfRange)
	case cluster[c.Topic].id == "":
		return fatal{fmt.Errorf("%w or truncated: %s ends at offset %d, and the job is at %d", source.ErrRecreated, c.Partition, end, c.Next)}
	default:
		return fatal{fmt.Errorf("%s ends at offset %d, and the job is at %d: the log was truncated, "+
			"as by an unclean leader election, or the job was started past its end", c.Partition, end, c.Next)}
	}
}
