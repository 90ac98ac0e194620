package edits_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
)

// expectNoTrace looks through every table for a text, also as bytes.
func expectNoTrace(db *harness.DB, text string) {
	for _, table := range db.Query("SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname IN ('public', 'pgweir') AND tablename <> 'source'") {
		db.Expect(fmt.Sprintf("SELECT '%s', t FROM %[1]s AS t WHERE t::text ~ '%s|%[2]x'", table, text))
	}
}

func TestForgetErasesAKeyForGood(t *testing.T) {
	others := table("people", "w TIMESTAMP(3), who STRING, n BIGINT") + "INSERT INTO people SELECT window_start, k, COUNT(DISTINCT v)" + minutes + byMinute + ";" +
		table("crowds", "w TIMESTAMP(3), n BIGINT") + "INSERT INTO crowds SELECT window_start, COUNT(DISTINCT k)" + minutes + "GROUP BY window_start, window_end;"
	f := newFixture(t, sums+others)
	f.run(event("secret", 1, 0), event("b", 2, 1), event("secret", 4, 60), `{"k":"secret","ts":"never"}`, `{"k": "secret", torn`, `{"k":"b"}`)

	f.Command("forget", harness.Name, "--where", "nothing=1").Exits(1, "no column named nothing")
	said := f.Command("forget", harness.Name, "--where", "who=secret").Exits(0).Output()
	require.Contains(t, said, "2 rows from table totals")
	require.Contains(t, said, "the records in Kafka topic "+f.topic)
	require.Contains(t, said, "table crowds, which has no such column")
	expectNoTrace(f.DB, "secret")
	f.Expect("SELECT count(*) FROM pgweir.dead_letters", "1")

	f.edit(sumsAndCounts + others)
	f.RunToEnd("--rebuild")
	expectNoTrace(f.DB, "secret")

	f.run(event("secret", 8, 2))
	f.edit(windowed("totals", "total BIGINT, n BIGINT", "SUM(v), MAX(v)", "") + others)
	f.RunToEnd("--rebuild")
	f.Expect("SELECT k, total, n FROM totals", "b|2|2", "secret|8|8")
}

func TestForgetReachesPackedState(t *testing.T) {
	t.Parallel()
	job := harness.NewJob(t, "CREATE TABLE events (id INT, k STRING, v INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'postgres-cdc', 'table-name' = 'source');"+
		allTime("ever", "SUM(v)")+
		table("mirror", "id INT, k STRING, PRIMARY KEY (id) NOT ENFORCED")+"INSERT INTO mirror SELECT id, k FROM events;"+
		table("pairs", "k STRING, other STRING")+"INSERT INTO pairs SELECT a.k, b.k FROM events AS a LEFT JOIN events AS b ON a.v = b.v AND a.id < b.id;")
	job.Query("CREATE TABLE source (id int PRIMARY KEY, k text, v int); INSERT INTO source VALUES (1, 'a', 1), (2, 'secret', 1), (3, 'c', 1), (4, 'secret', 2)")
	job.RunToEnd()
	job.Command("forget", harness.Name, "--where", "k=secret").Exits(0)
	expectNoTrace(job.DB, "secret")

	job.Query("DELETE FROM source WHERE id = 2; UPDATE source SET k = 'd' WHERE id >= 3")
	job.RunToEnd()
	expectNoTrace(job.DB, "secret")
	job.Expect("SELECT * FROM ever", "a|1", "d|3")
	job.Expect("SELECT * FROM mirror", "1|a", "3|d", "4|d")
	job.Expect("SELECT * FROM pairs", "a|d", "d|NULL", "d|NULL")
}

func TestTheJobGoesOnWithoutAForgottenKey(t *testing.T) {
	const columns = "k STRING, v INT, n BIGINT"
	f := newFixture(t, table("running", columns)+"INSERT INTO running SELECT k, v, SUM(v) OVER (PARTITION BY k ORDER BY ts) FROM events;"+
		table("overall", columns)+"INSERT INTO overall SELECT k, v, COUNT(*) OVER (ORDER BY ts) FROM events;"+
		table("best", columns)+"INSERT INTO best SELECT k, v, 1 FROM events QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC) = 1;"+
		table("visits", columns)+"INSERT INTO visits SELECT k, MAX(v), COUNT(*) FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '20' SECOND)"+byMinute)
	running := f.Start()
	f.send(event("a", 1, 10), event("secret", 2, 20), event("secret", 3, 100), event("a", 4, 101)) // the last two wait for the watermark
	f.Await("SELECT k, n FROM running", "a|1", "secret|2")
	f.Command("forget", harness.Name, "--where", "k=secret").Exits(0)
	expectNoTrace(f.DB, "secret")

	f.send(event("a", 8, 5), event("a", 16, 200))
	f.Await("SELECT k, n FROM running", "a|8", "a|9", "a|13")
	running.Stop()
	expectNoTrace(f.DB, "secret")
	f.Expect("SELECT k, v FROM best", "a|16")
	f.Expect("SELECT DISTINCT v FROM overall", "1", "4", "8")
}
