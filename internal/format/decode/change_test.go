package decode

import (
	"errors"
	"fmt"
	"log/slog"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"

	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

// changes decodes the records of a table of changes.
type changes struct {
	testing.TB
	*ChangeDecoder
	columns []Column
	last    Change
}

// changesOf reads the physical columns, except those whose names begin with "unread".
func changesOf(t testing.TB, format *Format, primaryKey []int, physical ...value.Field) *changes {
	schema := Schema{Physical: physical, Zone: time.UTC, PrimaryKey: primaryKey, Identifying: fieldNames(physical)}
	for _, f := range physical {
		if !strings.HasPrefix(f.Name, "unread") {
			schema.Columns = append(schema.Columns, Column{Field: f})
		}
	}
	return &changes{TB: t, ChangeDecoder: format.NewChangeDecoder(schema, slog.New(slog.DiscardHandler)), columns: schema.Columns}
}

func formatOf(t testing.TB, options settings, physical ...value.Field) *Format {
	format, err := NewFormat(options, physical)
	require.NoError(t, err)
	return format
}

var opNames = map[Op]string{NoOp: "nothing", Insert: "insert", Update: "update", Delete: "delete", Replace: "replace", Tombstone: "tombstone", Truncate: "truncate"}

// read spells a record's change as its operation, its keys, its rows and its errors. "" is a missing key or value.
func (c *changes) read(key, message string) string {
	record := &source.Record{}
	if key != "" {
		record.Key = []byte(key)
	}
	if message != "" {
		record.Value = []byte(message)
	}
	rows := Rows{Width: len(c.columns), Arena: &value.Arena{}}
	err := c.Decode(c.Context(), record, source.Partition{}, &rows, &c.last)
	words := []string{opNames[c.last.Op]}
	if c.last.OldKey != nil && !c.last.Keyless {
		words = append(words, string(c.last.OldKey), "to")
	}
	if c.last.Key != nil && !c.last.Keyless {
		words = append(words, string(c.last.Key))
	}
	for i := range rows.Len() {
		var cells []string
		for j, column := range c.columns {
			cells = append(cells, string(value.AppendJSON(nil, column.Type, rows.Row(i)[j])))
		}
		words = append(words, fmt.Sprintf("%+d%v", rows.Weights[i], cells))
	}
	if len(rows.Faults) > 0 {
		words = append(words, "fault")
	}
	if _, ok := errors.AsType[*Malformed](err); ok {
		words = append(words, "malformed")
	} else if err != nil {
		words = append(words, "stop")
	}
	return strings.Join(words, " ")
}

// expect checks triples of a key, a value and what they give.
func (c *changes) expect(triples ...string) {
	c.Helper()
	for i := 0; i < len(triples); i += 3 {
		require.Equal(c, triples[i+2], c.read(triples[i], triples[i+1]), "%q %q", triples[i], triples[i+1])
	}
}

var accountColumns = []value.Field{field("unread_id", value.BigIntType), field("name", value.StringType), field("n", value.IntType)}

func TestChangesByTheRecordsKey(t *testing.T) {
	c := changesOf(t, formatOf(t, settings{"format": Debezium}, accountColumns...), nil, accountColumns...)
	c.expect(
		`{"id":7}`, `{"op":"c","after":{"name":"a","n":1}}`, `insert 7 +1["a" 1]`,
		` { "id" : 7 } `, `{"op":"u","before":null,"after":{"name":"b","n":"x"}}`, `update 7 +1["b" null] fault`,
		`{"schema":{"type":"struct"},"payload":{"id":7}}`, `{"op":"d","before":{"name":"","n":0}}`, `delete 7`,
		`{"id":7}`, "", `tombstone 7`,
		`{"id":7}`, `{"schema":null,"payload":null}`, `tombstone 7`,
		`{"id":7}`, `{"op":`, `replace 7 malformed`,
		`{"z":"\u00e9","a":1}`, `{"op":"r","after":{}}`, `replace 1,"é" +1[null null]`,
		`Struct{id=7}`, `{"op":"d"}`, `delete "Struct{id=7}"`,
		"", `{"op":"t"}`, `truncate`,
		"", "", `nothing`,
		"", `{"op":"u","after":{}}`, `nothing stop`,
	)
	c.read(`7`, `{"op":"u","after":{"name":"__debezium_unavailable_value"},"source":{"txId":5,"lsn":24023128,"ts_ms":1714564800123}}`)
	require.Equal(t, []int{0}, c.last.After.Unavailable)
	require.Equal(t, Provenance{Transaction: transactionID([]byte("5")), Position: 24023128, Millis: 1714564800123}, c.last.Provenance)
}

func TestChangesByThePrimaryKey(t *testing.T) {
	c := changesOf(t, formatOf(t, settings{"format": Debezium}, accountColumns...), []int{0}, accountColumns...)
	c.expect(
		"", `{"op":"c","after":{"unread_id":"7","name":"a"}}`, `insert 7 +1["a" null]`,
		`{"other":1}`, `{"op":"u","before":{"unread_id":7},"after":{"unread_id":8}}`, `update 7 to 8 +1[null null]`,
		`{"unread_id":8}`, `{"op":"d"}`, `delete 8`,
		`{"schema":{},"payload":{"unread_id":8}}`, "", `tombstone 8`,
		`8`, "", `tombstone 8`,
		`{"other":1}`, "", `nothing`,
		`{"other":1}`, `{"op":"d","before":{"other":1}}`, `nothing malformed`,
		"", `{"op":"c","after":{"unread_id":"x"}}`, `nothing malformed`,
	)
}

func TestAnEventsPartsMayComeInAnyOrder(t *testing.T) {
	columns := []value.Field{field("id", value.IntType), field("price", value.DecimalType(10, 2))}
	c := changesOf(t, formatOf(t, settings{"format": Debezium}, columns...), []int{0}, columns...)
	c.WantsBefore = true
	schema := func(scale string) string {
		return `"schema":{"fields":[{"field":"after","fields":[` +
			`{"field":"price","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"` + scale + `"}}]}]}`
	}
	const binary = `"payload":{"op":"c","after":{"id":1,"price":"ew=="}}`
	c.expect(
		"", `{"before":{"id":1,"price":1},"after":{"id":1,"price":2},"op":"u"}`, `update 1 -1[1 1.00] +1[1 2.00]`,
		"", `{ "after" : {"id":1,"price":2}, "op": "u", "before":  {"id":1,"price":1} }`, `update 1 -1[1 1.00] +1[1 2.00]`,
		"", `{"before":{"id":9,"price":"x"},"after":{"id":1,"price":2},"op":"c"}`, `insert 1 +1[1 2.00]`,
		"", `{"before":{"id":1,"price":1},"after":{"id":9,"price":"x"},"op":"d"}`, `delete 1 -1[1 1.00]`,
		"", `{"after":{"id":9},"after":{"id":1,"price":2},"After":{"id":8},"op":"c"}`, `insert 1 +1[1 2.00]`,
		"", `{"after":{"id":1},"op":"t"}`, `truncate`,
		"", `{"after":{"id":1},"payload":null}`, `nothing`,
		"", `{"after":7,"op":"c"}`, `nothing malformed`,
		"", `{`+binary+`,`+schema("1")+`}`, `insert 1 +1[1 12.30]`,
		"", `{`+binary+`,`+schema("1")+`}`, `insert 1 +1[1 12.30]`,
		"", `{`+schema("2")+`,`+binary+`}`, `insert 1 +1[1 1.23]`,
		"", `{"op":"c","after":{"id":1,"price":"1234"}}`, `insert 1 +1[1 1234.00]`,
	)
}

// FuzzSoleNumber holds that the shortcut gives the key that the fields would.
func FuzzSoleNumber(f *testing.F) {
	for _, key := range []string{
		`{"id":7}`, `{"id":0}`, `{"":12}`, `{"payload":7}`, `{"id":07}`, `{"id":7.0}`, `{"id":-7}`, `{"id":}`, `{"id":7`, `{"id":7}}`,
		`{"a":1,"b":2}`, `{"a\":7}`, `{"`, `7`,
	} {
		f.Add([]byte(key))
	}
	require.Equal(f, "7", string(soleNumber([]byte(`{"id":7}`))))
	f.Fuzz(func(t *testing.T, recordKey []byte) {
		if number := soleNumber(recordKey); number != nil {
			var fields fieldSet
			fields.addJSON(recordKey)
			require.Equal(t, string(fields.key(&value.Arena{})), string(number))
		}
	})
}

func TestRowsBefore(t *testing.T) {
	columns := []value.Field{field("id", value.IntType), {Name: "n", Type: value.IntType, NotNull: true}}
	c := changesOf(t, Changes(), nil, columns...)
	c.WantsBefore = true
	for _, example := range []struct {
		message, want string
		partial       bool
	}{
		{`{"op":"u","before":{"id":1,"n":2},"after":{"id":1,"n":3}}`, `update 1 -1[1 2] +1[1 3]`, false},
		{`{"op":"u","after":{"id":1,"n":3}}`, `update 1 -1[1 3] +1[1 3]`, true},
		{`{"op":"d","before":{"id":1}}`, `delete 1 -1[1 null]`, true},
		{`{"op":"d"}`, `delete 1 -1[1 null]`, true},
	} {
		c.expect(`{"id":1}`, example.message, example.want)
		require.Equal(t, example.partial, c.last.Before.Partial, example.message)
	}
}

func TestRowsWithoutAKeyAreKnownByTheirColumns(t *testing.T) {
	c := changesOf(t, formatOf(t, settings{"format": Debezium}, accountColumns...), nil, accountColumns...)
	keyOf := func(message string) string {
		c.read("", message)
		require.True(t, c.last.Keyless)
		return fmt.Sprintf("%x", c.last.Key)
	}
	inserted := keyOf(`{"op":"c","after":{"unread_id":1,"name":"a"}}`)
	require.Equal(t, "d890cc22a670ae0d26a3b0424f02325123", inserted, "the stored format")
	require.Equal(t, inserted, keyOf(`{"op":"d","before":{"name": "\u0061", "n": null, "added": 5, "unread_id": 1}}`))
	require.NotEqual(t, inserted, keyOf(`{"op":"c","after":{"unread_id":2,"name":"a"}}`))
}

func TestUpserts(t *testing.T) {
	columns := []value.Field{field("k_id", value.IntType), field("name", value.StringType)}
	format, err := NewUpsertFormat(settings{
		"key.format": "json", "value.format": "json", "key.fields-prefix": "k_", "value.fields-include": "EXCEPT_KEY",
	}, columns, []int{0})
	require.NoError(t, err)
	changesOf(t, format, []int{0}, columns...).expect(
		`{"id":7}`, `{"name":"a"}`, `replace 7 +1[7 "a"]`,
		`{"id": "7"}`, "", `tombstone 7`,
		`{"id":7}`, `[{},{}]`, `replace 7 malformed`,
		`{"id":"x"}`, `{}`, `nothing malformed`,
		`{}`, `{}`, `nothing malformed`,
		"", `{}`, `nothing malformed`,
	)
	_, err = NewUpsertFormat(settings{"key.format": "json", "value.format": Debezium}, columns, []int{0})
	require.ErrorContains(t, err, "not change events")
}

func TestDebeziumAvro(t *testing.T) {
	const envelope = `{"type":"record","name":"Envelope","fields":[
		{"name":"before","type":["null",{"type":"record","name":"Value","fields":[
			{"name":"id","type":"int"},
			{"name":"at","type":["null",{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}]},
			{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":10,"scale":2}},
			{"name":"rate","type":{"type":"record","name":"VariableScaleDecimal","namespace":"io.debezium.data",
				"fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}}]}]},
		{"name":"after","type":["null","Value"]},
		{"name":"source","type":{"type":"record","name":"Source","fields":[
			{"name":"ts_ms","type":"long"},{"name":"table","type":"string"},{"name":"txId","type":["null","long"]},{"name":"lsn","type":["null","long"]}]}},
		{"name":"op","type":"string"}]}`
	const intKey, longKey = `{"type":"record","name":"Key","fields":[{"name":"id","type":"int"}]}`, `{"type":"record","name":"Key","fields":[{"name":"id","type":["null","long"]}]}`
	schemas := []string{envelope, intKey, longKey}
	encode := func(id byte, record map[string]any) string {
		message, err := avro.MustParse(schemas[id-1]).AppendEncode([]byte{0, 0, 0, 0, id}, record)
		require.NoError(t, err)
		return string(message)
	}
	row := map[string]any{"id": 7, "at": 1714564800123000, "price": big.NewRat(5, 2), "rate": map[string]any{"scale": 1, "value": []byte{0xff}}}
	event := func(op string, before, after any) string {
		from := map[string]any{"ts_ms": 1000, "table": "prices", "txId": 5, "lsn": 99}
		return encode(1, map[string]any{"op": op, "before": before, "after": after, "source": from})
	}
	options := settings{"format": DebeziumAvro, DebeziumAvro + ".url": serveSchemas(t, schemas...)["avro-confluent.url"]}
	columns := []value.Field{
		field("id", value.BigIntType), field("at", value.TimestampType(3)), field("price", value.DecimalType(10, 2)), field("rate", value.DecimalType(5, 2)),
	}
	format := formatOf(t, options, columns...)
	for _, primaryKey := range [][]int{nil, {0}} {
		c := changesOf(t, format, primaryKey, columns...)
		c.expect(
			encode(3, map[string]any{"id": 7}), "", `tombstone 7`,
			`{"id":7}`, event("d", row, nil), `delete 7`,
			"", event("t", nil, nil), `truncate`,
			"", encode(2, map[string]any{"id": 7}), `nothing malformed`,
			"", event("c", nil, row)[:20], `nothing malformed`,
			encode(2, map[string]any{"id": 7}), event("c", nil, row), `insert 7 +1[7 "2024-05-01 12:00:00.123" 2.50 -0.10]`,
		)
		require.EqualValues(t, 99, c.last.Position)
		require.NotZero(t, c.last.Transaction)
	}

	keyless := changesOf(t, format, nil, columns...)
	keyless.read("", event("c", nil, row))
	inserted := string(keyless.last.Key)
	keyless.read("", event("d", row, nil))
	require.Equal(t, inserted, string(keyless.last.Key))

	metadata := []Column{{Field: field("t", value.StringType), Metadata: "value.source.table"}, {Field: field("s", value.InstantType(3)), Metadata: "op_ts"}}
	described := &changes{TB: t, columns: metadata, ChangeDecoder: format.NewChangeDecoder(Schema{Columns: metadata}, slog.New(slog.DiscardHandler))}
	described.expect("1", event("r", nil, row), `replace 1 +1["prices" "1970-01-01 00:00:01Z"]`)
}
