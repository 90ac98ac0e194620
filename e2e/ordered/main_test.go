// Package ordered runs jobs with OVER, temporal joins and MATCH_RECOGNIZE.
package ordered

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/e2e/harness"
	"pgweir/examples"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// example returns an example job, with some texts replaced.
func example(t *testing.T, name string, oldAndNew ...string) *harness.Job {
	t.Helper()
	sql, err := examples.FS.ReadFile(name + ".sql")
	require.NoError(t, err)
	return harness.NewJob(t, strings.NewReplacer(oldAndNew...).Replace(string(sql)))
}

// kafka returns the options of a table on a topic.
func kafka(topic, format string) string {
	return `WITH ('connector' = 'kafka', 'topic' = '` + topic + `', 'properties.bootstrap.servers' = 'kafka:9092',
		'scan.startup.mode' = 'earliest-offset', 'format' = '` + format + `');`
}

// result declares the table that a test's job writes.
func result(columns string) string {
	return `CREATE TABLE result (` + columns + `) WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'result');`
}

// send produces a message whose timestamp is so many minutes after 2024-05-01 09:00 UTC. An empty key or value is none.
func send(t *testing.T, topic string, minute int, key, value string) {
	t.Helper()
	record := &kgo.Record{Topic: topic, Timestamp: time.Date(2024, 5, 1, 9, minute, 0, 0, time.UTC)}
	if key != "" {
		record.Key = []byte(key)
	}
	if value != "" {
		record.Value = []byte(value)
	}
	testenv.ProduceRecords(t, record)
}
