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
)

var withoutTopicIDs = kfake.MaxVersions(kversion.V2_4_0())

func TestLandmarkAtTheStart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change func(*testing.T, *kfake.Cluster, *source.Position)
		want   string
	}{
		"unchanged":   {func(*testing.T, *kfake.Cluster, *source.Position) {}, ""},
		"none stored": {func(_ *testing.T, _ *kfake.Cluster, at *source.Position) { at.Landmark = source.Landmark{} }, ""},
		"compacted":   {func(_ *testing.T, cluster *kfake.Cluster, _ *source.Position) { cluster.Compact() }, ""},
		"expired": {func(t *testing.T, cluster *kfake.Cluster, _ *source.Position) {
			request := kmsg.NewPtrDeleteRecordsRequest()
			request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: "c", Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 2}}}}
			response, err := request.RequestWith(t.Context(), client(t, cluster.ListenAddrs()))
			require.NoError(t, err)
			require.Zero(t, response.Topics[0].Partitions[0].ErrorCode)
		}, ""},
		"replaced": {func(_ *testing.T, _ *kfake.Cluster, at *source.Position) { at.Landmark.Checksum += 2 }, "unclean leader election"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := fake(t, 1)
			require.NoError(t, cluster.CreateTopic("c", 1, map[string]string{"cleanup.policy": "compact,delete"}))
			producer := client(t, cluster.ListenAddrs())
			for _, key := range []string{"first", "x", "x", "last"} {
				require.NoError(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "c", Key: []byte(key), Value: []byte(key)}).FirstErr())
			}
			r := open(t, cluster.ListenAddrs(), "c")
			from := r.beginning(t)
			read := r.start(t, from).await(t, 0, drainedAt(4))
			from = r.beginning(t)
			from[0].Next = 2
			from[0].Landmark = source.LandmarkOf(&read[1])
			c.change(t, cluster, &from[0])
			g := r.start(t, from)
			if c.want == "" {
				require.Equal(t, []string{"x", "last"}, values(g.await(t, 0, drainedAt(4))))
				return
			}
			require.ErrorContains(t, receive(t, g.done), c.want)
			require.Empty(t, g.records)
		})
	}
}

// The reader is held up, so none of its fetches meets the deletion.
func TestTopicWithoutIDRecreatedBehindABlockedLane(t *testing.T) {
	t.Parallel()
	for name, merge := range map[string]bool{"independent": false, "in step": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := fake(t, 2, withoutTopicIDs)
			fill := func(letter string) {
				producer := client(t, cluster.ListenAddrs(), kgo.ProducerBatchCompression(kgo.NoCompression()))
				send(t, producer, "t", 0, slices.Repeat([]string{strings.Repeat(letter, 500_000)}, 24)...)
			}
			fill("a")
			r := open(t, cluster.ListenAddrs(), "t")
			blocked, resume, done := make(chan bool, 100), make(chan bool), make(chan error)
			var strangers atomic.Int64
			lane := func(_ context.Context, chunk *source.Chunk) error {
				if len(chunk.Records) > 0 {
					blocked <- true
					<-resume
					strangers.Add(int64(strings.Count(strings.Join(values(chunk.Records), ""), "b")))
				}
				return nil
			}
			from := r.beginning(t)
			require.Empty(t, from[0].TopicID)
			from[0].InStep, from[1].InStep = merge, merge
			go func() { done <- r.Read(t.Context(), from, func() source.Lane { return lane }) }()
			receive(t, blocked)
			require.NoError(t, sleep(t.Context(), 4*trustFor)) // only a fake is quicker than this
			require.NoError(t, cluster.DeleteTopic("t"))
			require.NoError(t, cluster.CreateTopic("t", 2, nil))
			fill("b")
			close(resume)
			require.ErrorIs(t, receive(t, done), source.ErrRecreated)
			require.Zero(t, strangers.Load())
		})
	}
}

// withhold answers with no records, and an end of 3, each fetch that asks for partition 0
// first and at one of some offsets, until the test sets served.
func withhold(cluster *kfake.Cluster, offsets ...int64) (served *atomic.Bool) {
	served = &atomic.Bool{}
	cluster.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		asked := request.(*kmsg.FetchRequest).Topics[0].Partitions[0]
		partition := kmsg.NewFetchResponseTopicPartition()
		partition.HighWatermark, partition.LastStableOffset, partition.LogStartOffset = 3, 3, 0
		response := &kmsg.FetchResponse{
			Version: request.GetVersion(),
			Topics:  []kmsg.FetchResponseTopic{{Topic: "t", Partitions: []kmsg.FetchResponseTopicPartition{partition}}},
		}
		return response, nil, !served.Load() && asked.Partition == 0 && slices.Contains(offsets, asked.FetchOffset)
	})
	return served
}

func TestWithheldRecordsAreNotSkipped(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		offsets []int64
		tiered  string
	}{
		"the last offset is served": {[]int64{1}, "false"},
		"nothing is served":         {[]int64{0, 1, 2}, "false"},
		"the topic is tiered":       {[]int64{1, 2}, "true"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := fake(t, 1)
			sendAt(t, client(t, cluster.ListenAddrs()), 0, 1, 2, 3)
			served := withhold(cluster, c.offsets...)
			cluster.ControlKey(int16(kmsg.DescribeConfigs), func(request kmsg.Request) (kmsg.Response, error, bool) {
				cluster.KeepControl()
				configs := []kmsg.DescribeConfigsResponseResourceConfig{{Name: "remote.storage.enable", Value: &c.tiered}}
				return &kmsg.DescribeConfigsResponse{Version: request.GetVersion(), Resources: []kmsg.DescribeConfigsResponseResource{{Configs: configs}}}, nil, true
			})
			r := open(t, cluster.ListenAddrs(), "t")
			from := r.beginning(t)
			from[0].Next = 1
			g := r.start(t, from)
			eventually(t, func() bool { return strings.Contains(r.Waiting(), "sends nothing of offsets 1-2 of t partition 0") })
			served.Store(true)
			require.Len(t, g.await(t, 0, drainedAt(3)), 2)
		})
	}
}

func TestPermanentRefusalsStopReading(t *testing.T) {
	t.Parallel()
	for refusal, want := range map[*kerr.Error]string{
		kerr.UnsupportedCompressionType: "compressed with zstd",
		kerr.ClusterAuthorizationFailed: "allow the user to Read and Describe",
		kerr.InvalidRequest:             "Kafka 0.11 or later",
	} {
		cluster := fake(t, 1)
		cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: "t", Err: refusal, Count: -1})
		r := open(t, cluster.ListenAddrs(), "t")
		require.ErrorContains(t, receive(t, r.start(t, r.beginning(t)).done), want)
	}
}

func TestBrokerTooOld(t *testing.T) {
	t.Parallel()
	cluster := fake(t, 1)
	cluster.ControlKey(int16(kmsg.ApiVersions), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		response := &kmsg.ApiVersionsResponse{Version: request.GetVersion()}
		kversion.V0_10_2().EachMaxKeyVersion(func(key, version int16) {
			response.ApiKeys = append(response.ApiKeys, kmsg.ApiVersionsResponseApiKey{ApiKey: key, MaxVersion: version})
		})
		return response, nil, true
	})
	r := open(t, cluster.ListenAddrs(), "t")
	from := []source.Position{{Partition: source.Partition{Topic: "t"}, Until: source.NoLimit}}
	require.ErrorContains(t, receive(t, r.start(t, from).done), "Kafka 0.11 or later")
}
