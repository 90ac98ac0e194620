package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
)

const (
	into      = "INSERT INTO plain "
	copyAll   = into + "SELECT ts, k, v FROM events"
	readOther = "; " + into + "(k) SELECT k FROM other"
	fillOther = "; INSERT INTO other (k) SELECT k FROM events; " + copyAll
)

// refusals mark the place of each error with ^.
var refusals = []struct{ sql, message string }{
	{into + "SELECT ts, ^pgae, v FROM events", "unknown column pgae; did you mean page?"},
	{into + "SELECT ts, e.^K, v FROM events e", "did you mean k?"},
	{into + "SELECT ts, k, v FROM ^evnts", "unknown table evnts; did you mean events?"},
	{into + "SELECT ts, ^UPPPER(k), v FROM events", "did you mean UPPER?"},
	{into + "SELECT ts, ^my_own_udf(k), v FROM events", "no CREATE FUNCTION declares it"},
	{into + "SELECT ^window_start, k, v FROM events", "comes from a window function"},
	{into + "^SELECT ts, k FROM events", "gives 2 columns (ts, k), but plain takes 3"},
	{into + "SELECT ts, k, ^who FROM events", "can't go into n BIGINT"},
	{into + "SELECT window_start, ^k, COUNT(*) FROM tumbling GROUP BY window_start", "k is not grouped"},
	{copyAll + " WHERE ^COUNT(*) > 1", "can't stand in WHERE"},
	{copyAll + " WHERE ^v", "needs a condition"},
	{into + "(n) SELECT SUM(^MAX(v)) FROM events", "another aggregate"},
	{into + "(n) SELECT COUNT(*) FROM events GROUP BY v ^* INTERVAL '1' DAY", "can't be grouped by"},
	{into + "(k) SELECT ^LISTAGG(k, page) FROM events", "with a constant separator"},
	{into + "(k) SELECT LISTAGG(k) ^WITHIN GROUP (ORDER BY v) FROM events", "no ORDER BY or WITHIN GROUP"},
	{into + "(n) SELECT ^PERCENTILE(v, 1.5) FROM events", "a constant from 0 to 1"},
	{copyAll + " e ^TABLESAMPLE BERNOULLI(10)", "TABLESAMPLE is not supported"},
	{copyAll + " ^PIVOT (SUM(v) FOR k IN ('a'))", "PIVOT is not supported"},
	{copyAll + " ^UNPIVOT (text FOR name IN (k, page))", "UNPIVOT is not supported"},
	{into + "(n) SELECT LAG(v) ^IGNORE NULLS OVER (ORDER BY ts) FROM events", "IGNORE NULLS is not supported for LAG"},
	{into + "(n) SELECT a.v FROM events a LEFT JOIN events b ON ^EXISTS (SELECT 1 FROM events c WHERE c.v = a.v + b.v)", "only one side"},
	{into + "(n) SELECT a.v FROM events a LEFT JOIN events b ON EXISTS (SELECT ^nothing FROM events)", "unknown column nothing"},
	{into + "(n) SELECT ^APPROX_COUNT_DISTINCT(v) FROM events", "APPROX_COUNT_DISTINCT is not supported"},
	{copyAll + " JOIN zones FOR SYSTEM_TIME AS OF ^ts z ON z.id = v", "event-time temporal joins"},
	{copyAll + " JOIN zones FOR SYSTEM_TIME AS OF proc z ON z.id ^> v", "to equal a value of the stream"},
	{into + "SELECT ts, k, v FROM TUMBLE(TABLE events, DESCRIPTOR(^raw), INTERVAL '1' HOUR)", "raw is not; use ts"},
	{into + "SELECT ts, k, v FROM TUMBLE(TABLE events, DESCRIPTOR(ts), ^INTERVAL '1' MONTH)", "fixed length"},
	{into + "SELECT ts, k, v FROM TUMBLE(TABLE events, DESCRIPTOR(ts), ^INTERVAL '0.0005' SECOND)", "whole, positive number of milliseconds"},
	{into + "SELECT ts, k, v FROM ^HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '5' MINUTE, INTERVAL '1' MINUTE)", "whole multiple"},
	{into + "SELECT ts, k, v FROM ^HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '2' DAY)", "172800 windows"},
	{into + "(t) SELECT ^date_trunc('hour', ts) FROM events", "write FLOOR(t TO HOUR)"},
	{into + "(t) SELECT ^TUMBLE_END(ts, INTERVAL '2' HOUR) FROM events GROUP BY TUMBLE(ts, INTERVAL '1' HOUR)", "same arguments"},
	{into + "(n) SELECT ^ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY n) FROM counts", "needs a limit"},
	{into + "SELECT ^k.* FROM events", "no table or ROW column named k"},
	{"SET ^'table.local-timezone' = 'UTC'; " + copyAll, "did you mean table.local-time-zone?"},
	{"SET ^'pipeline.nmae' = 'x'; " + copyAll, "did you mean pipeline.name?"},
	{"SET ^'table.local-time-zone' = 'Mars/Olympus'; " + copyAll, "takes a zone"},
	{"SET ^'pgweir.allowed-lateness' = 'soon'; " + copyAll, "whole number and a unit"},
	{copyAll + "; SET ^'pgweir.emit' = 'on-update'; " + copyAll, "can't change between INSERTs"},
	{copyAll + " WHERE k = ^'${REGION}'", "REGION is not set"},
	{copyAll + " /*+ OPTIONS(^'scan.startup.mod' = 'timestamp') */", "did you mean scan.startup.mode?"},
	{copyAll + " /*+ OPTIONS(^'properties.sasl.kerberos.service.name' = 'k') */", "security option"},
	{copyAll + "; " + copyAll + " /*+ OPTIONS(^'scan.startup.mode' = 'latest-offset') */", "reads it once"},
	{"CREATE TABLE other (k STRING) WITH (^'connector' = 'kinesis')" + readOther, "'kinesis' is not supported"},
	{"CREATE TABLE other (k STRING) WITH (^'connector' = 'datagen')" + fillOther, "'datagen' is not supported"},
	{"CREATE TABLE ^other (k STRING) WITH (" + kafka + "'format' = 'json')" + readOther, "needs the option 'topic'"},
	{"CREATE TABLE other (k STRING, WATERMARK FOR ^k AS k) WITH (" + kafka + "'topic' = 't', 'format' = 'json')" + readOther, "needs a TIMESTAMP"},
	{"CREATE TABLE other (k STRING, ^K INT) WITH (" + jdbc + "'table-name' = 't')" + fillOther, "one column in Postgres"},
	{"CREATE TABLE other (k STRING) WITH ('connector' = 'jdbc', ^'url' = 'jdbc:mysql://db/app', 'table-name' = 't')" + fillOther, "Postgres only"},
	{copyAll + "; " + into + "/*+ OPTIONS(^'url' = 'jdbc:postgresql://db/second') */ SELECT ts, k, v FROM events", "one database"},
	{"CREATE TABLE ^plain (k STRING)", "declared twice"},
	{"CREATE VIEW loop AS ^SELECT * FROM loop; " + into + "SELECT * FROM loop", "does a view use itself?"},
	{"DROP TABLE IF EXISTS plain;^", "no INSERT INTO"},
}

func TestRefusals(t *testing.T) {
	for _, refusal := range refusals {
		t.Run(refusal.message, func(t *testing.T) {
			_, err := compileWith(plan.Options{}, tables, strings.Replace(refusal.sql, "^", "", 1))
			var fault *syntax.Error
			require.ErrorAs(t, err, &fault)
			require.Contains(t, fault.Message, refusal.message)
			require.Equal(t, [2]int{1, strings.Index(refusal.sql, "^") + 1}, [2]int{fault.Line, fault.Column}, err)
		})
	}
}

func TestPlansThatMultiplyAreRefused(t *testing.T) {
	for _, view := range []string{
		"SELECT v FROM v%[2]d UNION ALL SELECT v FROM v%[2]d",
		"SELECT v + v AS v FROM v%[2]d",
		"SELECT ROW(v, v) AS v FROM v%[2]d",
	} {
		var sql strings.Builder
		sql.WriteString("CREATE VIEW v0 AS SELECT v FROM events;")
		for i := 1; i <= 60; i++ {
			fmt.Fprintf(&sql, "CREATE VIEW v%[1]d AS "+view+";", i, i-1)
		}
		_, err := compileWith(plan.Options{}, tables, sql.String()+into+"(n) SELECT v FROM v60")
		require.ErrorContains(t, err, "the job is too large", view)
	}
}

func TestHugeConstantsAreRefused(t *testing.T) {
	_, err := compileWith(plan.Options{}, tables, copyAll+" WHERE k IN (''"+strings.Repeat(", REPEAT('x', 900000)", 1000)+")")
	require.ErrorContains(t, err, "the job is too large")
}

func TestLongListsAreWithinTheLimits(t *testing.T) {
	compile(t, copyAll+" WHERE v IN (0"+strings.Repeat(", 7", 20_000)+") OR v = 1"+strings.Repeat(" OR v = 2", 500))
}
