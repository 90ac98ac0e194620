package kafkain

import (
	"context"
	"fmt"
	"slices"

	"github.com/IBM/sarama"

	"pgweir/internal/source"
)

// layout is what one broker knew of some topics at one moment.
type layout map[string]topicLayout

type topicLayout struct {
	err     error
	id      string
	awaited bool     // it has been created since the reader first asked
	leaders []string // addresses by partition number; "" where there is none
}

// topic returns a topic's layout, or why there is none.
func (l layout) topic(name string) (topicLayout, error) {
	topic, listed := l[name]
	if !listed {
		return topic, fmt.Errorf("topic %s is missing from the broker's metadata", name)
	}
	return topic, topic.err
}

func (l layout) leader(p source.Partition) (string, error) {
	topic, err := l.topic(p.Topic)
	if err != nil {
		return "", err
	}
	if int(p.Number) >= len(topic.leaders) || topic.leaders[p.Number] == "" {
		return "", fmt.Errorf("%s has no leader", p)
	}
	return topic.leaders[p.Number], nil
}

// partitions lists all partitions of the topics, with a leader or not.
func (l layout) partitions(topics []string) ([]source.Partition, error) {
	var all []source.Partition
	for _, name := range topics {
		topic, err := l.topic(name)
		if err != nil {
			return nil, err
		}
		for number := range int32(len(topic.leaders)) {
			all = append(all, source.Partition{Topic: name, Number: number})
		}
	}
	return all, nil
}

// metadataRequest asks about topics without creating them, or with none, about all.
func (r *Reader) metadataRequest(topics []string) *sarama.MetadataRequest {
	request := sarama.NewMetadataRequest(r.config.Version, topics)
	request.AllowAutoTopicCreation = false
	return request
}

// describe asks the first broker that answers about the topics.
func (r *Reader) describe(ctx context.Context, topics []string) (layout, error) {
	response, err := askAny(ctx, r, (*sarama.Broker).GetMetadata, r.metadataRequest(topics))
	if err != nil {
		return nil, err
	}
	return r.layoutOf(response), nil
}

// askAny is ask for a request that any broker can answer.
func askAny[Q, A any](ctx context.Context, r *Reader, method func(*sarama.Broker, Q) (A, error), request Q) (answer A, err error) {
	r.mu.Lock()
	addresses := slices.Concat(r.brokers, r.seeds)
	r.mu.Unlock()
	for i, address := range addresses {
		if slices.Contains(addresses[:i], address) {
			continue
		}
		answer, err = ask(ctx, r, address, method, request)
		if err == nil {
			r.mu.Lock()
			r.brokers = slices.Insert(slices.DeleteFunc(r.brokers, func(a string) bool { return a == address }), 0, address)
			r.mu.Unlock()
		}
		if err == nil || isFatal(err) || ctx.Err() != nil {
			break
		}
	}
	return answer, err
}

func (r *Reader) layoutOf(response *sarama.MetadataResponse) layout {
	r.mu.Lock()
	defer r.mu.Unlock()
	addresses := make(map[int32]string, len(response.Brokers))
	r.brokers = r.brokers[:min(len(r.brokers), 1)]
	for _, broker := range response.Brokers {
		addresses[broker.ID()] = broker.Addr()
		r.brokers = append(r.brokers, broker.Addr())
	}
	result := make(layout, len(response.Topics))
	for _, described := range response.Topics {
		topic := topicLayout{err: topicError(described.Name, "topic "+described.Name, described.Err)}
		if described.Err == sarama.ErrUnknownTopicOrPartition {
			topic.err = missingTopic(described.Name)
			r.awaited[described.Name] = true
		}
		topic.awaited = r.awaited[described.Name]
		if described.Uuid != (sarama.Uuid{}) {
			topic.id = described.Uuid.String()
		}
		// Partitions are numbered without gaps and never removed, so those that
		// a broker leaves out are still there.
		width := max(r.partitionCounts[topic.id], 1)
		for _, partition := range described.Partitions {
			width = max(width, int(partition.ID)+1)
		}
		if topic.id != "" {
			r.partitionCounts[topic.id] = width
		}
		topic.leaders = make([]string, width)
		for _, partition := range described.Partitions {
			topic.leaders[partition.ID] = addresses[partition.Leader]
		}
		result[described.Name] = topic
	}
	return result
}

// coordinator returns the address of the broker that keeps a group.
func (r *Reader) coordinator(ctx context.Context, group string) (string, error) {
	request := &sarama.FindCoordinatorRequest{Version: 2, CoordinatorKey: group, CoordinatorType: sarama.CoordinatorGroup}
	response, err := askAny(ctx, r, (*sarama.Broker).FindCoordinator, request)
	if err != nil {
		return "", err
	}
	if err := groupError(group, response.Err); err != nil {
		return "", err
	}
	return response.Coordinator.Addr(), nil
}
