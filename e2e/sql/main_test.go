// Package sql_test runs whole jobs that a conformance folder can't express: those that need
// tables made beforehand, several topics, message metadata, the clock, or a process that stays up.
package sql_test

import (
	"fmt"
	"strings"
	"testing"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// source declares a JSON table on a topic. Each option ends in a comma.
func source(name, columns, topic string, options ...string) string {
	return fmt.Sprintf(`CREATE TABLE %s (%s) WITH (%s 'connector' = 'kafka', 'topic' = '%s', 'format' = 'json',
		'properties.bootstrap.servers' = 'localhost:9092');`+"\n", name, columns, strings.Join(options, " "), topic)
}

// table declares a Postgres table that has the same name in the job.
func table(name, columns string, options ...string) string {
	return tableAs(name, name, columns, options...)
}

func tableAs(name, stored, columns string, options ...string) string {
	return fmt.Sprintf(`CREATE TABLE %s (%s) WITH (%s 'connector' = 'jdbc', 'url' = 'jdbc:postgresql://localhost/postgres',
		'table-name' = '%s');`+"\n", name, columns, strings.Join(options, " "), stored)
}

// The usual source, and windows on it.
const (
	eventColumns = "k STRING, v INT, ts TIMESTAMP(3), proc AS PROCTIME(), WATERMARK FOR ts AS ts"
	tumbling     = " FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND)) "
	sessions     = " FROM TABLE(SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '10' SECOND)) "

	// neverIdle keeps a slow machine from flushing a window that a test expects to be open.
	neverIdle = "SET 'table.exec.source.idle-timeout' = '0';\n"
)

// event is a message with the eventColumns, some seconds after 2024-05-01 12:00.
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
func newFixture(t *testing.T, columns, sql string) fixture {
	t.Helper()
	t.Parallel()
	topic := testenv.Topic(t, 1)
	return fixture{harness.NewJob(t, source("events", columns, topic)+sql, "TOPIC="+topic), t, topic}
}

func (f fixture) send(messages ...string) {
	f.t.Helper()
	testenv.Produce(f.t, f.topic, 0, messages...)
}

// run sends messages, and runs the job to the end of them.
func (f fixture) run(messages ...string) {
	f.t.Helper()
	f.send(messages...)
	f.RunToEnd()
}

// feed sends messages to a running job, and waits until it has committed them.
func (f fixture) feed(messages ...string) {
	f.t.Helper()
	f.Await("SELECT started FROM pgweir.jobs", "t")
	committed := f.Value(fmt.Sprintf("SELECT records + %d FROM pgweir.jobs", len(messages)))
	f.send(messages...)
	f.Await("SELECT records FROM pgweir.jobs", committed)
}
