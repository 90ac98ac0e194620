package decode

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"pgweir/internal/format/protoschema"
	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

const orderProto = `syntax = "proto3";
package shop;
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
import "google/type/date.proto";
import "confluent/type/decimal.proto";
message Order {
  enum State { NEW = 0; PAID = 1; }
  message Line { string sku = 1; sint32 count = 2; }
  int32 id = 1;
  optional string note = 2;
  State state = 3;
  Line first = 4;
  repeated Line lines = 5;
  repeated sint64 steps = 6;
  map<int32, string> names = 7;
  oneof payer { string card = 8; fixed64 account = 9; }
  google.protobuf.Timestamp placed_at = 10;
  google.protobuf.DoubleValue tip = 11;
  google.type.Date due = 12;
  confluent.type.Decimal total = 13;
  uint64 huge = 2000;
}`

// protoTable reads and writes the first message of a schema.
type protoTable struct {
	testing.TB
	options settings
	message protoreflect.MessageDescriptor
}

func newProtoTable(t testing.TB, schema string) protoTable {
	path := filepath.Join(t.TempDir(), "schema.proto")
	require.NoError(t, os.WriteFile(path, []byte(schema), 0o600))
	file, err := protoschema.Load(path, nil)
	require.NoError(t, err)
	return protoTable{t, settings{"format": "protobuf", "protobuf.file": path}, file.Messages().Get(0)}
}

// encode has Google's library write a message that is given in the text format.
func (p protoTable) encode(text string) string {
	message := dynamicpb.NewMessage(p.message)
	require.NoError(p, prototext.Unmarshal([]byte(text), message))
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	require.NoError(p, err)
	return string(encoded)
}

// reading returns a table of some of the columns that the schema gives.
func (p protoTable) reading(names ...string) *table {
	var columns []value.Field
	for _, name := range names {
		for _, column := range protoschema.Columns(p.message) {
			if column.Name == name {
				columns = append(columns, column)
			}
		}
	}
	return newTable(p.TB, p.options, columns...)
}

func TestProtobuf(t *testing.T) {
	p := newProtoTable(t, orderProto)
	p.reading("id", "note", "state", "huge").expect(
		p.encode(`id: -7 note: "é" state: PAID huge: 18446744073709551615 steps: 1`), `-7 "é" "PAID" 18446744073709551615`,
		p.encode(`card: "unread"`), `0 null "NEW" 0`,
		p.encode(`note: "" state: 9`), `0 "" "9" 0`,
		p.encode(`id: 1`)+p.encode(`id: 2`), `2 null "NEW" 0`,
		"\x0a\x01x", `null null "NEW" 0; fault 0: field id: a value of another type than the schema's int32 can't be read as INT`,
		"\x12\x05x", "malformed: malformed Protobuf: the message is cut short...",
		"\x00\x00\x00\x00\x01\x00", "malformed: malformed Protobuf: a field has no valid number...",
	)
	p.reading("first", "lines", "steps").expect(
		p.encode(`id: 1`)+"\x32\x00", `null null null`,
		p.encode(`first {sku: "a"} lines {count: -1} steps: [1, -2]`)+"\x30\x05"+p.encode(`first {count: 2} lines {sku: "b"}`),
		`{"sku":"a","count":2} [{"sku":"","count":-1},{"sku":"b","count":0}] [1,-2,-3]`,
	)
	p.reading("names", "card").expect(
		p.encode(`names {key: 1 value: "a"} card: "c"`)+p.encode(`names {key: 1 value: "b"} names {key: 2}`), `{"1":"b","2":""} "c"`,
		p.encode(`card: "c"`)+p.encode(`account: 1`), `null null`,
	)
	p.reading("placed_at", "tip", "due").expect(
		p.encode(`placed_at {seconds: 1714564800 nanos: 5000} tip {} due {year: 2024 month: 2 day: 29}`), `"2024-05-01 12:00:00.000005Z" 0.0 "2024-02-29"`,
		p.encode(`due {year: 2024 month: 13}`), `null null null; fault 0: field due...`,
	)
	newTable(t, p.options, field("total", value.DecimalType(5, 2)), field("placedAt", value.TimestampType(0)), field("STATE", value.IntType)).expect(
		p.encode(`total {value: "\xff\x85" scale: 1} placed_at {seconds: 60} state: PAID`), `-12.30 "1970-01-01 00:01:00" 1`)

	p.options["protobuf.read-default-values"] = "true"
	p.reading("note", "first", "steps").expect(p.encode(`id: 1`), `"" {"sku":"","count":0} []`)

	old := newProtoTable(t, `syntax = "proto2"; message M { optional sint32 n = 1 [default = -4]; optional group G = 2 { optional float f = 3; } }`)
	old.reading("n", "g").expect(old.encode(`G {f: 1.5}`), `null {"f":1.5}`)
	old.options["protobuf.read-default-values"] = "true"
	old.reading("n").expect(old.encode(`G {f: 1.5}`), `-4`)
}

func TestProtobufOptions(t *testing.T) {
	p := newProtoTable(t, orderProto)
	check := func(column value.Field, further settings) error {
		options := maps.Clone(p.options)
		maps.Copy(options, further)
		_, err := NewFormat(options, []value.Field{column})
		return err
	}
	sku := field("sku", value.StringType)
	for _, name := range []string{"shop.Order.Line", "com.example.ShopOuterClass$Order$Line"} {
		require.NoError(t, check(sku, settings{"protobuf.message-class-name": name}))
	}
	require.ErrorContains(t, check(sku, settings{"protobuf.message-class-name": "Ride"}), "shop.Order, shop.Order.Line")
	require.ErrorContains(t, check(field("nota", value.StringType), nil), "has no field for the column nota; did you mean note")
	require.ErrorContains(t, check(field("steps", value.BigIntType), nil), "a Protobuf repeated sint64 can't be read as BIGINT")
	require.ErrorContains(t, check(sku, settings{"protobuf.file": ""}), "add 'protobuf.file'")
	require.ErrorContains(t, check(sku, settings{"protobuf.file": "missing.proto"}), "missing.proto")
}

// serveProtobuf starts a registry with an order as schema 1, and as schema 2 one that imports it.
func serveProtobuf(t testing.TB) settings {
	replies := map[string]any{
		"/schemas/ids/1":            settings{"schemaType": "PROTOBUF", "schema": orderProto},
		"/subjects/shop/versions/1": settings{"schemaType": "PROTOBUF", "schema": orderProto},
		"/schemas/ids/3":            settings{"schema": `"string"`},
		"/schemas/ids/2": map[string]any{
			"schemaType": "PROTOBUF", "references": []any{map[string]any{"name": "shop/order.proto", "subject": "shop", "version": 1}},
			"schema": `syntax = "proto3"; import "shop/order.proto"; message A { string id = 1; } message B { shop.Order.Line first = 1; }`,
		},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, found := replies[r.URL.Path]
		if !found {
			w.WriteHeader(http.StatusNotFound)
			reply = map[string]int{"error_code": 40403}
		}
		_ = json.NewEncoder(w).Encode(reply) // the client reports a broken reply
	}))
	t.Cleanup(server.Close)
	return settings{"format": "protobuf-confluent", "protobuf-confluent.url": server.URL}
}

func TestProtobufFromARegistry(t *testing.T) {
	newTable(t, serveProtobuf(t), field("id", value.IntType), field("first", value.RowType(field("sku", value.StringType))), field("sku", value.StringType)).expect(
		"\x00\x00\x00\x00\x01\x00\x08\x07", `7 null null`,
		"\x00\x00\x00\x00\x01\x04\x00\x00\x0a\x01a", `null null "a"`,
		"\x00\x00\x00\x00\x02\x00\x0a\x018", `8 null null`,
		"\x00\x00\x00\x00\x02\x02\x02\x0a\x03\x0a\x01b", `null {"sku":"b"} null`,
		"\x00\x00\x00\x00\x02\x02\x04", "malformed: schema id 2 has no message...",
		"\x00\x00\x00\x00\x02", "malformed: malformed Protobuf: the message doesn't say...",
		"\x00\x00\x00\x00\x03\x00", "malformed: schema id 3: it is not a Protobuf schema but AVRO",
		"\x00\x00\x00\x00\x04\x00", "malformed: schema id 4: the schema registry has no such schema",
		`{"id":1}`, "malformed: the message is not Confluent's Protobuf...",
	)
}

// FuzzProtobuf holds that a message which Google's library takes gives the same row as that
// library's own encoding of it, unless a value is refused.
func FuzzProtobuf(f *testing.F) {
	p := newProtoTable(f, orderProto)
	f.Add([]byte(p.encode(`id: 1 note: "n" first {sku: "a"} lines {count: 1} steps: [1, 2] names {key: 1} card: "c" placed_at {seconds: 5} tip {value: 1}`)))
	f.Add([]byte("\x02\x02" + p.encode(`account: 3 due {year: 1 month: 1 day: 1} total {value: "a"} huge: 1`)))
	all := p.reading(protoschema.FieldNames(p.message)...)
	ordered := p.reading("id", "note", "state", "first", "lines", "steps", "card", "account", "placed_at", "tip", "due", "total", "huge")
	f.Fuzz(func(t *testing.T, data []byte) {
		all.TB = t
		ordered.TB = t
		all.read(string(data))
		_, _, _ = cutProtobufHeader(data) // which must not panic

		message := dynamicpb.NewMessage(p.message)
		if (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(data, message) != nil {
			return
		}
		got := ordered.readRecord(&source.Record{Value: append([]byte{}, data...)})
		if len(ordered.rows.Faults) == 0 {
			canonical, err := proto.MarshalOptions{}.MarshalAppend([]byte{}, message)
			require.NoError(t, err)
			require.Equal(t, ordered.readRecord(&source.Record{Value: canonical}), got)
		}
	})
}

func BenchmarkProtobuf(b *testing.B) {
	p := newProtoTable(b, `syntax = "proto3";
		message Ride { int32 PULocationID = 1; int32 DOLocationID = 2; double trip_distance = 3; double total_amount = 4; int64 tpep_pickup_datetime = 5; }`)
	newTable(b, p.options, rideColumns...).benchmark(b, messages(func(i int) string {
		return p.encode(fmt.Sprintf("PULocationID: %d DOLocationID: %d trip_distance: %f total_amount: %f tpep_pickup_datetime: %d",
			i%265+1, i%251+1, float64(i%1500)/100, float64(i)/100, 1714564800000+i))
	}))
}
