package readers

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"pgweir/internal/kafkaconf"
	"pgweir/internal/source"
	"pgweir/internal/testenv"
	"pgweir/kafkain"
)

const (
	partitions          = 4
	recordsPerPartition = 250_000
	records             = partitions * recordsPerPartition
)

// BenchmarkKafka compares kafkain with sarama's partition consumers. Each pass connects
// anew and reads a whole uncompressed topic. Its checksum is the length of all values.
func BenchmarkKafka(b *testing.B) {
	config, err := kafkaconf.Parse(map[string]string{"bootstrap.servers": strings.Join(testenv.Kafka(b), ",")})
	require.NoError(b, err)
	topic := testenv.Topic(b, partitions)
	want := fillTopic(b, config.Brokers, topic)
	ours := func() int64 { return readWithKafkain(b, config, topic) }
	library := func() int64 { return readWithSarama(b, config, topic) }
	compare(b, records, want, ours, library)
}

func fillTopic(b *testing.B, brokers []string, topic string) (valueBytes int64) {
	client, err := kgo.NewClient(
		kgo.SeedBrokers(brokers...),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
	)
	require.NoError(b, err)
	defer client.Close()
	sent := kgo.AbortingFirstErrPromise(client)
	for i, r := range makeRides(records) {
		message, err := json.Marshal(r)
		require.NoError(b, err)
		valueBytes += int64(len(message))
		client.Produce(b.Context(), &kgo.Record{Topic: topic, Partition: int32(i % partitions), Value: message}, sent.Promise())
	}
	require.NoError(b, sent.Err())
	return valueBytes
}

func readWithKafkain(b *testing.B, config *kafkaconf.Config, topic string) int64 {
	reader, err := kafkain.Open(config, []string{topic}, slog.New(slog.DiscardHandler))
	require.NoError(b, err)
	defer reader.Close()
	var from []source.Position
	for number := range int32(partitions) {
		from = append(from, source.Position{Partition: source.Partition{Topic: topic, Number: number}, Until: source.NoLimit})
	}
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	var seen, valueBytes atomic.Int64
	count := func(_ context.Context, chunk *source.Chunk) error {
		length := 0
		for i := range chunk.Records {
			length += len(chunk.Records[i].Value)
		}
		valueBytes.Add(int64(length))
		if seen.Add(int64(len(chunk.Records))) == records {
			stop()
		}
		return nil
	}
	require.ErrorIs(b, reader.Read(ctx, from, func() source.Lane { return count }), context.Canceled)
	return valueBytes.Load()
}

func readWithSarama(b *testing.B, config *kafkaconf.Config, topic string) int64 {
	settings, err := config.Sarama()
	require.NoError(b, err)
	consumer, err := sarama.NewConsumer(config.Brokers, settings)
	require.NoError(b, err)
	defer consumer.Close()
	var valueBytes atomic.Int64
	var reading errgroup.Group
	for number := range int32(partitions) {
		reading.Go(func() error {
			partition, err := consumer.ConsumePartition(topic, number, sarama.OffsetOldest)
			if err != nil {
				return err
			}
			defer partition.AsyncClose() // Close would wait for the last long poll
			length := 0
			for range recordsPerPartition {
				length += len((<-partition.Messages()).Value)
			}
			valueBytes.Add(int64(length))
			return nil
		})
	}
	require.NoError(b, reading.Wait())
	return valueBytes.Load()
}
