package tools

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

// values returns the n messages of a topic as text.
func values(t *testing.T, topic string, n int) (list []string) {
	for _, record := range consume(t, topic, n) {
		list = append(list, string(record.Value))
	}
	return list
}

func parquetOf[Row any](t *testing.T, rows []Row, options ...parquet.WriterOption) string {
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, rows, options...))
	return file.String()
}

// javaCodec leaves the values of a page of only NULLs out, as Java's Parquet writer does.
type javaCodec struct{ compress.Codec }

func (c javaCodec) Encode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Encode(dst, src)
}

// withoutRowCount sets the count of rows in a Parquet file's footer to 0, as some writers leave it.
func withoutRowCount(t *testing.T, file string) string {
	const trailer = 8 // the footer's length, and PAR1
	end := len(file) - trailer
	start := end - int(binary.LittleEndian.Uint32([]byte(file[end:])))
	var metadata format.FileMetaData
	require.NoError(t, thrift.Unmarshal(&thrift.CompactProtocol{}, []byte(file[start:end]), &metadata))
	metadata.NumRows = 0
	footer, err := thrift.Marshal(&thrift.CompactProtocol{}, &metadata)
	require.NoError(t, err)
	return file[:start] + string(binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))) + "PAR1"
}

func TestProduceReadsFiles(t *testing.T) {
	type phone struct{ Number int64 }
	type person struct{ Phones []phone }
	const apache = `127.0.0.1 - - [10/Oct/2025:13:55:36 +0000] "GET /a,b HTTP/1.1" 200 2326`
	nulls := []struct{ Fare *float32 }{{}}
	for command, c := range map[string]struct {
		content string
		want    []string
	}{
		"app.log":                  {"alice logged in\nbob logged in\n", []string{"alice logged in", "bob logged in"}},
		"access.txt":               {apache + "\r\n" + apache, []string{apache, apache}},
		"json.log":                 {`{"a": 1}` + "\n\n" + `{"a": 2}`, []string{`{"a": 1}`, `{"a": 2}`}},
		"rows.csv --lines":         {"a,b\n1,2\n", []string{"a,b", "1,2"}},
		"export.txt --lines=false": {"a\tb\n1\t2\n", []string{`{"a":1,"b":2}`}},
		"bare-quote.csv":           {"a,b\n5\" disk,2\n", []string{`{"a":"5\" disk","b":2}`}},
		"quoted-crlf.csv":          {"a,b\r\n\"x\r\ny\",2\r\n", []string{`{"a":"x\r\ny","b":2}`}},
		"snappy-nulls.parquet":     {parquetOf(t, nulls, parquet.DataPageVersion(2), parquet.Compression(javaCodec{&parquet.Snappy})), []string{`{"Fare":null}`}},
		"gzip-nulls.parquet":       {parquetOf(t, nulls, parquet.DataPageVersion(2), parquet.Compression(javaCodec{&parquet.Gzip})), []string{`{"Fare":null}`}},
		"repeated-group.parquet": {
			withoutRowCount(t, parquetOf(t, []person{{[]phone{{1}, {2}}}, {}})),
			[]string{`{"Phones":[{"Number":1},{"Number":2}]}`, `{"Phones":[]}`},
		},
	} {
		t.Run(command, func(t *testing.T) {
			d, topic := newDesk(t), testenv.Topic(t, 1)
			args := strings.Fields(command)
			d.write(args[0], c.content)
			d.run(append([]string{"produce", topic}, args...)...)
			require.Equal(t, c.want, values(t, topic, len(c.want)))
		})
	}
}

func TestWithoutATemporaryFolder(t *testing.T) {
	d, topic := newDesk(t), testenv.Topic(t, 1)
	d.postgres = ""
	d.job(topic, "", copyRows)
	piped := func(args ...string) (string, error) {
		command := d.command(args...)
		command.Env = append(command.Env, "TMPDIR="+filepath.Join(d.dir, "missing"))
		command.Stdin = strings.NewReader(parquetOf(t, []struct{ V int32 }{{7}}))
		output, err := command.CombinedOutput()
		return string(output), err
	}
	output, err := piped("produce", topic, "-")
	require.NoError(t, err, output)
	require.Equal(t, []string{`{"V":7}`}, values(t, topic, 1))

	output, err = piped("try", "job.sql", "-")
	require.Error(t, err)
	require.Contains(t, output, "try needs --postgres")
}

func TestTryGivesLinesToTheTablesFormat(t *testing.T) {
	for name, c := range map[string]struct{ columns, format, file, content, want string }{
		"raw":               {"k STRING", "'raw'", "app.log", "alice logged in\nbob logged in\n", "k\nalice logged in\nbob logged in\n"},
		"raw JSON":          {"k STRING", "'raw'", "rows.jsonl --lines", `{"k":1}`, "k\n" + `"{""k"":1}"` + "\n"},
		"csv":               {"v INT, k STRING", "'csv', 'csv.field-delimiter' = '|'", "rows.txt", "1|a\n2|b\n", "k\na\nb\n"},
		"csv with a header": {"v INT, k STRING", "'csv'", "rows.txt --lines=false", "k,v\na,1\n", "k\na\n"},
		"json":              {"k STRING", "'json'", "app.log", `{"k":"a"}`, "k\na\n"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.write("job.sql", `CREATE TABLE logs (`+c.columns+`) WITH ('connector' = 'kafka', 'topic' = 'logs', 'format' = `+c.format+`);
				CREATE TABLE copies (k STRING) WITH ('connector' = 'jdbc', 'table-name' = 'copies');
				INSERT INTO copies SELECT k FROM logs`)
			args := strings.Fields(c.file)
			d.write(args[0], c.content)
			require.Equal(t, c.want, d.run(append([]string{"try", "--format", "csv", "job.sql"}, args...)...).stdout)
		})
	}
}

func TestTryFailsWhenEveryRecordIsRejected(t *testing.T) {
	d := newDesk(t)
	d.job("events", "", copyRows)
	d.write("rows.csv", "k,v,ts\na,x,2025-10-01 14:00:00\n")
	d.write("rows.txt", "k,v,ts\na,1,2025-10-01 14:00:00\n")
	for file, want := range map[string]string{"rows.csv": "rows.csv:2: rejected: ", "rows.txt": "--lines=false"} {
		got := d.attempt("try", "job.sql", file)
		require.Equal(t, 1, got.code, got.stderr)
		require.Contains(t, got.stderr, want)
		require.Contains(t, got.stderr, "every record was rejected")
	}
}

func TestTimesGoIntoAColumnOfEpochMilliseconds(t *testing.T) {
	first := time.Date(2025, 10, 1, 14, 59, 59, 999e6, time.UTC)
	for file, content := range map[string]string{
		"trips.parquet": parquetOf(t, []trip{{Pickup: first}, {Pickup: first.Add(time.Millisecond)}}),
		"trips.csv":     "lpep_pickup_datetime,PULocationID\n2025-10-01 14:59:59.999,0\n2025-10-01 15:00:00,0\n",
	} {
		t.Run(file, func(t *testing.T) {
			d, topic := newDesk(t), testenv.Topic(t, 1)
			d.write(file, content)
			d.write("job.sql", `
				CREATE TABLE trips (
					PULocationID INT, lpep_pickup_datetime BIGINT, at_time AS TO_TIMESTAMP_LTZ(lpep_pickup_datetime, 3),
					WATERMARK FOR at_time AS at_time - INTERVAL '5' SECOND
				) WITH ('connector' = 'kafka', 'topic' = '`+topic+`', 'format' = 'json', 'scan.startup.mode' = 'earliest-offset');
				CREATE TABLE hours (window_start TIMESTAMP(3), ms BIGINT) WITH ('connector' = 'jdbc', 'table-name' = 'hours');
				INSERT INTO hours SELECT window_start, MAX(lpep_pickup_datetime)
				FROM TABLE(TUMBLE(TABLE trips, DESCRIPTOR(at_time), INTERVAL '1' HOUR)) GROUP BY window_start, window_end`)
			require.Equal(t, "window_start,ms\n2025-10-01 14:00:00,1759330799999\n2025-10-01 15:00:00,1759330800000\n",
				d.run("try", "job.sql", file, "--format", "csv").stdout)

			d.run("produce", topic, file)
			d.run("run", "job.sql", "--until-end")
			require.Equal(t, "14:00|1759330799999\n15:00|1759330800000", d.query("SELECT to_char(window_start, 'HH24:MI'), ms FROM hours ORDER BY 1"))
		})
	}
}
