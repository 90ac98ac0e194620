package tools

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCheck(t *testing.T) {
	d := newDesk(t)
	d.job("events", ", 'properties.bootstrap.servers' = '${NOT_SET_ANYWHERE}'", windowed(hours, onClose))
	got := d.run("check", "job.sql")
	require.Contains(t, got.stdout, "TUMBLE of 1 h")
	require.Contains(t, got.stdout, `CREATE TABLE "counts"`)
	require.Empty(t, d.query("SELECT to_regclass('counts')"))

	d.job("events", "", strings.Replace(copyRows, "SELECT k", "SELECT kk", 1))
	got = d.attempt("check", "job.sql")
	require.Equal(t, 2, got.code)
	require.Regexp(t, `^job.sql:4:\d+: .*kk`, got.stderr)
}

func TestTryTouchesNothing(t *testing.T) {
	d := newDesk(t)
	d.query("CREATE TABLE counts (mine text); INSERT INTO counts VALUES ('mine')")
	d.job("events", ", 'scan.startup.mode' = 'latest-offset', 'properties.security.protocol' = 'SSL'", windowed(hours, onClose))
	d.write("rows.jsonl", event("15:10:00")+"\n\n"+event("14:10:00")+"\n"+`{"v":"x","ts":"2025-10-01 14:00:00"}`+"\n"+event("14:20:00"))
	got := d.run("try", "job.sql", "rows.jsonl")
	require.Equal(t, "window_start         k  n\n2025-10-01 14:00:00  a  2\n2025-10-01 15:00:00  a  1\n(2 rows in counts)\n", got.stdout)
	require.Regexp(t, `^rows.jsonl:4: rejected: .*\n4 records read: 3 counted, 0 filtered, 0 late, 1 rejected\n$`, got.stderr)
	require.Equal(t, "mine|", d.query("SELECT mine, to_regnamespace('pgweir') FROM counts"))

	got = d.run("try", "job.sql", "rows.jsonl", "--set", "pgweir.allowed-lateness=0s")
	require.Contains(t, got.stderr, "rows.jsonl:5: late: ")
}

func TestTryWithNoServers(t *testing.T) {
	d := newDesk(t)
	d.postgres = ""
	d.job("events", "", copyRows)
	d.write("rows.csv", "\ufeffExport of 1 October\r\n\r\nK;V;TS\r\nb;2;2025-10-01 14:00\r\na;1;2025-10-01 14:00\r\n")
	require.Equal(t, "k,v\nb,2\na,1\n", d.run("try", "job.sql", "rows.csv", "--format", "csv").stdout)
}

func TestTryKeepsTextAsText(t *testing.T) {
	d := newDesk(t)
	d.job("events", "", copyRows)
	const at = `,"ts":"2025-10-01 14:00:00"}` + "\n"
	d.write("rows.jsonl", `{"k":"=1+1","v":-1`+at+`{"k":"\u001b[2J\u009b\"\n","v":null`+at)
	for format, want := range map[string]string{
		"csv":   "k,v\n'=1+1,-1\n\"\\u001b[2J\\u009b\"\"\n\",\n",
		"jsonl": `{"k":"=1+1","v":-1}` + "\n" + `{"k":"\u001b[2J\u009b\"\n","v":null}` + "\n",
		"table": "k                       v\n=1+1                    -1\n" + `\u001b[2J\u009b"\u000a` + "  NULL\n(2 rows in copies)\n",
	} {
		require.Equal(t, want, d.run("try", "job.sql", "rows.jsonl", "--format", format).stdout)
	}
}

func TestTryReportsColumnsThatTheFileLacks(t *testing.T) {
	d := newDesk(t)
	d.job("events", "", copyRows)
	d.write("some.csv", "kk,v,ts\na,1,2025-10-01 14:00:00\n")
	got := d.run("try", "job.sql", "some.csv")
	require.Contains(t, got.stderr, "some.csv: no row has a value for column k, so it is NULL")
	require.Contains(t, got.stderr, "its first row has the fields kk, ts, v")

	d.write("none.csv", "x,y\na,1\n")
	got = d.attempt("try", "job.sql", "none.csv")
	require.Equal(t, 1, got.code)
	require.Empty(t, got.stdout)
	require.Contains(t, got.stderr, "none of the columns that the job reads")
}

func TestTryNamesTextThatItRespells(t *testing.T) {
	d := newDesk(t)
	d.job("events", "", copyRows)
	d.write("rows.csv", "k,v,ts\n31/01/2024,1,31/01/2024 14:00\n")
	require.Equal(t, `rows.csv: the STRING column k got "31/01/2024" as "2024-01-31"; to keep text as it is spelt, use JSON Lines`+
		"\n1 records read: 1 counted, 0 filtered, 0 late, 0 rejected\n", d.run("try", "job.sql", "rows.csv").stderr)
}

func TestTryWithLookupsTopicsAndTwoFiles(t *testing.T) {
	d := newDesk(t)
	d.query("CREATE TABLE names (k text PRIMARY KEY, name text); INSERT INTO names VALUES ('a', 'Astoria')")
	d.job("events", "", `
		CREATE TABLE names (k STRING, name STRING) WITH SINK names;
		CREATE TABLE other (v INT) WITH ('connector' = 'kafka', 'topic' = 'other', 'format' = 'csv');
		CREATE TABLE named (name STRING) WITH SINK named;
		CREATE TABLE total (k STRING, n BIGINT, PRIMARY KEY (k) NOT ENFORCED)
		WITH ('connector' = 'upsert-kafka', 'topic' = 'total', 'key.format' = 'json', 'value.format' = 'json');
		INSERT INTO named SELECT n.name FROM events AS e JOIN names FOR SYSTEM_TIME AS OF e.now AS n ON e.k = n.k;
		INSERT INTO total SELECT 'all', SUM(v) FROM other`)
	d.write("rows.jsonl", event("14:00:00"))
	d.write("other.csv", "v\n2\n3\n")
	args := []string{"try", "job.sql", "rows.jsonl", "--input", "other=other.csv", "--format"}
	require.Equal(t, `{"_table":"named","name":"Astoria"}`+"\n"+`{"_table":"total","k":"all","n":5}`+"\n", d.run(append(args, "jsonl")...).stdout)
	require.Equal(t, 2, d.attempt(append(args, "csv")...).code)
	require.Equal(t, "k,n\nall,5\n", d.run(append(args, "csv", "--sink", "total")...).stdout)
	require.Equal(t, "k,n\nall,5\n", d.run("try", "job.sql", "--input", "events=rows.jsonl", "--input", "other=other.csv", "--format", "csv", "--sink", "total").stdout)
	require.Contains(t, d.run("try", "job.sql", "rows.jsonl").stderr, "table other has no file")

	d.postgres = ""
	require.Contains(t, d.attempt("try", "job.sql", "rows.jsonl").stderr, "looks rows up in table names")
}
