package kafkain

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"pgweir/internal/source"
)

const (
	// trustWithID is trustFor on a broker with topic ids. There only a change of leader can
	// replace records, and to go unseen the leadership must leave the broker and come back.
	trustWithID = 5 * time.Second
	// refusalsBeforeSkip is how often a backlog must be asked for in vain before it is doubted.
	refusalsBeforeSkip = 3

	startAgain = "to start again from what Kafka holds, run `pgweir reset` on the job"
)

var errThrottled = errors.New("the Kafka broker is throttling this client")

// notingLandmarks returns a lane that keeps the cursors' landmarks up to date, and then calls deliver.
func notingLandmarks(cursors []*cursor, deliver source.Lane) source.Lane {
	byPartition := make(map[source.Partition]*cursor, len(cursors))
	for _, c := range cursors {
		byPartition[c.Partition] = c
	}
	return func(ctx context.Context, chunk *source.Chunk) error {
		if count := len(chunk.Records); count > 0 {
			c, last := byPartition[chunk.Partition], source.LandmarkOf(&chunk.Records[count-1])
			if last.After(*c.landmark.Load()) {
				c.landmark.Store(&last)
			}
		}
		return deliver(ctx, chunk)
	}
}

// checkLandmark makes sure that the reply in hand comes from the log that the cursor was
// reading. It looks at the first reply after a start or a fault, and at records that
// follow a pause long enough for the log to have been replaced.
func (f *fetcher) checkLandmark(ctx context.Context, c *cursor, hasRecords bool) error {
	if !hasRecords && !c.vouched.IsZero() {
		return nil
	}
	trust := trustWithID
	if c.TopicID == "" {
		trust = trustFor
	}
	now, landmark := time.Now(), *c.landmark.Load()
	if landmark != (source.Landmark{}) && now.Sub(c.vouched) >= trust {
		replaced, err := f.replaced(ctx, c, landmark)
		switch {
		case err != nil:
			return err
		case replaced && c.TopicID == "":
			return fatal{fmt.Errorf("%w or truncated: %s has another record at offset %d than the job read there",
				source.ErrRecreated, c.Partition, landmark.Offset)}
		case replaced:
			return fatal{fmt.Errorf("%s has another record at offset %d than the job read there: the log was truncated "+
				"and has grown again, as after an unclean leader election; %s", c.Partition, landmark.Offset, startAgain)}
		}
	}
	c.vouched = now
	return nil
}

// replaced reports whether the log has something else at a landmark's offset. Having
// nothing there is no sign of that, since retention and compaction remove records.
func (f *fetcher) replaced(ctx context.Context, c *cursor, landmark source.Landmark) (bool, error) {
	b, err := f.probe(ctx, c.Partition, landmark.Offset)
	if err != nil || b == nil || b.offset() > landmark.Offset {
		return false, err
	}
	f.prober.found = source.Landmark{}
	only := slice{partition: c.Partition, batches: b, from: landmark.Offset, next: landmark.Offset + 1}
	if err := f.prober.lane.unpack(ctx, &only); err != nil {
		return false, fatal{err}
	}
	f.prober.lane.inflater.shrink()
	if !b.legacy() && b.control() {
		return true, nil
	}
	found := f.prober.found
	return found != source.Landmark{} && found != landmark, nil
}

// skipEmptyTail deals with a backlog of which the broker sends nothing. Redpanda's
// compaction can remove a partition's last records whole, and then no reply leads past
// them. If that is so, the cursor moves to the end; otherwise the error says to wait.
func (f *fetcher) skipEmptyTail(ctx context.Context, c *cursor, block *sarama.FetchResponseBlock) error {
	withheld := fmt.Errorf("the Kafka broker at %s sends nothing of offsets %d-%d of %s", f.address, c.Next, c.end-1, c.Partition)
	c.refusals++
	if c.refusals < refusalsBeforeSkip {
		return withheld
	}
	empty, err := f.tailIsEmpty(ctx, c, max(block.LogStartOffset, 0))
	if err != nil {
		return err
	}
	if !empty {
		return withheld
	}
	f.reader.waits.log.Info("passing offsets that hold no records", "partition", c.Partition.String(), "first", c.Next, "last", c.end-1)
	c.Next = min(c.end, c.Until)
	c.drained = c.Next >= block.HighWaterMarkOffset
	c.starved = false
	return nil
}

// tailIsEmpty tells offsets that hold nothing from records that are slow to come. A mistake
// would lose records, so the broker must be seen to serve this log, though not its last offset.
func (f *fetcher) tailIsEmpty(ctx context.Context, c *cursor, start int64) (bool, error) {
	last, err := f.probe(ctx, c.Partition, c.end-1)
	if err != nil || last != nil {
		return false, err
	}
	tiered, err := f.tiered(ctx, c.Topic)
	if err != nil || tiered {
		return false, err
	}
	first, err := f.probe(ctx, c.Partition, start)
	if err != nil {
		return false, err
	}
	if first != nil {
		return first.next() <= c.Next, nil
	}
	// The whole log may be empty. Then a search by time finds nothing either.
	cluster, err := f.reader.describe(ctx, []string{c.Topic})
	if err != nil {
		return false, err
	}
	found, err := f.reader.listOffsets(ctx, cluster, []source.Partition{c.Partition}, 0, sarama.ReadUncommitted)
	return err == nil && found[c.Partition] < 0, err
}

// tiered reports whether a topic is known to use Kafka's tiered storage, which answers
// with nothing when it is slow or over its quota. The user may not be allowed to know.
func (f *fetcher) tiered(ctx context.Context, topic string) (bool, error) {
	const setting = "remote.storage.enable"
	request := &sarama.DescribeConfigsRequest{
		Version:   2,
		Resources: []*sarama.ConfigResource{{Type: sarama.TopicResource, Name: topic, ConfigNames: []string{setting}}},
	}
	response, err := call(ctx, f.reader, f.link, (*sarama.Broker).DescribeConfigs, request)
	if err != nil {
		return false, err
	}
	for _, resource := range response.Resources {
		for _, entry := range resource.Configs {
			if entry.Name == setting {
				return entry.Value == "true", nil
			}
		}
	}
	return false, nil
}

// prober parses the replies to probes, apart from those that are being delivered.
type prober struct {
	lane  *lane
	found source.Landmark // of the last record that the lane parsed
}

func newProber() *prober {
	p := &prober{}
	p.lane = makeLane(func(_ context.Context, chunk *source.Chunk) error {
		for i := range chunk.Records {
			p.found = source.LandmarkOf(&chunk.Records[i])
		}
		return nil
	}, 0)
	return p
}

// probe returns the first batch at or after an offset. It is nil if the broker sends
// none, or the offset is outside the log.
func (f *fetcher) probe(ctx context.Context, p source.Partition, offset int64) (batch, error) {
	if f.prober == nil {
		f.prober = newProber()
	}
	// The lane's buffer still holds the reply in hand.
	fromLane := f.link.tap.borrow
	f.link.tap.borrow = func(size int) ([]byte, error) { return make([]byte, size), nil }
	defer func() { f.link.tap.borrow = fromLane }()

	// A reply has its first batch whole, however little was asked for.
	request := &sarama.FetchRequest{Version: fetchVersion, MaxBytes: 1, MaxWaitTime: int32(remoteWait.Milliseconds()), SessionEpoch: -1}
	request.AddBlock(p.Topic, p.Number, offset, 1, -1)
	response, err := f.request(ctx, request)
	if err != nil {
		return nil, err
	}
	first, _ := cutBatch(f.link.tap.takeBatches()[p])
	switch block := response.GetBlock(p.Topic, p.Number); {
	case block == nil:
		return nil, errThrottled
	case block.Err == sarama.ErrOffsetOutOfRange:
		return nil, nil
	default:
		return first, topicError(p.Topic, p.String(), block.Err)
	}
}
