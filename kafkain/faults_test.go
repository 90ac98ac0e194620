package kafkain

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"pgweir/internal/source"
	"pgweir/internal/testenv"
)

func TestRecreatedTopic(t *testing.T) {
	t.Parallel()
	for name, refill := range map[string]int{"longer": 150, "shorter": 10} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := fake(t, 2)
			brokers := cluster.ListenAddrs()
			send(t, client(t, brokers), "t", 0, numbered(0, 100)...)
			r := open(t, brokers, "t")
			from := r.beginning(t)
			g := r.start(t, from[:1])
			g.await(t, 0, drainedAt(100))
			seen := g.count(0)
			eventually(t, func() bool { return g.count(0) > seen })

			require.NoError(t, cluster.DeleteTopic("t"))
			require.NoError(t, sleep(t.Context(), trustFor)) // only a fake is quicker than this
			require.NoError(t, cluster.CreateTopic("t", 1, nil))
			send(t, client(t, brokers), "t", 0, numbered(0, refill)...)
			require.ErrorIs(t, receive(t, g.done), source.ErrRecreated)
			require.Len(t, g.records[0], 100)
			require.ErrorIs(t, receive(t, r.start(t, from[1:]).done), source.ErrRecreated, "at start, and with fewer partitions")
		})
	}
}

func TestTopicRecreatedBehindABlockedLane(t *testing.T) {
	t.Parallel()
	cluster := fake(t, 1)
	fill := func(letter string) {
		producer := client(t, cluster.ListenAddrs(), kgo.ProducerBatchCompression(kgo.NoCompression()))
		send(t, producer, "t", 0, slices.Repeat([]string{strings.Repeat(letter, 500_000)}, 24)...)
	}
	fill("a")
	r := open(t, cluster.ListenAddrs(), "t")
	blocked, resume, done := make(chan bool, 100), make(chan bool), make(chan error)
	var strangers int
	lane := func(_ context.Context, chunk *source.Chunk) error {
		blocked <- true
		<-resume
		strangers += strings.Count(strings.Join(values(chunk.Records), ""), "b")
		return nil
	}
	from := r.beginning(t)
	go func() { done <- r.Read(t.Context(), from, func() source.Lane { return lane }) }()
	receive(t, blocked)
	require.NoError(t, sleep(t.Context(), 4*trustFor)) // lets the buffers fill, so that no fetch meets the deletion
	require.NoError(t, cluster.DeleteTopic("t"))
	require.NoError(t, sleep(t.Context(), trustFor)) // only a fake is quicker than this
	require.NoError(t, cluster.CreateTopic("t", 1, nil))
	fill("b")
	close(resume)
	require.ErrorIs(t, receive(t, done), source.ErrRecreated)
	require.Zero(t, strangers)
}

func TestMissingTopicIsAwaitedAndNotCreated(t *testing.T) {
	t.Parallel()
	cluster := fake(t, 1, kfake.AllowAutoTopicCreation())
	r := open(t, cluster.ListenAddrs(), "later")
	s := r.share(t, "g", "a")
	found := make(chan []source.Extent)
	go func() { extents, _ := r.Extents(t.Context()); found <- extents }()
	eventually(t, func() bool { return r.Waiting() == "topic later does not exist yet" })
	require.NoError(t, cluster.CreateTopic("later", 2, nil))
	require.Len(t, receive(t, found), 2)
	require.Len(t, receive(t, s.given), 2)
	require.Empty(t, r.Waiting())
	require.Equal(t, 1, r.log.count("does not exist"))
}

func TestStalledPartitionIsSilentAndStopsNoOther(t *testing.T) {
	t.Parallel()
	cluster := fake(t, 3)
	producer := client(t, cluster.ListenAddrs())
	send(t, producer, "t", 0, "held")
	r := open(t, cluster.ListenAddrs(), "t")
	fault := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "t", Partitions: []int32{0}, Err: kerr.KafkaStorageError, Count: -1})
	g := r.start(t, r.beginning(t))
	eventually(t, func() bool { return strings.Contains(r.Waiting(), "t partition 0 is unavailable") })
	send(t, producer, "t", 2, "free")
	g.await(t, 2, drainedAt(1))
	require.Zero(t, g.count(0))
	fault.Remove()
	require.Equal(t, []string{"held"}, values(g.await(t, 0, drainedAt(1))))
	require.Empty(t, r.Waiting())
}

func TestPartitionMissingFromMetadata(t *testing.T) {
	t.Parallel()
	cluster := fake(t, 2)
	producer := client(t, cluster.ListenAddrs())
	send(t, producer, "t", 1, "hidden")
	whole, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new("t")}}}).RequestWith(t.Context(), producer)
	require.NoError(t, err)
	whole.Topics[0].Partitions = slices.DeleteFunc(whole.Topics[0].Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Partition == 1 })
	r := open(t, cluster.ListenAddrs(), "t")
	from := r.beginning(t)
	var mended atomic.Bool
	cluster.ControlKey(int16(kmsg.Metadata), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		response := *whole
		response.Version = request.GetVersion()
		return &response, nil, !mended.Load()
	})
	g := r.start(t, from)
	g.await(t, 0, drainedAt(0))
	require.Len(t, receive(t, r.share(t, "g", "a").given), 2)
	eventually(t, func() bool { return r.Waiting() == "t partition 1 has no leader" })
	mended.Store(true)
	require.Equal(t, []string{"hidden"}, values(g.await(t, 1, drainedAt(1))))
}

func TestLeadersMove(t *testing.T) {
	t.Parallel()
	cluster := fake(t, 6, kfake.NumBrokers(3))
	r := open(t, cluster.ListenAddrs()[:1], "t")
	g := r.start(t, r.beginning(t))
	for round := range 3 {
		producer := client(t, cluster.ListenAddrs())
		for p := range int32(6) {
			send(t, producer, "t", p, numbered(round*10, round*10+10)...)
			require.NoError(t, cluster.MoveTopicPartition("t", p, (p+int32(round))%3))
		}
	}
	for p := range int32(6) {
		require.Equal(t, numbered(0, 30), values(g.await(t, p, drainedAt(30))))
	}
}

func TestBrokerRestart(t *testing.T) {
	t.Parallel()
	data := kfake.DataDir(t.TempDir())
	port := testenv.FreePort(t)
	cluster, err := kfake.NewCluster(kfake.Ports(port), kfake.SeedTopics(2, "t"), data)
	require.NoError(t, err)
	brokers := cluster.ListenAddrs()
	send(t, client(t, brokers), "t", 0, "before")
	r := open(t, brokers, "t")
	g := r.start(t, r.beginning(t))
	g.await(t, 0, drainedAt(1))

	cluster.Close()
	eventually(t, func() bool { return strings.Contains(r.Waiting(), brokers[0]+" is unreachable") })
	cluster, err = kfake.NewCluster(kfake.Ports(port), data)
	require.NoError(t, err)
	defer cluster.Close()
	send(t, client(t, brokers), "t", 0, "after")
	require.Equal(t, []string{"before", "after"}, values(g.await(t, 0, drainedAt(2))))
	eventually(t, func() bool { return r.Waiting() == "" })
	require.Equal(t, 1, r.log.count("level=WARN"))
	require.Equal(t, 1, r.log.count("no longer waiting"))
}

func TestSilentBrokerHoldsUpNoCancellation(t *testing.T) {
	t.Parallel()
	proxy := testenv.NewProxy(t, fake(t, 1).ListenAddrs()[0])
	proxy.BlackHole()
	r := open(t, []string{proxy.Addr()}, "t")
	s := r.share(t, "g", "a")
	eventually(t, func() bool { return proxy.Faults().BlackHoles > 0 })
	s.stop()
	require.ErrorIs(t, receive(t, s.done), context.Canceled)
}

func TestUnansweredFetchTimesOut(t *testing.T) {
	t.Parallel()
	cluster := fake(t, 1)
	send(t, client(t, cluster.ListenAddrs()), "t", 0, "a")
	cluster.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, nil, true })
	r := open(t, cluster.ListenAddrs(), "t")
	require.Len(t, r.start(t, r.beginning(t)).await(t, 0, drainedAt(1)), 1)
}

func TestThrottledReply(t *testing.T) {
	t.Parallel()
	cluster := fake(t, 1)
	send(t, client(t, cluster.ListenAddrs()), "t", 0, "a")
	cluster.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		return &kmsg.FetchResponse{Version: request.GetVersion(), ThrottleMillis: 100}, nil, true
	})
	r := open(t, cluster.ListenAddrs(), "t")
	require.Len(t, r.start(t, r.beginning(t)).await(t, 0, drainedAt(1)), 1)
}

func TestDeniedTopic(t *testing.T) {
	t.Parallel()
	cluster := fake(t, 1)
	cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "t", Err: kerr.TopicAuthorizationFailed})
	r := open(t, cluster.ListenAddrs(), "t")
	require.ErrorContains(t, receive(t, r.start(t, r.beginning(t)).done), "access to Kafka topic t is denied")
}

func TestOlderBrokers(t *testing.T) {
	t.Parallel()
	for _, versions := range []*kversion.Versions{kversion.V0_11_0(), kversion.V1_0_0(), kversion.V2_1_0(), kversion.V2_4_0()} {
		brokers := fake(t, 1, kfake.MaxVersions(versions)).ListenAddrs()
		send(t, client(t, brokers), "t", 0, "a", "b")
		r := open(t, brokers, "t")
		require.Equal(t, []string{"a", "b"}, values(r.start(t, r.beginning(t)).await(t, 0, drainedAt(2))))
		require.Len(t, receive(t, r.share(t, "g", "a").given), 1)
	}
}

func TestBatchLargerThanAFetch(t *testing.T) {
	t.Parallel()
	cluster := fake(t, 5, kfake.BrokerConfigs(map[string]string{"message.max.bytes": "50000000"}))
	producer := client(t, cluster.ListenAddrs(), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(50_000_000))
	for p := range int32(5) {
		send(t, producer, "t", p, "small")
		send(t, producer, "t", p, strings.Repeat("x", 3<<20))
	}
	r := open(t, cluster.ListenAddrs(), "t")
	g := r.start(t, r.beginning(t))
	for p := range int32(5) {
		require.Len(t, g.await(t, p, drainedAt(2))[1].Value, 3<<20)
	}
	send(t, producer, "t", 0, strings.Repeat("x", maxBatchBytes+2*replySlack))
	require.ErrorIs(t, receive(t, g.done), errTooLarge)
}
