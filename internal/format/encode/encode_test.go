package encode

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"pgweir/internal/format/decode"
	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

type settings = map[string]string

var quiet = slog.New(slog.DiscardHandler)

func fields(types ...value.Type) []value.Field {
	columns := make([]value.Field, len(types))
	for i, t := range types {
		columns[i] = value.Field{Name: string(rune('a' + i)), Type: t}
	}
	return columns
}

// serveRegistry starts a registry that gives each subject's schema an id.
func serveRegistry(t *testing.T, subjects map[string]int) string {
	var schemas sync.Map
	mux := http.NewServeMux()
	mux.HandleFunc("POST /subjects/{subject}/versions", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		id, ok := subjects[r.PathValue("subject")]
		if !ok {
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
		schemas.Store(fmt.Sprint(id), body)
		fmt.Fprintf(w, `{"id":%d}`, id)
	})
	mux.HandleFunc("GET /schemas/ids/{id}", func(w http.ResponseWriter, r *http.Request) {
		body, _ := schemas.Load(r.PathValue("id"))
		fmt.Fprintf(w, "%s", body)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// draw returns a value that is NULL at times, if it may be.
func draw(t *rapid.T, kind value.Type, nulls bool) value.Value {
	between := func(low, high int64) int64 { return rapid.Int64Range(low, high).Draw(t, "n") }
	if nulls && between(0, 5) == 0 {
		return value.Null
	}
	switch kind.Kind {
	case value.KindBoolean:
		return value.Int(between(0, 1))
	case value.KindSmallInt, value.KindDate:
		return value.Int(between(-32768, 32767))
	case value.KindBigInt:
		return value.Int(rapid.Int64().Draw(t, "n"))
	case value.KindDecimal:
		n, _ := value.Int128Of(between(-1e9, 1e9)).Rescale(0, int(between(0, 25)))
		return value.Wide(n)
	case value.KindFloat:
		return value.Float(float64(rapid.Float32Range(-1e30, 1e30).Draw(t, "f")))
	case value.KindDouble:
		return value.Float(rapid.Float64().Draw(t, "f"))
	case value.KindString, value.KindBytes:
		return value.String(rapid.StringMatching(`[-a,"'\\\n\r\t #é😀]{0,6}`).Draw(t, "s"))
	case value.KindTime:
		return value.Int(value.Truncate(between(0, value.Day-1), kind.Precision))
	case value.KindTimestamp, value.KindInstant:
		return value.Int(value.Truncate(between(value.MinTimestamp, value.MaxTimestamp), kind.Precision))
	case value.KindMap:
		return value.List([]value.Value{draw(t, kind.Item(0), false), draw(t, kind.Item(1), true)})
	}
	return value.List([]value.Value{draw(t, kind.Item(0), nulls), draw(t, kind.Item(1), nulls)})
}

func TestRoundTrips(t *testing.T) {
	flat := []value.Type{
		value.StringType, value.BooleanType, value.SmallIntType, value.BigIntType, value.DecimalType(38, 10), value.FloatType, value.DoubleType,
		value.BytesType, value.DateType, value.TimeType(3), value.TimeType(6), value.TimestampType(3), value.InstantType(6),
		value.ArrayType(value.BigIntType), value.RowType(fields(value.DateType, value.DoubleType)...),
	}
	nested := append([]value.Type{value.MapType(value.StringType, value.ArrayType(value.RowType(fields(value.StringType, value.BytesType)...)))}, flat...)
	url := serveRegistry(t, map[string]int{"out-key": 1, "out-value": 2, "proto": 3})
	for name, c := range map[string]struct {
		options settings
		types   []value.Type
	}{
		"json":         {settings{"format": "json"}, nested},
		"json options": {settings{"format": "json", "json.timestamp-format.standard": "ISO-8601", "json.encode.ignore-null-fields": "true"}, nested},
		"csv":          {settings{"format": "csv", "csv.null-literal": "-", "csv.escape-character": `\`, "csv.allow-comments": "true"}, flat},
		"csv unquoted": {settings{"format": "csv", "csv.null-literal": `\N`, "csv.escape-character": `\`, "csv.disable-quote-character": "true"}, flat},
		"raw": {settings{
			"key.format": "raw", "key.fields": "a", "key.raw.endianness": "little-endian", "format": "json", "value.fields-include": "EXCEPT_KEY",
		}, []value.Type{value.FloatType, value.StringType}},
		"plain avro": {settings{"format": "avro"}, nested},
		// Protobuf has no NULL in an array.
		"protobuf": {settings{"format": "protobuf-confluent", "protobuf-confluent.url": url, "protobuf-confluent.subject": "proto"},
			slices.DeleteFunc(slices.Clone(flat), func(t value.Type) bool { return t.Kind == value.KindArray })},
		"avro": {settings{
			"key.format": "avro-confluent", "key.fields": "b", "key.avro-confluent.url": url, "value.fields-include": "EXCEPT_KEY",
			"value.format": "avro-confluent", "value.avro-confluent.url": url,
		}, nested},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, columns := t.Context(), fields(c.types...)
			encoder, err := New(c.options, columns, nil, false, "out", time.UTC, quiet)
			require.NoError(t, err)
			format, err := decode.NewFormat(c.options, columns)
			require.NoError(t, err)
			schema := decode.Schema{Physical: columns}
			for _, column := range columns {
				schema.Columns = append(schema.Columns, decode.Column{Field: column})
			}
			decoder := format.NewDecoder(schema, quiet)
			spell := func(row []value.Value) string {
				return string(value.AppendJSON(nil, value.RowType(columns...), value.List(row)))
			}
			rapid.Check(t, func(t *rapid.T) {
				var row []value.Value
				for _, column := range columns {
					row = append(row, draw(t, column.Type, true))
				}
				var record source.Record
				record.Key, err = encoder.Key(ctx, nil, row)
				require.NoError(t, err)
				record.Value, err = encoder.Value(ctx, nil, row)
				require.NoError(t, err)
				rows := decode.Rows{Width: len(columns), Arena: &value.Arena{}}
				require.NoError(t, decoder.Decode(ctx, &record, source.Partition{}, &rows), "%q", record.Value)
				require.Empty(t, rows.Faults)
				require.Equal(t, spell(row), spell(rows.Values), "%q", record.Value)
			})
		})
	}
}

func TestMessagesAreSpeltAsInFlink(t *testing.T) {
	money := value.DecimalType(12, 8)
	columns := fields(value.StringType, value.InstantType(3), money, money, money, value.IntType)
	row := []value.Value{value.String("a b"), value.Int(1500 * value.Millisecond), value.Int(150e6), value.Int(-120e8), value.Int(12), value.Null}
	for want, options := range map[string]settings{
		`{"a":"a b","b":"1970-01-01 00:00:01.5Z","c":1.5,"d":-1.2E+2,"e":1.2E-7,"f":null}`: {"value.format": "json"},
		`{"b":"1970-01-01T00:00:01.5Z","c":1.50000000,"d":-120.00000000,"e":0.00000012}`: {
			"value.format": "json", "value.fields-include": "EXCEPT_KEY", "value.json.timestamp-format.standard": "ISO-8601",
			"value.json.encode.decimal-as-plain-number": "true", "value.json.encode.ignore-null-fields": "true",
		},
		`"a b","1970-01-01 00:00:01.5Z",1.5,-1.2E+2,1.2E-7,`: {"value.format": "csv"},
	} {
		options["key.format"] = "json"
		encoder, err := New(options, columns, []int{0}, true, "out", time.UTC, quiet)
		require.NoError(t, err)
		key, err := encoder.Key(t.Context(), []byte("key="), row)
		require.NoError(t, err)
		require.Equal(t, `key={"a":"a b"}`, string(key))
		message, err := encoder.Value(t.Context(), nil, row)
		require.NoError(t, err)
		require.Equal(t, want, string(message))
	}
}

func TestRowsThatCannotBeWritten(t *testing.T) {
	for _, c := range []struct {
		options settings
		kind    value.Type
		v       value.Value
	}{
		{settings{"format": "json"}, value.MapType(value.StringType, value.IntType), value.List([]value.Value{value.Null, value.Int(1)})},
		{settings{"format": "csv", "csv.disable-quote-character": "true"}, value.StringType, value.String("a,b")},
		{settings{"format": "csv"}, value.ArrayType(value.StringType), value.List([]value.Value{value.String("a;b")})},
		{settings{"format": "raw"}, value.BigIntType, value.Wide(value.Int128{Hi: 1})},
		{settings{"format": "raw", "raw.charset": "ISO-8859-1"}, value.StringType, value.String("😀")},
	} {
		encoder, err := New(c.options, fields(c.kind), nil, false, "out", time.UTC, quiet)
		require.NoError(t, err)
		_, err = encoder.Value(t.Context(), nil, []value.Value{c.v})
		require.ErrorAs(t, err, new(*Unwritable), c.options)
	}
}

func TestCheck(t *testing.T) {
	columns := []value.Field{{Name: "id", Type: value.IntType}, {Name: "two words", Type: value.IntType}}
	const url, schema = "http://registry", `{"type":"record","name":"R","fields":[{"name":"id","type":"int"}]}`
	for _, c := range []struct {
		options settings
		key     []int
		problem string
	}{
		{settings{"key.format": "json", "value.format": "json"}, nil, "PRIMARY KEY"},
		{settings{"value.format": "json"}, []int{0}, "needs a 'key.format'"},
		{settings{"key.format": "json", "key.fields": "id", "value.format": "json"}, []int{0}, "remove 'key.fields'"},
		{settings{"key.format": "raw", "value.format": "debezium-json"}, []int{0}, "writes rows, not change events"},
		{settings{"key.format": "raw", "format": "avro-confluent", "avro-confluent.url": url}, []int{0}, "no Avro schema"},
		{settings{"key.format": "raw", "format": "avro-confluent", "avro-confluent.url": url, "avro-confluent.schema": schema}, []int{0}, "two words"},
	} {
		err := Check(c.options, columns, c.key, true)
		require.ErrorAs(t, err, new(*decode.OptionError))
		require.ErrorContains(t, err, c.problem)
	}
}
