package decode

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"

	"pgweir/internal/sql/value"
)

// serveSchemas starts a registry whose ids count from 1, and returns a table's options for it.
func serveSchemas(t testing.TB, schemas ...string) settings {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id, _ := strconv.Atoi(path.Base(r.URL.Path)); 1 <= id && id <= len(schemas) {
			fmt.Fprintf(w, `{"schema":%q}`, schemas[id-1])
		} else {
			http.Error(w, `{"error_code":40403}`, http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	return settings{"format": "avro-confluent", "avro-confluent.url": server.URL}
}

// fixture returns what testdata/avro_fixture.py wrote: messages by schema.
func fixture(t testing.TB) (options settings, messages [][]string) {
	text, err := os.ReadFile("testdata/avro_fixture.json")
	require.NoError(t, err)
	var cases []struct {
		Schema   json.RawMessage
		Messages []string
	}
	require.NoError(t, json.Unmarshal(text, &cases))
	var schemas []string
	for _, c := range cases {
		for i, message := range c.Messages {
			raw, err := hex.DecodeString(message)
			require.NoError(t, err)
			c.Messages[i] = string(raw)
		}
		schemas, messages = append(schemas, string(c.Schema)), append(messages, c.Messages)
	}
	return serveSchemas(t, schemas...), messages
}

var orderColumns = []value.Field{
	field("id", value.BigIntType), field("paid", value.BooleanType), field("weight", value.DoubleType), field("note", value.StringType),
	field("state", value.StringType), field("earlier", value.StringType), field("price", value.DecimalType(38, 2)), field("tax", value.DecimalType(8, 2)),
	field("day", value.DateType), field("clock", value.TimeType(3)), field("at", value.InstantType(3)), field("wall", value.InstantType(3)),
	field("token", value.StringType), field("lines", value.ArrayType(value.RowType(field("count", value.BigIntType)))),
	field("extras", value.MapType(value.StringType, value.DoubleType)),
}

func TestAvroFromAnotherClient(t *testing.T) {
	options, messages := fixture(t)
	order := messages[0][0]
	schema := Schema{Physical: orderColumns, Zone: time.FixedZone("", 3600)}
	for _, column := range orderColumns {
		schema.Columns = append(schema.Columns, Column{Field: column})
	}
	const middle = ` "SENT" "NEW" -123456789012345678901234.57 -1.05 "1969-12-31" "12:30:01.25" ` +
		`"2024-05-01 12:00:00.123Z" "2024-05-01 11:00:00Z" "00000000-0000-0000-0000-000000000001" `
	table := tableOf(t, options, schema)
	table.expect(
		order, `-9223372036854775808 true 0.5 "é"`+middle+`[{"count":2},{"count":3}] {"k":1.5,"n":null}`,
		messages[0][1], `-9223372036854775808 true 0.5 "7"`+middle+`[] {}`,
		order+"x", "malformed: malformed Avro: 1 bytes are left...",
		`{"id":1}`, "malformed: the message is not Confluent's Avro...",
		"\x00\x00\x00\x00\x63", "malformed: schema id 99: the schema registry has no such schema",
	)
	skipping := newTable(t, options, field("paid", value.BooleanType))
	skipping.expect(order, "true")
	for n := range len(order) {
		table.expect(order[:n], "malformed...")
		skipping.expect(order[:n], "malformed...")
	}
	newTable(t, options, field("id", value.IntType), field("chain", value.IntType)).expect(order,
		`null null; fault 0: field id: "-9223372036854775808" can't be read as INT; fault 0: field chain: an Avro record can't be read as INT`)
}

func TestAvroEvolution(t *testing.T) {
	options, messages := fixture(t)
	columns := []value.Field{field("name", value.StringType), field("amount", value.DoubleType), field("size", value.BigIntType)}
	newTable(t, options, columns...).expect(
		messages[1][0], `"first" 3.0 null`,
		messages[2][0], `"second" 2.5 null`,
		messages[3][0], "malformed: schema id 4: it is an Avro string, not a record",
		messages[4][0], `"in a union" null null`,
		messages[4][1], "malformed: the message is an Avro null, not a record",
	)
	newTable(t, options, columns[0]).expect(messages[3][0], `"key"`)
	options["avro-confluent.schema"] = `{"type":"record","name":"Item","fields":[{"name":"size","type":["int","null"],"aliases":["old_size"],"default":-1}]}`
	newTable(t, options, columns...).expect(messages[1][0], `"first" 3.0 9`, messages[2][0], `"second" 2.5 -1`)
}

func TestAvroBoundsHostileLengths(t *testing.T) {
	options := serveSchemas(t,
		`{"type":"record","name":"R","fields":[{"name":"a","type":{"type":"array","items":"null"}}]}`,
		`{"type":"record","name":"R","fields":[{"name":"next","type":["null","R"]}]}`,
		`{"type":"record","name":"R","fields":[{"name":"a","type":"string"}]}`,
	)
	huge := string(binary.AppendVarint(nil, 1<<62))
	for _, name := range []string{"a", "other"} {
		newTable(t, options, field(name, value.ArrayType(value.IntType))).expect(
			"\x00\x00\x00\x00\x01"+huge, "malformed: the message holds more than...",
			"\x00\x00\x00\x00\x02"+strings.Repeat("\x02", 1e5), "malformed: the message is nested...",
			"\x00\x00\x00\x00\x02\x7e", `malformed: malformed Avro: it names choice "63"...`,
			"\x00\x00\x00\x00\x03"+huge, "malformed: malformed Avro...",
			"\x00\x00\x00\x00\x03\x01", "malformed: malformed Avro...",
		)
	}
}

func FuzzAvro(f *testing.F) {
	options, messages := fixture(f)
	f.Add(messages[0][0][avroHeader:])
	table := newTable(f, options, orderColumns...)
	f.Fuzz(func(t *testing.T, body string) {
		table.TB = t
		require.NotRegexp(t, "^stop", table.read("\x00\x00\x00\x00\x01"+body))
	})
}

func BenchmarkAvro(b *testing.B) {
	schema := avro.MustParse(`{"type":"record","name":"Ride","fields":[{"name":"PULocationID","type":["null","int"]},{"name":"DOLocationID","type":["null","int"]},
		{"name":"trip_distance","type":["null","double"]},{"name":"total_amount","type":["null","double"]},{"name":"tpep_pickup_datetime","type":["null","long"]}]}`)
	newTable(b, serveSchemas(b, schema.String()), rideColumns...).benchmark(b, messages(func(i int) string {
		message, err := schema.AppendEncode([]byte{0, 0, 0, 0, 1}, map[string]any{
			"PULocationID": i%265 + 1, "DOLocationID": i%251 + 1, "trip_distance": float64(i%1500) / 100,
			"total_amount": float64(i) / 100, "tpep_pickup_datetime": 1714564800000 + int64(i),
		})
		require.NoError(b, err)
		return string(message)
	}))
}

func TestAvroLongsOfEveryLength(t *testing.T) {
	for shift := range 64 {
		for _, n := range []int64{1 << shift, 1<<shift - 1, -1 << shift, 0x5a3c96e1b4d2780f >> shift} {
			for _, following := range []string{"", "\xff\x00\xff\xff\xff\xff\xff\xff\xff"} {
				r := avroReader{rest: append(binary.AppendVarint(nil, n), following...)}
				require.Equal(t, n, r.long())
				require.Equal(t, following, string(r.rest))
			}
		}
	}
}
