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

// partitionState is how far one partition has been read. It belongs to one goroutine at a time:
// its leader's fetcher, or the router while it has none.
type partitionState struct {
	source.Position
	lane   *lane
	leader string // an address, or "" while the partition is suspended

	end          int64 // of the readable records, or -1 before the first reply
	drained      bool
	largestBatch int  // the size of the largest batch in the last reply that had any
	fetchLimit   int  // the most bytes to ask for, unless one batch is larger
	starved      bool // the partition has a backlog, and the last reply had none of it
	emptyReplies int  // in a row, although the partition was asked for alone
	askedInRound int  // the fetcher's round in which the partition was last asked for
	reportedAt   time.Time

	landmark   atomic.Pointer[source.Landmark] // the furthest record seen; the lane sets it
	verifiedAt time.Time                       // when the log was last known to be the one that has the landmark
	wasMissing bool                            // the topic was missing at some time during this reading

	wait    *waiter
	retryAt time.Time
}

func newPartitionState(position source.Position, wait *waiter) *partitionState {
	state := &partitionState{Position: position, end: -1, fetchLimit: maxFetchBytes, wait: wait}
	state.landmark.Store(&position.Landmark)
	return state
}

// suspend takes the partition off its leader until a pause has passed. The log may be
// another when it resumes.
func (state *partitionState) suspend(reason error) {
	state.retryAt = time.Now().Add(state.wait.failed(reason))
	state.leader = ""
	state.end = -1
	state.askedInRound = 0
	state.verifiedAt = time.Time{}
}

// checkTopic makes sure that the partition's offsets are those of the topic in cluster.
func (state *partitionState) checkTopic(cluster layout) error {
	topic, err := cluster.topic(state.Topic)
	if _, missing := errors.AsType[missingTopic](err); missing {
		state.wasMissing = true
	}
	if err != nil {
		return err
	}
	if state.TopicID == "" {
		state.TopicID = topic.id
	}
	if topic.id != "" && topic.id != state.TopicID {
		return fatal{fmt.Errorf("%w: %s had the id %s and now has %s", source.ErrRecreated, state.Topic, state.TopicID, topic.id)}
	}
	if topic.id == "" && state.wasMissing && int(state.Number) >= len(topic.leaders) {
		return fatal{fmt.Errorf("%w: %s was gone, and is back without partition %d", source.ErrRecreated, state.Topic, state.Number)}
	}
	return nil
}

func (state *partitionState) replyPart(from int64) replyPart {
	return replyPart{partition: state.Partition, from: from, next: state.Next, end: state.end, drained: state.drained}
}

// advance moves the position over the whole batches of a reply, and reports
// whether the reply told anything new.
func (state *partitionState) advance(block *sarama.FetchResponseBlock, batches []byte, isolation sarama.IsolationLevel) (part replyPart, changed bool) {
	from := state.Next
	end := state.end
	drained := state.drained
	batches, next, largest := wholeBatches(batches)
	state.Next = max(from, min(next, state.Until))
	state.end = block.HighWaterMarkOffset
	if isolation == sarama.ReadCommitted && block.LastStableOffset >= 0 {
		state.end = block.LastStableOffset
	}
	state.end = max(state.end, next) // a broker may read its marks before it reads the log
	state.drained = state.Next >= max(state.end, block.HighWaterMarkOffset)
	gotNothing := state.Next == from && from < min(state.end, state.Until)
	backlogWasKnown := from < end || state.starved
	state.starved = gotNothing && backlogWasKnown
	state.largestBatch = cmp.Or(largest, state.largestBatch)

	part = state.replyPart(from)
	part.batches = batches
	part.aborted = block.AbortedTransactions
	part.committedOnly = isolation == sarama.ReadCommitted
	return part, state.Next != from || state.end != end || state.drained != drained
}

// explainRange finds out why the next offset is outside the partition's log. That
// is an error unless the partition has nothing more to read.
func (r *Reader) explainRange(ctx context.Context, state *partitionState) error {
	cluster, err := r.describe(ctx, []string{state.Topic})
	if err != nil {
		return err
	}
	if err := state.checkTopic(cluster); err != nil {
		return err
	}
	only := []source.Partition{state.Partition}
	starts, err := r.listOffsets(ctx, cluster, only, sarama.OffsetOldest, sarama.ReadUncommitted)
	if err != nil {
		return err
	}
	if start := starts[state.Partition]; state.Next < start {
		if state.Next >= state.Until {
			state.end = start
			return nil
		}
		return fatal{&source.GapError{Partition: state.Partition, From: state.Next, To: start}}
	}
	ends, err := r.listOffsets(ctx, cluster, only, sarama.OffsetNewest, sarama.ReadUncommitted)
	switch end := ends[state.Partition]; {
	case err != nil:
		return err
	case state.Next <= end:
		return topicError(state.Topic, state.String(), sarama.ErrOffsetOutOfRange)
	case cluster[state.Topic].id == "":
		return fatal{fmt.Errorf("%w or truncated: %s ends at offset %d, and the job is at %d", source.ErrRecreated, state.Partition, end, state.Next)}
	default:
		return fatal{fmt.Errorf("%s ends at offset %d, and the job is at %d: the log was truncated, "+
			"as by an unclean leader election, or the job was started past its end; %s", state.Partition, end, state.Next, startAgain)}
	}
}
