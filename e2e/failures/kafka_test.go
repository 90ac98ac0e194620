//go:build unix

package failures

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

const latest = `'scan.startup.mode' = 'latest-offset'`

func TestRecreatedTopic(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		partitions int32
		records    int
		running    bool
	}{{2, 150, false}, {2, 10, false}, {1, 150, false}, {2, 150, true}, {1, 10, true}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			f := setUpFake(t, keyed(counting), 2)
			f.send(0, times(100, at("00:10"))...)
			process := f.Start()
			f.Await(counts, "00:00|a|100")
			if !c.running {
				process.Stop()
			}
			require.NoError(t, f.broker.DeleteTopic(f.topic))
			if c.running {
				process.AwaitLog("does not exist")
			}
			require.NoError(t, f.broker.CreateTopic(f.topic, c.partitions, nil))
			f.send(0, times(c.records, at("00:10"))...)
			if !c.running {
				process = f.Start()
			}
			process.Exits(1, "recreated", "pgweir reset job")
			f.Expect(records, "100")

			f.Command("reset", harness.Name, "--truncate").Exits(0)
			f.RunToEnd()
			f.Expect(counts, fmt.Sprint("00:00|a|", c.records))
		})
	}
}

func TestRetentionOvertakesTheJob(t *testing.T) {
	f := setUp(t, counting, 1)
	f.send(0, times(10, at("00:10"))...)
	f.RunToEnd()
	f.send(0, times(50, at("00:20"))...)
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: f.topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 50}}}}
	response, err := request.RequestWith(t.Context(), f.client())
	require.NoError(t, err)
	require.NoError(t, kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode))

	f.Start().Exits(1, "offsets 10-49", "pgweir.on-data-loss=skip")
	f.Expect(records, "10")
	f.RunToEnd("--set=pgweir.on-data-loss=skip")
	f.Expect(counts, "00:00|a|20")
	f.Expect(`SELECT partition, first_offset, last_offset FROM pgweir.gaps`, "0|10|49")
}

func TestTransactionMarkers(t *testing.T) {
	f := setUp(t, counting, 1)
	producer := f.client(kgo.TransactionalID(f.topic))
	for _, transaction := range []struct {
		records int
		end     kgo.TransactionEndTry
	}{{3, kgo.TryCommit}, {2, kgo.TryAbort}} {
		require.NoError(t, producer.BeginTransaction())
		f.sendWith(producer, 0, times(transaction.records, at("00:10"))...)
		require.NoError(t, producer.EndTransaction(t.Context(), transaction.end))
	}
	running := f.Start()
	f.Await(`SELECT next_offset, end_offset, idle FROM pgweir.offsets`, "7|7|t")
	f.Expect(`SELECT lag FROM pgweir.status`, "0")
	f.Expect(counts, "00:00|a|3")
	running.Stop()
	require.Contains(t, f.RunToEnd("--name=again").Output(), "3 records read")
}

func TestCompactedAndEmptyPartitions(t *testing.T) {
	f := setUpFake(t, counting, 0)
	require.NoError(t, f.broker.CreateTopic(f.topic, 2, map[string]string{"cleanup.policy": "compact"}))
	producer := f.client()
	for _, key := range []string{"first", "x", "x", "x", "last"} {
		require.NoError(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: f.topic, Key: []byte(key), Value: []byte(at("00:10"))}).FirstErr())
	}
	f.broker.Compact()
	f.RunToEnd()
	f.Expect(counts, "00:00|a|3")
	f.Expect(`SELECT partition, next_offset FROM pgweir.offsets`, "0|5", "1|0")
	f.Expect(`SELECT job FROM pgweir.gaps`)
}

// Even from the latest offset, all of a topic that the job has waited for is read.
func TestTopicNotThereYet(t *testing.T) {
	f := setUpFake(t, withOptions(counting, latest), 0, kfake.AllowAutoTopicCreation())
	link := harness.KafkaProxy(t, f.brokers[0])
	running := f.With("PGWEIR_KAFKA=" + link.Addr()).Start()
	running.AwaitLog("topic events does not exist")
	f.Await(`SELECT state, waiting_for FROM pgweir.status`, "waiting|topic events does not exist yet")

	link.BlackHole() // so that the records are there before the job sees the topic
	require.NoError(t, f.broker.CreateTopic(f.topic, 1, nil), "the job must not have created it")
	f.send(0, at("00:10"), at("00:20"))
	link.Resume()
	f.Await(counts, "00:00|a|2")
	require.Equal(t, 1, strings.Count(running.Log(), "does not exist"))
}

func TestAddedPartitions(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]bool{"running": false, "stopped": true} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, withOptions(counting, latest), 1)
			f.send(0, at("00:05"))
			process := f.Start()
			if f.awaitStart(); stop {
				process.Stop()
			}
			request := kmsg.NewPtrCreatePartitionsRequest()
			request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: f.topic, Count: 3}}
			response, err := request.RequestWith(t.Context(), f.client())
			require.NoError(t, err)
			require.NoError(t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
			harness.Eventually(t, "the new partition", func() bool {
				record := &kgo.Record{Topic: f.topic, Partition: 2, Value: []byte(at("00:10"))}
				return f.client().ProduceSync(t.Context(), record).FirstErr() == nil
			})
			f.sendWith(f.client(), 2, times(4, at("00:10"))...)
			if stop {
				f.Start()
			}
			f.Await(counts, "00:00|a|5")
		})
	}
}

func TestPartitionMissingFromMetadata(t *testing.T) {
	f := setUpFake(t, counting, 2)
	f.send(1, at("00:10"), at("00:20"))
	f.RunToEnd()
	f.send(0, at("05:00"))
	f.send(1, at("00:30"))
	partial, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &f.topic}}}).RequestWith(t.Context(), f.client())
	require.NoError(t, err)
	partial.Topics[0].Partitions = slices.DeleteFunc(partial.Topics[0].Partitions,
		func(p kmsg.MetadataResponseTopicPartition) bool { return p.Partition == 1 })
	var mended atomic.Bool
	f.broker.ControlKey(int16(kmsg.Metadata), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.broker.KeepControl()
		response := *partial
		response.Version = request.GetVersion()
		return &response, nil, !mended.Load()
	})
	f.Start()
	f.awaitRecords(3)
	f.Expect(`SELECT next_offset FROM pgweir.offsets WHERE partition = 1`, "2")
	mended.Store(true)
	f.Await(counts, "00:00|a|3", "05:00|a|1")
}

// Neither another database nor another job with the same group.id takes a share.
func TestDeploymentsDoNotSplitATopic(t *testing.T) {
	f := setUp(t, withOptions(counting, `'properties.group.id' = 'shared'`), 2)
	staging := harness.NewJob(t, withOptions(counting, `'properties.group.id' = 'shared'`), "TOPIC="+f.topic)
	sibling := harness.NewJobOn(f.DB, f.brokers, withOptions(copying, `'properties.group.id' = 'shared'`), "TOPIC="+f.topic)
	f.Start()
	staging.Start()
	sibling.Start("--name=sibling")
	f.send(0, at("00:10"))
	f.send(1, at("00:10"))
	// Offsets are mirrored to a job's group once it has joined it.
	client := f.client()
	for _, db := range []*harness.DB{f.DB, staging.DB} {
		db.Await(counts, "00:00|a|2")
		for _, group := range db.Query(`SELECT concat_ws('-', 'pgweir', name, uuid) FROM pgweir.jobs`) {
			harness.Eventually(t, "mirrored offsets", func() bool { return f.groupOffset(client, group) == 1 })
		}
	}
	f.send(0, at("00:20"))
	f.send(1, at("00:20"))
	f.Await(counts, "00:00|a|4")
	staging.Await(counts, "00:00|a|4")
	f.Await(`SELECT count(*) FROM copies`, "4")
	require.EqualValues(t, -1, f.groupOffset(client, "shared"))
}

// groupOffset is a group's commit in partition 0, or -1.
func (f *fixture) groupOffset(client *kgo.Client, group string) int64 {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group, request.Topics = group, []kmsg.OffsetFetchRequestTopic{{Topic: f.topic, Partitions: []int32{0}}}
	response, err := request.RequestWith(f.t.Context(), client)
	if err != nil || len(response.Topics) == 0 {
		return -1
	}
	return response.Topics[0].Partitions[0].Offset
}

// setUpFive has records with v = 0 to 4 and as many seconds for timestamps, and a
// group, named as the topic is, that has read two.
func setUpFive(t *testing.T, options string) *fixture {
	f := setUp(t, withOptions(copying, `'properties.group.id' = '${TOPIC}', `+options), 1)
	client := f.client()
	for v := range 5 {
		record := &kgo.Record{Topic: f.topic, Value: []byte(event("a", v, "00:10")), Timestamp: time.Unix(1_700_000_000+int64(v), 0)}
		require.NoError(t, client.ProduceSync(t.Context(), record).FirstErr())
	}
	commit := kmsg.NewPtrOffsetCommitRequest()
	commit.Group = f.topic
	metadata, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &f.topic}}}).RequestWith(t.Context(), client)
	require.NoError(t, err)
	commit.Topics = []kmsg.OffsetCommitRequestTopic{{
		Topic: f.topic, TopicID: metadata.Topics[0].TopicID, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 2, LeaderEpoch: -1}},
	}}
	response, err := commit.RequestWith(t.Context(), client)
	require.NoError(t, err)
	require.NoError(t, kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode))
	return f
}

const copied = `SELECT coalesce(string_agg(v::text, '' ORDER BY v), '') FROM copies`

func TestStartupModesApplyOnce(t *testing.T) {
	t.Parallel()
	for mode, c := range map[string]struct{ more, want string }{
		"earliest-offset":  {"", "01234"},
		"group-offsets":    {"", "234"},
		"latest-offset":    {"", ""},
		"timestamp":        {`, 'scan.startup.timestamp-millis' = '1700000002500'`, "34"},
		"specific-offsets": {`, 'scan.startup.specific-offsets' = 'partition:0,offset:1'`, "1234"},
	} {
		t.Run(mode, func(t *testing.T) {
			f := setUpFive(t, `'scan.startup.mode' = '`+mode+`'`+c.more)
			f.RunToEnd()
			f.Expect(copied, c.want)
			f.send(0, event("a", 5, "00:10"))
			f.RunToEnd()
			f.Expect(copied, c.want+"5")
			require.EqualValues(t, 2, f.groupOffset(f.client(), f.topic))
		})
	}
}

func TestBoundedModes(t *testing.T) {
	t.Parallel()
	for mode, c := range map[string]struct{ more, want string }{
		"latest-offset":    {"", "01234"},
		"group-offsets":    {"", "01"},
		"timestamp":        {`, 'scan.bounded.timestamp-millis' = '1700000002500'`, "012"},
		"specific-offsets": {`, 'scan.bounded.specific-offsets' = 'partition:0,offset:4'`, "0123"},
	} {
		t.Run(mode, func(t *testing.T) {
			f := setUpFive(t, `'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = '`+mode+`'`+c.more)
			for range 2 {
				f.Start().Exits(0)
				f.Expect(copied, c.want)
			}
		})
	}
}

func TestKafkaOutages(t *testing.T) {
	data := kfake.DataDir(t.TempDir())
	port := testenv.FreePort(t)
	f := setUpFake(t, counting, 1, data, kfake.Ports(port))

	var running *harness.Process
	for outage := 1; outage <= 2; outage++ { // at the start, and later
		f.send(0, at("00:10"))
		f.broker.Close()
		if running == nil {
			running = f.Start(withPage)
		}
		f.awaitHealth(running, http.StatusServiceUnavailable, "unreachable")
		f.Await(`SELECT state, waiting_for ~ 'unreachable' FROM pgweir.status`, "waiting|t")
		f.startBroker(kfake.Ports(port), data)
		f.send(0, at("00:20"))
		f.Await(counts, fmt.Sprint("00:00|a|", 2*outage))
		f.Await(`SELECT state FROM pgweir.status`, "running")
		f.awaitHealth(running, http.StatusOK, "ok")
		require.Equal(t, outage, strings.Count(running.Log(), "level=WARN"), running.Log())
	}
}
