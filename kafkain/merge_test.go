package kafkain

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/internal/source"
)

func inStep(from []source.Position) []source.Position {
	for i := range from {
		from[i].InStep = true
	}
	return from
}

// merged is a Read in step, and the timestamps that it has delivered.
type merged struct {
	*reading
	timesMu sync.Mutex
	times   []int64
}

func (r testReader) startMerged(t *testing.T, from []source.Position) *merged {
	m := &merged{reading: newReading()}
	lane := func(ctx context.Context, chunk *source.Chunk) error {
		m.timesMu.Lock()
		defer m.timesMu.Unlock()
		for _, record := range chunk.Records {
			m.times = append(m.times, record.Timestamp)
		}
		return m.take(ctx, chunk)
	}
	go func() { m.done <- r.Read(t.Context(), inStep(from), func() source.Lane { return lane }) }()
	return m
}

func (m *merged) delivered() []int64 {
	m.timesMu.Lock()
	defer m.timesMu.Unlock()
	return slices.Clone(m.times)
}

func sendAt(t *testing.T, producer *kgo.Client, partition int32, times ...int64) {
	t.Helper()
	for _, ms := range times {
		record := &kgo.Record{Topic: "t", Partition: partition, Timestamp: time.UnixMilli(ms)}
		require.NoError(t, producer.ProduceSync(t.Context(), record).FirstErr())
	}
}

func TestBacklogIsMergedByTimestamp(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		partitions, records, padding int
		codec                        string
	}{
		"few partitions":            {4, 40_000, 10, "none"},
		"batches beyond the budget": {200, 12_000, 2000, "zstd"},
		"records beyond the budget": {200, 60, 150_000, "lz4"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			brokers := fake(t, int32(c.partitions), kfake.NumBrokers(3)).ListenAddrs()
			random := rand.New(rand.NewPCG(6, uint64(c.records)))
			want := make([][]string, c.partitions)
			var records []*kgo.Record
			for i := range c.records {
				partition := random.IntN(1 + random.IntN(c.partitions-1)) // uneven, and the last stays empty
				value := fmt.Sprint(i, strings.Repeat("x", random.IntN(c.padding)))
				want[partition] = append(want[partition], value)
				records = append(records, &kgo.Record{Topic: "t", Partition: int32(partition), Value: []byte(value), Timestamp: time.UnixMilli(int64(1 + i/3))})
			}
			require.NoError(t, client(t, brokers, kgo.ProducerBatchCompression(codecs[c.codec])).ProduceSync(t.Context(), records...).FirstErr())
			r := open(t, brokers, "t")
			m := r.startMerged(t, r.beginning(t))
			for partition, sent := range want {
				require.Equal(t, sent, values(m.await(t, int32(partition), drainedAt(int64(len(sent))))))
			}
			require.True(t, slices.IsSorted(m.delivered()))
		})
	}
}

func TestMergeKeepsOffsetOrderAndLimits(t *testing.T) {
	t.Parallel()
	brokers := fake(t, 2).ListenAddrs()
	producer := client(t, brokers)
	sendAt(t, producer, 0, 10, 50, 20, 70)
	sendAt(t, producer, 1, 30, 40, 60, 65)
	r := open(t, brokers, "t")
	from := r.beginning(t)
	from[1].Next, from[1].Until = 1, 3
	m := r.startMerged(t, from)
	m.await(t, 0, drainedAt(4))
	require.Equal(t, []int64{10, 40, 50, 20, 60, 70}, m.delivered())
}

// Each record is in Kafka before the next is sent, to whichever broker.
func TestLiveRecordsAreMergedInOrder(t *testing.T) {
	t.Parallel()
	brokers := fake(t, 6, kfake.NumBrokers(3)).ListenAddrs()
	producer, r := client(t, brokers, kgo.ProducerLinger(0)), open(t, brokers, "t")
	m := r.startMerged(t, r.beginning(t))
	random := rand.New(rand.NewPCG(6, 6))
	for ms := range int64(1000) {
		sendAt(t, producer, random.Int32N(5), 1+ms)
	}
	eventually(t, func() bool { return len(m.delivered()) == 1000 })
	require.True(t, slices.IsSorted(m.delivered()))
}

func TestMergeWaitsForAnUnavailablePartition(t *testing.T) {
	t.Parallel()
	cluster := fake(t, 2)
	producer, r := client(t, cluster.ListenAddrs()), open(t, cluster.ListenAddrs(), "t")
	sendAt(t, producer, 0, 10)
	sendAt(t, producer, 1, 20)
	fault := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "t", Partitions: []int32{0}, Err: kerr.KafkaStorageError, Count: -1})
	m := r.startMerged(t, r.beginning(t))
	eventually(t, func() bool { return strings.Contains(r.Waiting(), "t partition 0 is unavailable") })
	fault.Remove()
	m.await(t, 1, drainedAt(1))
	require.Equal(t, []int64{10, 20}, m.delivered())
}

func TestQueueKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	q := &queue{partitionState: &partitionState{}, budget: 1000}
	large := source.Record{Offset: 7, Timestamp: 70, Value: make([]byte, 2000)}
	require.ErrorIs(t, q.add([]source.Record{large}), errQueueFull)
	require.Empty(t, q.waiting())
	require.EqualValues(t, 70, q.headTime())
	require.EqualValues(t, 7, q.Next)

	q.due = true
	require.ErrorIs(t, q.add([]source.Record{large, {Offset: 8}}), errQueueFull)
	require.Equal(t, []source.Record{large}, q.waiting())
	require.EqualValues(t, 8, q.Next)
	q.remove(1)
	require.LessOrEqual(t, cap(q.bytes), q.budget)
}

func TestOneMemberGetsAllThatIsReadInStep(t *testing.T) {
	t.Parallel()
	all := []source.Partition{{Topic: "a"}, {Topic: "a", Number: 1}, {Topic: "b"}, {Topic: "c"}, {Topic: "c", Number: 1}}
	got := assign([]sarama.GroupMember{{MemberId: "2"}, {MemberId: "1"}}, all, []string{"a", "b"})
	require.Equal(t, map[string][]source.Partition{"1": all[:4], "2": all[4:]}, got)
}
