package kafkain

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/internal/source"
	"pgweir/internal/testenv"
)

var codecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

func TestEveryCodecFromAndToTheMiddleOfABatch(t *testing.T) {
	t.Parallel()
	for name, codec := range codecs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			brokers, topic := testenv.Kafka(t), testenv.Topic(t, 1)
			send(t, client(t, brokers, kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(100_000)), topic, 0, numbered(0, 30_000)...)
			r := open(t, brokers, topic)
			from := r.beginning(t)
			from[0].Next, from[0].Until = 7, 29_990
			got := r.start(t, from).await(t, 0, func(c source.Chunk) bool { return c.Next == 29_990 && c.End == 30_000 && !c.Drained })
			require.Equal(t, numbered(7, 29_990), values(got))
		})
	}
}

func TestRecordsArriveAsSent(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	r := open(t, testenv.Kafka(t), topic)
	g := r.start(t, r.beginning(t))
	require.Empty(t, g.await(t, 0, drainedAt(0)))
	testenv.ProduceRecords(t,
		&kgo.Record{Topic: topic, Key: []byte("k"), Timestamp: time.UnixMilli(5000)},
		&kgo.Record{Topic: topic, Value: []byte{}, Timestamp: time.UnixMilli(1000)},
		&kgo.Record{Topic: topic, Value: []byte("v"), Timestamp: time.UnixMilli(9000), Headers: []kgo.RecordHeader{{Key: "a", Value: []byte("1")}, {Key: "b"}}})
	require.Equal(t, []source.Record{
		{Offset: 0, Timestamp: 5000, Key: []byte("k")},
		{Offset: 1, Timestamp: 1000, Value: []byte{}},
		{Offset: 2, Timestamp: 9000, Value: []byte("v"), Headers: []source.Header{{Key: []byte("a"), Value: []byte("1")}, {Key: []byte("b")}}},
	}, g.await(t, 0, drainedAt(3)))
	seen := g.count(0)
	eventually(t, func() bool { return g.count(0) > seen })
}

func TestTransactions(t *testing.T) {
	t.Parallel()
	brokers, topic := testenv.Kafka(t), testenv.Topic(t, 1)
	producer := client(t, brokers, kgo.TransactionalID(topic))
	transact := func(end kgo.TransactionEndTry, values ...string) {
		require.NoError(t, producer.BeginTransaction())
		send(t, producer, topic, 0, values...)
		require.NoError(t, producer.EndTransaction(t.Context(), end))
	}
	transact(kgo.TryCommit, "a", "b", "c")
	transact(kgo.TryAbort, "x", "y")
	r := open(t, brokers, topic)
	g := r.start(t, r.beginning(t))
	require.Equal(t, []string{"a", "b", "c"}, values(g.await(t, 0, drainedAt(7))))

	require.NoError(t, producer.BeginTransaction())
	send(t, producer, topic, 0, "d")
	require.Len(t, g.await(t, 0, func(c source.Chunk) bool { return c.End == 7 && !c.Drained }), 3, "an open transaction is not idleness")
	extents, err := r.Extents(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 7, extents[0].End)
	require.NoError(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
	require.Equal(t, []string{"a", "b", "c", "d"}, values(g.await(t, 0, drainedAt(9))))

	within := r.beginning(t)
	within[0].Next = 5
	require.Equal(t, []string{"d"}, values(r.start(t, within).await(t, 0, drainedAt(9))))

	dirty := open(t, brokers, topic, map[string]string{"isolation.level": "read_uncommitted"})
	require.Equal(t, []string{"a", "b", "c", "x", "y", "d"}, values(dirty.start(t, dirty.beginning(t)).await(t, 0, drainedAt(9))))
}

func TestManyPartitionsWithUnevenBatches(t *testing.T) {
	t.Parallel()
	const partitions = 40
	brokers, topic := testenv.Kafka(t), testenv.Topic(t, partitions)
	producer := client(t, brokers, kgo.ProducerBatchCompression(kgo.NoCompression()))
	want := make([][]string, partitions)
	for p := range want {
		want[p] = append(numbered(0, p), strings.Repeat("x", p%4*300_000), "last")
		send(t, producer, topic, int32(p), want[p]...)
	}
	r := open(t, brokers, topic)
	g := r.start(t, r.beginning(t))
	for p := range want {
		require.Equal(t, want[p], values(g.await(t, int32(p), drainedAt(int64(p+2)))))
	}
}

func TestReadEndsWithItsLaneOrContext(t *testing.T) {
	t.Parallel()
	r := open(t, testenv.Kafka(t), testenv.Topic(t, 2))
	broken := errors.New("broken lane")
	require.ErrorIs(t, r.Read(t.Context(), r.beginning(t), func() source.Lane {
		return func(context.Context, *source.Chunk) error { return broken }
	}), broken)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	require.ErrorIs(t, r.Read(ctx, r.beginning(t), func() source.Lane {
		return func(context.Context, *source.Chunk) error { cancel(); return nil }
	}), context.Canceled)
}

func TestOffsetsOutOfRange(t *testing.T) {
	t.Parallel()
	brokers, topic := testenv.Kafka(t), testenv.Topic(t, 1)
	testenv.Produce(t, topic, 0, numbered(0, 60)...)
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 50}}}}
	_, err := request.RequestWith(t.Context(), client(t, brokers))
	require.NoError(t, err)
	r := open(t, brokers, topic)
	at := func(next, until int64) *reading {
		from := r.beginning(t)
		from[0].Next, from[0].Until = next, until
		return r.start(t, from)
	}
	require.Equal(t, &source.GapError{Partition: source.Partition{Topic: topic}, From: 10, To: 50},
		errors.Unwrap(receive(t, at(10, source.NoLimit).done)))
	require.ErrorContains(t, receive(t, at(70, 60).done), "ends at offset 60, and the job is at 70: the log was truncated")
	require.Empty(t, at(10, 10).await(t, 0, func(c source.Chunk) bool { return c.Next == 10 }), "a finished partition misses nothing")
}

func TestResolve(t *testing.T) {
	t.Parallel()
	brokers, topic, group := testenv.Kafka(t), testenv.Topic(t, 2), rand.Text()
	for _, ms := range []int64{1000, 2000, 3000} {
		testenv.ProduceRecords(t, &kgo.Record{Topic: topic, Timestamp: time.UnixMilli(ms)}, &kgo.Record{Topic: topic, Partition: 1, Timestamp: time.UnixMilli(1)})
	}
	p0, p1 := source.Partition{Topic: topic}, source.Partition{Topic: topic, Number: 1}
	former := open(t, brokers, topic)
	receive(t, former.share(t, group, "former").given)
	former.Committed(offsets{p0: 2})
	require.NoError(t, former.Close())

	r := open(t, brokers, topic)
	for name, c := range map[string]struct {
		bound source.Bound
		want  offsets
	}{
		"earliest":        {source.Bound{Mode: source.FromEarliest, Group: group}, offsets{p0: 0, p1: 0}},
		"latest":          {source.Bound{Mode: source.FromLatest}, offsets{p0: 3, p1: 3}},
		"timestamp":       {source.Bound{Mode: source.FromTimestamp, Timestamp: 1500}, offsets{p0: 1, p1: 3}},
		"no group":        {source.Bound{}, offsets{p0: 0, p1: 0}},
		"unused group":    {source.Bound{Group: rand.Text()}, offsets{p0: 0, p1: 0}},
		"group":           {source.Bound{Group: group}, offsets{p0: 2, p1: 0}},
		"group or latest": {source.Bound{Group: group, OrLatest: true}, offsets{p0: 2, p1: 3}},
		"specific":        {source.Bound{Mode: source.FromOffsets, Group: group, Offsets: offsets{p1: 1}}, offsets{p0: 2, p1: 1}},
	} {
		got, err := r.Resolve(t.Context(), []string{topic}, c.bound)
		require.NoError(t, err, name)
		require.Equal(t, c.want, got, name)
	}
	_, err := r.Resolve(t.Context(), []string{topic}, source.Bound{Mode: source.FromOffsets, Offsets: offsets{{Topic: topic, Number: 5}: 1}})
	require.ErrorContains(t, err, "partition 5, which does not exist")
}

// create makes a topic of one partition with some settings, once its name is free.
func create(t *testing.T, admin *kgo.Client, topic string, settings map[string]string) {
	t.Helper()
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: topic, NumPartitions: 1, ReplicationFactor: 1}}
	for name, value := range settings {
		request.Topics[0].Configs = append(request.Topics[0].Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	eventually(t, func() bool {
		response, err := request.RequestWith(t.Context(), admin)
		return err == nil && response.Topics[0].ErrorCode == 0
	})
}

// recreate replaces a topic that has records with an empty one. The controller answers before
// the broker has acted, and until then producers would still write to the old topic. Not
// every broker has topic ids, so the new topic is known by having none of the old records.
func recreate(t *testing.T, brokers []string, topic string, settings map[string]string) {
	t.Helper()
	admin, request := client(t, brokers), kmsg.NewPtrDeleteTopicsRequest()
	request.TopicNames, request.Topics = []string{topic}, []kmsg.DeleteTopicsRequestTopic{{Topic: &topic}}
	_, err := request.RequestWith(t.Context(), admin)
	require.NoError(t, err)
	create(t, admin, topic, settings)
	r := open(t, brokers, topic)
	eventually(t, func() bool {
		extents, err := r.Extents(t.Context())
		return err == nil && extents[0].End == 0
	})
}

// Kafka compresses with Java's libraries, which frame their output unlike Go's.
func TestBatchesCompressedByTheBroker(t *testing.T) {
	t.Parallel()
	for _, codec := range []string{"gzip", "snappy", "lz4", "zstd"} {
		t.Run(codec, func(t *testing.T) {
			t.Parallel()
			brokers, topic := testenv.Kafka(t), testenv.Topic(t, 1)
			testenv.Produce(t, topic, 0, "of the old topic")
			recreate(t, brokers, topic, map[string]string{"compression.type": codec})
			send(t, client(t, brokers, kgo.ProducerBatchCompression(kgo.NoCompression())), topic, 0, numbered(0, 30_000)...)
			r := open(t, brokers, topic)
			require.Equal(t, numbered(0, 30_000), values(r.start(t, r.beginning(t)).await(t, 0, drainedAt(30_000))))
		})
	}
}

func TestRecreatedOnTheSharedBroker(t *testing.T) {
	t.Parallel()
	brokers, topic := testenv.Kafka(t), testenv.Topic(t, 1)
	testenv.Produce(t, topic, 0, numbered(0, 100)...)
	r := open(t, brokers, topic)
	g := r.start(t, r.beginning(t))
	g.await(t, 0, drainedAt(100))
	require.NoError(t, sleep(t.Context(), trustFor)) // the broker may be a fake, which can outrun the check
	recreate(t, brokers, topic, nil)
	send(t, client(t, brokers), topic, 0, numbered(1000, 1150)...)
	require.ErrorIs(t, receive(t, g.done), source.ErrRecreated)
	require.Len(t, g.records[0], 100)
}
