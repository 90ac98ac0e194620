// Package changes tests tables of changes: postgres-cdc, Debezium's formats and upsert-kafka.
package changes

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	fromPostgres = `'connector' = 'postgres-cdc', 'table-name' = 'items'`
	inKafka      = `'topic' = '${ITEMS}', 'properties.bootstrap.servers' = 'kafka:9092'`
	fromDebezium = `'connector' = 'kafka', ` + inKafka + `, 'scan.startup.mode' = 'earliest-offset', 'format' = 'debezium-json'`
	fromUpserts  = `'connector' = 'upsert-kafka', ` + inKafka + `, 'key.format' = 'json', 'value.format' = 'json'`

	byID    = ", PRIMARY KEY (id) NOT ENFORCED"
	letters = `SELECT count(*) FROM pgweir.dead_letters`
)

func items(columns, options string) string {
	return "CREATE TABLE items (" + columns + ") WITH (" + options + ");\n"
}

// into declares a result table and fills it.
func into(name, columns, query string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = '%[1]s');\n"+
		"INSERT INTO %[1]s %[3]s;\n", name, columns, query)
}

var (
	totals = into("totals", "one INT, n BIGINT, total INT, PRIMARY KEY (one) NOT ENFORCED", "SELECT 1, COUNT(*), SUM(v) FROM items")
	mirror = into("mirror", "id INT, v INT"+byID, "SELECT id, v FROM items")
)

// postgresJob returns a job in a database where the set-up has run.
func postgresJob(t *testing.T, setup, sql string) *harness.Job {
	t.Helper()
	t.Parallel()
	job := harness.NewJob(t, sql)
	job.Query(setup)
	return job
}

// topicJob is a job that reads a topic of one partition.
type topicJob struct {
	*harness.Job
	t     *testing.T
	topic string
}

func newTopicJob(t *testing.T, sql string) *topicJob {
	t.Helper()
	t.Parallel()
	topic := testenv.Topic(t, 1)
	return &topicJob{Job: harness.NewJob(t, sql, "ITEMS="+topic), t: t, topic: topic}
}

// feed sends pairs of a key and a value, either of which may be "" for none, and runs the job.
func (j *topicJob) feed(pairs ...string) {
	j.t.Helper()
	j.send(pairs...)
	j.RunToEnd()
}

func (j *topicJob) send(pairs ...string) {
	j.t.Helper()
	var records []*kgo.Record
	for i := 0; i < len(pairs); i += 2 {
		records = append(records, &kgo.Record{Topic: j.topic, Key: bytesOrNil(pairs[i]), Value: bytesOrNil(pairs[i+1])})
	}
	testenv.ProduceRecords(j.t, records...)
}

func bytesOrNil(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(text)
}

func key(id int) string         { return fmt.Sprintf(`{"id":%d}`, id) }
func item(id, v int) string     { return fmt.Sprintf(`{"id":%d,"v":%d}`, id, v) }
func created(row string) string { return `{"op":"c","before":null,"after":` + row + `}` }
func deleted(row string) string { return `{"op":"d","before":` + row + `,"after":null}` }
func updated(before, after string) string {
	return `{"op":"u","before":` + before + `,"after":` + after + `}`
}
