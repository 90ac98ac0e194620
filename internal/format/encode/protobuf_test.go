package encode

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"

	"pgweir/internal/format/decode"
	"pgweir/internal/format/protoschema"
	"pgweir/internal/sql/value"
)

func TestProtobufHasTheBytesOfGooglesLibrary(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.proto")
	require.NoError(t, os.WriteFile(path, []byte(`syntax = "proto3"; import "google/protobuf/timestamp.proto";
		message M {
			enum E { X = 0; Y = 1; }
			message Inner { string a = 1; }
			sint32 a = 9; E b = 1; repeated fixed32 c = 2; map<string, Inner> d = 3; google.protobuf.Timestamp e = 4; repeated string f = 5;
			oneof o { int64 g = 20; float h = 21; }
		}`), 0o600))
	columns := fields(value.BigIntType, value.StringType, value.ArrayType(value.IntType), value.MapType(value.StringType, value.RowType(fields(value.StringType)...)),
		value.InstantType(6), value.ArrayType(value.StringType), value.BigIntType, value.FloatType)
	options := settings{"format": "protobuf", "protobuf.file": path, "protobuf.write-null-string-literal": "?"}
	encoder, err := New(options, columns, nil, false, "out", time.UTC, quiet)
	require.NoError(t, err)
	write := func(json string) ([]byte, error) {
		row, err := decode.Row(t.Context(), []byte(json), columns, time.UTC)
		require.NoError(t, err)
		return encoder.Value(t.Context(), nil, row)
	}
	file, err := protoschema.Load(path, nil)
	require.NoError(t, err)
	for json, text := range map[string]string{
		`{}`:                           ``,
		`{"a":0,"b":"X","c":[],"g":0}`: `g: 0`,
		`{"a":-3,"b":"Y","c":[1,null],"d":{"k":{"a":"v"}},"e":"1969-12-31 23:59:59.5Z","f":["",null],"h":1.5}`: `a: -3 b: Y c: [1, 0]
			d {key: "k" value {a: "v"}} e {seconds: -1 nanos: 500000000} f: ["", "?"] h: 1.5`,
	} {
		message := dynamicpb.NewMessage(file.Messages().Get(0))
		require.NoError(t, prototext.Unmarshal([]byte(text), message))
		want, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
		require.NoError(t, err)
		got, err := write(json)
		require.NoError(t, err)
		require.NotNil(t, got, "an empty message is no tombstone")
		require.Equal(t, string(want), string(got), json)
	}
	for json, want := range map[string]string{
		`{"a":3000000000}`: "out of range", `{"c":[-1]}`: "out of range", `{"b":"Z"}`: "no value of the enum", `{"g":1,"h":1}`: "the oneof o",
	} {
		_, err := write(json)
		require.ErrorContains(t, err, want)
		require.ErrorAs(t, err, new(*Unwritable))
	}
	require.ErrorContains(t, Check(options, fields(value.DoubleType), nil, false), "the field M.a is sint32, which can't take DOUBLE")
}

func TestAKeyInPlainAvroIsNoUnion(t *testing.T) {
	encoder, err := New(settings{"key.format": "avro", "value.format": "avro"}, fields(value.IntType, value.IntType), []int{0}, true, "out", time.UTC, quiet)
	require.NoError(t, err)
	message, err := encoder.Value(t.Context(), nil, []value.Value{value.Int(3), value.Int(4)})
	require.NoError(t, err)
	require.Equal(t, "\x06\x02\x08", string(message))
}
