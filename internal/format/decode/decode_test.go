package decode

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

type settings = map[string]string

func field(name string, t value.Type) value.Field { return value.Field{Name: name, Type: t} }

// table decodes messages with one decoder, as a job does.
type table struct {
	testing.TB
	decoder Decoder
	schema  Schema
	rows    Rows
}

// newTable reads the physical columns, except those whose names begin with "unread".
func newTable(t testing.TB, options settings, physical ...value.Field) *table {
	schema := Schema{Physical: physical, Zone: time.UTC}
	for _, f := range physical {
		if !strings.HasPrefix(f.Name, "unread") {
			schema.Columns = append(schema.Columns, Column{Field: f})
		}
	}
	return tableOf(t, options, schema)
}

func tableOf(t testing.TB, options settings, schema Schema) *table {
	t.Helper()
	format, err := NewFormat(options, schema.Physical)
	require.NoError(t, err)
	return &table{
		TB: t, schema: schema, decoder: format.NewDecoder(schema, slog.New(slog.DiscardHandler)),
		rows: Rows{Width: len(schema.Columns) + 1, Arena: &value.Arena{}},
	}
}

func (t *table) decode(record *source.Record) error {
	t.rows.Reset()
	t.rows.Arena.Reset()
	return t.decoder.Decode(t.Context(), record, source.Partition{Topic: "rides", Number: 2}, &t.rows)
}

func (t *table) read(message string) string {
	return t.readRecord(&source.Record{Value: []byte(message)})
}

// readRecord spells out what a record gives: rows such as `1 "a" null`, a fault as !, and then the errors.
func (t *table) readRecord(record *source.Record) string {
	if err := t.decode(record); err != nil {
		require.Zero(t, t.rows.Len())
		require.Empty(t, t.rows.Faults)
		if _, ok := errors.AsType[*Malformed](err); ok {
			return "malformed: " + err.Error()
		}
		return "stop: " + err.Error()
	}
	var lines []string
	for i := range t.rows.Len() {
		var cells []string
		for j, column := range t.schema.Columns {
			cells = append(cells, string(value.AppendJSON(nil, column.Type, t.rows.Row(i)[j])))
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	for _, fault := range t.rows.Faults {
		require.True(t, t.rows.Row(fault.Row)[fault.Column].IsNull())
		lines = append(lines, fmt.Sprintf("fault %d: %v", fault.Row, fault.Err))
	}
	return strings.Join(lines, "; ")
}

// expect checks pairs of a message and what it gives; "..." ends a prefix.
// Each is read twice, since the second time its keys are predicted.
func (t *table) expect(pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		for range 2 {
			got, want := t.read(pairs[i]), pairs[i+1]
			if prefix, ok := strings.CutSuffix(want, "..."); ok && strings.HasPrefix(got, prefix) {
				continue
			}
			require.Equal(t, want, got, "%.200s", pairs[i])
		}
	}
}

func TestOptionErrors(t *testing.T) {
	physical := []value.Field{field("k_id", value.IntType), field("name", value.StringType)}
	for _, c := range []struct{ options, key, problem string }{
		{"", "format", "needs a format"},
		{"format=jsno", "format", "did you mean json?"},
		{"format=json value.format=json", "value.format", "keep one"},
		{"format=json json.ignore-parse-error=true", "json.ignore-parse-error", "did you mean json.ignore-parse-errors?"},
		{"format=json csv.field-delimiter=;", "csv.field-delimiter", "not an option"},
		{"format=json json.ignore-parse-errors=yes", "json.ignore-parse-errors", "'false' or 'true'"},
		{"format=json json.ignore-parse-errors=true value.json.ignore-parse-errors=false", "value.json.ignore-parse-errors", "disagree"},
		{"format=json json.ignore-parse-errors=true json.fail-on-missing-field=true", "json.fail-on-missing-field", "contradict"},
		{"format=csv csv.field-delimiter=ab", "csv.field-delimiter", "one character"},
		{"format=raw", "format", "exactly one physical column"},
		{"format=json key.format=raw key.fields=name key.raw.charset=klingon", "key.raw.charset", "no known character set"},
		{"format=json key.format=json", "key.format", "needs 'key.fields'"},
		{"format=json key.fields=name", "key.fields", "needs a 'key.format'"},
		{"format=json key.format=json key.fields=nme", "key.fields", "did you mean name?"},
		{"format=json key.format=json key.fields=k_id,name", "key.fields", "semicolons"},
		{"format=json key.format=json key.fields=k_id key.fields-prefix=k_", "key.fields-prefix", "EXCEPT_KEY"},
		{"format=avro-confluent", "avro-confluent.url", "registry's address"},
		{"format=avro-confluent avro-confluent.ulr=http://r", "avro-confluent.ulr", "did you mean avro-confluent.url?"},
		{"format=avro-confluent avro-confluent.url=http://r avro-confluent.basic-auth.user-info=hunter2", "avro-confluent.basic-auth.user-info", "user:password"},
		{"format=avro-confluent avro-confluent.url=http://r avro-confluent.properties.bearer.auth.client.secret=hunter2", "avro-confluent.properties.bearer.auth.client.secret", "supports"},
		{"format=avro-confluent avro-confluent.url=http://u:hunter2@r avro-confluent.ssl.truststore.location=/ca.pem", "avro-confluent.url", "https://"},
	} {
		options := settings{}
		for _, pair := range strings.Fields(c.options) {
			key, text, _ := strings.Cut(pair, "=")
			options[key] = text
		}
		_, err := NewFormat(options, physical)
		var bad *OptionError
		require.ErrorAs(t, err, &bad, c.options)
		require.Equal(t, c.key, bad.Key, c.options)
		require.Contains(t, bad.Problem, c.problem)
		require.NotContains(t, bad.Problem, "hunter2")
	}
}

func TestFormatStringHoldsMeaningOnly(t *testing.T) {
	describe := func(options settings) string {
		f, err := NewFormat(options, []value.Field{field("id", value.IntType)})
		require.NoError(t, err)
		return f.String()
	}
	require.Equal(t, "json", describe(settings{"value.format": "json", "json.timestamp-format.standard": "iso-8601"}))
	require.Equal(t, "json (ignore-parse-errors)", describe(settings{"format": "json", "json.ignore-parse-errors": "TRUE"}))
	require.Equal(t, "avro-confluent; key of id as raw (big-endian)", describe(settings{
		"format": "avro-confluent", "avro-confluent.schema-registry.url": "https://u:p@r", "key.format": "raw", "key.fields": "id",
	}))
	require.True(t, Changes().Retracts())
	require.True(t, Secret("value.avro-confluent.basic-auth.user-info"))
	require.False(t, Secret("key.format"))
	require.False(t, Owns("topic"))
}

func TestKeyAndMetadata(t *testing.T) {
	physical := []value.Field{field("k_id", value.IntType), field("id", value.StringType)}
	schema := Schema{Physical: physical, Columns: []Column{{Field: physical[0]}, {Field: physical[1]}}}
	for _, key := range []string{"topic", "partition", "offset", "timestamp", "headers"} {
		metadataType, ok := Metadata(key)
		require.True(t, ok)
		schema.Columns = append(schema.Columns, Column{Field: field("m", metadataType), Metadata: key})
	}
	table := tableOf(t, settings{
		"value.format": "json", "key.format": "json", "key.fields": "k_id", "key.fields-prefix": "k_", "value.fields-include": "EXCEPT_KEY",
	}, schema)
	record := &source.Record{
		Offset: 9, Timestamp: 1500, Key: []byte(`{"id":7}`), Value: []byte(`{"id":"a","k_id":8}`),
		Headers: []source.Header{{Key: []byte("h"), Value: []byte("x")}, {Key: []byte("n")}, {Key: []byte("h"), Value: []byte("abc")}},
	}
	require.Equal(t, `7 "a" "rides" 2 9 "1970-01-01 00:00:01.5Z" {"h":"YWJj","n":null}`, table.readRecord(record))
	record.Key, record.Headers, record.Timestamp = nil, nil, -1
	require.Equal(t, `null "a" "rides" 2 9 null {}`, table.readRecord(record))
	record.Key = []byte(`{"id":"x"}`)
	require.Contains(t, table.readRecord(record), `fault 0: field k_id: "x" can't be read as INT`)
	record.Key = []byte(`{"id"`)
	require.Contains(t, table.readRecord(record), "malformed: in the record's key")
	record.Value = nil
	require.Empty(t, table.readRecord(record))
}

func TestCSV(t *testing.T) {
	columns := []value.Field{field("id", value.IntType), field("unread", value.IntType), field("s", value.StringType), field("a", value.ArrayType(value.IntType))}
	newTable(t, settings{"format": "csv"}, columns...).expect(
		"1,x,plain,1;2", `1 "plain" [1,2]`,
		"\ufeff 2 ,,\"a,\"\"b\"\"\nc\",\r\n", `2 "a,\"b\"\nc" []`,
		",,5\" disk,\n\n4,,,3", `null "5\" disk" []; 4 "" [3]`,
		"NaN,,NaN,", `null "NaN" []`,
		"x,,,", `null "" []; fault 0: field id: "x" can't be read as INT`,
		"1,2,3", `malformed: the CSV row has 3 fields between ',', but the table has 4`,
		"1,,,\n1,2,3,4,5", "malformed: the CSV row has 5...",
		`1,,"open,`, "malformed: a quoted CSV field has no closing quote...",
		`1,,"a"b,`, "malformed: text follows...",
		"", "malformed: the message is empty",
	)
	newTable(t, settings{
		"format": "csv", "csv.field-delimiter": `\t`, "csv.quote-character": "'", "csv.escape-character": `\`, "csv.null-literal": `\N`,
		"csv.allow-comments": "true", "csv.ignore-parse-errors": "true", "csv.array-element-delimiter": "|",
	}, columns...).expect(
		"# note\n1\t\t'it\\'s'\t1|x", `1 "it's" [1,null]`,
		"\\N\t\t\\N", `null null null`,
		"# note", "",
	)
}

func TestRaw(t *testing.T) {
	raw := func(kind value.Type, more ...string) *table {
		options := settings{"format": "raw"}
		if more != nil {
			options[more[0]] = more[1]
		}
		return newTable(t, options, field("v", kind))
	}
	raw(value.StringType).expect("é", `"é"`, "", `""`, "\xe9", "null; fault 0...")
	raw(value.StringType, "raw.charset", "ISO-8859-1").expect("\xe9", `"é"`)
	raw(value.SmallIntType).expect("\xff\xfe", "-2", "123", "null; fault 0...")
	raw(value.IntType, "raw.endianness", "little-endian").expect("\x01\x01\x00\x00", "257")
	raw(value.DoubleType).expect("\x3f\xf8\x00\x00\x00\x00\x00\x00", "1.5")
}

func TestDebezium(t *testing.T) {
	const schema = `{"type":"struct","fields":[{"field":"after","fields":[
		{"field":"at","name":"io.debezium.time.MicroTimestamp"},
		{"field":"sum","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}}]}]}`
	table := newTable(t, settings{"format": "debezium-json"}, field("id", value.IntType), field("at", value.TimestampType(3)), field("sum", value.DecimalType(10, 2)))
	table.expect(
		`{"before":null,"after":{"id":1,"at":1714564800123,"sum":"1.5"},"op":"c"}`, `1 "2024-05-01 12:00:00.123" 1.50`,
		`{"op":"r","after":{"id":1,"at":1714564800123456,"sum":{"scale":1,"value":"/w=="}}}`, `1 "2024-05-01 12:00:00.123" -0.10`,
		`{"after":{"id":2},"before":{"id":1,"at":"2024-05-01T12:00:00Z"},"op":"u"}`, `stop: the table is declared with 'pgweir.append-only'...`,
		`{"before":{"id":1},"after":null,"op":"d"}`, "stop: the table is declared...",
		`{"schema":`+schema+`,"payload":{"after":{"id":1,"at":5000000,"sum":"1234"},"op":"c"}}`, `1 "1970-01-01 00:00:05" -26588.24`,
		`{"after":{"id":1,"at":5000000,"sum":"1234"},"op":"c"}`, `1 null 1234.00; fault 0: field at: "5000000" can't be read as TIMESTAMP(3): it could count milliseconds or microseconds...`,
		`{"after":{"sum":"AeJA"},"op":"c"}`, `null null null; fault 0: field sum: "AeJA" can't be read as DECIMAL(10, 2); if that is Debezium's...`,
		`{"schema":null,"payload":null}`, "",
		`{"op":"t"}`, "stop: the table is declared...",
		`{"before":{"id":1},"op":"u"}`, `malformed: the change event has no 'after' row`,
		`{"id":1}`, "malformed: the message is no Debezium...",
		`{"op":"c","after":5}`, "malformed: malformed JSON at byte 19: expected an object...",
	)
	newTable(t, settings{"format": "debezium-json"}, field("d", value.DateType), field("t", value.TimeType(3))).expect(
		`{"op":"c","after":{"d":19844,"t":43200500000}}`, `"2024-05-01" "12:00:00.5"`,
		`{"op":"c","after":{"d":1e15,"t":0}}`, `null "00:00:00"; fault 0...`,
		`{"op":"c","after":{"t":43200500}}`, `null null; fault 0: field t: "43200500" can't be read as TIME(3): it could count...`,
	)
	tableOf(t, settings{"format": "debezium-json"}, Schema{Columns: []Column{
		{Field: field("a", value.InstantType(3)), Metadata: "op_ts"}, {Field: field("b", value.StringType), Metadata: "value.source.table"}, {Field: field("c", value.InstantType(3)), Metadata: "value.ingestion-timestamp"},
	}}).expect(`{"op":"c","after":{},"source":{"ts_ms":1000,"table":"t"}}`, `"1970-01-01 00:00:01Z" "t" null`)
}

// everyType has a column of each kind that CSV holds.
var everyType = []value.Field{
	field("b", value.BooleanType), field("i", value.IntType), field("d", value.DecimalType(10, 2)), field("f", value.FloatType),
	field("s", value.StringType), field("y", value.BytesType), field("day", value.DateType), field("t", value.TimeType(3)),
	field("at", value.InstantType(3)), field("r", value.RowType(field("x", value.DoubleType))), field("a", value.ArrayType(value.BigIntType)),
}

func FuzzCSV(f *testing.F) {
	f.Add(`true,1,1.5,2,"a""b\n",AA==,2024-05-01,12:00,2024-05-01 12:00:00Z,1.5,1;2` + "\n#x")
	table := newTable(f, settings{"format": "csv", "csv.escape-character": `\`, "csv.null-literal": "-", "csv.allow-comments": "true"}, everyType...)
	f.Fuzz(func(t *testing.T, message string) {
		table.TB = t
		require.NotRegexp(t, "^stop", table.read(message))
	})
}

func FuzzDebezium(f *testing.F) {
	f.Add(`{"schema":{"fields":[{"field":"after","fields":[{"field":"d","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"3"}}]}]},` +
		`"payload":{"op":"u","before":{"d":"AeJA","at":1,"i":{"scale":-1,"value":"AQ=="}},"after":{"t":5,"day":3,"a":[1]},"source":{"ts_ms":1}}}`)
	schema := Schema{Physical: everyType, Columns: []Column{{Field: field("m", value.InstantType(3)), Metadata: "op_ts"}}}
	for _, column := range everyType {
		schema.Columns = append(schema.Columns, Column{Field: column})
	}
	used := tableOf(f, settings{"format": "debezium-json"}, schema)
	f.Fuzz(func(t *testing.T, message string) {
		used.TB = t
		require.Equal(t, tableOf(t, settings{"format": "debezium-json"}, schema).read(message), used.read(message))
	})
}
