package changes

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"
)

// The ids of the schemas in the test's registry.
const (
	keySchema = iota + 1
	eventSchema
	widerEventSchema // after the source table has gained a column, and v has become a bigint
)

var avroSchemas = map[byte]string{
	keySchema:        `{"type":"record","name":"Key","fields":[{"name":"id","type":"int"}]}`,
	eventSchema:      envelopeSchema(`{"name":"v","type":["null","int"]}`),
	widerEventSchema: envelopeSchema(`{"name":"note","type":["null","string"],"default":null},{"name":"v","type":["null","long"]}`),
}

// envelopeSchema describes the change events of a table that has an id and some further fields.
func envelopeSchema(fields string) string {
	return `{"type":"record","name":"Envelope","namespace":"shop.public.items","fields":[
		{"name":"before","type":["null",{"type":"record","name":"Value","fields":[{"name":"id","type":"int"},` + fields + `]}]},
		{"name":"after","type":["null","Value"]},
		{"name":"source","type":{"type":"record","name":"Source","fields":[{"name":"table","type":"string"}]}},
		{"name":"op","type":"string"}]}`
}

// serveAvroSchemas starts a schema registry that holds avroSchemas, and returns its URL.
func serveAvroSchemas(t *testing.T) string {
	t.Helper()
	mux := http.NewServeMux()
	for id, schema := range avroSchemas {
		mux.HandleFunc(fmt.Sprint("GET /schemas/ids/", id), func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(map[string]string{"schema": schema})
		})
	}
	registry := httptest.NewServer(mux)
	t.Cleanup(registry.Close)
	return registry.URL
}

// avroMessage encodes a record in Confluent's framing: a zero byte, the schema's id, the record.
func avroMessage(t *testing.T, schema byte, record map[string]any) string {
	t.Helper()
	message, err := avro.MustParse(avroSchemas[schema]).AppendEncode([]byte{0, 0, 0, 0, schema}, record)
	require.NoError(t, err)
	return string(message)
}

func TestDebeziumAvro(t *testing.T) {
	for name, primaryKey := range map[string]string{"declared key": byID, "record's key": ""} {
		t.Run(name, func(t *testing.T) {
			avroKey := func(id int) string { return avroMessage(t, keySchema, map[string]any{"id": id}) }
			row := func(id int, v any) map[string]any { return map[string]any{"id": id, "v": v} }
			event := func(schema byte, op string, before, after any) string {
				return avroMessage(t, schema, map[string]any{"op": op, "before": before, "after": after, "source": map[string]any{"table": "items"}})
			}
			const tombstone = ""
			options := `'connector' = 'kafka', ` + inKafka + `, 'scan.startup.mode' = 'earliest-offset', ` +
				`'format' = 'debezium-avro-confluent', 'debezium-avro-confluent.url' = '` + serveAvroSchemas(t) + `'`
			job := newTopicJob(t, items("id INT, v INT"+primaryKey, options)+mirror+totals)

			job.feed(
				avroKey(1), event(eventSchema, "r", nil, row(1, 10)),
				avroKey(2), event(eventSchema, "c", nil, row(2, 20)),
				avroKey(3), event(eventSchema, "c", nil, row(3, 30)),
				avroKey(4), event(eventSchema, "c", nil, row(4, 40)),
				avroKey(1), event(eventSchema, "u", row(1, 10), row(1, 11)),
			)
			job.Expect(`TABLE mirror`, "1|11", "2|20", "3|30", "4|40")
			job.Expect(`TABLE totals`, "1|4|101")

			job.feed(
				// Under the default replica identity, an update has no row before, and a delete has only the key.
				avroKey(2), event(widerEventSchema, "u", nil, row(2, 25)),
				avroKey(3), event(widerEventSchema, "d", row(3, nil), nil),
				avroKey(3), tombstone,
				avroKey(4), tombstone, // compaction has taken the delete
			)
			job.Expect(`TABLE mirror`, "1|11", "2|25")
			job.Expect(`TABLE totals`, "1|2|36")
			job.Expect(letters, "0")
		})
	}
}
