package sql_test

import (
	"crypto/rand"
	"testing"
)

// These jobs take rows back by their weights: each key's latest row, or an outer join.
const (
	latestRows = "(SELECT k, v FROM events QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) = 1)"
	refusals   = "SELECT copies FROM pgweir.refused_rows"
)

func TestRowThatCannotBeComputedIsRefusedUntilItIsTakenBack(t *testing.T) {
	f := newFixture(t, eventColumns, table("shares", "share INT")+"INSERT INTO shares SELECT 100 / v FROM "+latestRows)
	f.run(event("a", 0, 0), event("b", 0, 0), event("c", 4, 0))
	f.Expect("TABLE shares", "25")
	f.Expect("SELECT sum(copies), bool_and(reason LIKE '%zero%') FROM pgweir.refused_rows", "2|t")
	f.run(event("a", 2, 1), event("c", 0, 1))
	f.Expect("TABLE shares", "50")
	f.run(event("b", 2, 2), event("c", 1, 2))
	f.Expect("TABLE shares", "50", "50", "100")
	f.Expect(setAside)
}

func TestRowsOfTextAreIndexedWhateverTheirLength(t *testing.T) {
	f := newFixture(t, eventColumns, table("texts", "k STRING, v STRING")+"INSERT INTO texts SELECT LOWER(k), CAST(NULLIF(v, 0) AS STRING) FROM "+latestRows)
	long := ""
	for len(long) < 20_000 {
		long += rand.Text()
	}
	f.run(event(long+"a", 1, 0), event(long+"b", 1, 0), event("short", 0, 0))
	f.run(event(long+"a", 2, 1), event("short", 3, 1))
	f.Expect("SELECT right(k, 1), v FROM texts", "a|2", "b|1", "t|3")
	f.Expect("SELECT count(*) FROM pg_indexes WHERE tablename = 'texts'", "1")
	f.Expect(setAside)
}

func TestWeightedRowsWaitForTheirParent(t *testing.T) {
	for name, c := range map[string]struct{ declared, key, query string }{
		"without a key":    {"k STRING, v INT", "", latestRows},
		"by key":           {keyAndValue, "PRIMARY KEY", latestRows},
		"through a ledger": {keyAndValue, "PRIMARY KEY", "(SELECT LOWER(k), v FROM " + latestRows + ")"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, eventColumns, table("latest", c.declared)+"INSERT INTO latest SELECT * FROM "+c.query)
			f.Query("CREATE TABLE known (v integer PRIMARY KEY); INSERT INTO known VALUES (1); CREATE TABLE latest (k text " + c.key + ", v integer REFERENCES known)")
			f.run(event("waits", 2, 0), event("mended", 2, 0), event("spoilt", 1, 0))
			f.run(event("mended", 1, 1), event("spoilt", 2, 1))
			f.Expect("TABLE latest", "mended|1")
			f.Expect(refusals, "1", "1")
			f.Query("INSERT INTO known VALUES (2)")
			f.RunToEnd()
			f.Expect("TABLE latest", "waits|2", "mended|1", "spoilt|2")
			f.Expect(setAside)
		})
	}
}

func TestWeightedRowThatCannotBeDeletedGoesWhenItCan(t *testing.T) {
	for name, c := range map[string]struct{ declared, k string }{
		"without a key":    {"k STRING, v INT", "k"},
		"by key":           {keyAndValue, "k"},
		"through a ledger": {keyAndValue, "LOWER(k)"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, eventColumns, table("latest", c.declared)+"INSERT INTO latest SELECT "+c.k+", v FROM "+latestRows+" WHERE v > 0")
			f.Query("CREATE TABLE latest (k text PRIMARY KEY, v integer); CREATE TABLE notes (k text REFERENCES latest)")
			f.run(event("goes", 1, 0), event("returns", 1, 0))
			f.Query("INSERT INTO notes VALUES ('goes'), ('returns')")
			f.run(event("goes", 0, 1), event("returns", 0, 1))
			f.Expect("TABLE latest", "goes|1", "returns|1")
			f.Expect("SELECT count(*) FROM pgweir.refused_rows WHERE reason LIKE '%can''t be deleted%'", "2")
			f.run(event("returns", 1, 2))
			f.Query("DELETE FROM notes")
			f.RunToEnd()
			f.Expect("TABLE latest", "returns|1")
			f.Expect(setAside)
			f.run(event("returns", 0, 3))
			f.Expect("TABLE latest")
		})
	}
}

func TestWeightedRowsCompeteForAKey(t *testing.T) {
	f := newFixture(t, eventColumns, table("values_in_use", "v INT, PRIMARY KEY (v) NOT ENFORCED")+"INSERT INTO values_in_use SELECT v FROM "+latestRows)
	f.run(event("a", 1, 0), event("b", 1, 0))
	f.run(event("a", 2, 1))
	f.Expect("TABLE values_in_use", "1", "2")
	f.run(event("b", 2, 2))
	f.Expect("TABLE values_in_use", "2")
}

func TestWeightedRowIsTakenBackAsATriggerStoredIt(t *testing.T) {
	f := newFixture(t, eventColumns, table("latest", "v INT")+"INSERT INTO latest SELECT v FROM "+latestRows)
	f.Query(`CREATE TABLE latest (v integer);
		CREATE FUNCTION tenfold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.v := NEW.v * 10; RETURN NEW; END';
		CREATE TRIGGER tenfold BEFORE INSERT ON latest FOR EACH ROW EXECUTE FUNCTION tenfold()`)
	f.run(event("a", 1, 0), event("b", 1, 0), event("c", 10, 0))
	f.run(event("a", 2, 1), event("c", 3, 1))
	f.Expect("TABLE latest", "10", "20", "30")
	f.run(event("b", 2, 2))
	f.Expect("TABLE latest", "20", "20", "30")
}

func TestWeightedRowIsTakenBackAfterItsLookupHasChanged(t *testing.T) {
	f := newFixture(t, eventColumns, table("names", "id INT, name STRING")+table("latest", "k STRING, name STRING")+
		"INSERT INTO latest SELECT k, name FROM "+latestRows+" AS l JOIN names FOR SYSTEM_TIME AS OF PROCTIME() AS n ON n.id = l.v")
	f.Query("CREATE TABLE names (id integer, name text); INSERT INTO names VALUES (1, 'one'), (2, 'two')")
	f.run(event("a", 1, 0), event("b", 1, 0))
	f.Query("UPDATE names SET name = upper(name)")
	f.run(event("a", 2, 1))
	f.Expect("TABLE latest", "a|TWO", "b|one")
}

func TestRefusedPlainRowDoesNotCountItsRecordTwice(t *testing.T) {
	f := newFixture(t, eventColumns, table("mixed", "k STRING, v BIGINT")+"INSERT INTO mixed SELECT k, v FROM events UNION ALL SELECT 'count', COUNT(*) FROM events")
	f.Query("CREATE TABLE known (k text PRIMARY KEY); INSERT INTO known VALUES ('count'); CREATE TABLE mixed (k text REFERENCES known, v bigint)")
	f.run(event("a", 7, 0), event("a", 7, 0))
	f.Expect(refusals, "2")
	f.Query("INSERT INTO known VALUES ('a')")
	f.RunToEnd()
	f.Expect("TABLE mixed", "a|7", "a|7", "count|2")
	f.Expect(setAside)
}

func TestScalarSubqueryWithSeveralRowsRefusesItsRow(t *testing.T) {
	f := newFixture(t, eventColumns, table("owners", "v INT, k STRING")+
		"INSERT INTO owners SELECT v, (SELECT k FROM "+latestRows+" AS l WHERE l.v = wanted.v) FROM (VALUES (1), (2)) AS wanted (v)")
	f.run(event("a", 1, 0), event("b", 1, 0))
	f.Expect("SELECT v, k IS NULL FROM owners", "2|t")
	f.Expect("SELECT reason LIKE '%more than one row%' FROM pgweir.refused_rows", "t")
	f.run(event("b", 2, 1))
	f.Expect("TABLE owners", "1|a", "2|b")
	f.Expect(setAside)
}
