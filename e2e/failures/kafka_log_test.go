//go:build unix

package failures

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

func TestRecreatedTopicWithoutIDs(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		records int
		running bool
	}{{1200, false}, {900, false}, {10, false}, {1200, true}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			f := setUpFake(t, counting, 1, kfake.MaxVersions(kversion.V2_4_0()))
			f.send(0, times(900, at("00:10"))...)
			process := f.Start()
			f.awaitRecords(900)
			if !c.running {
				process.Stop()
			}
			require.NoError(t, f.broker.DeleteTopic(f.topic))
			if c.running {
				process.AwaitLog("does not exist")
			}
			require.NoError(t, f.broker.CreateTopic(f.topic, 1, nil))
			f.send(0, times(c.records, at("00:20"))...)
			if !c.running {
				process = f.Start("--until-end")
			}
			process.Exits(1, "recreated", "pgweir reset job")
			f.Expect(records, "900")
		})
	}
}

// The broker comes back from an older copy of its disk, so the topic keeps its id.
func TestLogTruncatedAndGrownAgain(t *testing.T) {
	disk, oldDisk := t.TempDir(), t.TempDir()
	f := setUpFake(t, counting, 1, kfake.DataDir(disk))
	_, portText, _ := net.SplitHostPort(f.brokers[0])
	port, err := strconv.Atoi(portText)
	require.NoError(t, err)
	f.send(0, times(5, at("00:10"))...)
	f.broker.Close()
	require.NoError(t, os.CopyFS(oldDisk, os.DirFS(disk)))
	f.startBroker(kfake.DataDir(oldDisk))
	f.send(0, times(20, at("00:30"))...)
	f.broker.Close()

	f.startBroker(kfake.Ports(port), kfake.DataDir(disk))
	f.send(0, times(5, at("00:20"))...)
	running := f.Start()
	f.awaitRecords(10)
	f.broker.Close()
	f.startBroker(kfake.Ports(port), kfake.DataDir(oldDisk))
	running.Exits(1, "another record at offset 9", "unclean leader election", "pgweir reset")
	f.Start("--until-end").Exits(1, "unclean leader election")
	f.Expect(records, "10")
}

// emptyReply answers a fetch with no records, for partitions that all end at one offset.
func emptyReply(request *kmsg.FetchRequest, end int64) kmsg.Response {
	topic := kmsg.FetchResponseTopic{Topic: request.Topics[0].Topic}
	for _, asked := range request.Topics[0].Partitions {
		partition := kmsg.NewFetchResponseTopicPartition()
		partition.Partition = asked.Partition
		partition.HighWatermark, partition.LastStableOffset, partition.LogStartOffset = end, end, 0
		topic.Partitions = append(topic.Partitions, partition)
	}
	return &kmsg.FetchResponse{Version: request.Version, Topics: []kmsg.FetchResponseTopic{topic}}
}

// Kafka 3.7 gives a read from tiered storage the fetch's wait for a timeout.
func TestBacklogInTieredStorage(t *testing.T) {
	const remoteReadMillis = 2000
	f := setUpFake(t, counting, 1)
	f.send(0, times(3, at("00:10"))...)
	f.broker.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.broker.KeepControl()
		fetch := request.(*kmsg.FetchRequest)
		return emptyReply(fetch, 3), nil, fetch.MaxWaitMillis < remoteReadMillis
	})
	f.RunToEnd()
	f.Expect(counts, "00:00|a|3")
}

// Redpanda can remove a partition's last record, and still count its offset.
func TestLastOffsetIsNeverSent(t *testing.T) {
	t.Parallel()
	for name, sql := range map[string]string{"independent": copying, "in step": keyedCopy} {
		t.Run(name, func(t *testing.T) {
			f := setUpFake(t, sql, 5)
			f.send(0, event("a", 1, "00:10"))
			f.RunToEnd()
			f.send(0, event("removed", 0, "00:10"))
			f.broker.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
				f.broker.KeepControl()
				fetch := request.(*kmsg.FetchRequest)
				partitions := fetch.Topics[0].Partitions
				hole := slices.IndexFunc(partitions, func(p kmsg.FetchRequestTopicPartition) bool { return p.Partition == 0 && p.FetchOffset == 1 })
				if hole < 0 {
					return nil, nil, false
				}
				fetch.Topics[0].Partitions = partitions[hole : hole+1]
				return emptyReply(fetch, 2), nil, true
			})
			f.send(4, event("b", 2, "00:10"))
			f.RunToEnd()
			f.Expect(copied, "12")
			f.Expect(`SELECT next_offset FROM pgweir.offsets WHERE partition = 0`, "2")
		})
	}
}
