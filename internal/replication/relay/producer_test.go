package relay

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/internal/kafkaconf"
	"pgweir/internal/pgwire"
	"pgweir/internal/replication"
	"pgweir/internal/replication/outbox"
	"pgweir/internal/sql/plan"
	"pgweir/internal/testenv"
)

const partitions = 5

func TestMain(m *testing.M) { testenv.Main(m) }

type testTopic struct {
	*testing.T
	sink *plan.TopicSink
}

func topicOn(t *testing.T, brokers []string, name string) testTopic {
	config, err := kafkaconf.Parse(map[string]string{"bootstrap.servers": strings.Join(brokers, ",")})
	require.NoError(t, err)
	return testTopic{t, &plan.TopicSink{Kafka: config, Topic: name}}
}

func realTopic(t *testing.T) testTopic {
	return topicOn(t, testenv.Kafka(t), testenv.Topic(t, partitions))
}

func fakeTopic(t *testing.T) (testTopic, *kfake.Cluster) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.SeedTopics(partitions, "t"))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return topicOn(t, cluster.ListenAddrs(), "t"), cluster
}

// producer tries again as the relay does: a new broker takes a while to serve transactions.
func (t testTopic) producer() (p *producer) {
	require.Eventually(t, func() bool {
		var err error
		p, err = newProducer(t.sink, "id-"+t.sink.Topic)
		return err == nil
	}, time.Minute, time.Millisecond)
	t.Cleanup(p.close)
	return p
}

// read returns each key's values in order.
func (t testTopic) read(isolation kgo.IsolationLevel) map[string][]string {
	client, err := kgo.NewClient(kgo.SeedBrokers(t.sink.Kafka.Brokers...), kgo.ConsumeTopics(t.sink.Topic),
		kgo.FetchIsolationLevel(isolation), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	require.NoError(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for partition := range int32(partitions) {
		require.NoError(t, client.ProduceSync(ctx, &kgo.Record{Topic: t.sink.Topic, Partition: partition, Key: []byte("end")}).FirstErr())
	}
	values := map[string][]string{}
	for len(values["end"]) < partitions {
		fetches := client.PollFetches(ctx)
		require.NoError(t, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) { values[string(r.Key)] = append(values[string(r.Key)], string(r.Value)) })
	}
	delete(values, "end")
	return values
}

func message(keysAndValues ...string) (content pgwire.Tuple) {
	for _, field := range keysAndValues {
		content = pgwire.AppendField(content, []byte(field))
	}
	return content
}

// numbered gives each of some keys the value n, and notes that in want.
func numbered(n int, want map[string][]string) []byte {
	var fields []string
	for _, key := range strings.Split("abcdefgh", "") {
		if fields = append(fields, key, strconv.Itoa(n)); !slices.Contains(want[key], strconv.Itoa(n)) {
			want[key] = append(want[key], strconv.Itoa(n))
		}
	}
	return message(fields...)
}

func TestLargestRecordsAreSplitIntoBatches(t *testing.T) {
	t.Parallel()
	topic, half, most := realTopic(t), strings.Repeat("h", 500_000), strings.Repeat("m", outbox.MaxRecord-1)
	p := topic.producer()
	require.NoError(t, p.send(1, message("k", half, "k", most, "k", "small", "k", most)))
	require.NoError(t, p.send(2, slices.Repeat(pgwire.AppendField(pgwire.AppendField(nil, nil), nil), 200_000)))
	require.NoError(t, p.commit())
	got := topic.read(kgo.ReadCommitted())
	require.True(t, slices.Equal([]string{half, most, "small", most}, got["k"]))
	require.Equal(t, 200_000, len(got[""]))
}

func TestSuccessorFencesAndGoesOnFromTheLastCommit(t *testing.T) {
	t.Parallel()
	topic := realTopic(t)
	first := topic.producer()
	require.NoError(t, first.send(1, message("k", "committed")))
	require.NoError(t, first.commit())
	require.NoError(t, first.send(2, message("k", "left open")))

	second := topic.producer()
	require.Error(t, first.commit())
	require.NoError(t, second.send(1, message("k", "delivered again")))
	require.NoError(t, second.send(2, message("k", "next")))
	require.NoError(t, second.commit())
	require.Equal(t, map[string][]string{"k": {"committed", "next"}}, topic.read(kgo.ReadCommitted()))
}

// Even a consumer that reads aborted records sees nothing twice.
func TestRoutineFaultsAbortNothing(t *testing.T) {
	t.Parallel()
	topic, cluster := fakeTopic(t)
	p, want := topic.producer(), map[string][]string{}
	answer := func(key kmsg.Key, err *kerr.Error) func() {
		return func() {
			fault := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: err, Count: 2})
			t.Cleanup(func() { require.EqualValues(t, 2, fault.Hits(), "%s to %s", err, key.Name()) })
		}
	}
	for i, fault := range []func(){
		cluster.ShufflePartitionLeaders,
		cluster.RehashCoordinators,
		answer(kmsg.AddPartitionsToTxn, kerr.ConcurrentTransactions),
		answer(kmsg.Produce, kerr.NotLeaderForPartition),
		answer(kmsg.Produce, kerr.NotEnoughReplicasAfterAppend),
		answer(kmsg.AddOffsetsToTxn, kerr.NotCoordinator),
		answer(kmsg.TxnOffsetCommit, kerr.CoordinatorLoadInProgress),
		answer(kmsg.EndTxn, kerr.CoordinatorNotAvailable),
		func() { hangUpOn(cluster, kmsg.Produce) },
		func() { p.lastUsed = p.lastUsed.Add(-2 * longIdle) },
	} {
		fault()
		require.NoError(t, p.send(replication.LSN(i+1), numbered(i, want)), "fault %d", i)
		require.NoError(t, p.commit(), "fault %d", i)
	}
	require.Equal(t, want, topic.read(kgo.ReadUncommitted()))
}

func hangUpOn(cluster *kfake.Cluster, key kmsg.Key) {
	cluster.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, errors.New("hang up"), true })
}

func TestRefusalIsNamed(t *testing.T) {
	t.Parallel()
	topic, cluster := fakeTopic(t)
	cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.AddPartitionsToTxn}, Err: kerr.TopicAuthorizationFailed})
	require.ErrorIs(t, topic.producer().send(1, numbered(1, map[string][]string{})), sarama.ErrTopicAuthorizationFailed)
}

func TestEachRecordOnceWhateverFails(t *testing.T) {
	t.Parallel()
	const messages = 60
	topic, cluster := fakeTopic(t)
	random, want, failures := rand.New(rand.NewPCG(1, 2)), map[string][]string{}, 0
	keys := []kmsg.Key{kmsg.AddPartitionsToTxn, kmsg.Produce, kmsg.AddOffsetsToTxn, kmsg.TxnOffsetCommit, kmsg.EndTxn}
	// attempt is a relay's life: it is given every message from the start.
	attempt := func() error {
		p := topic.producer()
		defer p.close()
		for n := 1; n <= messages; n++ {
			if key := keys[random.IntN(len(keys))]; replication.LSN(n) > p.sent {
				switch random.IntN(10) {
				case 0:
					hangUpOn(cluster, key)
				case 1:
					cluster.Fault(kfake.Fault{Keys: []kmsg.Key{key}})
				case 2:
					cluster.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: kerr.RequestTimedOut})
				}
			}
			if err := p.send(replication.LSN(n), numbered(n, want)); err != nil {
				return err
			}
			if random.IntN(2) == 0 {
				if err := p.commit(); err != nil {
					return err
				}
			}
		}
		return p.commit()
	}
	for attempt() != nil {
		failures++
		require.Less(t, failures, 10*messages)
	}
	require.Positive(t, failures)
	require.Equal(t, want, topic.read(kgo.ReadCommitted()))
}
