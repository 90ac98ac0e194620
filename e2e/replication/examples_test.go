package replication

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/examples"
	"pgweir/internal/testenv"
)

// example returns an example job, with some texts replaced.
func example(t *testing.T, name string, oldAndNew ...string) *harness.Job {
	t.Helper()
	sql, err := examples.FS.ReadFile(name + ".sql")
	require.NoError(t, err)
	return harness.NewJob(t, strings.NewReplacer(oldAndNew...).Replace(string(sql)))
}

// python runs testdata/client.py and returns what it prints.
func python(t *testing.T, action, topic string, args ...string) string {
	t.Helper()
	program := os.Getenv("PGWEIR_TEST_PYTHON")
	if program == "" {
		t.Skip("set PGWEIR_TEST_PYTHON to a Python that has confluent-kafka and fastavro")
	}
	client := exec.CommandContext(t.Context(), program, append([]string{"testdata/client.py", action, strings.Join(testenv.Kafka(t), ","), topic}, args...)...)
	client.Stderr = t.Output()
	output, err := client.Output()
	require.NoError(t, err)
	return string(output)
}

func TestPostgresSourceExample(t *testing.T) {
	t.Parallel()
	job := example(t, "postgres_source")
	job.Query(`CREATE TABLE sales (id bigint PRIMARY KEY, shop text, amount numeric(10, 2), sold_at timestamp);
		INSERT INTO sales VALUES (1, 'a', 2, '2026-01-01 10:30')`)
	job.Start()
	job.Await(`TABLE hourly_sales`, "2026-01-01 10:00:00|a|1|2.00")
	job.Query(`UPDATE sales SET sold_at = '2026-01-01 09:30'`)
	job.Await(`TABLE hourly_sales`, "2026-01-01 09:00:00|a|1|2.00")
}

func TestPythonReadsTheKafkaSinkExample(t *testing.T) {
	t.Parallel()
	rides, trips := testenv.Topic(t, 1), testenv.Topic(t, 1)
	job := example(t, "kafka_sink", "'rides'", "'"+rides+"'", "'hourly-trips'", "'"+trips+"'")
	for range 2 {
		testenv.Produce(t, rides, 0, `{"PULocationID":7,"tpep_pickup_datetime":1714564800000}`)
		job.RunToEnd()
	}
	const key = `{"window_start":"2024-05-01 12:00:00","zone":7`
	require.Equal(t, key+"} "+key+`,"num_trips":1}`+"\n"+key+"} "+key+`,"num_trips":2}`+"\n", python(t, "consume", trips, "2"))
}

func TestAvroExampleReadsWhatPythonWrites(t *testing.T) {
	t.Parallel()
	const (
		record = `{"type":"record","name":"Payment","fields":[%s,%s,%s]}`
		amount = `{"name":"amount","type":{"type":"bytes","logicalType":"decimal","precision":12,"scale":2}}`
		paid   = `{"name":"paid_at","type":{"type":"long","logicalType":"timestamp-%s"}}`
		tags   = `{"name":"tags","type":{"type":"map","values":{"type":"array","items":"string"}}}`
	)
	schemas := []string{
		fmt.Sprintf(record, `{"name":"currency","type":"string"}`, amount, fmt.Sprintf(paid, "millis")),
		fmt.Sprintf(record, fmt.Sprintf(paid, "micros"), tags+","+amount, `{"name":"currency","type":["null","string"]}`),
	}
	mux := http.NewServeMux()
	for i, schema := range schemas {
		mux.HandleFunc(fmt.Sprint("GET /schemas/ids/", i+1), func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(map[string]string{"schema": schema})
		})
	}
	registry := httptest.NewServer(mux)
	defer registry.Close()

	topic := testenv.Topic(t, 2)
	python(t, "produce", topic, schemas...)
	job := example(t, "avro_payments", "'payments'", "'"+topic+"'", "http://localhost:8081", registry.URL)
	job.RunToEnd()
	job.Expect(`TABLE daily_payments`, "2024-05-01 00:00:00|EUR|39.98", "2024-05-01 00:00:00|日本円|-0.10")
}
