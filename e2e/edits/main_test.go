// Package edits_test changes jobs that have run: edits that resume, rebuilds, seeks and forgotten keys.
package edits_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	// neverIdle keeps a slow machine from flushing a window that a test expects to be open.
	neverIdle = "SET 'table.exec.source.idle-timeout' = '0';\n"
	brokers   = `'properties.bootstrap.servers' = 'localhost:9092'`

	minutes  = " FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE) "
	byMinute = " GROUP BY window_start, window_end, k"
	// perMinute selects a table's rows with the minute of their windows.
	perMinute = "SELECT extract(minute FROM w), k, "
)

// events declares the usual source, on some topics.
func events(topics ...string) string {
	return fmt.Sprintf(`CREATE TABLE events (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND)
		WITH ('connector' = 'kafka', 'topic' = '%s', 'format' = 'json', %s);`+"\n", strings.Join(topics, ";"), brokers)
}

// table declares a Postgres table that has the same name in the job.
func table(name, columns string) string {
	return fmt.Sprintf(`CREATE TABLE %s (%s) WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://localhost/postgres', 'table-name' = '%[1]s');`+"\n", name, columns)
}

// windowed declares a table with a row for each minute and key, and the INSERT that fills it.
func windowed(name, columns, aggregates, where string) string {
	return table(name, "w TIMESTAMP(3), k STRING, "+columns+", PRIMARY KEY (w, k) NOT ENFORCED") +
		"INSERT INTO " + name + " SELECT window_start, k, " + aggregates + minutes + where + byMinute + ";\n"
}

// The usual INSERT, and the same with a further aggregate.
var (
	sums          = windowed("totals", "total BIGINT", "SUM(v)", "")
	sumsAndCounts = windowed("totals", "total BIGINT, n BIGINT", "SUM(v), COUNT(*)", "")
)

// allTime declares a table with a row for each key, and the INSERT that fills it.
func allTime(name, aggregate string) string {
	return table(name, "k STRING, n BIGINT, PRIMARY KEY (k) NOT ENFORCED") + "INSERT INTO " + name + " SELECT k, " + aggregate + " FROM events GROUP BY k;\n"
}

// event is a message some seconds after 2024-05-01 12:00.
func event(k string, v, seconds int) string {
	return fmt.Sprintf(`{"k":%q,"v":%d,"ts":"2024-05-01 12:%02d:%02d"}`, k, v, seconds/60, seconds%60)
}

// fixture is a job whose table "events" reads a topic of one partition.
type fixture struct {
	*harness.Job
	t     *testing.T
	topic string
}

// newFixture also makes the test parallel.
func newFixture(t *testing.T, sql string) fixture {
	t.Helper()
	t.Parallel()
	topic := testenv.Topic(t, 1)
	return fixture{harness.NewJob(t, neverIdle+events(topic)+sql), t, topic}
}

// edit replaces all of the job file but its source.
func (f fixture) edit(sql string) { f.Write(neverIdle + events(f.topic) + sql) }

func (f fixture) send(messages ...string) {
	f.t.Helper()
	testenv.Produce(f.t, f.topic, 0, messages...)
}

// run sends messages, and runs the job to the end of them.
func (f fixture) run(messages ...string) *harness.Process {
	f.t.Helper()
	f.send(messages...)
	return f.RunToEnd()
}

// refuses checks that a run fails, and says some things.
func (f fixture) refuses(flag string, texts ...string) {
	f.t.Helper()
	f.Start("--until-end", flag).Exits(1, texts...)
}

// check returns what pgweir check says of the edit.
func (f fixture) check(code int) string {
	f.t.Helper()
	process := f.Command("check", f.Path, "--postgres", f.URL).Exits(code)
	return process.Output() + process.Log()
}

// expectTidy checks that nothing is left of a rebuild.
func expectTidy(db *harness.DB) {
	db.Expect("SELECT name FROM pgweir.jobs UNION SELECT job FROM pgweir.offsets UNION SELECT job FROM pgweir.stages UNION SELECT shadow FROM pgweir.rebuilds", harness.Name)
	db.Expect("SELECT relname FROM pg_class WHERE relnamespace = 'pgweir'::regnamespace AND relkind IN ('r', 'v') AND relname ~ 'rebuild_.{10}_|^moving_'")
}

func newClient(t *testing.T, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(testenv.Kafka(t)...))...)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

// trim has Kafka delete a partition's records before an offset, as retention does.
func trim(t *testing.T, topic string, partition int32, before int64) {
	t.Helper()
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: partition, Offset: before}}}}
	response, err := request.RequestWith(t.Context(), newClient(t))
	require.NoError(t, err)
	require.Zero(t, response.Topics[0].Partitions[0].ErrorCode)
}
