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
	// emptyRepliesBeforeSkip is how often a backlog must be asked for in vain before it is doubted.
	emptyRepliesBeforeSkip = 3

	startAgain = "to start again from what Kafka holds, run `pgweir reset` on the job"
)

var errThrottled = errors.New("the Kafka broker is throttling this client")

// notingLandmarks returns a lane that keeps the partitions' landmarks up to date, and then calls deliver.
func notingLandmarks(states []*partitionState, deliver source.Lane) source.Lane {
	byPartition := make(map[source.Partition]*partitionState, len(states))
	for _, state := range states {
		byPartition[state.Partition] = state
	}
	return func(ctx context.Context, chunk *source.Chunk) error {
		if count := len(chunk.Records); count > 0 {
			state := byPartition[chunk.Partition]
			last := source.LandmarkOf(&chunk.Records[count-1])
			if last.After(*state.landmark.Load()) {
				state.landmark.Store(&last)
			}
		}
		return deliver(ctx, chunk)
	}
}

// checkLandmark makes sure that the reply in hand comes from the log that the partition was
// reading. It looks at the first reply after a start or a fault, and at records that
// follow a pause long enough for the log to have been replaced.
func (f *fetcher) checkLandmark(ctx context.Context, state *partitionState, hasRecords bool) error {
	if !hasRecords && !state.verifiedAt.IsZero() {
		return nil
	}
	trust := trustWithID
	if state.TopicID == "" {
		trust = trustFor
	}
	now := time.Now()
	landmark := *state.landmark.Load()
	if landmark != (source.Landmark{}) && now.Sub(state.verifiedAt) >= trust {
		replaced, err := f.replaced(ctx, state, landmark)
		switch {
		case err != nil:
			return err
		case replaced && state.TopicID == "":
			return fatal{fmt.Errorf("%w or truncated: %s has another record at offset %d than the job read there",
				source.ErrRecreated, state.Partition, landmark.Offset)}
		case replaced:
			return fatal{fmt.Errorf("%s has another record at offset %d than the job read there: the log was truncated "+
				"and has grown again, as after an unclean leader election; %s", state.Partition, landmark.Offset, startAgain)}
		}
	}
	state.verifiedAt = now
	return nil
}

// replaced reports whether the log has something else at a landmark's offset. An
// offset without a record is no sign of another log, since retention and compaction remove records.
func (f *fetcher) replaced(ctx context.Context, state *partitionState, landmark source.Landmark) (bool, error) {
	b, err := f.probe(ctx, state.Partition, landmark.Offset)
	if err != nil || b == nil || b.offset() > landmark.Offset {
		return false, err
	}
	f.prober.found = source.Landmark{}
	only := replyPart{partition: state.Partition, batches: b, from: landmark.Offset, next: landmark.Offset + 1}
	if err := f.prober.unpacker.unpack(ctx, &only); err != nil {
		return false, fatal{err}
	}
	f.prober.unpacker.inflater.shrink()
	if !b.legacy() && b.control() {
		return true, nil
	}
	found := f.prober.found
	return found != source.Landmark{} && found != landmark, nil
}

// skipEmptyTail deals with a backlog of which the broker sends nothing. Redpanda's
// compaction can remove a partition's last records whole, and then no reply leads past
// them. If that is so, the position moves to the end; otherwise the error says to wait.
func (f *fetcher) skipEmptyTail(ctx context.Context, state *partitionState, block *sarama.FetchResponseBlock) error {
	withheld := fmt.Errorf("the Kafka broker at %s sends nothing of offsets %d-%d of %s", f.address, state.Next, state.end-1, state.Partition)
	state.emptyReplies++
	if state.emptyReplies < emptyRepliesBeforeSkip {
		return withheld
	}
	empty, err := f.tailIsEmpty(ctx, state, max(block.LogStartOffset, 0))
	if err != nil {
		return err
	}
	if !empty {
		return withheld
	}
	f.reader.waits.log.Info("passing offsets that hold no records", "partition", state.Partition.String(), "first", state.Next, "last", state.end-1)
	state.Next = min(state.end, state.Until)
	state.drained = state.Next >= block.HighWaterMarkOffset
	state.starved = false
	return nil
}

// tailIsEmpty tells offsets that hold nothing from records that are slow to come. A mistake
// would lose records, so the broker must be seen to serve this log, though not its last offset.
func (f *fetcher) tailIsEmpty(ctx context.Context, state *partitionState, start int64) (bool, error) {
	last, err := f.probe(ctx, state.Partition, state.end-1)
	if err != nil || last != nil {
		return false, err
	}
	tiered, err := f.tiered(ctx, state.Topic)
	if err != nil || tiered {
		return false, err
	}
	first, err := f.probe(ctx, state.Partition, start)
	if err != nil {
		return false, err
	}
	if first != nil {
		return first.next() <= state.Next, nil
	}
	// The whole log may be empty. Then a search by time finds nothing either.
	cluster, err := f.reader.describe(ctx, []string{state.Topic})
	if err != nil {
		return false, err
	}
	found, err := f.reader.listOffsets(ctx, cluster, []source.Partition{state.Partition}, 0, sarama.ReadUncommitted)
	return err == nil && found[state.Partition] < 0, err
}

// tiered reports whether a topic is known to use Kafka's tiered storage, which answers
// with nothing when it is slow or over its quota. The user may not be allowed to know.
func (f *fetcher) tiered(ctx context.Context, topic string) (bool, error) {
	const setting = "remote.storage.enable"
	request := &sarama.DescribeConfigsRequest{
		Version:   2,
		Resources: []*sarama.ConfigResource{{Type: sarama.TopicResource, Name: topic, ConfigNames: []string{setting}}},
	}
	response, err := call(ctx, f.reader, f.conn, (*sarama.Broker).DescribeConfigs, request)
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
	unpacker *unpacker
	found    source.Landmark // of the last record that was unpacked
}

func newProber() *prober {
	p := &prober{}
	p.unpacker = newUnpacker(func(_ context.Context, chunk *source.Chunk) error {
		for i := range chunk.Records {
			p.found = source.LandmarkOf(&chunk.Records[i])
		}
		return nil
	})
	return p
}

// probe returns the first batch at or after an offset. It is nil if the broker sends
// none, or the offset is outside the log.
func (f *fetcher) probe(ctx context.Context, p source.Partition, offset int64) (batch, error) {
	if f.prober == nil {
		f.prober = newProber()
	}
	// The lane's buffer still holds the reply in hand.
	fromLane := f.conn.interceptor.borrow
	f.conn.interceptor.borrow = func(size int) ([]byte, error) { return make([]byte, size), nil }
	defer func() { f.conn.interceptor.borrow = fromLane }()

	// A reply has its first batch whole, however little was asked for.
	request := &sarama.FetchRequest{Version: fetchVersion, MaxBytes: 1, MaxWaitTime: int32(remoteWait.Milliseconds()), SessionEpoch: -1}
	request.AddBlock(p.Topic, p.Number, offset, 1, -1)
	response, err := f.request(ctx, request)
	if err != nil {
		return nil, err
	}
	first, _ := cutBatch(f.conn.interceptor.takeBatches()[p])
	switch block := response.GetBlock(p.Topic, p.Number); {
	case block == nil:
		return nil, errThrottled
	case block.Err == sarama.ErrOffsetOutOfRange:
		return nil, nil
	default:
		return first, topicError(p.Topic, p.String(), block.Err)
	}
}
