// Package generated draws queries and their input from a seed, runs them through the engine's
// commit, and compares each result with Postgres' answer to the same query in batch.
package generated

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var (
	queries = flag.Int("queries", 150, "how many queries to draw")
	first   = flag.Int("first", 0, "the seed of the first query")
)

const (
	maxDepth           = 4
	queriesPerDatabase = 25
)

func TestGeneratedQueriesGiveTheBatchAnswer(t *testing.T) {
	for start := *first; start < *first+*queries; start += queriesPerDatabase {
		t.Run("from "+strconv.Itoa(start), func(t *testing.T) {
			t.Parallel()
			db := harness.NewDB(t)
			for seed := start; seed < min(start+queriesPerDatabase, *first+*queries); seed++ {
				t.Run(strconv.Itoa(seed), func(t *testing.T) { check(t, db.URL, seed) })
			}
		})
	}
}

func check(t *testing.T, url string, seed int) {
	g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 13))}
	query, key := g.intoSink(g.relation(1 + g.IntN(maxDepth)))
	input := g.input()
	t.Logf("again with -first %d -queries 1:\n%s", seed, query.flink)

	db := harness.Open(t, url)
	db.Query(input.batchTables)
	job := fmt.Sprintf(`SET 'pipeline.name' = 'job%d'; %s
		CREATE TABLE results (k INT, s STRING, v BIGINT, ts TIMESTAMP(3)%s) WITH ('connector' = 'jdbc', 'table-name' = 'results%[1]d');
		INSERT INTO results %[4]s`, seed, sourceTables, key, query.flink)
	runInPieces(t, g.Rand, url, job, input.topics)

	want := db.Query("SELECT k, s, v, ts FROM (" + query.postgres + ") AS answer")
	got := db.Query(fmt.Sprintf("SELECT k, s, v, ts FROM results%d", seed))
	slices.Sort(want)
	slices.Sort(got)
	require.Equal(t, want, got)
	db.Expect(fmt.Sprintf(`SELECT reason FROM pgweir.refused_rows WHERE job = 'job%d'
		UNION ALL SELECT reason FROM pgweir.dead_letters WHERE job = 'job%[1]d'`, seed))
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
