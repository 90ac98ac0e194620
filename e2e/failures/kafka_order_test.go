//go:build unix

package failures

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

var keyedCopy = edit(copying, "copies (k STRING, v INT)", "copies (k STRING, v INT, PRIMARY KEY (k) NOT ENFORCED)")

const (
	orders   = 1000
	versions = `SELECT v, count(*) FROM copies GROUP BY v`
)

// sendVersion writes a version of each order, without message keys, to one of the first
// three partitions of some topics. Its timestamps are later than those of lower versions.
func sendVersion(t *testing.T, version int, topics ...string) {
	t.Helper()
	random := rand.New(rand.NewPCG(6, uint64(version)))
	var batch []*kgo.Record
	for order := range orders {
		batch = append(batch, &kgo.Record{
			Topic: topics[random.IntN(len(topics))], Partition: random.Int32N(3),
			Value:     []byte(event(strconv.Itoa(order), version, "00:10")),
			Timestamp: time.UnixMilli(1_700_000_000_000 + int64(version*orders+order)),
		})
	}
	testenv.ProduceRecords(t, batch...)
}

func TestLaterTimestampWinsInABacklog(t *testing.T) {
	f := setUp(t, keyedCopy, 4)
	sendVersion(t, 1, f.topic)
	sendVersion(t, 2, f.topic)
	f.RunToEnd()
	f.Expect(versions, "2|1000")
}

func TestLaterTimestampWinsAcrossTopics(t *testing.T) {
	t.Parallel()
	first, second := testenv.Topic(t, 3), testenv.Topic(t, 3)
	job := harness.NewJob(t, keyedCopy, "TOPIC="+first+";"+second)
	sendVersion(t, 1, first, second)
	sendVersion(t, 2, first, second)
	job.RunToEnd()
	job.Expect(versions, "2|1000")
}

func TestLaterTimestampWinsAfterAStopInMidBacklog(t *testing.T) {
	f := setUp(t, keyedCopy, 3)
	for version := 1; version <= 3; version++ {
		sendVersion(t, version, f.topic)
	}
	f.Write(withOptions(keyedCopy, `'scan.bounded.mode' = 'timestamp', 'scan.bounded.timestamp-millis' = '1700000002500'`))
	f.Start().Exits(0)
	f.Expect(versions, "1|500", "2|500")
	f.Write(keyedCopy)
	f.RunToEnd()
	f.Expect(versions, "3|1000")
}

func TestLaterTimestampWinsOverAddedPartitions(t *testing.T) {
	f := setUpFake(t, keyedCopy, 2)
	f.send(0, event("a", 1, "00:10"))
	running := f.Start()
	f.awaitRecords(1)
	running.Signal(syscall.SIGSTOP)
	time.Sleep(100 * time.Millisecond) // only a fake can add and fill a partition between two looks at the metadata
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: f.topic, Count: 3}}
	_, err := request.RequestWith(t.Context(), f.client())
	require.NoError(t, err)
	now := time.Now()
	require.NoError(t, f.client().ProduceSync(t.Context(),
		&kgo.Record{Topic: f.topic, Partition: 2, Value: []byte(event("a", 2, "00:10")), Timestamp: now},
		&kgo.Record{Topic: f.topic, Partition: 0, Value: []byte(event("a", 3, "00:10")), Timestamp: now.Add(time.Second)}).FirstErr())
	running.Signal(syscall.SIGCONT)
	f.awaitRecords(3)
	f.Expect(copies, "a|3")
}

func TestOneInstanceReadsAKeyedCopy(t *testing.T) {
	f := setUp(t, keyedCopy, 4)
	first := f.Start()
	f.awaitOwner(first)
	second := f.Start()
	second.AwaitLog(ready)
	for version := 1; version <= 4; version++ {
		sendVersion(t, version, f.topic)
		f.Await(versions, fmt.Sprint(version, "|1000"))
		f.Expect(owners, "1")
	}
	first.Stop()
	sendVersion(t, 5, f.topic)
	sendVersion(t, 6, f.topic)
	f.awaitRecords(6 * orders)
	f.Expect(versions, "6|1000")
	require.Equal(t, []string{strconv.Itoa(second.PID())}, f.Query(`SELECT DISTINCT split_part(owner, '/', 2) FROM pgweir.offsets`))
}
