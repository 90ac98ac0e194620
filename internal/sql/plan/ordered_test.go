package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
)

const (
	intoNumber = "INSERT INTO plain (n) SELECT "
	topicSink  = "CREATE TABLE topic (n BIGINT) WITH (" + kafka + "'topic' = 'out', 'format' = 'json'); INSERT INTO topic SELECT "
	latestView = "CREATE VIEW latest AS SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC, big DESC) AS rn FROM events) WHERE rn = 1; "
)

func matching(clauses string) string {
	return intoNumber + "n FROM events MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts " + clauses + ")"
}

func TestOrderedQueriesArePlanned(t *testing.T) {
	for _, c := range []struct{ sql, kinds string }{
		{intoNumber + "SUM(v) OVER w + MAX(v) OVER (w ROWS 3 PRECEDING) FROM events WINDOW w AS (PARTITION BY k ORDER BY ts)", "OVER"},
		{intoNumber + "SUM(v) OVER (ORDER BY ts) + LAG(v) OVER (PARTITION BY k ORDER BY proc) FROM events", "OVER, OVER"},
		{intoNumber + "COUNT(DISTINCT page) OVER (PARTITION BY k ORDER BY ts) FROM events", "OVER, OVER"},
		{intoNumber + "v FROM (SELECT v, SUM(v) OVER (ORDER BY ts) AS unused FROM events)", ""},
		{intoNumber + "v FROM events QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) > 3", "OVER"},
		{intoNumber + "RANK() OVER w + SUM(v) OVER w FROM events WINDOW w AS (ORDER BY proc)", "OVER"},
		{intoNumber + "v FROM events QUALIFY LAG(v) OVER (PARTITION BY k ORDER BY ts) <> v", "OVER"},
		{intoNumber + "v FROM events WINDOW w AS (PARTITION BY k ORDER BY v DESC) QUALIFY ROW_NUMBER() OVER w <= 2", "Top-N"},
		{topicSink + "COUNT(*) OVER (PARTITION BY k ORDER BY proc) FROM events", "OVER"},
		{topicSink + "c.v FROM events e JOIN changes FOR SYSTEM_TIME AS OF e.ts c ON c.k = e.k", "temporal join"},
		{intoNumber + "c.v FROM events e LEFT JOIN changes FOR SYSTEM_TIME AS OF e.proc c ON c.k = e.page AND c.v > e.v", "temporal join"},
		{latestView + intoNumber + "l.v FROM events e JOIN latest FOR SYSTEM_TIME AS OF e.proc l ON l.k = e.page", "temporal join"},
		{latestView + topicSink + "l.v FROM events e JOIN latest FOR SYSTEM_TIME AS OF e.proc l ON l.k = e.page", "temporal join"},
		{matching("MEASURES AVG(A.v) AS n, MATCH_PROCTIME() AS p, B.who.age AS age PATTERN (A{2,}? B) DEFINE B AS v > LAST(v, 1)"), "MATCH_RECOGNIZE"},
		{intoNumber + "n FROM events MATCH_RECOGNIZE (ORDER BY proc MEASURES COUNT(*) AS n PATTERN (A B+?) WITHIN INTERVAL '1' MINUTE) m", "MATCH_RECOGNIZE"},
	} {
		var kinds []string
		for _, stage := range compile(t, c.sql).Stages {
			kinds = append(kinds, stage.Operator.Kind(&stage.Shape))
		}
		require.Equal(t, c.kinds, strings.Join(kinds, ", "), c.sql)
	}
}

func TestAVersionedTableIsReadOnlyAsVersions(t *testing.T) {
	job := compile(t, intoNumber+"c.v FROM events e JOIN changes FOR SYSTEM_TIME AS OF e.ts c ON c.k = e.k")
	require.Len(t, job.Sources, 2)
	require.True(t, job.Sources[0].Versions)
	require.False(t, job.Sources[0].Retracts)
}

func TestOrderedRefusals(t *testing.T) {
	const count = "MEASURES COUNT(*) AS n "
	for _, refusal := range []struct{ sql, message string }{
		{intoNumber + "SUM(v) OVER ^(PARTITION BY k) FROM events", "OVER without ORDER BY"},
		{intoNumber + "SUM(v) OVER (ORDER BY ts ^ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM events", "doesn't end at the CURRENT ROW"},
		{intoNumber + "SUM(v) OVER (ORDER BY k ^RANGE 1 PRECEDING) FROM events", "one timestamp or integer"},
		{intoNumber + "SUM(v) OVER ^w FROM events", "no window named w"},
		{intoNumber + "SUM(v) OVER a FROM events WINDOW a AS (b), b AS (^a)", "no window named a"},
		{intoNumber + "LAG(v, ^v) OVER (ORDER BY ts) FROM events", "must be a constant"},
		{intoNumber + "^LAG(v) FROM events", "write LAG(...) OVER"},
		{intoNumber + "^NTILE(4) OVER (ORDER BY ts) FROM events", "NTILE is not supported"},
		{intoNumber + "SUM(^LAG(v) OVER (ORDER BY ts)) OVER (ORDER BY ts) FROM events", "can't stand in another"},
		{intoNumber + "SUM(^RANK() OVER (ORDER BY ts)) OVER (ORDER BY ts) FROM events", "can't stand in another"},
		{intoNumber + "v FROM events WHERE ^LAG(v) OVER (ORDER BY ts) > 1", "OVER can't stand in WHERE"},
		{topicSink + "^LEAD(v) OVER (ORDER BY ts) FROM events", "LEAD changes a row"},
		{intoNumber + "e.v FROM events e JOIN ^events FOR SYSTEM_TIME AS OF e.ts c ON c.k = e.k", "needs a versioned table"},
		{intoNumber + "e.v FROM events e JOIN changes FOR SYSTEM_TIME AS OF ^e.v c ON c.k = e.k", "the stream's WATERMARK column"},
		{intoNumber + "e.v FROM events e JOIN changes FOR SYSTEM_TIME AS OF e.ts c ON c.v ^= e.v", "has no = for k"},
		{intoNumber + "e.v FROM events e ^FULL JOIN changes FOR SYSTEM_TIME AS OF e.ts c ON c.k = e.k", "a JOIN or LEFT JOIN"},
		{intoNumber + "v FROM events MATCH_RECOGNIZE (ORDER BY ^v PATTERN (A))", "must be ordered by time"},
		{matching(count + "^ALL ROWS PER MATCH PATTERN (A)"), "ALL ROWS PER MATCH is not supported"},
		{matching(count + "PATTERN (A ^(B C)+ D)"), "a group in PATTERN"},
		{matching(count + "PATTERN (A ^| B)"), "alternatives in PATTERN"},
		{matching(count + "PATTERN (^PERMUTE(A, B))"), "PERMUTE is not supported"},
		{matching(count + "PATTERN (A ^{- B -} C)"), "an exclusion"},
		{matching(count + "PATTERN (A B ^A)"), "stands twice"},
		{matching(count + "PATTERN (^A? B*?)"), "can match no rows"},
		{matching(count + "PATTERN (A ^B+)"), "a greedy quantifier at the end"},
		{matching(count + "AFTER MATCH SKIP TO FIRST ^A PATTERN (A+ B)"), "can't skip to the first row"},
		{matching(count + "PATTERN (A) DEFINE ^B AS v > 1"), "PATTERN has no variable B"},
		{matching(count + "PATTERN (A) DEFINE A AS v > ^PREV(v)"), "PREV is not supported"},
		{matching(count + "PATTERN (A) DEFINE A AS v ^> RAND()"), "DEFINE can't use the clock"},
		{matching("MEASURES ^SUM(A.v * B.v) AS n PATTERN (A B)"), "must all be of one variable"},
		{matching("MEASURES ^COUNT(DISTINCT A.v) AS n PATTERN (A B)"), "DISTINCT in MATCH_RECOGNIZE"},
	} {
		t.Run(refusal.message, func(t *testing.T) {
			_, err := compileWith(plan.Options{}, tables, strings.Replace(refusal.sql, "^", "", 1))
			var fault *syntax.Error
			require.ErrorAs(t, err, &fault)
			require.Contains(t, fault.Message, refusal.message)
			require.Equal(t, strings.Index(refusal.sql, "^")+1, fault.Column, err)
		})
	}
}

func TestAWindowAfterLeadKeepsItsState(t *testing.T) {
	for function, keeps := range map[string]bool{"LEAD": true, "LAG": false} {
		job := compile(t, "CREATE VIEW steps AS SELECT ts, "+function+"(v) OVER (PARTITION BY k ORDER BY ts) AS v FROM events; "+
			intoNumber+"SUM(v) FROM steps GROUP BY TUMBLE(ts, INTERVAL '1' HOUR)")
		require.False(t, job.Stages[0].KeepsState)
		require.Equal(t, keeps, job.Stages[1].KeepsState)
	}
}
