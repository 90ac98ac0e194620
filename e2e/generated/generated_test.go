// Package generated draws queries and their input from a seed, runs them through the engine's
// commit, and compares each result with Postgres' answer to the same query in batch.
package generated

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var (
	queries = flag.Int("queries", 150, "how many queries to draw")
	first   = flag.Int("first", 0, "the seed of the first job")
)

const (
	maxDepth        = 4
	queriesPerJob   = 5
	jobsPerDatabase = 15
)

// keeping says how long a job keeps its state.
type keeping string

const (
	forGood keeping = "for good"
	// Retention strikes at drawn moments, and the answer is that over the records which weren't late.
	untilUntouched keeping = "until retention deletes it"
	// The records come in the order of their times, so none may be late.
	untilClosed keeping = "until the watermark passes"
)

func TestGeneratedQueriesGiveTheBatchAnswer(t *testing.T) {
	end := *first + (*queries+queriesPerJob-1)/queriesPerJob
	for start := *first; start < end; start += jobsPerDatabase {
		t.Run("from "+strconv.Itoa(start), func(t *testing.T) {
			t.Parallel()
			db := harness.NewDB(t)
			for seed := start; seed < min(start+jobsPerDatabase, end); seed++ {
				t.Run(strconv.Itoa(seed), func(t *testing.T) { checkJob(t, harness.Open(t, db.URL), seed) })
			}
		})
	}
}

// checkJob runs a job with an INSERT for each of some queries.
func checkJob(t *testing.T, db *harness.DB, seed int) {
	g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 13))}
	g.keeping = []keeping{forGood, forGood, untilUntouched, untilClosed}[g.IntN(4)]
	input := g.input()
	db.Query("SET jit = off;" + input.batchTables)

	name := "job" + strconv.Itoa(seed)
	job := "SET 'pipeline.name' = '" + name + "';" + sourceTables
	if g.keeping == untilClosed {
		job += "SET 'pgweir.allowed-lateness' = '0 s';"
	}
	byTable := map[string]relation{}
	for i := range queriesPerJob {
		table := fmt.Sprintf("%s_%d", name, i)
		query, key := g.intoSink(g.relation(1 + g.IntN(maxDepth)))
		byTable[table] = query
		job += fmt.Sprintf(`
CREATE TABLE %s (k INT, s STRING, v BIGINT, ts TIMESTAMP(3)%s) WITH ('connector' = 'jdbc', 'table-name' = '%[1]s');
INSERT INTO %[1]s %[3]s;`, table, key, query.flink)
	}
	t.Logf("again with -first %d -queries 1; state is kept %s", seed, g.keeping)
	g.runInPieces(t, db, job, input.topics)

	t.Logf("%s records were late", db.Value("SELECT count(*) FROM pgweir.late_events WHERE job = '"+name+"'"))
	for table, query := range byTable {
		want := batchAnswer(db, g.keeping, table, query)
		t.Logf("%s has %d rows", table, len(want))
		assert.ElementsMatch(t, want, db.Query("TABLE "+table), "%s: %s", table, query.flink)
	}
	db.Expect(fmt.Sprintf(`SELECT insert_name, reason FROM pgweir.refused_rows WHERE job = '%s'
		UNION ALL SELECT insert_name, reason FROM pgweir.dead_letters WHERE job = '%[1]s'`, name))
}

// batchAnswer returns Postgres' answer to an INSERT's query, over the records that are to count in it.
func batchAnswer(db *harness.DB, keeping keeping, insert string, query relation) []string {
	counted := func(topic string) string {
		return fmt.Sprintf(`%s AS (SELECT k, s, v, ts FROM %[1]s WHERE (partition, record_offset) NOT IN (
			SELECT partition, record_offset FROM pgweir.late_events WHERE topic = '%[1]s' AND '%s' = ANY (insert_name || other_inserts)))`, topic, insert)
	}
	answer := "SELECT k, s, v, ts FROM (" + query.postgres + ") AS answer"
	if keeping == untilUntouched {
		answer = "WITH " + counted("ties") + ", " + counted("distinct_times") + " " + answer
	}
	return db.Query(answer)
}

// intoSink draws a key for the result table, and fits a query to it.
func (g *generator) intoSink(r relation) (query relation, key string) {
	const whole = "COALESCE(k, -1) AS k, COALESCE(s, '') AS s, COALESCE(v, -1) AS v, COALESCE(ts, TIMESTAMP '2000-01-01 00:00:00') AS ts"
	switch {
	case r.key != "" && g.IntN(3) > 0:
		return build("SELECT * FROM $1 x WHERE k IS NOT NULL", r), ", PRIMARY KEY (" + r.key + ") NOT ENFORCED"
	case g.IntN(4) == 0:
		// Equal rows compete for a key, which stays for as long as any of them does.
		return build("SELECT {|DISTINCT} "+whole+" FROM $1 x", r), ", PRIMARY KEY (k, s, v, ts) NOT ENFORCED"
	default:
		return r, ""
	}
}
