package kafkain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"pgweir/internal/source"
)

// cursor is the reading of one partition. It belongs to one goroutine at a time:
// its leader's fetcher, or the router while it has none.
type cursor struct {
	source.Position
	lane   *lane
	leader string // an address, or "" while the cursor is suspended

	end      int64 // of the readable records, or -1 before the first reply
	drained  bool
	batch    int  // the size of the largest batch in the last reply that had any
	appetite int  // the most bytes to ask for, unless one batch is larger
	starved  bool // it has a backlog, and got none of it when last asked
	refusals int  // how often in a row it got none although it was asked for alone
	turn     int  // the fetcher's round in which it was last asked
	reported time.Time

	landmark atomic.Pointer[source.Landmark] // the furthest record seen; the lane sets it
	vouched  time.Time                       // when the log was last known to be the one that has the landmark
	vanished bool                            // the topic was missing at some time during this reading

	wait    *waiter
	retryAt time.Time
}

func newCursor(position source.Position, wait *waiter) *cursor {
	c := &cursor{Position: position, end: -1, appetite: maxFetchBytes, wait: wait}
	c.landmark.Store(&position.Landmark)
	return c
}

// suspend takes a cursor off its leader until a pause has passed. The log may be
// another when it resumes.
func (c *cursor) suspend(reason error) {
	c.retryAt = time.Now().Add(c.wait.failed(reason))
	c.leader = ""
	c.end = -1
	c.turn = 0
	c.vouched = time.Time{}
}

// checkTopic makes sure that the cursor's offsets are those of the topic in cluster.
func (c *cursor) checkTopic(cluster layout) error {
	topic, err := cluster.topic(c.Topic)
	if _, missing := errors.AsType[missingTopic](err); missing {
		c.vanished = true
	}
	if err != nil {
		return err
	}
	if c.TopicID == "" {
		c.TopicID = topic.id
	}
	if topic.id != "" && topic.id != c.TopicID {
		return fatal{fmt.Errorf("%w: %s had the id %s and now has %s", source.ErrRecreated, c.Topic, c.TopicID, topic.id)}
	}
	if topic.id == "" && c.vanished && int(c.Number) >= len(topic.leaders) {
		return fatal{fmt.Errorf("%w: %s was gone, and is back without partition %d", source.ErrRecreated, c.Topic, c.Number)}
	}
	return nil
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
	c.starved = c.Next == from && from < min(c.end, c.Until) && (from < end || c.starved)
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
			"as by an unclean leader election, or the job was started past its end; %s", c.Partition, end, c.Next, startAgain)}
	}
}
