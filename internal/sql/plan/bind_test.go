package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
)

// The parser and the evaluator must agree on the arguments of each special form.
func TestSpecialFormsReachTheEvaluator(t *testing.T) {
	const noon = "TIMESTAMP '2026-03-01 12:34:56.5'"
	for sql, want := range map[string]string{
		`JSON_VALUE('{"a": 1}', '$.a' RETURNING INTEGER) + 1`:                                         "2",
		`JSON_VALUE('{}', 'lax $.a' DEFAULT 'none' ON EMPTY ERROR ON ERROR)`:                          "none",
		"CAST('abcdef' AS VARCHAR(3)) || CAST('x' AS CHAR(2)) || '.'":                                 "abcx .",
		"TRIM(TRAILING 'x' FROM 'xaxx') || TRIM(' b ')":                                               "xab",
		"OVERLAY('abcdef' PLACING 'X' FROM 2 FOR 3) || SUBSTRING('abc' FROM 2)":                       "aXefbc",
		"POSITION('b' IN 'abab' FROM 3)":                                                              "4",
		"EXTRACT(HOUR FROM " + noon + ")":                                                             "12",
		"TIMESTAMPDIFF(MINUTE, FLOOR(" + noon + " TO DAY), " + noon + ")":                             "754",
		"TIMESTAMPADD(DAY, -1, CEILING(" + noon + " TO HOUR))":                                        "2026-02-28 13:00:00.0",
		noon + " - INTERVAL '1:30' HOUR TO MINUTE":                                                    "2026-03-01 11:04:56.5",
		"DATE '2026-01-31' + INTERVAL '1' MONTH":                                                      "2026-02-28",
		"CASE 2 WHEN 1 THEN 'a' WHEN 2, 3 THEN 'b' END":                                               "b",
		"MAP['a', ARRAY[7, 8]]['a'][2]":                                                               "8",
		"'a%' LIKE 'a!%' ESCAPE '!' AND 2 BETWEEN SYMMETRIC 3 AND 1":                                  "TRUE",
		"NULL IS NOT DISTINCT FROM NULL AND 'ab' NOT SIMILAR TO 'b+'":                                 "TRUE",
		"EXTRACT(MILLISECOND FROM LOCALTIMESTAMP(0)) % 1000 = 0 AND CURRENT_TIMESTAMP(3) IS NOT NULL": "TRUE",
		"CURRENT_TIMESTAMP IS NOT NULL AND CURRENT_DATE >= DATE '1970-01-01'":                         "TRUE",
		"-9223372036854775808 < -2147483648 AND .5 + 1. = 1.5e0 AND x'41' IS NOT NULL":                "TRUE",
	} {
		steps := compile(t, into+"(k) SELECT CAST("+sql+" AS STRING) FROM events").Inserts[0].Flows[0].Steps
		got, err := expr.Compile(steps[0].(*plan.Project).Columns[1])(&expr.Env{Zone: time.UTC}, nil)
		require.NoError(t, err, sql)
		require.Equal(t, want, got.Text(), sql)
	}
}

func TestSpellingsOfOneJob(t *testing.T) {
	watermark := func(form string) string {
		return "CREATE TABLE other (t TIMESTAMP(3), WATERMARK FOR t AS " + form + ") WITH (" + kafka + "'topic' = 't', 'format' = 'json');" +
			into + "(n) SELECT COUNT(*) FROM other GROUP BY TUMBLE(t, INTERVAL '1' HOUR)"
	}
	for odd, plain := range map[string]string{
		watermark("TIMESTAMPADD(SECOND, -5, t)"):                   watermark("t - INTERVAL '5' SECOND"),
		watermark("t + INTERVAL '-2' MINUTE"):                      watermark("t - INTERVAL '2' MINUTE"),
		into + "(k, n) SELECT who.* FROM events":                   into + "(k, n) SELECT who.name, who.age FROM events",
		into + "(k, n) SELECT e.who.* FROM events e":               into + "(k, n) SELECT who.name, who.age FROM events",
		into + "(n) SELECT LAST_VALUE(v) IGNORE NULLS FROM events": into + "(n) SELECT LAST_VALUE(v) FROM events",
	} {
		require.Equal(t, compile(t, plain).Definition, compile(t, odd).Definition, odd)
	}
}
