package infer

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/format/decode"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

var quiet = slog.New(slog.DiscardHandler)

// sampled describes a topic that has some messages, and checks that the job for it is valid.
func sampled(t *testing.T, messages ...string) (*Table, *plan.Job) {
	t.Helper()
	table := &Table{Name: "events", Options: []Option{{"connector", "kafka"}, {"topic", "events"}, {"properties.bootstrap.servers", "localhost:9092"}}}
	var sample [][]byte
	for _, message := range messages {
		sample = append(sample, []byte(message))
		table.sent = append(table.sent, 0)
	}
	if err := table.describe(t.Context(), sample, nil, quiet); err != nil {
		require.ErrorContains(t, err, "--registry")
		return nil, nil
	}
	text := table.Job([]Option{{"url", "jdbc:postgresql://localhost/postgres"}})
	job, err := plan.Compile([]syntax.File{{Name: "job.sql", Text: []byte(text)}}, plan.Options{})
	require.NoError(t, err, text)
	return table, job
}

func TestTypes(t *testing.T) {
	var byID []string
	for id := range 100 {
		byID = append(byID, fmt.Sprintf(`{"a":{"id%d":1}}`, id))
	}
	for want, messages := range map[string][]string{
		"json ROW<a BIGINT, b BOOLEAN, c STRING>":      {`{"a":1}`, `{"a":null,"b":true,"c":NaN}`, `{"a":""}`},
		"json ROW<a DOUBLE, b DECIMAL(38, 0)>":         {`{"a":1,"b":1}`, `[{"a":1.5},{"b":99999999999999999999}]`},
		"json ROW<a STRING, b STRING, c STRING>":       {`{"a":1,"b":{"x":1},"c":[1]}`, `{"a":"1","b":[1],"c":""}`},
		"json ROW<a ARRAY<ROW<x BIGINT, y DATE>>>":     {`{"a":[]}`, `{"a":[{"x":1},null,{"y":"2024-05-01"}]}`},
		"json ROW<a TIMESTAMP(3), b TIMESTAMP_LTZ(6)>": {`{"a":"2024-05-01 12:00:00","b":"2024-05-01T12:00:00.000001+02:00"}`},
		"json ROW<a MAP<STRING, BIGINT>>":              byID,
		"json ROW<a MAP<STRING, STRING>>":              {`{"a":{}}`},
		"debezium-json ROW<id BIGINT>":                 {`{"payload":{"op":"c","after":{"id":1}}}`, `{"op":"d","before":{"id":1}}`},
		"csv ROW<field1 BIGINT, field2 STRING>":        {`1;"a;b"`, `2;007`},
		"raw ROW<message STRING>":                      {`GET /, then`, `POST /`},
		"raw ROW<message BYTES>":                       {"\x08\xff"},
	} {
		table, _ := sampled(t, messages...)
		require.Equal(t, want, table.Format+" "+value.RowType(table.columns...).String())
	}
}

func TestEventTime(t *testing.T) {
	const byKafka = "METADATA FROM 'timestamp'"
	for messages, want := range map[string]string{
		`{"birth_date":"1990-01-01 00:00:00","updated":"2024-05-01 12:00:00","ts":"2024-05-01 12:00:00"}`: "WATERMARK FOR `ts`",
		`{"dropoff_time":1714564800,"pickup_time":1714564800.5}`:                                          "TO_TIMESTAMP_LTZ(`pickup_time`, 0)",
		`{"m":{"at":"1714564800000000"}}`:                                                                 "TO_TIMESTAMP_LTZ(CAST(`m`.`at` AS DOUBLE), 6)",
		`{"m":{"at":"2024-05-01T12:00:00Z"},"event_time":1}`:                                              "event_time_ AS `m`.`at`",
		`{"t":"31/05/2024 12:00:00"}`:                                                                     "TO_TIMESTAMP(`t`, 'dd/MM/yyyy HH:mm:ss')",
		`{"t":"01/May/2024:12:00:00 +0200"}`:                                                              "TO_TIMESTAMP_LTZ(`t`, 'dd/MMM/yyyy:HH:mm:ss Z')",
		`{"window_start":"2024-05-01 12:00:00"}`:                                                          "GROUP BY TUMBLE(",
		`{"t":"01/05/2024 12:00:00"}`:                                                                     byKafka,
		`{"order_id":1714564800000,"amount":1714564800}`:                                                  byKafka,
		`{"ts":1714564800000}` + "\n" + `{"v":1}`:                                                         byKafka,
	} {
		table, _ := sampled(t, strings.Split(messages, "\n")...)
		require.Contains(t, table.Job(nil), want)
	}
}

// FuzzInfer holds that any messages give a valid job, whose columns read all the JSON among them.
func FuzzInfer(f *testing.F) {
	f.Add(`{"a":1,"b":{"ts":1714564800000,"c":[{"d":"2024-05-01"}]}}`, `{"a":"x","A":[[1.5]],"b":{"ts":"1714564800000"}}`)
	f.Add("1,2024-05-01 12:00:00", `2,"b"`)
	f.Add(`{"op":"c","after":{"a`+"`"+`":"${X}"}}`, `{"op":"u","after":{"t":"01/May/2024:12:00:00 +0200"}}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		table, job := sampled(t, first, second)
		if table == nil || table.Format != decode.JSON {
			return
		}
		schema := job.Sources[0].Schema
		schema.Columns = nil
		for _, field := range schema.Physical {
			schema.Columns = append(schema.Columns, decode.Column{Field: field})
		}
		rows := decode.Rows{Width: len(schema.Columns), Arena: &value.Arena{}}
		for _, message := range []string{first, second} {
			err := job.Sources[0].Format.NewDecoder(schema, quiet).Decode(t.Context(), &source.Record{Value: []byte(message)}, source.Partition{}, &rows)
			if objectsOf([]byte(message)) != nil {
				require.NoError(t, err)
			}
		}
		for _, fault := range rows.Faults {
			require.ErrorContains(t, fault.Err, "NUL or is not valid Unicode")
		}
	})
}
