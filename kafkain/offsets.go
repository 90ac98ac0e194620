package kafkain

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/IBM/sarama"

	"pgweir/internal/source"
)

// offsets has one offset for each of some partitions.
type offsets = map[source.Partition]int64

// Extents lists every partition. It waits for topics that don't exist yet, and
// for partitions that have no leader.
func (r *Reader) Extents(ctx context.Context) ([]source.Extent, error) {
	return untilAnswered(ctx, r, func(ctx context.Context) ([]source.Extent, error) {
		_, extents, err := r.extents(ctx, nil)
		return extents, err
	})
}

// extents lists the partitions of some topics, or with none named, of all the reader's.
func (r *Reader) extents(ctx context.Context, topics []string) (_ layout, _ []source.Extent, err error) {
	if len(topics) == 0 {
		topics, err = r.subscribed(ctx)
		if err != nil {
			return nil, nil, err
		}
	}
	cluster, err := r.describe(ctx, topics)
	if err != nil {
		return nil, nil, err
	}
	partitions, err := cluster.partitions(topics)
	if err != nil {
		return nil, nil, err
	}
	starts, err := r.listOffsets(ctx, cluster, partitions, sarama.OffsetOldest, r.config.Consumer.IsolationLevel)
	if err != nil {
		return nil, nil, err
	}
	ends, err := r.listOffsets(ctx, cluster, partitions, sarama.OffsetNewest, r.config.Consumer.IsolationLevel)
	if err != nil {
		return nil, nil, err
	}
	extents := make([]source.Extent, len(partitions))
	for i, p := range partitions {
		extents[i] = source.Extent{Partition: p, TopicID: cluster[p.Topic].id, Start: starts[p], End: ends[p]}
	}
	return cluster, extents, nil
}

// listOffsets asks the leaders for the first offset at a time, which may also
// be sarama.OffsetOldest or OffsetNewest. It is negative where there is none.
func (r *Reader) listOffsets(ctx context.Context, cluster layout, partitions []source.Partition, at int64, isolation sarama.IsolationLevel) (offsets, error) {
	byLeader := map[string][]source.Partition{}
	for _, p := range partitions {
		leader, err := cluster.leader(p)
		if err != nil {
			return nil, err
		}
		byLeader[leader] = append(byLeader[leader], p)
	}
	result := make(offsets, len(partitions))
	for leader, led := range byLeader {
		request := sarama.NewOffsetRequest(r.config.Version)
		request.IsolationLevel = isolation
		for _, p := range led {
			request.AddBlock(p.Topic, p.Number, at, 1)
		}
		response, err := ask(ctx, r, leader, (*sarama.Broker).GetAvailableOffsets, request)
		if err != nil {
			return nil, err
		}
		for _, p := range led {
			block := response.GetBlock(p.Topic, p.Number)
			if block == nil {
				return nil, fmt.Errorf("the Kafka broker at %s gave no offset for %s", leader, p)
			}
			if err := topicError(p.Topic, p.String(), block.Err); err != nil {
				return nil, err
			}
			result[p] = block.Offset
		}
	}
	return result, nil
}

// Resolve turns a bound into an offset for every partition of the topics. It
// reads the offsets of the bound's group, and neither joins nor writes it.
func (r *Reader) Resolve(ctx context.Context, topics []string, bound source.Bound) (map[source.Partition]int64, error) {
	return untilAnswered(ctx, r, func(ctx context.Context) (offsets, error) { return r.resolve(ctx, topics, bound) })
}

func (r *Reader) resolve(ctx context.Context, topics []string, bound source.Bound) (offsets, error) {
	// The ends are read before the search by time, so a record that arrives in between isn't skipped.
	cluster, extents, err := r.extents(ctx, topics)
	if err != nil {
		return nil, err
	}
	byGroup := bound.Mode == source.FromGroup || bound.Mode == source.FromOffsets
	result := make(offsets, len(extents))
	for _, extent := range extents {
		result[extent.Partition] = extent.End
		fresh := bound.Opening && bound.Mode != source.FromTimestamp && cluster[extent.Topic].awaited
		if bound.Mode == source.FromEarliest || byGroup && !bound.OrLatest || fresh {
			result[extent.Partition] = extent.Start
		}
	}
	partitions := slices.Collect(maps.Keys(result))
	var found offsets
	if bound.Mode == source.FromTimestamp {
		found, err = r.listOffsets(ctx, cluster, partitions, max(bound.Timestamp, 0), r.config.Consumer.IsolationLevel)
	} else if byGroup && bound.Group != "" {
		found, err = r.groupOffsets(ctx, bound.Group, partitions)
	}
	if err != nil {
		return nil, err
	}
	for p, offset := range found {
		if offset >= 0 {
			result[p] = offset
		}
	}
	for p, offset := range bound.Offsets {
		if bound.Mode != source.FromOffsets || !slices.Contains(topics, p.Topic) {
			continue
		}
		if _, exists := result[p]; !exists {
			return nil, fatal{fmt.Errorf("the specific offsets name %s, which does not exist", p)}
		}
		result[p] = offset
	}
	return result, nil
}

// groupOffsets returns a group's commits, negative where it has none.
func (r *Reader) groupOffsets(ctx context.Context, group string, partitions []source.Partition) (offsets, error) {
	address, err := r.coordinator(ctx, group)
	if err != nil {
		return nil, err
	}
	request := sarama.NewOffsetFetchRequest(r.config.Version, group, byTopic(partitions))
	response, err := ask(ctx, r, address, (*sarama.Broker).FetchOffset, request)
	if err != nil {
		return nil, err
	}
	if response.GroupError() == sarama.ErrGroupIDNotFound { // Kafka itself answers with no offsets
		return nil, nil
	}
	if err := groupError(group, response.GroupError()); err != nil {
		return nil, err
	}
	result := offsets{}
	for _, p := range partitions {
		if block := response.GetBlock(p.Topic, p.Number); block != nil {
			if err := topicError(p.Topic, p.String(), block.Err); err != nil {
				return nil, err
			}
			result[p] = block.Offset
		}
	}
	return result, nil
}

func byTopic(partitions []source.Partition) map[string][]int32 {
	numbers := map[string][]int32{}
	for _, p := range partitions {
		numbers[p.Topic] = append(numbers[p.Topic], p.Number)
	}
	return numbers
}
