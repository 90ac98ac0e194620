package datafile

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func save(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func readAll(path string, fields ...string) (messages []string, lines []int, err error) {
	r, err := Open(context.Background(), path, ByName)
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	r.Expect(fields)
	for {
		row, err := r.Next()
		if errors.Is(err, io.EOF) {
			if done, total := r.Progress(); done != total && total > 0 {
				return nil, nil, fmt.Errorf("progress ended at %d of %d", done, total)
			}
			return messages, lines, nil
		} else if err != nil {
			return messages, lines, err
		}
		messages, lines = append(messages, string(row.Message)), append(lines, row.Line)
	}
}

func zipped(t *testing.T, content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := io.WriteString(w, content)
	require.NoError(t, errors.Join(err, w.Close()))
	return b.String()
}

const clean = "id,picked_up,fare,zone\n007,2024-01-31 15:04:05,1234.5,Café\n8,2024-02-01 00:00:00,-0.125,\n"

func TestTablesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	require.NoError(t, err)
	change := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, content := range map[string]string{
		"clean":             clean,
		"gzip":              zipped(t, clean),
		"Windows":           "\ufeff" + change("\n", "\r\n"),
		"old Mac":           change("\n", "\r"),
		"UTF-16 with tabs":  utf16,
		"decimal commas":    change(",", ";", "1234.5", "1.234,5", ".", ","),
		"spaced thousands":  "sep=;\n" + change(",", ";", "1234.5", "1\u00a0234,5", ".", ","),
		"thousands commas":  change("1234.5", `"1,234.5"`),
		"padding":           change(",", " , ", "\n", ",\n  \n,,,,\n"),
		"title":             "Trips,,,\nExported,2024-02-02\n\n" + clean,
		"heading as words":  change("picked_up", "Picked up"),
		"ISO":               change(" 15", "T15", " 00:00:00", "T00:00"),
		"day first":         change("2024-01-31", "31/01/2024", "2024-02-01", "01/02/2024"),
		"month first":       change("2024-01-31 15:04:05", "1/31/2024 3:04:05 PM", "2024-02-01 00:00:00", "2/1/2024 12:00 AM"),
		"dots and names":    change("2024-01-31", "31.01.2024", "2024-02-01", "1 Feb 2024"),
		"bare midnight":     change(" 00:00:00", ""),
		"two files joined":  change("\n8,", "\n\ufeffid,picked_up,fare,zone\n8,"),
		"unseen characters": change("fare", "fare\u200b") + "\x1a",
		"combining accents": change("é", "e\u0301"),
	} {
		messages, _, err := readAll(save(t, "rows", content), "id", "picked_up")
		require.NoError(t, err, name)
		require.Equal(t, []string{
			`{"id":"007","picked_up":"2024-01-31 15:04:05","fare":1234.5,"zone":"Café"}`,
			`{"id":8,"picked_up":"2024-02-01 00:00:00","fare":-0.125,"zone":null}`,
		}, messages, name)
	}
}

func TestCellsThatOnlyLookLikeNumbersStay(t *testing.T) {
	messages, lines, err := readAll(save(t, "a.csv", "ip,ids,phone,version,note\n\n192.168.100.200,\"1,2\",555 123 456,2024.1.5,\"a\nb\"\n10.0.0.1,\"1,2,3\",1,1.2.3,1.50\n"))
	require.NoError(t, err)
	require.Equal(t, []string{
		`{"ip":"192.168.100.200","ids":"1,2","phone":"555 123 456","version":"2024.1.5","note":"a\nb"}`,
		`{"ip":"10.0.0.1","ids":"1,2,3","phone":1,"version":"1.2.3","note":1.50}`,
	}, messages)
	require.Equal(t, []int{3, 5}, lines)
}

func TestNaNIsMissing(t *testing.T) {
	messages, _, err := readAll(save(t, "a.csv", "few,none,at,name\nNaN,nan,NaT,nan\nNaN,nan,2024-01-31,Nan\n1.5E+12,nan,NaT,Ann\n"))
	require.NoError(t, err)
	require.Equal(t, []string{
		`{"few":null,"none":null,"at":null,"name":"nan"}`,
		`{"few":null,"none":null,"at":"2024-01-31","name":"Nan"}`,
		`{"few":1.5E+12,"none":null,"at":null,"name":"Ann"}`,
	}, messages)

	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, []struct{ Fare float64 }{{math.NaN()}}))
	messages, _, err = readAll(save(t, "a.parquet", file.String()))
	require.NoError(t, err)
	require.Equal(t, []string{`{"Fare":null}`}, messages)
}

func TestInstantsKeepTheirSpelling(t *testing.T) {
	messages, _, err := readAll(save(t, "a.csv", "at\n2024-01-31T15:04:05.120Z\n2024-01-31T15:04:05+02:00\n"))
	require.NoError(t, err)
	require.Equal(t, []string{`{"at":"2024-01-31T15:04:05.120Z"}`, `{"at":"2024-01-31T15:04:05+02:00"}`}, messages)
}

func TestAmbiguousTablesAreRefused(t *testing.T) {
	for content, problem := range map[string]string{
		"":                                  "the file is empty",
		"PK\x03\x04":                        "workbook",
		"PAR1 and no more":                  "damaged",
		"a,b\n1,caf\xe9\n":                  `line 2: "caf\xe9" is not UTF-8`,
		"1,2\n3,4\n":                        "line 1 should name the columns",
		"name\nAnn\nLee, Bo\n":              "line 3 has more fields than line 2",
		"a,a\n1,2\n":                        `names the column "a" twice`,
		"a,,c\n1,2,3\n":                     "column 2, which has no name",
		"a,b\n1,2\n3,4\n5\n":                "line 4: the header names 2 fields, but this line has 1",
		"a,b\n1,2\n3,4\n5,6,7\n":            "line 4: the header names 2 fields, but this line has 3",
		"a,b\n1,2\n1,\"open\n3,4\n":         "line 3: a quote is missing",
		"a;b\n1;1.234\n":                    `line 2: "1.234" in the column b could be 1.234 or 1234`,
		"a,b\n1,\"1,234\"\n":                "could be 1234 or 1.234",
		"a;b\n1;1,5\n2;2.5\n":               `line 3: "2.5" in the column b has another decimal mark`,
		"a,b\n1,01/02/2024\n":               `line 2: "01/02/2024" in the column b could be 2024-02-01 or 2024-01-02`,
		"a,b\n1,13/02/2024\n1,02/13/2024\n": "line 3",
		"a,b\n1,1/31/24\n":                  "year of two digits",
		"a,start_date\n1,45931.5\n":         "serial number",
		"a,pickup_ms\n1,1.76128E+12\n":      "a spreadsheet has rounded",
		"a;orderId\n1;4,5E+15\n":            "a spreadsheet has rounded",
		"a,b\nkm,$\n1,2\n3,4\n":             "if it holds units",
		"a,b\nx,2\ny,4\nTotal,6\n":          "line 4 begins with \"Total\"",
		zipped(t, clean)[:40]:               "unexpected EOF",
		"[{\"a\":1},\n{\"a\":2}":            "broken",
	} {
		_, _, err := readAll(save(t, "rows", content))
		require.ErrorContains(t, err, problem, content)
	}
}

func TestSpellingMayNotChangeAfterTheSample(t *testing.T) {
	messages, _, err := readAll(save(t, "a.csv", "a;b\n"+strings.Repeat("1;1.5\n", sampleRows)+"1;1,5\n"))
	require.ErrorContains(t, err, fmt.Sprintf("line %d", sampleRows+2))
	require.Len(t, messages, sampleRows)
}

func TestOverlongRowsAreRefused(t *testing.T) {
	long := strings.Repeat("x", maxRow+2*headSize)
	for _, content := range []string{"a,b\n1,\"" + long, "{\"a\":\"" + long} {
		_, _, err := readAll(save(t, "rows", content))
		require.ErrorIs(t, err, errLongRow)
	}
}

func TestJSON(t *testing.T) {
	messages, lines, err := readAll(save(t, "a.jsonl", "\ufeffnot json\r\n\r\n  \n{\"a\": 1}\n[{}]"))
	require.NoError(t, err)
	require.Equal(t, []string{"not json", `{"a": 1}`, "[{}]"}, messages)
	require.Equal(t, []int{1, 4, 5}, lines)

	messages, _, err = readAll(save(t, "misnamed.csv", `{"a":1}`))
	require.NoError(t, err)
	require.Equal(t, []string{`{"a":1}`}, messages)

	for _, content := range []string{"[\n  {\n\"a\": [1]\n},\n{\"a\": 2.0}\n]\n", "\n{\n\"a\": [1]\n}\n{\"a\": 2.0}"} {
		messages, lines, err = readAll(save(t, "a.json", content))
		require.NoError(t, err)
		require.Equal(t, []string{`{"a":[1]}`, `{"a":2.0}`}, messages)
		require.Equal(t, []int{2, 5}, lines)
	}
}

func TestParquet(t *testing.T) {
	type stop struct {
		Zone  *string `parquet:"zone"`
		Marks []int32 `parquet:"marks,list"`
	}
	type trip struct {
		ID    uint64           `parquet:"id"`
		At    time.Time        `parquet:"at,timestamp(microsecond)"`
		Day   int32            `parquet:"day,date"`
		Fare  int64            `parquet:"fare,decimal(2:10)"`
		Miles *float64         `parquet:"miles"`
		Stops []stop           `parquet:"stops,list"`
		Tags  map[int32]string `parquet:"tags"`
	}
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, []trip{
		{1 << 63, time.UnixMilli(1500), 1, -105, new(1.0), []stop{{new("a"), []int32{1, 2}}, {}}, map[int32]string{1: "x"}},
		{At: time.UnixMicro(1)},
	}))
	for _, content := range []string{file.String(), zipped(t, file.String())} {
		messages, lines, err := readAll(save(t, "rows", content))
		require.NoError(t, err)
		require.Equal(t, []string{
			`{"id":9223372036854775808,"at":"1970-01-01 00:00:01.500Z","day":"1970-01-02","fare":-1.05,"miles":1.0,` +
				`"stops":[{"zone":"a","marks":[1,2]},{"zone":null,"marks":[]}],"tags":{"1":"x"}}`,
			`{"id":0,"at":"1970-01-01 00:00:00.000001Z","day":"1970-01-01","fare":0.00,"miles":null,"stops":[],"tags":{}}`,
		}, messages)
		require.Equal(t, []int{1, 2}, lines)
	}
}

func TestStandardInputIsStreamedUntilInterrupted(t *testing.T) {
	in, out, err := os.Pipe()
	require.NoError(t, err)
	defer out.Close()
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = in
	_, err = io.WriteString(out, "{\"a\":1}\n")
	require.NoError(t, err)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	r, err := Open(ctx, "-", ByName)
	require.NoError(t, err)
	row, err := r.Next()
	require.NoError(t, err)
	require.Equal(t, `{"a":1}`, string(row.Message))
	interrupt()
	_, err = r.Next()
	require.ErrorIs(t, err, context.Canceled)
}
