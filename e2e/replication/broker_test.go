package replication

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"pgweir/e2e/harness"
	"pgweir/internal/replication/relay"
	"pgweir/internal/testenv"
)

// ask sends a request to the tests' Kafka.
func ask(t *testing.T, request kmsg.Request) kmsg.Response {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(testenv.Kafka(t)...))
	require.NoError(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	response, err := client.Request(ctx, request)
	require.NoError(t, err)
	return response
}

// limitTopic sets a topic's max.message.bytes, and waits until the broker has that.
func limitTopic(t *testing.T, topic string, bytes int) {
	t.Helper()
	const name = "max.message.bytes"
	limit := strconv.Itoa(bytes)
	ask(t, &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: name, Value: &limit}},
	}}})
	harness.Eventually(t, "the topic's limit", func() bool {
		described := ask(t, &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: []string{name},
		}}})
		return *described.(*kmsg.DescribeConfigsResponse).Resources[0].Configs[0].Value == limit
	})
}

func fakeBroker(t *testing.T, options ...kfake.Opt) *kfake.Cluster {
	t.Helper()
	broker, err := kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.SeedTopics(1, "feed"))...)
	require.NoError(t, err)
	t.Cleanup(broker.Close)
	return broker
}

func TestBatchesShrinkToWhatTheTopicTakes(t *testing.T) {
	t.Parallel()
	const rows, partitions = 8000, 2
	topic := testenv.Topic(t, partitions)
	limitTopic(t, topic, 20_000)
	job := newJob(t, orders+`INSERT INTO orders SELECT i, 'shop ' || i % 7 FROM generate_series(4, `+strconv.Itoa(rows)+`) AS i`, appendJob, "TOPIC="+topic)
	job.RunToEnd()
	records := readAll(t, topic, partitions)
	require.Len(t, records, rows)
	for key, values := range history(records) {
		var ids []int
		for _, text := range values {
			id, err := strconv.Atoi(text)
			require.NoError(t, err)
			ids = append(ids, id)
		}
		require.IsIncreasing(t, ids, key)
	}
}

func TestRecordPastTheTopicsLimitIsNamedAndKept(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	limitTopic(t, topic, 20_000)
	job := newJob(t, orders+`INSERT INTO orders VALUES (4, repeat('x', 30000)), (5, 'a')`, appendJob, "TOPIC="+topic)
	job.Start("--until-end").Exits(1, "a record of 30001 bytes", "max.message.bytes to 30121")
	require.ErrorIs(t, relay.CheckAllSent(t.Context(), job.URL, harness.Name), relay.ErrUnsent)
	job.Command("reset", harness.Name).Exits(1, "--drop-unsent")
	limitTopic(t, topic, 30121)
	job.RunToEnd()
	require.NoError(t, relay.CheckAllSent(t.Context(), job.URL, harness.Name))
	require.Equal(t, map[string][]string{"a": {"1", "2", "5"}, "b": {"3"}, strings.Repeat("x", 30000): {"4"}}, history(readAll(t, topic, 1)))
}

func TestOldestKafka(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		versions *kversion.Versions
		works    bool
	}{
		"2.2": {kversion.V2_2_0(), false},
		"2.4": {kversion.V2_4_0(), false},
		"2.5": {kversion.V2_5_0(), true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			broker := fakeBroker(t, kfake.MaxVersions(test.versions))
			run := newJob(t, orders, appendJob, "TOPIC=feed", "PGWEIR_KAFKA="+broker.ListenAddrs()[0]).Start("--until-end")
			if !test.works {
				run.Exits(1, "needs Kafka 2.5 or later")
				return
			}
			run.Exits(0)
			require.EqualValues(t, 3+1, broker.PartitionInfo("feed", 0).LastStableOffset) // with the transaction's marker
		})
	}
}

func TestBrokersLastingRefusalsStopTheJob(t *testing.T) {
	t.Parallel()
	for says, fault := range map[string]kfake.Fault{
		"transactional ids that begin": {Keys: []kmsg.Key{kmsg.InitProducerID}, Err: kerr.TransactionalIDAuthorizationFailed},
		"transaction.max.timeout.ms":   {Keys: []kmsg.Key{kmsg.InitProducerID}, Err: kerr.InvalidTransactionTimeout},
		"cleanup.policy":               {Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.InvalidRecord},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			broker := fakeBroker(t)
			fault.Count = 1 << 20
			broker.Fault(fault)
			newJob(t, orders, appendJob, "TOPIC=feed", "PGWEIR_KAFKA="+broker.ListenAddrs()[0]).Start("--until-end").Exits(1, says)
		})
	}
}

// Kafka deletes a group's offsets after offsets.retention.minutes, and a crash of
// Postgres can put a slot back.
func TestRedeliveryIsNotSentAgainWhenKafkaHasForgottenThePosition(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	job := newJob(t, orders, appendJob, "TOPIC="+topic)
	job.RunToEnd()
	job.Await(streaming, "0")
	slot := job.Value(`SELECT slot_name FROM pgweir.replication_slots WHERE purpose = 'Kafka sinks'`)
	job.Query(`SELECT pg_copy_logical_replication_slot('` + slot + `', '` + slot + `_old')`)
	job.Query(`INSERT INTO orders VALUES (4, 'a')`)
	job.RunToEnd()
	job.Await(streaming, "0")
	job.Query(`SELECT pg_drop_replication_slot('` + slot + `'), pg_copy_logical_replication_slot('` + slot + `_old', '` + slot + `')`)
	group := job.Value(`SELECT 'pgweir-' || name || '-' || uuid || '-` + topic + `' FROM pgweir.jobs`)
	deleted := ask(t, &kmsg.DeleteGroupsRequest{Groups: []string{group}})
	require.NoError(t, kerr.ErrorForCode(deleted.(*kmsg.DeleteGroupsResponse).Groups[0].ErrorCode))
	job.RunToEnd()
	require.Equal(t, map[string][]string{"a": {"1", "2", "4"}, "b": {"3"}}, history(readAll(t, topic, 1)))
}

func TestPartitioners(t *testing.T) {
	t.Parallel()
	const partitions = 3
	for name, test := range map[string]struct {
		options string
		want    map[int32]int
	}{
		"fixed":           {"'sink.partitioner' = 'fixed'", map[int32]int{0: 300}},
		"fixed with keys": {"'sink.partitioner' = 'fixed', 'key.format' = 'csv', 'key.fields' = 'id'", map[int32]int{0: 300}},
		"round-robin":     {"'sink.partitioner' = 'round-robin'", map[int32]int{0: 100, 1: 100, 2: 100}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			topic := testenv.Topic(t, partitions)
			newJob(t, orders+`INSERT INTO orders SELECT generate_series(4, 300)`, cdcTable("orders", orderColumns, ", 'pgweir.append-only' = 'true'")+
				"CREATE TABLE feed (id BIGINT) WITH ('connector' = 'kafka', 'value.format' = 'csv', "+toKafka+", "+test.options+");\n"+
				"INSERT INTO feed SELECT id FROM orders", "TOPIC="+topic).RunToEnd()
			got := map[int32]int{}
			for _, record := range readAll(t, topic, partitions) {
				got[record.Partition]++
			}
			require.Equal(t, test.want, got)
		})
	}
}
