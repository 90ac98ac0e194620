package datafile

import (
	"encoding/csv"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestLogsAndTextGiveAMessageForEachLine(t *testing.T) {
	const content = "\ufeff[10/Oct/2025] \"GET /\" 200\r\n\n  at main, 3 \r{\"a\": 1}"
	for name, content := range map[string]string{
		"app.log": content, "APP.TXT": content, "app.log.1": content, "app.log-20250131.gz": zipped(t, content),
	} {
		messages, lines, err := readAll(save(t, name, content))
		require.NoError(t, err, name)
		require.Equal(t, []string{`[10/Oct/2025] "GET /" 200`, "  at main, 3 ", `{"a": 1}`}, messages, name)
		require.Equal(t, []int{1, 3, 4}, lines, name)
	}
}

func TestQuotesInCSV(t *testing.T) {
	for cell, want := range map[string]string{
		`5" disk`:        `"5\" disk"`,
		`say "hi"`:       `"say \"hi\""`,
		`"5"" disk"`:     `"5\" disk"`,
		`"say "hi" now"`: `"say \"hi\" now"`,
		`"Big" Joe`:      `"\"Big\" Joe"`,
		` "a, b" `:       `"a, b"`,
		`"C:\"`:          `"C:\\"`,
		"\"a\r\nb\"":     `"a\r\nb"`,
		"\"a\rb\n\nc\"":  `"a\rb\n\nc"`,
	} {
		messages, _, err := readAll(save(t, "a.csv", "name,n\r\n"+cell+",1\r\nlast,2\r\n"))
		require.NoError(t, err, cell)
		require.Equal(t, []string{`{"name":` + want + `,"n":1}`, `{"name":"last","n":2}`}, messages, cell)
	}
}

func TestUnclosedQuoteSwallowsNoRow(t *testing.T) {
	for _, rows := range []string{"1,\"open\n2,b\n", "1,\"open\n2,\"b\"\n3,c\n", `1,"say \"hi\" now"`} {
		_, _, err := readAll(save(t, "a.csv", "n,name\n"+rows))
		require.ErrorIs(t, err, errQuote, rows)
		require.ErrorContains(t, err, "line 2", rows)
	}
}

func TestCSVReadsWhatWasWritten(t *testing.T) {
	cell := rapid.StringOf(rapid.SampledFrom([]rune("aé\",;\t \r\n\\")))
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOf(rapid.SliceOfN(cell, 2, 4)).Draw(t, "rows")
		var file strings.Builder
		writer := csv.NewWriter(&file)
		writer.Comma = rapid.SampledFrom([]rune(",;\t")).Draw(t, "separator")
		require.NoError(t, writer.WriteAll(rows))

		reader := newCSV(iotest.OneByteReader(strings.NewReader(file.String())), writer.Comma)
		for _, want := range rows {
			got, err := reader.read()
			require.NoError(t, err)
			require.Equal(t, want, got.cells)
		}
		_, err := reader.read()
		require.ErrorIs(t, err, io.EOF)
	})
}

func TestSeparatorInsideQuotesIsNotTakenForTheFiles(t *testing.T) {
	row := `1,"a;b;c;` + strings.Repeat("d", 1000) + `"` + "\n" // the head ends inside the quotes
	messages, _, err := readAll(save(t, "a.csv", "n,list\n"+strings.Repeat(row, 100)))
	require.NoError(t, err)
	require.Contains(t, messages[0], `{"n":1,"list":"a;b;c;d`)

	messages, _, err = readAll(save(t, "a.csv", "size;n\n"+strings.Repeat("5\" disk;1\n", 5)))
	require.NoError(t, err)
	require.Equal(t, `{"size":"5\" disk","n":1}`, messages[0])
}
