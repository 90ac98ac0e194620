package sources_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

// initThenRun runs the job that init prints, which must count every record, and returns its text.
func initThenRun(t *testing.T, job *harness.Job, args ...string) string {
	t.Helper()
	text := job.Command(append([]string{"init"}, args...)...).Exits(0).Output()
	job.Write(text)
	require.Contains(t, job.RunToEnd().Output(), "0 filtered, 0 late, 0 rejected", text)
	return text
}

func TestInitOfNestedSparseAndMixedMessages(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 2)
	testenv.Produce(t, topic, 0, `{"id":1,"meta":{"ts":1714564800000},"items":[{"sku":"a"}],"code":7}`)
	testenv.Produce(t, topic, 1, `{"id":2.5,"meta":{"ts":1714564860000,"by":"x"},"items":[{"n":1}],"code":"n/a","select":NaN}`)
	job := harness.NewJob(t, "")
	text := initThenRun(t, job, topic, "--postgres", "postgres://me:hunter2@db.invalid/rides")
	require.Contains(t, text, "event_time AS TO_TIMESTAMP_LTZ(`meta`.`ts`, 3)")
	require.NotContains(t, text, "hunter2")
	job.Expect("SELECT published FROM pgweir.jobs", "2")
	job.Command("init", testenv.Topic(t, 1)).Exits(1, "has no messages")
}

func TestInitOfAFile(t *testing.T) {
	t.Parallel()
	job := harness.NewJob(t, "")
	initThenRun(t, job, writeFile(t, t.TempDir(), "Rides 2024.csv", "Start time;Fare\n31.05.2024 12:00;1,5\n31.05.2024 12:00;2\n31.05.2024 12:01;\n"))
	job.Expect("SELECT * FROM rides_2024_per_minute", "2024-05-31 12:00:00|2", "2024-05-31 12:01:00|1")
}

func TestInitUsesTheRegistrysSchema(t *testing.T) {
	t.Parallel()
	schemas := map[string]map[string]string{
		"/schemas/ids/1": {"schema": `{"type":"record","name":"R","fields":[{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}}]}`},
		"/schemas/ids/2": {"schemaType": "PROTOBUF", "schema": `syntax = "proto3"; import "google/protobuf/timestamp.proto";
			message R { google.protobuf.Timestamp at = 1; R parent = 2; }`},
	}
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(schemas[r.URL.Path]) // the client reports a broken reply
	}))
	t.Cleanup(registry.Close)
	for format, message := range map[string]string{"avro-confluent": "\x00\x00\x00\x00\x01\x02", "protobuf-confluent": "\x00\x00\x00\x00\x02\x00\x0a\x02\x08\x01"} {
		topic := testenv.Topic(t, 1)
		testenv.Produce(t, topic, 0, message)
		job := harness.NewJob(t, "")
		job.Command("init", topic).Exits(1, "--registry")
		text := initThenRun(t, job, topic, "--registry", registry.URL)
		require.Contains(t, text, "'format' = '"+format+"'")
		require.Contains(t, text, "WATERMARK FOR `at`")
	}
}
