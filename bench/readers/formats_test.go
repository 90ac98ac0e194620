package readers

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"

	"pgweir/internal/format/decode"
	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

const decodedMessages = 100_000

// usedFields are the three fields that a job reads. Decoding into such a struct is a
// library's fastest way. A job's columns aren't known when pgweir is compiled, so the
// usual way for it is a map, which the Avro benchmark measures too.
type usedFields struct {
	Pickup int32   `json:"PULocationID" avro:"PULocationID"`
	Amount float64 `json:"total_amount" avro:"total_amount"`
	Time   int64   `json:"tpep_pickup_datetime" avro:"tpep_pickup_datetime"`
}

var usedColumns = []value.Field{
	{Name: "PULocationID", Type: value.IntType},
	{Name: "total_amount", Type: value.DoubleType},
	{Name: "tpep_pickup_datetime", Type: value.BigIntType},
}

func (u usedFields) checksum() int64 { return int64(u.Pickup) + int64(100*u.Amount) + u.Time }

// BenchmarkJSON compares the json format with encoding/json.
func BenchmarkJSON(b *testing.B) {
	write := func(r ride) ([]byte, error) { return json.Marshal(r) }
	read := func(message []byte, into *usedFields) error { return json.Unmarshal(message, into) }
	compareFormat(b, map[string]string{"format": decode.JSON}, write, read)
}

// BenchmarkAvro compares the avro-confluent format with twmb/avro.
func BenchmarkAvro(b *testing.B) {
	schema := avro.MustParse(`{"type": "record", "name": "Ride", "fields": [
		{"name": "PULocationID", "type": "int"}, {"name": "DOLocationID", "type": "int"},
		{"name": "trip_distance", "type": "double"}, {"name": "total_amount", "type": "double"},
		{"name": "tpep_pickup_datetime", "type": "long"}]}`)
	resolved, err := avro.Resolve(schema, avro.MustParse(`{"type": "record", "name": "Ride", "fields": [
		{"name": "PULocationID", "type": "int"}, {"name": "total_amount", "type": "double"},
		{"name": "tpep_pickup_datetime", "type": "long"}]}`))
	require.NoError(b, err)
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"schema": %q}`, schema.String())
	}))
	defer registry.Close()
	options := map[string]string{"format": decode.Avro, "avro-confluent.url": registry.URL}

	const framing = "\x00\x00\x00\x00\x01" // a zero, and the schema's id
	write := func(r ride) ([]byte, error) { return schema.AppendEncode([]byte(framing), r) }
	b.Run("struct", func(b *testing.B) {
		compareFormat(b, options, write, func(message []byte, into *usedFields) error {
			_, err := resolved.Decode(message[len(framing):], into)
			return err
		})
	})
	b.Run("map", func(b *testing.B) {
		fields := map[string]any{}
		compareFormat(b, options, write, func(message []byte, into *usedFields) error {
			if _, err := resolved.Decode(message[len(framing):], &fields); err != nil {
				return err
			}
			into.Pickup = fields["PULocationID"].(int32)
			into.Amount = fields["total_amount"].(float64)
			into.Time = fields["tpep_pickup_datetime"].(int64)
			return nil
		})
	})
}

func compareFormat(b *testing.B, options map[string]string, write func(ride) ([]byte, error), read func([]byte, *usedFields) error) {
	var records []source.Record
	var want int64
	for _, r := range makeRides(decodedMessages) {
		message, err := write(r)
		require.NoError(b, err)
		records = append(records, source.Record{Value: message})
		want += usedFields{r.Pickup, r.Amount, r.Time}.checksum()
	}
	library := func() (sum int64) {
		var fields usedFields
		for i := range records {
			if err := read(records[i].Value, &fields); err != nil {
				b.Fatal(err)
			}
			sum += fields.checksum()
		}
		return sum
	}
	compare(b, len(records), want, decoderPass(b, options, records), library)
}

func decoderPass(b *testing.B, options map[string]string, records []source.Record) pass {
	format, err := decode.NewFormat(options, usedColumns)
	require.NoError(b, err)
	schema := decode.Schema{Physical: usedColumns, Zone: time.UTC}
	for _, field := range usedColumns {
		schema.Columns = append(schema.Columns, decode.Column{Field: field})
	}
	decoder := format.NewDecoder(schema, slog.New(slog.DiscardHandler))
	rows := decode.Rows{Width: len(usedColumns), Arena: &value.Arena{}}
	ctx := b.Context()
	return func() (sum int64) {
		for i := range records {
			rows.Reset()
			if err := decoder.Decode(ctx, &records[i], source.Partition{}, &rows); err != nil {
				b.Fatal(err)
			}
			row := rows.Values
			sum += usedFields{int32(row[0].Int()), row[1].Float(), row[2].Int()}.checksum()
		}
		return sum
	}
}
