package sources_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
)

const fromFiles = "CREATE TABLE numbers (n INT, word STRING) WITH ('connector' = 'filesystem', 'path' = 'file://${FOLDER}', 'format' = 'csv');"

func TestFilesAreReadOnce(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	const rows = 20_000
	var many strings.Builder
	for n := range rows {
		fmt.Fprintf(&many, "%d,many\n", n)
	}
	writeFile(t, folder, "b/many.csv", many.String())
	writeFile(t, folder, "a.csv", "1,\"two\n\nlines\"\nbad,row\n")
	writeFile(t, folder, "_SUCCESS", "no row")
	job := harness.NewJob(t, fromFiles+into("copies", "n INT, word STRING", "SELECT * FROM numbers"), "FOLDER="+folder)

	// A trigger stops the first run within the large file, after it has committed what it could.
	job.Query(`CREATE TABLE copies (n integer, word text);
		CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NEW; END';
		CREATE TRIGGER hold BEFORE INSERT ON copies FOR EACH ROW WHEN (NEW.n = 19000) EXECUTE FUNCTION hold();
		SELECT pg_advisory_lock(1)`)
	killed := job.Start()
	job.Await("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'", "1")
	killed.Kill()
	job.Query("SELECT pg_advisory_unlock(1)")
	one := job.Start()
	other := job.Start()
	one.Exits(0)
	other.Exits(0)
	const byWord = "SELECT word, count(*), count(DISTINCT n) FROM copies GROUP BY word"
	job.Expect(byWord, "many|20000|20000", "two\n\nlines|1|1")
	job.Expect("SELECT topic, record_offset FROM pgweir.dead_letters", "a.csv|1")

	writeFile(t, folder, "c.csv", "Word;N\n1,5;7\n")
	job.Start().Exits(0)
	job.Expect(byWord, "many|20000|20000", "two\n\nlines|1|1", "1,5|1|1")
	writeFile(t, folder, "c.csv", "Word;N\n1,5;8\n")
	job.Start().Exits(1, "the file c.csv of table numbers has changed")
	job.Command("reset", harness.Name).Exits(1, "may not give the same rows again")
}

const generated = `CREATE TABLE numbers (n INT, small DECIMAL(3, 1), tags ARRAY<STRING>, ts TIMESTAMP_LTZ(3)) WITH ('connector' = 'datagen',
	'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '${LAST}', 'rows-per-second' = '${RATE}',
	'fields.small.min' = '2', 'fields.small.max' = '3', 'fields.tags.length' = '2', 'fields.tags.element.length' = '4');`

func TestASequenceResumes(t *testing.T) {
	t.Parallel()
	job := harness.NewJob(t, generated+into("copies", "n INT, fits BOOLEAN",
		"SELECT n, small BETWEEN 2 AND 3 AND CHAR_LENGTH(tags[2]) = 4 AND ts IS NOT NULL FROM numbers"), "LAST=5000")
	slow := job.With("RATE=20").Start()
	job.Await("SELECT count(*) > 2 FROM copies", "t")
	slow.Kill()
	job.With("RATE=1000000").Start().Exits(0)
	job.Expect("SELECT count(*), count(DISTINCT n), min(n), max(n), bool_and(fits) FROM copies", "5000|5000|1|5000|t")
}

func TestPrintingStatements(t *testing.T) {
	t.Parallel()
	job := harness.NewJob(t, generated+`
		CREATE TABLE shown (n INT, word STRING) WITH ('connector' = 'print', 'print-identifier' = 'rows');
		CREATE TABLE total (n BIGINT) WITH ('connector' = 'print');
		CREATE TABLE nowhere (n BIGINT) WITH ('connector' = 'blackhole');
		SHOW TABLES;
		DESCRIBE numbers;
		SELECT n, n * 2 AS N, n FROM numbers WHERE n = 2;
		INSERT INTO shown SELECT n, CASE n WHEN 1 THEN 'a' END FROM numbers WHERE n < 3;
		INSERT INTO total SELECT COUNT(*) FROM numbers;
		INSERT INTO nowhere SELECT COUNT(*) FROM numbers`, "RATE=1000")
	first := job.With("LAST=2").Start().Exits(0, "job.sql:7: SHOW is skipped", "DESCRIBE is skipped", "job.sql:9: the query is skipped")
	require.Equal(t, "rows> +I[1, a]\nrows> +I[2, null]\n+I[2]\n", strings.Split(first.Output(), "job: ")[0])
	require.Contains(t, job.With("LAST=3").Start().Exits(0).Output(), "-D[2]\n+I[3]\n")
	job.Expect("SELECT slot_name FROM pg_replication_slots WHERE database = current_database()")

	tried := job.With("LAST=2").Command("try", job.Path, "--sink", "select", "--format", "csv").Exits(0)
	require.Equal(t, "n,N0,n1\n2,4,2\n", tried.Output())
}

func TestFilesOfChangesAreOneTable(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	writeFile(t, folder, "1.json", `{"op":"c","after":{"v":1}}`+"\n"+`{"op":"c","after":{"v":2}}`)
	writeFile(t, folder, "2.json", `{"op":"d","before":{"v":1}}`)
	job := harness.NewJob(t, "CREATE TABLE items (v INT) WITH ('connector' = 'filesystem', 'path' = '${FOLDER}', 'format' = 'debezium-json');"+
		into("copies", "v INT", "SELECT v FROM items"), "FOLDER="+folder)
	job.Start().Exits(0)
	job.Expect("SELECT v FROM copies", "2")
}

func TestConstantsDoNotHinderAReset(t *testing.T) {
	t.Parallel()
	job := harness.NewJob(t, into("copies", "v INT", "VALUES (1)"))
	job.Start().Exits(0)
	job.Command("reset", harness.Name).Exits(0)
	job.Expect("SELECT v FROM copies")
}
