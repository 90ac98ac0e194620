// Package produce sends a file's rows, or made-up taxi rides, to a Kafka topic. Each
// partition gets its messages once and in the order they were sent.
package produce

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/IBM/sarama"

	"pgweir/internal/kafkaconf"
)

// maxMessage is what brokers take by default, in a message or a batch of them.
const maxMessage = 1_000_000

// Producer writes to one topic. Only Sent is for concurrent use.
type Producer struct {
	// Created is set if the topic did not exist before.
	Created bool

	topic    string
	async    sarama.AsyncProducer
	replies  sync.WaitGroup
	sent     atomic.Int64
	failed   context.Context
	fail     context.CancelCauseFunc
	inFlight chan struct{}
}

// Open connects, and creates the topic with so many partitions if it is missing.
func Open(cluster *kafkaconf.Config, topic string, partitions int32) (*Producer, error) {
	config, err := cluster.Sarama()
	if err != nil {
		return nil, err
	}
	// The broker drops what a retry would double, and nothing can overtake a retry.
	config.Producer.Idempotent, config.Producer.RequiredAcks, config.Net.MaxOpenRequests = true, sarama.WaitForAll, 1
	config.Producer.Return.Successes = true
	config.Producer.Retry.Max = 50 // a new topic's leaders take a moment
	config.Producer.Compression = sarama.CompressionSnappy
	config.Producer.Partitioner = newPartitioner
	config.Producer.MaxMessageBytes = maxMessage + 1000 // with its framing

	p := &Producer{topic: topic, inFlight: make(chan struct{}, 20_000)}
	if p.Created, err = ensureTopic(cluster.Brokers, config, topic, partitions); err != nil {
		return nil, err
	}
	if p.async, err = sarama.NewAsyncProducer(cluster.Brokers, config); err != nil {
		return nil, fmt.Errorf("connect to Kafka at %s: %w", cluster, err)
	}
	p.failed, p.fail = context.WithCancelCause(context.Background())
	p.replies.Go(func() {
		for range p.async.Successes() {
			p.sent.Add(1)
			<-p.inFlight
		}
	})
	p.replies.Go(func() {
		for failure := range p.async.Errors() {
			p.fail(fmt.Errorf("send line %d to topic %s: %w", failure.Msg.Metadata, topic, failure.Err))
		}
	})
	return p, nil
}

func ensureTopic(brokers []string, config *sarama.Config, topic string, partitions int32) (created bool, err error) {
	admin, err := sarama.NewClusterAdmin(brokers, config)
	if err != nil {
		return false, fmt.Errorf("connect to Kafka: %w", err)
	}
	defer admin.Close()
	// Looking first lets a user who may only write use a topic that exists.
	found, err := admin.DescribeTopics([]string{topic})
	if err != nil {
		return false, fmt.Errorf("look for topic %s: %w", topic, err)
	}
	if len(found) == 1 && errors.Is(found[0].Err, sarama.ErrNoError) {
		return false, nil
	}
	const brokersChoice = -1
	err = admin.CreateTopic(topic, &sarama.TopicDetail{NumPartitions: partitions, ReplicationFactor: brokersChoice}, false)
	if err != nil && !errors.Is(err, sarama.ErrTopicAlreadyExists) {
		return false, fmt.Errorf("create topic %s: %w", topic, err)
	}
	return err == nil, nil
}

// partitioner places keys as Java clients do, and deals the other messages out in turn.
type partitioner struct{ keyed, unkeyed sarama.Partitioner }

func newPartitioner(topic string) sarama.Partitioner {
	return partitioner{sarama.NewMurmur2Partitioner(topic), sarama.NewRoundRobinPartitioner(topic)}
}

func (p partitioner) Partition(message *sarama.ProducerMessage, partitions int32) (int32, error) {
	if message.Key == nil {
		return p.unkeyed.Partition(message, partitions)
	}
	return p.keyed.Partition(message, partitions)
}

func (partitioner) RequiresConsistency() bool { return true }

// send queues a message, or returns the failure of an earlier one.
func (p *Producer) send(ctx context.Context, line int, key, value []byte) error {
	if err := errors.Join(ctx.Err(), context.Cause(p.failed)); err != nil {
		return err
	}
	// sarama would refuse it only after later messages had gone out.
	if size := len(key) + len(value); size > maxMessage {
		return fmt.Errorf("line %d makes a message of %d bytes, and the limit is %d", line, size, maxMessage)
	}
	message := &sarama.ProducerMessage{Topic: p.topic, Value: sarama.ByteEncoder(value), Metadata: line}
	if key != nil {
		message.Key = sarama.ByteEncoder(key)
	}
	select {
	case p.inFlight <- struct{}{}:
		p.async.Input() <- message
		return nil
	case <-p.failed.Done():
		return context.Cause(p.failed)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Sent returns how many messages the broker has stored.
func (p *Producer) Sent() int64 { return p.sent.Load() }

// Close waits until every message is stored, and returns the first failure.
func (p *Producer) Close() error {
	p.async.AsyncClose()
	p.replies.Wait()
	return context.Cause(p.failed)
}
