//go:build unix

// Package failures meets pgweir with the ways in which stream processors go wrong,
// through the real program. Unless a test says otherwise, the job counts events by key
// in windows of a minute, into a table that has no key to hide a doubled row.
package failures

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more run at once than there are cores.
	if err := flag.Set("test.parallel", "12"); err != nil {
		panic(err)
	}
	testenv.Main(m)
}

const (
	source = `
SET 'table.exec.source.idle-timeout' = '500 ms';
CREATE TABLE events (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
WITH ('connector' = 'kafka', 'topic' = '${TOPIC}', 'properties.bootstrap.servers' = 'kafka:9092', 'format' = 'json');
`
	jdbc   = `'connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres'`
	tumble = `TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE)`

	counting = source + `
CREATE TABLE counts (window_start TIMESTAMP(3), k STRING, n BIGINT) WITH (` + jdbc + `, 'table-name' = 'counts');
INSERT INTO counts SELECT window_start, k, COUNT(*) FROM TABLE(` + tumble + `) GROUP BY window_start, window_end, k;
`
	copying = source + `
CREATE TABLE copies (k STRING, v INT) WITH (` + jdbc + `, 'table-name' = 'copies');
INSERT INTO copies SELECT k, v FROM events;
`

	counts   = `SELECT to_char(window_start, 'MI:SS'), k, n FROM counts`
	copies   = `SELECT k, v FROM copies`
	records  = `SELECT records FROM pgweir.jobs`
	owners   = `SELECT count(DISTINCT owner) FROM pgweir.offsets`
	rejected = `SELECT record_offset FROM pgweir.dead_letters`
	late     = `SELECT partition, record_offset FROM pgweir.late_events`

	neverIdle = "--set=table.exec.source.idle-timeout=0"
	withPage  = "--http=127.0.0.1:0"
	// ready is in the log once a process has registered its job.
	ready = "msg=running"
)

// edit replaces texts in a job, in pairs of old and new. Each must be there.
func edit(sql string, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(sql, pair[0]) {
			panic("the job has no " + pair[0])
		}
		sql = strings.ReplaceAll(sql, pair[0], pair[1])
	}
	return sql
}

func withOptions(sql, options string) string {
	return edit(sql, `'format' = 'json'`, `'format' = 'json', `+options)
}

func keyed(sql string) string {
	return edit(sql, "n BIGINT)", "n BIGINT, PRIMARY KEY (window_start, k) NOT ENFORCED)")
}

// at is an event of key a, at some minutes and seconds into 2024.
func at(clock string) string { return event("a", 1, clock) }

func event(key string, value int, clock string) string {
	return fmt.Sprintf(`{"k":%q,"v":%d,"ts":"2024-01-01 00:%s"}`, key, value, clock)
}

func dated(when time.Time) string {
	return fmt.Sprintf(`{"k":"a","v":1,"ts":%q}`, when.UTC().Format(time.DateTime))
}

func times(n int, message string) []string { return slices.Repeat([]string{message}, n) }

// fixture is a job and its topic.
type fixture struct {
	*harness.Job
	t       *testing.T
	brokers []string
	topic   string
	broker  *kfake.Cluster // nil on the shared Kafka
}

// setUp marks the test as parallel, and gives it a job on the shared servers.
func setUp(t *testing.T, sql string, partitions int) *fixture {
	t.Helper()
	t.Parallel()
	topic := testenv.Topic(t, partitions)
	return &fixture{Job: harness.NewJob(t, sql, "TOPIC="+topic), t: t, brokers: testenv.Kafka(t), topic: topic}
}

// setUpFake is setUp with a broker that the test controls, and a short group timeout.
// With no partitions, the topic is not there.
func setUpFake(t *testing.T, sql string, partitions int32, options ...kfake.Opt) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{t: t, topic: "events"}
	f.startBroker(options...)
	if partitions > 0 {
		require.NoError(t, f.broker.CreateTopic(f.topic, partitions, nil))
	}
	f.Job = harness.NewJobOn(harness.NewDB(t), f.brokers, withOptions(sql, `'properties.session.timeout.ms' = '3000'`), "TOPIC="+f.topic)
	return f
}

func (f *fixture) startBroker(options ...kfake.Opt) {
	broker, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(time.Second)}, options...)...)
	require.NoError(f.t, err)
	f.t.Cleanup(broker.Close)
	f.broker, f.brokers = broker, broker.ListenAddrs()
}

// client is a new one each time, so that none remembers a topic as it was.
func (f *fixture) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(f.brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.MetadataMinAge(50*time.Millisecond))...)
	require.NoError(f.t, err)
	f.t.Cleanup(client.Close)
	return client
}

func (f *fixture) send(partition int32, messages ...string) {
	f.t.Helper()
	if f.broker == nil {
		testenv.Produce(f.t, f.topic, partition, messages...)
	} else {
		f.sendWith(f.client(), partition, messages...)
	}
}

func (f *fixture) sendWith(client *kgo.Client, partition int32, messages ...string) {
	f.t.Helper()
	var batch []*kgo.Record
	for _, message := range messages {
		batch = append(batch, &kgo.Record{Topic: f.topic, Partition: partition, Value: []byte(message)})
	}
	require.NoError(f.t, client.ProduceSync(f.t.Context(), batch...).FirstErr())
}

// awaitRecords waits until the job has committed so many.
func (f *fixture) awaitRecords(n int) {
	f.t.Helper()
	f.Await(records, strconv.Itoa(n))
}

// awaitStart waits until the startup mode has been turned into offsets.
func (f *fixture) awaitStart() {
	f.t.Helper()
	f.Await(`SELECT started FROM pgweir.jobs`, "t")
}

// awaitOwner waits until a process owns all partitions.
func (f *fixture) awaitOwner(p *harness.Process) {
	f.t.Helper()
	f.Await(`SELECT DISTINCT split_part(owner, '/', 2) FROM pgweir.offsets`, strconv.Itoa(p.PID()))
}

var pageURL = regexp.MustCompile(`url=(http://[\d.:]+)`)

// awaitHealth waits until a process that has withPage answers /healthz with some text.
func (f *fixture) awaitHealth(p *harness.Process, status int, text string) {
	f.t.Helper()
	p.AwaitLog("url=http")
	harness.Eventually(f.t, "/healthz to say "+text, func() bool {
		response, err := http.Get(pageURL.FindStringSubmatch(p.Log())[1] + "/healthz")
		require.NoError(f.t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(f.t, err)
		return response.StatusCode == status && strings.Contains(string(body), text)
	})
}

// holdCommits blocks writes to a table, until release is called.
func (f *fixture) holdCommits(table string) (release func()) {
	session := harness.Open(f.t, f.URL)
	session.Query("BEGIN; LOCK " + table + " IN SHARE MODE")
	return func() { session.Query("ROLLBACK") }
}

const heldCommit = `FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'pgweir%' AND wait_event = 'relation'`

func (f *fixture) awaitHeldCommit() {
	f.t.Helper()
	f.Await(`SELECT count(*) `+heldCommit, "1")
}

// dump returns every row of the schema pgweir, as text.
func (f *fixture) dump() string {
	f.t.Helper()
	var rows []string
	for _, table := range f.Query(`SELECT tablename FROM pg_tables WHERE schemaname = 'pgweir' ORDER BY 1`) {
		rows = append(rows, f.Query(`SELECT t::text FROM pgweir.`+table+` AS t ORDER BY 1`)...)
	}
	return strings.Join(rows, "\n")
}
