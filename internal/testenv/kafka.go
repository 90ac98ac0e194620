package testenv

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// cluster reaches the brokers through franz-go, so that test input does not pass through the client
// library that pgweir reads it with.
type cluster struct {
	brokers []string
	client  *kgo.Client
}

var kafkaCluster = lazy("start Kafka", func() (cluster, error) {
	addresses, err := kafkaBackend().start()
	if err != nil {
		return cluster{}, err
	}
	brokers := strings.Split(addresses, ",")
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.MetadataMinAge(50*time.Millisecond),
		kgo.DialTimeout(patience), kgo.RequestTimeoutOverhead(patience))
	if err != nil {
		return cluster{}, err
	}
	atExit(func() error { client.Close(); return nil })
	return cluster{brokers, client}, nil
})

// Kafka returns the brokers' addresses.
func Kafka(t testing.TB) []string {
	t.Helper()
	return kafkaCluster(t).brokers
}

// Topic creates an empty topic, which is deleted when the test ends, and returns its name.
func Topic(t testing.TB, partitions int) string {
	t.Helper()
	client, name := kafkaCluster(t).client, uniqueName("test-")
	create := kmsg.NewPtrCreateTopicsRequest()
	create.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: int32(partitions), ReplicationFactor: 1}}
	created, err := create.RequestWith(t.Context(), client)
	require.NoError(t, err)
	require.NoError(t, kerr.ErrorForCode(created.Topics[0].ErrorCode))
	t.Cleanup(func() {
		client.PurgeTopicsFromClient(name)
		remove := kmsg.NewPtrDeleteTopicsRequest()
		remove.TopicNames = []string{name}
		remove.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}
		_, err := remove.RequestWith(context.Background(), client) // the test may have deleted it itself
		require.NoError(t, err)
	})
	require.Eventually(t, func() bool { return served(t.Context(), client, name, partitions) },
		patience, 10*time.Millisecond, "topic %s has no leader", name)
	return name
}

// served reports whether every partition answers. A real broker confirms a topic before it serves it.
func served(ctx context.Context, client *kgo.Client, topic string, partitions int) bool {
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic}}
	for partition := range int32(partitions) {
		request.Topics[0].Partitions = append(request.Topics[0].Partitions,
			kmsg.ListOffsetsRequestTopicPartition{Partition: partition, CurrentLeaderEpoch: -1, Timestamp: -1})
	}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return false
	}
	for _, answer := range response.Topics {
		for _, partition := range answer.Partitions {
			if partition.ErrorCode == 0 {
				partitions--
			}
		}
	}
	return partitions == 0
}

// Produce appends one message for each value to a partition, in order, and waits until they are stored.
func Produce(t testing.TB, topic string, partition int32, values ...string) {
	t.Helper()
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value)}
	}
	ProduceRecords(t, records...)
}

// ProduceRecords is Produce for messages that need a key, headers, a timestamp or a null value.
func ProduceRecords(t testing.TB, records ...*kgo.Record) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	require.NoError(t, kafkaCluster(t).client.ProduceSync(ctx, records...).FirstErr())
}
