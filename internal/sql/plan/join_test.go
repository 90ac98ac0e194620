package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator/join"
	"pgweir/internal/sql/plan"
)

const (
	intoCount  = "INSERT INTO plain (n) "
	selectBig  = intoCount + "SELECT a.big FROM events a "
	withinHour = "b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' HOUR"
	oneWindow  = "a.window_start = b.window_start AND a.window_end = b.window_end"
)

// lastJoin plans a query, and returns the last of its joins.
func lastJoin(t *testing.T, sql string) (*plan.Stage, join.Spec) {
	t.Helper()
	for _, stage := range slices.Backward(compile(t, sql).Stages) {
		if spec, ok := stage.Operator.(join.Spec); ok {
			return stage, spec
		}
	}
	require.FailNow(t, "the job has no join", sql)
	return nil, join.Spec{}
}

func TestConditionsDecideTheSortOfJoin(t *testing.T) {
	for _, c := range []struct {
		sql, kind string
		keys      int
		condition bool // equal keys aren't enough
	}{
		{selectBig + "JOIN events b ON a.k = b.k AND b.v = a.big", "inner join", 2, false},
		{selectBig + ", events b WHERE a.k IS NOT DISTINCT FROM b.k AND a.v > 1 AND b.v > 2", "inner join", 1, false},
		{selectBig + "CROSS JOIN events b WHERE a.v < b.v", "inner join", 0, true},
		{selectBig + "LEFT JOIN events b ON a.k = b.k AND b.v > 2 WHERE a.v > 1", "left join", 1, false},
		{selectBig + "LEFT JOIN events b ON a.k = b.k AND a.v > 2", "left join", 1, true},
		{selectBig + "LEFT JOIN events b ON a.k = b.k AND a.v > 2 WHERE b.v + 1 > 2", "inner join", 1, false},
		{selectBig + "LEFT JOIN events b ON a.k = b.k WHERE b.v IS NULL", "left join", 1, false},
		{selectBig + "FULL JOIN events b USING (k) WHERE b.v IN (1, 2)", "right join", 1, false},
		{selectBig + ", events b, events c WHERE a.k = b.k AND c.v = b.v", "inner join", 1, false},
		{intoCount + "SELECT x FROM (SELECT a.v AS x, b.v AS y FROM events a, events b) WHERE x = y", "inner join", 1, false},
		{selectBig + "FULL JOIN events b ON a.k = b.k AND " + withinHour, "full interval join", 1, true},
		{selectBig + ", events b WHERE " + withinHour, "inner interval join", 0, true},
		{selectBig + "JOIN events b ON b.ts >= a.ts", "inner join", 0, true},
		{selectBig + "JOIN events b ON b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' MONTH", "inner join", 0, true},
		{selectBig + "JOIN events b ON b.proc BETWEEN a.proc AND a.proc + INTERVAL '1' HOUR", "inner interval join", 0, true},
		{intoCount + "SELECT a.v FROM hopping a RIGHT JOIN hopping b ON a.k = b.k AND " + oneWindow, "right window join", 1, false},
		{intoCount + "SELECT a.v FROM hopping a JOIN tumbling b ON " + oneWindow, "inner window join", 1, false},
		{intoCount + "SELECT a.v FROM tumbling a JOIN counts b USING (window_start, window_end, k)", "inner window join", 1, false},
		{intoCount + "SELECT a.v FROM tumbling a JOIN tumbling b ON a.window_end = b.window_start", "inner join", 1, false},
	} {
		stage, spec := lastJoin(t, c.sql)
		require.Equal(t, c.kind, spec.Kind(&stage.Shape), c.sql)
		require.Len(t, stage.Keys, c.keys, c.sql)
		require.Equal(t, c.condition, spec.Condition != nil, c.sql)
		require.Equal(t, spec.Bounds == nil, stage.GrowsForGood != "", c.sql)
	}
}

func TestBoundsOfIntervalJoins(t *testing.T) {
	for condition, want := range map[string]join.Bounds{
		withinHour:    {Upper: 3_600_000},
		"a.ts = b.ts": {},
		"a.ts BETWEEN b.ts - INTERVAL '2' SECOND AND INTERVAL '3' SECOND + b.ts":                         {Lower: -3000, Upper: 2000},
		"b.ts - INTERVAL '1' SECOND > a.ts AND TIMESTAMPADD(MINUTE, 1, a.ts) > b.ts":                     {Lower: 1000, Upper: 60_000},
		withinHour + " AND b.ts <= a.ts + INTERVAL '0.0015' SECOND AND a.ts <= b.ts + INTERVAL '1' HOUR": {Upper: 2},
	} {
		_, spec := lastJoin(t, selectBig+"JOIN events b ON "+condition)
		require.Equal(t, &want, spec.Bounds, condition)
	}
}

func TestJoinStoresOnlyWhatIsUsed(t *testing.T) {
	_, spec := lastJoin(t, into+"SELECT a.ts, b.k, 1 FROM events a JOIN events b ON a.k = b.k AND b.page = 'x' WHERE a.v > 0")
	require.Equal(t, 1, spec.Sides[join.LeftSide].Values)
	require.Zero(t, spec.Sides[join.RightSide].Values)
}

func TestTimeAndWindowsPassThroughJoins(t *testing.T) {
	for _, sql := range []string{
		"SELECT COUNT(*) FROM events a, events b WHERE " + withinHour + " GROUP BY TUMBLE(b.ts, INTERVAL '1' HOUR)",
		"SELECT COUNT(*) FROM tumbling a JOIN tumbling b ON " + oneWindow + " GROUP BY b.window_start, b.window_end",
		"SELECT COUNT(*) FROM counts a LEFT JOIN counts b ON " + oneWindow + " GROUP BY TUMBLE(a.rowtime, INTERVAL '1' HOUR)",
		"SELECT 1 FROM events a, events b, events c WHERE c.ts = b.ts AND " + withinHour,
	} {
		stages := compile(t, intoCount+sql).Stages
		require.NotZero(t, stages[len(stages)-1].Window, sql)
	}
}

func TestTimeToLiveOfEachSide(t *testing.T) {
	const set = "SET 'table.exec.state.ttl' = '1 h'; " + intoCount
	for sql, want := range map[string][2]time.Duration{
		"SELECT a.v FROM events a JOIN events b USING (k)":                                                    {time.Hour, time.Hour},
		"SELECT /*+ STATE_TTL('a' = '1d', 'events' = '0'), OTHER(b) */ 1 FROM events a JOIN events USING (k)": {24 * time.Hour, 0},
		"SELECT a.v FROM events a LEFT JOIN changes b USING (k)":                                              {time.Hour, 0},
		"SELECT a.v FROM events a RIGHT JOIN changes b USING (k)":                                             {0, 0},
		"SELECT a.v FROM events a JOIN events b ON " + withinHour:                                             {0, 0},
	} {
		_, spec := lastJoin(t, set+sql)
		require.Equal(t, want, [2]time.Duration{spec.Sides[join.LeftSide].TTL, spec.Sides[join.RightSide].TTL}, sql)
	}
}

func TestPlainJoinsToAJDBCTableAreLookups(t *testing.T) {
	for _, from := range []string{
		"events JOIN zones ON id = v",
		"events, zones WHERE id = v AND name <> k",
		"zones RIGHT JOIN events ON id = v",
		"events LEFT JOIN zones AS z (v, name, loud) USING (v)",
	} {
		job := compile(t, into+"SELECT ts, name, v FROM "+from)
		require.Len(t, job.Lookups(), 1, from)
		require.Empty(t, job.Stages, from)
	}
}

func TestRefusedJoins(t *testing.T) {
	for sql, message := range map[string]string{
		intoCount + "SELECT v FROM events FULL JOIN zones ON id = v":                                    "postgres-cdc",
		intoCount + "SELECT v FROM zones LEFT JOIN events ON id = v":                                    "postgres-cdc",
		intoCount + "SELECT v FROM events, zones":                                                       "postgres-cdc",
		selectBig + "JOIN changes b USING (page)":                                                       "the right side of the join has no column page",
		selectBig + "JOIN events b USING (k, k)":                                                        "USING names k twice",
		selectBig + "JOIN events b ON a.k = b.k JOIN events c USING (k)":                                "several columns named k",
		selectBig + "LEFT JOIN events b ON a.v + b.v > RAND()":                                          "the same answer each time",
		selectBig + "JOIN events b USING (k) GROUP BY a.big, TUMBLE(a.ts, INTERVAL '1' HOUR)":           "needs a time attribute",
		strings.Replace(selectBig, "SELECT", "SELECT /*+ STATE_TTL('x' = '1d') */", 1) + ", events b":   "STATE_TTL names x",
		strings.Replace(selectBig, "SELECT", "SELECT /*+ STATE_TTL('a' = 'long') */", 1) + ", events b": "a whole number and a unit",
	} {
		_, err := compileWith(plan.Options{}, tables, sql)
		require.ErrorContains(t, err, message, sql)
	}
}

func TestJoinsIntoATopicThatTakesNothingBack(t *testing.T) {
	const intoTopic = "CREATE TABLE topic (n BIGINT) WITH (" + kafka + "'topic' = 'out', 'format' = 'json'); INSERT INTO topic SELECT 1 FROM "
	for from, final := range map[string]bool{
		"events a JOIN events b ON " + withinHour:                                               false,
		"events a LEFT JOIN events b ON " + withinHour:                                          true,
		"events JOIN counts USING (k)":                                                          true,
		"tumbling a FULL JOIN counts b ON " + oneWindow:                                         true,
		"events a JOIN events b ON " + withinHour + " GROUP BY TUMBLE(a.ts, INTERVAL '1' HOUR)": true,
	} {
		stage, _ := lastJoin(t, intoTopic+from)
		require.Equal(t, final, stage.Final, from)
	}
	for _, from := range []string{"events LEFT JOIN events b USING (k)", "events JOIN changes USING (k)", "events a JOIN changes b ON " + withinHour} {
		_, err := compileWith(plan.Options{}, tables, intoTopic+from)
		require.ErrorContains(t, err, "can't take a row back", from)
	}
}
