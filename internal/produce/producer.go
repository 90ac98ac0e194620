// Package produce sends a file's rows, or made-up taxi rides, to a Kafka topic. Each
// partition gets its messages once and in the order they were sent, even across a
// broker's restart.
package produce

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/internal/kafkaconf"
)

const (
	// maxMessage is what brokers take by default, less the framing.
	maxMessage = 1_000_000
	// framing is at least what a batch adds to the key and value of its only message.
	framing = 100
	// interruptGrace is how long the acknowledgements are awaited after an interrupt.
	interruptGrace = 3 * time.Second
)

// Producer writes to one topic. Only Sent is for concurrent use.
type Producer struct {
	// Created is set if the topic did not exist before.
	Created bool

	topic      string
	maxMessage int
	client     *kgo.Client
	dials      *dialWatcher
	queued     atomic.Int64
	sent       atomic.Int64
	// failed ends at the first failure, and takes the messages that still wait with it.
	failed context.Context
	fail   context.CancelCauseFunc
}

// Open connects, and creates the topic with so many partitions if it is missing.
// Messages go uncompressed, unless an option from Compression says otherwise.
func Open(cluster *kafkaconf.Config, topic string, partitions int32, options ...kgo.Opt) (*Producer, error) {
	config, err := cluster.Sarama()
	if err != nil {
		return nil, err
	}
	found, err := ensureTopic(cluster.Brokers, config, topic, partitions)
	if err != nil {
		return nil, err
	}
	security, err := securityOptions(config)
	if err != nil {
		return nil, err
	}
	p := &Producer{Created: found.created, topic: topic, maxMessage: found.maxBatch - framing, dials: &dialWatcher{}}
	// The client is idempotent: the broker drops what a retry would double, and nothing can overtake a retry.
	defaults := []kgo.Opt{
		kgo.SeedBrokers(cluster.Brokers...),
		kgo.ClientID(cluster.ClientID),
		kgo.WithHooks(p.dials),
		kgo.DefaultProduceTopic(topic),
		kgo.RecordPartitioner(kgo.BasicConsistentPartitioner(newPartitioner)),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(int32(found.maxBatch)),
		kgo.MaxBufferedBytes(16 << 20),
		kgo.StopProducerOnDataLossDetected(),
		// The leaders of a new topic, or of a restarted broker, take a moment.
		kgo.UnknownTopicRetries(100),
		// ensureTopic has proved the login, so a broker that hangs up at once is restarting.
		kgo.AlwaysRetryEOF(),
		kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 100 * time.Millisecond }),
	}
	p.client, err = kgo.NewClient(slices.Concat(defaults, security, options)...)
	if err != nil {
		return nil, fmt.Errorf("connect to Kafka at %s: %w", cluster, err)
	}
	p.failed, p.fail = context.WithCancelCause(context.Background())
	return p, nil
}

// send queues a message, or returns the failure of an earlier one. It waits while the queue is full.
func (p *Producer) send(line int, key, value []byte) error {
	if err := context.Cause(p.failed); err != nil {
		return err
	}
	// The client would report this only after later messages had been queued.
	if size := len(key) + len(value); size > p.maxMessage {
		return fmt.Errorf("line %d makes a message of %d bytes, and the limit is %d", line, size, p.maxMessage)
	}
	p.queued.Add(1)
	p.client.Produce(p.failed, &kgo.Record{Key: key, Value: value}, func(_ *kgo.Record, err error) {
		if err != nil {
			p.fail(fmt.Errorf("send line %d to topic %s: %w", line, p.topic, err))
		} else {
			p.sent.Add(1)
		}
	})
	return nil
}

// flush waits until the brokers have acknowledged every message, or one has failed.
func (p *Producer) flush() error {
	if p.client.Flush(p.failed) != nil {
		// Requests that are under way can still succeed, and Sent should count them.
		ctx, cancel := context.WithTimeout(context.Background(), interruptGrace)
		defer cancel()
		_ = p.client.Flush(ctx) // Unconfirmed tells what is left
	}
	return context.Cause(p.failed)
}

// failAfter gives up on the unacknowledged messages a little after ctx ends, unless stop is called first.
func (p *Producer) failAfter(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() {
		time.AfterFunc(interruptGrace, func() { p.fail(ctx.Err()) })
	})
}

// Sent returns how many messages the broker has stored.
func (p *Producer) Sent() int64 { return p.sent.Load() }

// Unconfirmed returns how many further messages the broker may or may not have stored.
// It is 0 after a Send that succeeded.
func (p *Producer) Unconfirmed() int64 { return p.queued.Load() - p.sent.Load() }

// Close disconnects, and returns the first failure other than an interrupt.
func (p *Producer) Close() error {
	err := context.Cause(p.failed)
	p.client.Close()
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
