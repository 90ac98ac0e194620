//go:build peers

package peers

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

// startApicurio starts a registry that keeps its schemas in memory, and returns the URL of its Confluent-compatible API.
func startApicurio(t *testing.T) string {
	dir := t.TempDir()
	output, err := exec.Command("tar", "-xzf", classpath(t, "apicurio"), "-C", dir).CombinedOutput()
	require.NoError(t, err, "%s", output)
	jars, err := filepath.Glob(filepath.Join(dir, "*-runner.jar"))
	require.NoError(t, err)
	require.Len(t, jars, 1)

	port := testenv.FreePort(t)
	registry := startJVM(t, "Apicurio", "-Dquarkus.http.host=127.0.0.1", fmt.Sprint("-Dquarkus.http.port=", port), "-jar", jars[0])
	registry.await("the registry's start", func() bool { return strings.Contains(registry.read("output"), "Listening on") })
	return fmt.Sprintf("http://127.0.0.1:%d/apis/ccompat/v6", port)
}

// registered is the registry's record of a schema.
type registered struct {
	ID     uint32 `json:"id,omitempty"`
	Schema string `json:"schema"`
}

func askRegistry(t *testing.T, method, url string, body []byte) (answer registered) {
	request, err := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/vnd.schemaregistry.v1+json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s", content)
	require.NoError(t, json.Unmarshal(content, &answer))
	return answer
}

// registerPayment adds a version of the schema of payments, and returns its id.
func registerPayment(t *testing.T, registry, fields string) uint32 {
	body, err := json.Marshal(registered{Schema: `{"type": "record", "name": "Payment", "fields": [` + fields + `]}`})
	require.NoError(t, err)
	return askRegistry(t, http.MethodPost, registry+"/subjects/payments-value/versions", body).ID
}

// The test spells Avro itself, so that pgweir's library has no hand in the input or in the expected output.
func avroLong(n int64) []byte { return binary.AppendVarint(nil, n) }

func avroString(text string) []byte { return append(avroLong(int64(len(text))), text...) }

// framed puts Confluent's header before a record's fields.
func framed(schemaID uint32, fields ...[]byte) string {
	return string(binary.BigEndian.AppendUint32([]byte{0}, schemaID)) + string(slices.Concat(fields...))
}

func TestAvroThroughApicurio(t *testing.T) {
	registry := startApicurio(t)
	first := registerPayment(t, registry, `{"name": "payer", "type": "string"}, {"name": "cents", "type": "long"}`)
	second := registerPayment(t, registry,
		`{"name": "note", "type": "string", "default": ""}, {"name": "cents", "type": "long"}, {"name": "payer", "type": "string"}`)
	const unknown = 999
	payments, doubled := testenv.Topic(t, 1), testenv.Topic(t, 1)
	testenv.Produce(t, payments, 0,
		framed(first, avroString("ann"), avroLong(250)),
		framed(unknown, avroString("bob"), avroLong(1)),
		framed(second, avroString("refund"), avroLong(-75), avroString("zoë")))

	const avroTable = `CREATE TABLE %s (payer STRING, cents BIGINT) WITH ('connector' = 'kafka', 'topic' = '%s',
		'properties.bootstrap.servers' = 'kafka:9092', 'format' = 'avro-confluent', 'avro-confluent.url' = '${REGISTRY}');`
	job := harness.NewJob(t, fmt.Sprintf(avroTable, "payments", payments)+fmt.Sprintf(avroTable, "doubled", doubled)+
		jdbcTable("copies", "payer STRING, cents BIGINT")+`
		INSERT INTO copies SELECT * FROM payments;
		INSERT INTO doubled SELECT payer, cents * 2 FROM payments`, "REGISTRY="+registry)
	job.RunToEnd()
	job.Expect(`TABLE copies`, "ann|250", "zoë|-75")
	job.Expect(`SELECT DISTINCT record_offset FROM pgweir.dead_letters`, "1")

	written := askRegistry(t, http.MethodGet, registry+"/subjects/"+doubled+"-value/versions/latest", nil)
	var schema struct{ Fields json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(written.Schema), &schema))
	require.JSONEq(t, `[{"name": "payer", "type": ["null", "string"], "default": null}, {"name": "cents", "type": ["null", "long"], "default": null}]`,
		string(schema.Fields))
	notNull := avroLong(1) // the second branch of a union
	require.Equal(t, []string{
		"=" + framed(written.ID, notNull, avroString("ann"), notNull, avroLong(500)),
		"=" + framed(written.ID, notNull, avroString("zoë"), notNull, avroLong(-150)),
	}, keysAndValues(committedRecords(t, testenv.Kafka(t), doubled)))
}
