package sql_test

import (
	"fmt"
	"strings"
	"testing"

	"pgweir/e2e/harness"
)

func TestNotNullInASourceMakesADeadLetter(t *testing.T) {
	f := newFixture(t, "amt INT NOT NULL, who ROW<id INT NOT NULL, unread INT NOT NULL>, unread INT NOT NULL",
		table("totals", "n BIGINT, amt BIGINT, id INT")+"INSERT INTO totals SELECT COUNT(*), SUM(amt), MAX(who.id) FROM events")
	f.run(`{"amt":1,"who":{"id":7}}`, `{"amt":2}`, `{"amount":4}`, `{"amt":8,"who":{}}`)
	f.Expect("TABLE totals", "2|3|7")
	f.Expect("SELECT reason FROM pgweir.dead_letters",
		"field amt is missing or NULL, but is declared NOT NULL", "field who.id is missing or NULL, but is declared NOT NULL")
}

func TestNotNullInASink(t *testing.T) {
	sql := table("copied", "k STRING, v INT NOT NULL") + table("totals", "k STRING, total BIGINT NOT NULL") +
		"INSERT INTO copied SELECT k, v FROM events; INSERT INTO totals SELECT k, SUM(v) FROM events GROUP BY k"
	for enforcer, setAside := range map[string]string{"ERROR": "1", "DROP": "0"} {
		t.Run(enforcer, func(t *testing.T) {
			f := newFixture(t, "k STRING, v INT", "SET 'table.exec.sink.not-null-enforcer' = '"+enforcer+"';"+sql)
			f.run(`{"k":"a","v":1}`, `{"k":"b"}`)
			f.Expect("TABLE copied", "a|1")
			f.Expect("TABLE totals", "a|1")
			f.Expect("SELECT count(*) FROM pgweir.dead_letters WHERE reason LIKE 'column v of copied is declared NOT NULL%'", setAside)
			f.Expect("SELECT count(*) FROM pgweir.refused_rows", setAside)
			f.run(`{"k":"b","v":2}`)
			f.Expect("TABLE totals", "a|1", "b|2")
		})
	}
}

func TestNotNullLetsADeleteByKeyThrough(t *testing.T) {
	const columns = "id INT PRIMARY KEY NOT ENFORCED, name STRING NOT NULL"
	for name, source := range map[string]string{"in both": columns, "in the sink": "id INT PRIMARY KEY NOT ENFORCED, name STRING"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, source, table("mirror", columns)+"INSERT INTO mirror SELECT * FROM events /*+ OPTIONS('format' = 'debezium-json') */")
			f.run(`{"op":"c","after":{"id":1,"name":"a"}}`, `{"op":"c","after":{"id":2,"name":"b"}}`, `{"op":"d","before":{"id":1}}`, `{"op":"c","after":{"id":3}}`)
			f.Expect("TABLE mirror", "2|b")
			f.Expect(deadLetters, `{"op":"c","after":{"id":3}}`)
		})
	}
}

func TestTimestampTextIsReadIntoAnEpochColumn(t *testing.T) {
	f := newFixture(t, "ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts",
		table("copied", "ms BIGINT, ts TIMESTAMP(3)")+"INSERT INTO copied SELECT * FROM events")
	f.run(`{"ms":"2024-05-01 12:00:00.5"}`, `{"ms":1714564801000}`)
	f.Expect("TABLE copied", "1714564800500|2024-05-01 12:00:00.5", "1714564801000|2024-05-01 12:00:01")
}

func TestNullEventTimeNamesTheTextAndThePattern(t *testing.T) {
	f := newFixture(t, "raw STRING, ts AS TO_TIMESTAMP(raw, 'dd.MM.yyyy'), WATERMARK FOR ts AS ts",
		table("copied", "ts TIMESTAMP(3)")+"INSERT INTO copied SELECT ts FROM events")
	f.run(`{"raw":"May 1"}`)
	f.Expect("SELECT reason FROM pgweir.dead_letters",
		`the event time is NULL: the text "May 1" does not fit the pattern 'dd.MM.yyyy' of TO_TIMESTAMP (from raw)`)
}

func TestOverrideLeavesALookupInAnotherDatabase(t *testing.T) {
	shop := harness.NewDB(t)
	shop.Query("CREATE TABLE names AS SELECT 1 AS id, 'from the shop' AS name")
	f := newFixture(t, "id INT", table("copied", "name STRING")+
		"CREATE TABLE names (id INT, name STRING) WITH ('connector' = 'jdbc', 'table-name' = 'names', 'url' = '"+shop.URL+"');"+
		"INSERT INTO copied SELECT name FROM events JOIN names FOR SYSTEM_TIME AS OF PROCTIME() ON names.id = events.id")
	f.Query("CREATE TABLE names AS SELECT 1 AS id, 'beside the results' AS name")
	f.run(`{"id":1}`)
	f.Expect("TABLE copied", "from the shop")
}

// repeated joins n copies of a format, which is given each copy's number.
func repeated(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func TestCheckKnowsTheLimitsOfPostgres(t *testing.T) {
	lastValues := func(n int) string {
		return table("wide", repeated(n, "c%d INT")) + "INSERT INTO wide SELECT " + repeated(n, "LAST_VALUE(v + %d)") + " FROM events"
	}
	copied := func(n int) string {
		return table("wide", repeated(n, "c%d SMALLINT")) + "INSERT INTO wide SELECT " + repeated(n, "v + %d") + " FROM events"
	}
	keyed := func(n int, aggregate string) string {
		return table("wide", repeated(n, "c%d BIGINT")+", PRIMARY KEY ("+repeated(n, "c%d")+") NOT ENFORCED") +
			"INSERT INTO wide SELECT " + repeated(n, aggregate+" + %d") + " FROM events"
	}
	for name, c := range map[string]struct{ fits, tooLarge, limit string }{
		"state columns":  {lastValues(1), lastValues(410), "Postgres allows 1600"},
		"a state row":    {lastValues(253), lastValues(254), "a page of Postgres holds 8160"},
		"result columns": {copied(1600), copied(1601), "Postgres allows 1600"},
		"a key":          {keyed(32, "v"), keyed(33, "v"), "Postgres allows 32"},
		"a ledger's key": {keyed(31, "SUM(v)"), keyed(32, "SUM(v)"), "Postgres allows 32"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "v INT", c.fits)
			f.run(`{"v":1}`)
			f.Expect("SELECT count(*) FROM wide", "1")
			f.Write(source("events", "v INT", f.topic) + c.tooLarge)
			f.Command("check", f.Path).Exits(1, c.limit)
		})
	}
}
