package local

import (
	"bytes"
	"encoding/csv"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"pgweir/internal/format/decode"
	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

var columns = []value.Field{{Name: "trip_id", Type: value.IntType}, {Name: "word", Type: value.StringType}}

func filesOf(t *testing.T, content string, options map[string]string) (*Files, *decode.Format) {
	path := filepath.Join(t.TempDir(), "part-0")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	format, err := decode.NewFileFormat(options, columns)
	require.NoError(t, err)
	return &Files{Path: path, Format: format.Value, Columns: []string{"trip_id", "word"}}, format
}

// rowsOf returns a file's rows from an offset on, as JSON arrays; a record that is set aside is "!".
func rowsOf(t *testing.T, files *Files, format *decode.Format, next int64) (rows []string, err error) {
	extents, err := files.extents(t.Context())
	if err != nil {
		return nil, err
	}
	schema := decode.Schema{Physical: columns, Columns: []decode.Column{{Field: columns[0]}, {Field: columns[1]}}, Zone: time.UTC}
	decoder := format.NewDecoder(schema, slog.New(slog.DiscardHandler))
	from := source.Position{Partition: extents[0].Partition, Next: next, Until: extents[0].End}
	err = files.read(t.Context(), from, func(records []source.Record) error {
		for _, record := range records {
			out := decode.Rows{Width: len(columns), Arena: &value.Arena{}}
			if decoder.Decode(t.Context(), &record, from.Partition, &out) != nil || len(out.Faults) > 0 || out.Len() != 1 {
				rows = append(rows, "!")
				continue
			}
			rows = append(rows, string(value.AppendJSON(nil, value.IntType, out.Values[0]))+" "+out.Values[1].Text())
		}
		return nil
	})
	return rows, err
}

func TestLayouts(t *testing.T) {
	plain := map[string]string{"format": "csv"}
	lenient := map[string]string{"format": "csv", "csv.ignore-parse-errors": "true"}
	for _, c := range []struct {
		options       map[string]string
		content, want string
	}{
		{plain, "1,5\" disk\r\n\r\n2,\"a\"\"\n\nb\"\nx,y", "1 5\" disk|2 a\"\n\nb|!"},
		{plain, "trip_id,word\n1,31.01.2024\ntrip_id,word\n2,01.02.2024\n", "1 31.01.2024|2 01.02.2024"},
		{plain, "Rides\n\nWord;Extra;Trip ID\na;1,234;7\n", "7 a"},
		{plain, "trip_id,other_name\n1,a\n", "1 a"},
		{plain, "other_name,trip_id\na,1\n", "has no column word"},
		{plain, "1,\"open\n2,b\n", "line 1: a quote is never closed"},
		{lenient, "trip_id,word\nx,a\n", "null a"},
		{lenient, "word,trip_id\na,1\n", "in the file's order"},
		{map[string]string{"format": "csv", "csv.allow-comments": "true", "csv.field-delimiter": "|"}, "# a,\"b\n1|c\n", "1 c"},
		{map[string]string{"format": "json"}, "broken\n{\"trip_id\":1}\n", "!|1 "},
		{map[string]string{"format": "json"}, "[{\"trip_id\":1},\n{\"trip_id\":2}]", "1 |2 "},
	} {
		files, format := filesOf(t, c.content, c.options)
		rows, err := rowsOf(t, files, format, 0)
		if err != nil {
			require.ErrorContains(t, err, c.want)
			continue
		}
		require.Equal(t, c.want, strings.Join(rows, "|"))
		rest, err := rowsOf(t, files, format, 1)
		require.NoError(t, err)
		require.Equal(t, strings.Join(rows[1:], "|"), strings.Join(rest, "|"), "after the first row")
	}
}

// FuzzCSVRecords holds that any text, as a field that Go's library has written, is read back as one row.
func FuzzCSVRecords(f *testing.F) {
	f.Add("a,\"b\"\n\n\"")
	f.Fuzz(func(t *testing.T, word string) {
		raw, format := filesOf(t, "x"+word, map[string]string{"format": "csv"})
		_, _ = rowsOf(t, raw, format, 0) // which may fail, but not panic

		if !utf8.ValidString(word) || strings.Contains(word, "\x00") {
			return
		}
		var content bytes.Buffer
		require.NoError(t, csv.NewWriter(&content).WriteAll([][]string{{"1", word}, {"2", "end"}}))
		files, format := filesOf(t, content.String(), map[string]string{"format": "csv"})
		rows, err := rowsOf(t, files, format, 0)
		require.NoError(t, err)
		require.Equal(t, []string{"1 " + word, "2 end"}, rows)
	})
}
