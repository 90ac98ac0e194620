package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator/topn"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
	"pgweir/windows"
)

const rankedEvents = " FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC) AS place FROM events) "

func TestATopNIsNumberedOnlyIfItsNumberIsUsed(t *testing.T) {
	type kept struct {
		offset, limit int64
		numbered      bool
	}
	for sql, want := range map[string]kept{
		"SELECT ts, k, v" + rankedEvents + "WHERE place <= 3":                   {0, 3, false},
		"SELECT ts, k, v" + rankedEvents + "WHERE 4 > place AND v > 0":          {0, 3, false},
		"SELECT ts, k, v" + rankedEvents + "WHERE place BETWEEN 2 AND 4":        {1, 4, false},
		"SELECT ts, k, place" + rankedEvents + "WHERE place = 2":                {1, 2, false},
		"SELECT ts, k, place" + rankedEvents + "WHERE place <= 3":               {0, 3, true},
		"SELECT ts, k, v" + rankedEvents + "WHERE place <= 3 AND place <> 2":    {0, 3, true},
		"SELECT ts, k, v AS n FROM events ORDER BY n + big, 2 LIMIT 5 OFFSET 1": {1, 6, false},
		"SELECT DISTINCT ts, e.k, v FROM events e ORDER BY e.k LIMIT 2":         {0, 2, false},
		"SELECT ts, k, v FROM events FETCH FIRST 7 ROWS ONLY":                   {0, 7, false},
	} {
		stages := compile(t, into+sql).Stages
		spec := stages[len(stages)-1].Operator.(topn.Spec)
		require.Equal(t, want, kept{spec.Offset, spec.Limit, spec.Numbered}, sql)
	}
}

func TestGroupingSetsAndSetOperationsKeepTheirWindows(t *testing.T) {
	for sql, want := range map[string]windows.Kind{
		"SELECT window_end, k, GROUPING(k) FROM hopping GROUP BY window_start, window_end, ROLLUP (k, page)":                 windows.Hop,
		"SELECT window_end, page, COUNT(*) FROM visits GROUP BY window_start, window_end, k, CUBE (page)":                    windows.Session,
		"SELECT TUMBLE_END(ts, INTERVAL '1' DAY), k, GROUP_ID() FROM events GROUP BY TUMBLE(ts, INTERVAL '1' DAY), CUBE (k)": windows.Tumble,
		"SELECT window_end, k, COUNT(*) FROM tumbling GROUP BY ROLLUP ((window_start, window_end), k)":                       windows.None,
		`SELECT window_end, k, 1 FROM (SELECT window_start, window_end, k FROM tumbling
			EXCEPT SELECT window_start, window_end, page FROM tumbling)`: windows.Tumble,
	} {
		stages := compile(t, into+sql).Stages
		require.Len(t, stages, 1, sql)
		require.Equal(t, want, stages[0].Window.Kind, sql)
	}
}

func TestAJoinWithAFewValuesStoresNothing(t *testing.T) {
	for _, sql := range []string{
		"SELECT ts, name, v FROM events LEFT JOIN (VALUES (1, 'one'), (2, 'two')) AS s (n, name) ON n = v",
		"SELECT ts, name, n FROM events, LATERAL (VALUES ('v', v), ('big', big)) AS s (name, n)",
	} {
		job := compile(t, into+sql)
		require.Empty(t, job.Stages, sql)
		require.Len(t, job.Sources, 1, sql)
	}
}

func TestOtherValuesMakeAnotherJob(t *testing.T) {
	stored := compile(t, into+"(n) VALUES (1), (2)").Definition
	require.Equal(t, plan.ChangedIdentity, compile(t, into+"(n) VALUES (1), (3)").Definition.Compare(stored).Kind)
}

func TestValuesFromTheEnvironmentStayOutOfThePlan(t *testing.T) {
	options := plan.Options{LookupEnv: func(string) (string, bool) { return "hunter2", true }}
	job, err := compileWith(options, tables, into+"(k) VALUES ('${SECRET}'), (NULL)")
	require.NoError(t, err)
	require.NotContains(t, job.Explain(), "hunter2")
}

func TestRefusalsOfRankingsRowsAndSets(t *testing.T) {
	const intoTopic = "CREATE TABLE feed (k STRING) WITH (" + kafka + "'topic' = 'feed', 'format' = 'json'); ^INSERT INTO feed "
	for sql, message := range map[string]string{ // ^ marks the place of the error
		copyAll + " ORDER BY ^v":                                       "only by a time attribute",
		copyAll + " ORDER BY ^4 LIMIT 1":                               "from 1 to 3",
		copyAll + " ORDER BY v OFFSET ^2 ROWS":                         "OFFSET needs a LIMIT",
		copyAll + " QUALIFY ^RANK() OVER (PARTITION BY k) = 1":         "needs an ORDER BY",
		copyAll + ", UNNEST(^k)":                                       "but this is STRING",
		copyAll + " ^RIGHT JOIN UNNEST(ARRAY[1]) ON TRUE":              "CROSS JOIN",
		copyAll + " EXCEPT ^SELECT k FROM events":                      "this side of EXCEPT has 1 columns",
		into + "(n) VALUES (1), ^(2, 3)":                               "has 2 columns, but the first has 1",
		into + "(n) VALUES (1), (^TRUE)":                               "CAST one",
		into + "(n) SELECT GROUPING(^v) FROM events GROUP BY CUBE (k)": "takes keys of the GROUP BY",

		intoTopic + "SELECT k FROM events QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) = 1": "can't take a row back",
		intoTopic + "SELECT k FROM changes QUALIFY ROW_NUMBER() OVER (PARTITION BY v ORDER BY ts) = 1":     "can't take a row back",
	} {
		_, err := compileWith(plan.Options{}, tables, strings.Replace(sql, "^", "", 1))
		var fault *syntax.Error
		require.ErrorAs(t, err, &fault, sql)
		require.Contains(t, fault.Message, message, sql)
		require.Equal(t, strings.Index(sql, "^")+1, fault.Column, err)
	}
}
