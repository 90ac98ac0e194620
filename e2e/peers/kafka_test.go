//go:build peers

package peers

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSinkOnKafka28(t *testing.T) {
	kafka := startKafka28(t, "")
	kafka.createTopic("events", 2)
	kafka.createTopic("feed", 1)
	job := kafka.newJob(eventsTable+countsToKafka, "EVENTS=events", "FEED=feed")
	kafka.produce("events", 0, "a", 3)
	job.RunToEnd()
	kafka.produce("events", 1, "a", 2)
	job.RunToEnd()
	job.RunToEnd()
	require.Equal(t, []string{"a=3", "a=5"}, keysAndValues(committedRecords(t, []string{kafka.address}, "feed")))
}

func TestRecreatedTopicWithoutIDs(t *testing.T) {
	// Topics get ids only from version 2.8 of the protocol between brokers.
	kafka := startKafka28(t, "inter.broker.protocol.version=2.7")
	kafka.createTopic("events", 1)
	job := kafka.newJob(eventsTable+countsToTable, "EVENTS=events")
	kafka.produce("events", 0, "old", 800)
	job.RunToEnd()
	kafka.produce("events", 0, "old", 100)
	job.RunToEnd()
	job.Expect(`SELECT topic_id FROM pgweir.offsets`, "")

	kafka.deleteTopic("events")
	kafka.createTopic("events", 1)
	kafka.produce("events", 0, "new", 1200)
	job.Start("--until-end").Exits(1, "recreated")
	job.Expect(`SELECT k, n FROM counts`, "old|900")
}

// Kafka 3.7 gives up a read from remote storage when the fetch's wait is over (KAFKA-15776),
// and reads remotely for only one partition of a fetch.
func TestBacklogInTieredStorage(t *testing.T) {
	const partitions, events = 3, 20_000
	kafka := startTieredKafka(t)
	kafka.createTopic("events", partitions, "remote.storage.enable=true", "local.retention.ms=1", "segment.bytes=262144")
	var want []string
	for partition := range int32(partitions) {
		kafka.produce("events", partition, fmt.Sprint(partition), events)
		want = append(want, fmt.Sprintf("%d|%d", partition, events))
	}
	for partition := range partitions {
		folder := filepath.Join(kafka.dataDir, fmt.Sprint("events-", partition))
		require.DirExists(t, folder)
		kafka.process.await("the first segment's move to remote storage", func() bool {
			_, err := os.Stat(filepath.Join(folder, "00000000000000000000.log"))
			return os.IsNotExist(err)
		})
	}

	job := kafka.newJob(eventsTable+countsToTable, "EVENTS=events")
	job.RunToEnd()
	job.Expect(`SELECT k, n FROM counts`, want...)
}
