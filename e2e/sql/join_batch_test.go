package sql_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

// batchJoins are the FROM and WHERE of queries that Postgres runs as pgweir does. Each gives the
// columns a.id and b.id. The views wa and wb have the rows of a and b in windows of 20 seconds.
var batchJoins = []string{
	"a JOIN b USING (k)",
	"a FULL JOIN b USING (k, s) WHERE k IS NULL OR k > 2",
	"a RIGHT JOIN b ON a.k = b.k AND a.d < b.d AND a.s = 'x' AND b.k > 1",
	"a LEFT JOIN b ON a.k IS NOT DISTINCT FROM b.k AND a.d = b.id WHERE a.s <> 'y'",
	"a, b WHERE a.id < 9 AND a.d > b.d + 2",
	"a NATURAL LEFT JOIN (SELECT k, s, id AS other FROM b) AS n LEFT JOIN b ON b.id = n.other + 1",
	"a LEFT JOIN (b JOIN a AS c ON c.id = b.id AND c.k > 1) ON a.k = b.k",
	"(SELECT k, MAX(id) AS id FROM a GROUP BY k) AS a FULL JOIN (SELECT k, COUNT(*) AS id FROM b GROUP BY k) AS b USING (k)",
	"a FULL JOIN b ON a.k = b.k AND b.ts > a.ts - INTERVAL '3' SECOND AND b.ts <= a.ts + INTERVAL '9' SECOND",
	"a, b, a AS c WHERE a.s = b.s AND c.k = b.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '4' SECOND AND c.ts = b.ts",
	"wa AS a FULL JOIN wb AS b USING (window_start, window_end, k)",
	"wa AS a JOIN (SELECT window_start, window_end, MAX(d) AS d, COUNT(*) AS id FROM wb GROUP BY window_start, window_end) AS b USING (window_start, window_end, d)",
	"a JOIN b ON a.k = b.k AND b.id = (SELECT MAX(c.id) FROM b AS c WHERE c.s = a.s AND c.k = b.k)",
	"a FULL JOIN b ON a.k = b.k AND b.id IN (SELECT c.id FROM a AS c WHERE c.d > 3) AND a.d < (SELECT MAX(c.d) FROM b AS c WHERE c.s = a.s)",
	"(SELECT COUNT(*) + 1 AS id FROM a WHERE id > 45) AS a, (TABLE b) AS b WHERE b.k <= a.id",
	"a LEFT JOIN (SELECT COUNT(*) AS id FROM b WHERE id > 25 HAVING COUNT(*) < 20) AS b ON a.k > b.id",
	"(SELECT MAX(id) AS id FROM a) AS a, (SELECT COUNT(*) AS id FROM b WHERE id > 25) AS b",
	"a JOIN (SELECT id, k, ROW_NUMBER() OVER (PARTITION BY k ORDER BY id DESC) AS place FROM b) AS b USING (k) WHERE place IN (1, 3)",
}

func TestJoinsAgreeWithPostgres(t *testing.T) {
	t.Parallel()
	const columns = "id INT, k INT, s STRING, d DECIMAL(4, 1), ts TIMESTAMP(3), WATERMARK FOR ts AS ts"
	sql := table("joined", "query INT, a INT, b INT")
	setUp := ""
	topics := map[string]string{}
	for _, name := range []string{"a", "b"} {
		topics[name] = testenv.Topic(t, 2)
		sql += source(name, columns, topics[name])
		sql += fmt.Sprintf("CREATE VIEW w%s AS SELECT * FROM TUMBLE(TABLE %[1]s, DESCRIPTOR(ts), INTERVAL '20' SECOND);\n", name)
		setUp += fmt.Sprintf(`CREATE TABLE %s (id int, k int, s text, d numeric, ts timestamp);
			CREATE VIEW w%[1]s AS SELECT *, window_start + '20 s' AS window_end FROM %[1]s, date_bin('20 s', ts, '2000-01-01') AS window_start;`, name)
	}
	for i, from := range batchJoins {
		sql += fmt.Sprintf("INSERT INTO joined SELECT %d, CAST(a.id AS INT), CAST(b.id AS INT) FROM %s;\n", i, from)
	}
	job := harness.NewJob(t, sql)
	job.Query(setUp)

	random := rand.New(rand.NewPCG(1, 2))
	const runs, rowsInRun = 3, 20
	for run := range runs {
		for _, name := range []string{"a", "b"} {
			var messages []string
			for id := run * rowsInRun; id < (run+1)*rowsInRun; id++ {
				messages = append(messages, fmt.Sprintf(`{"id":%d,"k":%s,"s":%s,"d":%d.%d,"ts":"2024-05-01 12:0%d:%02d"}`, id,
					[]string{"null", "1", "2", "3", "4", "900"}[random.IntN(6)], []string{"null", `"x"`, `"y"`}[random.IntN(3)],
					random.IntN(6), 5*random.IntN(2), random.IntN(2), random.IntN(60)))
			}
			testenv.Produce(t, topics[name], int32(random.IntN(2)), messages...)
			job.Query(fmt.Sprintf("INSERT INTO %s SELECT * FROM json_populate_recordset(NULL::%[1]s, '[%s]')", name, strings.Join(messages, ",")))
		}
		job.RunToEnd()
		for i, from := range batchJoins {
			job.Expect(fmt.Sprintf("SELECT a, b FROM joined WHERE query = %d -- %s", i, from), job.Query("SELECT a.id, b.id FROM "+from)...)
		}
	}
	job.Expect("TABLE pgweir.refused_rows")
	job.Expect("TABLE pgweir.late_events")
}
