package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"github.com/cenkalti/backoff/v5"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/internal/kafkaconf"
	"pgweir/internal/source"
	"pgweir/kafkain"
)

const (
	// Topics with this prefix are kept between invocations, until -clean.
	topicPrefix       = "pgweir-bench-"
	defaultPartitions = 4
	// batchBytes is what a producer tuned for throughput sends, before compression.
	batchBytes = 128 << 10
)

// preload returns the name of a topic that holds a workload's events, and fills it unless it is full already.
func (b *bench) preload(w workload) (string, error) {
	partitions := cmp.Or(w.partitions, defaultPartitions)
	topic := fmt.Sprintf("%s%s-%d-%d", topicPrefix, w.data.name, w.events, partitions)
	if b.stored(topic, partitions) == w.events {
		return topic, b.warm(topic)
	}
	b.log.Info("loading", "topic", topic)
	if err := b.createTopic(topic, partitions); err != nil {
		return "", err
	}
	return topic, b.fill(topic, partitions, w.data, 0, w.events)
}

// warm reads a topic through, so that no engine waits for the broker's disk.
func (b *bench) warm(topic string) error {
	config, err := kafkaconf.Parse(map[string]string{"bootstrap.servers": strings.Join(b.brokers, ",")})
	if err != nil {
		return err
	}
	reader, err := kafkain.Open(config, []string{topic}, b.log)
	if err != nil {
		return err
	}
	defer reader.Close()
	extents, err := reader.Extents(b.ctx)
	if err != nil {
		return err
	}
	var from []source.Position
	var left atomic.Int64
	for _, extent := range extents {
		from = append(from, source.Position{Partition: extent.Partition, Next: extent.Start, Until: extent.End})
		left.Add(extent.End - extent.Start)
	}
	err = reader.Read(b.ctx, from, func() source.Lane {
		return func(_ context.Context, chunk *source.Chunk) error {
			if left.Add(-int64(len(chunk.Records))) == 0 {
				return io.EOF
			}
			return nil
		}
	})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// stored counts a topic's messages; one that can't be read has none.
func (b *bench) stored(topic string, partitions int) (count int) {
	for partition := range int32(partitions) {
		end, err := b.kafka.GetOffset(topic, partition, sarama.OffsetNewest)
		if err != nil {
			return 0
		}
		count += int(end)
	}
	return count
}

// createTopic makes an empty topic, in place of any of that name.
func (b *bench) createTopic(topic string, partitions int) error {
	if err := b.admin.DeleteTopic(topic); err != nil && !errors.Is(err, sarama.ErrUnknownTopicOrPartition) {
		return fmt.Errorf("delete topic %s: %w", topic, err)
	}
	_, err := backoff.Retry(b.ctx, func() (struct{}, error) { // the deletion may still be under way
		return struct{}{}, b.admin.CreateTopic(topic, &sarama.TopicDetail{NumPartitions: int32(partitions), ReplicationFactor: 1}, false)
	}, backoff.WithMaxTries(5))
	if err != nil {
		return fmt.Errorf("create topic %s: %w", topic, err)
	}
	return nil
}

func (b *bench) deleteTopics(prefix string) error {
	topics, err := b.admin.ListTopics()
	for topic := range topics {
		if strings.HasPrefix(topic, prefix) {
			err = errors.Join(err, b.admin.DeleteTopic(topic))
		}
	}
	return err
}

func (b *bench) producer(topic string, options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(b.brokers...), kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.MetadataMinAge(100 * time.Millisecond),
	}, options...)...)
}

// fill appends the messages numbered from first up to end, dealing them out to the partitions in turn.
func (b *bench) fill(topic string, partitions int, data dataset, first, end int) error {
	options := []kgo.Opt{kgo.ProducerBatchMaxBytes(batchBytes), kgo.ProducerLinger(time.Second), kgo.MaxBufferedRecords(500_000)}
	if data.zstd {
		options = append(options, kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	}
	client, err := b.producer(topic, options...)
	if err != nil {
		return err
	}
	defer client.Close()
	message, sent := data.open(), kgo.AbortingFirstErrPromise(client)
	for i := first; i < end && b.ctx.Err() == nil; i++ {
		record := &kgo.Record{Partition: int32(i % partitions), Value: message(i)}
		if data.key != nil {
			record.Key = data.key(i)
		}
		client.Produce(b.ctx, record, sent.Promise())
	}
	if err := cmp.Or(client.Flush(b.ctx), sent.Err(), b.ctx.Err()); err != nil {
		return fmt.Errorf("fill topic %s: %w", topic, err)
	}
	return nil
}
