package plan_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
)

// Each layer turns a query %[1]s of ts, k and v into another such query.
var (
	plainLayers = []string{
		"SELECT ts, UPPER(k) AS k, v + 1 AS v FROM (%s) WHERE v > 0",
		"SELECT ts, k, v FROM (%[1]s) UNION ALL SELECT ts, 'other', v FROM (%[1]s)",
		"SELECT ts, z.loud AS k, v FROM (%s) LEFT JOIN zones FOR SYSTEM_TIME AS OF PROCTIME() z ON z.id = v",
		"SELECT ts, k, RAND_INTEGER(9) AS v FROM (%s)",
		"SELECT MAX(ts) AS ts, k, COUNT(*) AS v FROM (%s) GROUP BY k",
		"SELECT SESSION_ROWTIME(ts, INTERVAL '1' HOUR) AS ts, k, SUM(v) AS v FROM (%s) GROUP BY k, SESSION(ts, INTERVAL '1' HOUR)",
	}
	windowCalls = []string{
		"TUMBLE((%s), DESCRIPTOR(ts), INTERVAL '1' HOUR)",
		"HOP((%s), DESCRIPTOR(ts), INTERVAL '1' HOUR, INTERVAL '2' HOUR)",
		"CUMULATE((%s), DESCRIPTOR(ts), INTERVAL '1' HOUR, INTERVAL '2' HOUR)",
		"SESSION((%s) PARTITION BY k, DESCRIPTOR(ts), INTERVAL '1' HOUR)",
	}
	windowLayers = []string{
		"SELECT window_time AS ts, k, v FROM %s WHERE ts > window_start",
		"SELECT window_time AS ts, k, SUM(v) AS v FROM %s WHERE HOUR(window_end) > 1 GROUP BY window_start, window_end, window_time, k",
		"SELECT window_time AS ts, MIN(k) AS k, COUNT(DISTINCT window_start) AS v FROM %s GROUP BY window_time",
		"SELECT window_time AS ts, k, v FROM %s QUALIFY ROW_NUMBER() OVER (PARTITION BY window_end, k ORDER BY v, k, window_start) <= 2",
		`SELECT window_time AS ts, k, SUM(v) AS v FROM (SELECT * FROM %[1]s UNION ALL SELECT * FROM %[1]s WHERE v > 1)
			GROUP BY window_start, window_end, window_time, k QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY COUNT(*)) = 1`,
		`SELECT window_time AS ts, MAX(k) AS k, MAX(v) AS v FROM (SELECT DISTINCT window_start, window_time, k, v FROM %s) GROUP BY window_time`,
	}
)

func TestAnyStackOfQueriesIsPlannedSoundlyOrRefused(t *testing.T) {
	const rounds = 500
	random := rand.New(rand.NewPCG(1, 2))
	oneOf := func(items []string) string { return items[random.IntN(len(items))] }
	planned := 0
	for range rounds {
		sql := "SELECT ts, k, v FROM events"
		for range 1 + random.IntN(4) {
			if random.IntN(2) == 0 {
				sql = fmt.Sprintf(oneOf(plainLayers), sql)
			} else {
				sql = fmt.Sprintf(oneOf(windowLayers), fmt.Sprintf(oneOf(windowCalls), sql))
			}
		}
		job, err := compileWith(plan.Options{}, tables, into+sql)
		if err != nil {
			require.IsType(t, &syntax.Error{}, err)
			require.Regexp(t, "needs a time attribute", err.Error())
			continue
		}
		checkJob(t, job)
		require.Equal(t, job.Definition, compile(t, into+sql).Definition)
		planned++
	}
	require.Greater(t, planned, rounds/2)
}
