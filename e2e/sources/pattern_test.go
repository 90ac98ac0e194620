package sources_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

const byPattern = `SET 'table.exec.source.idle-timeout' = '0';
	CREATE TABLE events (ts TIMESTAMP(3), topic STRING METADATA VIRTUAL, WATERMARK FOR ts AS ts)
	WITH ('connector' = 'kafka', 'topic-pattern' = '${PREFIX}-[a-z]', 'format' = 'json', 'scan.startup.mode' = 'latest-offset');`

var perMinute = into("counts", "minute_of INT, suffix STRING, n BIGINT, PRIMARY KEY (minute_of, suffix) NOT ENFORCED",
	`SELECT MINUTE(window_start), RIGHT(topic, 1), COUNT(*) FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
	GROUP BY window_start, window_end, RIGHT(topic, 1)`)

func atMinute(minute string) string { return `{"ts":"2024-05-01 12:` + minute + `:00"}` }

func deleteTopic(t *testing.T, name string) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(testenv.Kafka(t)...))
	require.NoError(t, err)
	defer client.Close()
	request := kmsg.NewPtrDeleteTopicsRequest()
	request.TopicNames = []string{name}
	request.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}
	_, err = request.RequestWith(context.Background(), client) // the test may have ended
	require.NoError(t, err)
}

func TestTopicsOfAPatternComeAndGo(t *testing.T) {
	t.Parallel()
	prefix := testenv.Topic(t, 1)
	job := harness.NewJob(t, byPattern+perMinute, "PREFIX="+prefix)
	rows := writeFile(t, t.TempDir(), "rows.jsonl", atMinute("00")+"\n"+atMinute("01"))
	job.Command("produce", prefix+"-a", rows, "--partitions", "1").Exits(0) // before the start, so skipped
	t.Cleanup(func() {
		for _, suffix := range []string{"-a", "-b", "-bb"} {
			deleteTopic(t, prefix+suffix)
		}
	})
	first := job.Start()
	job.Await("SELECT started FROM pgweir.jobs", "t")
	second := job.Start()

	job.Command("produce", prefix+"-b", rows, "--partitions", "1").Exits(0)
	job.Command("produce", prefix+"-bb", rows, "--partitions", "1").Exits(0) // only a part of its name matches
	job.Await("SELECT records FROM pgweir.jobs", "2")
	testenv.Produce(t, prefix+"-a", 0, atMinute("00"), atMinute("01"), atMinute("05"))
	job.Await("SELECT * FROM counts", "0|a|1", "0|b|1")
	job.Await("SELECT count(DISTINCT owner), count(*) FROM pgweir.offsets", "2|2")
	require.Contains(t, job.Command("status", harness.Name).Exits(0).Output(), prefix+"-b")

	deleteTopic(t, prefix+"-b") // which has held minute 1 open
	job.Await("SELECT * FROM counts", "0|a|1", "0|b|1", "1|a|1", "1|b|1")
	first.Stop()
	second.Stop()

	require.Contains(t, job.Command("check", job.Path).Exits(0).Output(), "the topics that match")
	require.Contains(t, job.Command("try", job.Path, rows).Exits(0).Output(), "(2 rows in counts)")
}

func TestAPatternIsChecked(t *testing.T) {
	t.Parallel()
	job := harness.NewJob(t, byPattern+`CREATE TABLE copies (ts TIMESTAMP(3)) WITH ('connector' = 'kafka', 'topic' = 'rides-c', 'format' = 'json');
		INSERT INTO copies SELECT ts FROM events`)
	job.With("PREFIX=rides").Command("check", job.Path).Exits(2, "reads its own sink topic")
	job.With("PREFIX=(?!rides)").Command("check", job.Path).Exits(2, "without lookaround")
}

func TestEachTopicOfAPatternHasItsOwnRows(t *testing.T) {
	t.Parallel()
	north, south := testenv.Topic(t, 1), testenv.Topic(t, 1)
	job := harness.NewJob(t, "CREATE TABLE items (v INT) WITH ('connector' = 'kafka', 'topic-pattern' = '${EITHER}', 'format' = 'debezium-json');"+
		into("copies", "v INT", "SELECT v FROM items"), "EITHER="+north+"|"+south)
	change := func(topic, event string) {
		testenv.ProduceRecords(t, &kgo.Record{Topic: topic, Key: []byte(`{"id":1}`), Value: []byte(event)})
	}
	change(north, `{"op":"c","after":{"v":1}}`)
	change(south, `{"op":"c","after":{"v":2}}`)
	job.RunToEnd()
	change(south, `{"op":"u","after":{"v":3}}`)
	job.RunToEnd()
	job.Expect("SELECT v FROM copies", "1", "3")
}
