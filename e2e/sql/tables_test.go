package sql_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestExistingTableWithAssignableTypes(t *testing.T) {
	const columns = `id STRING, mood STRING, doc STRING, tags ARRAY<STRING>, sizes ARRAY<INT>, who ROW<name STRING>,
		code STRING, n BIGINT, price DOUBLE, exact DECIMAL(6, 3), at_time TIMESTAMP_LTZ(3), wall TIMESTAMP(3), address STRING`
	f := newFixture(t, columns, table("things", columns+", PRIMARY KEY (id) NOT ENFORCED")+`
		SET 'table.local-time-zone' = 'Europe/Berlin';
		INSERT INTO things SELECT * FROM events`)
	f.Query(`CREATE TYPE mood AS ENUM ('glad', 'sad'); CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
		CREATE TABLE things (serial serial, added date NOT NULL DEFAULT '2000-01-01', wall timestamptz, at_time timestamptz,
		id uuid PRIMARY KEY, mood mood, doc json, tags text[], sizes bigint[], who jsonb, code varchar(3), n positive,
		price numeric(5, 2), exact real, address inet, twice integer GENERATED ALWAYS AS (n * 2) STORED)`)
	const id = `{"id":"00000000-0000-0000-0000-00000000000`
	bad := []string{`{"id":"no uuid"}`, id + `2","mood":"cross"}`, id + `3","doc":"{"}`, id + `4","code":"long"}`,
		id + `5","n":3000000000}`, id + `6","n":0}`, id + `7","price":1000}`, `{"n":1}`}
	f.send(id + `1","n":1}`)
	f.send(bad...)
	f.run(id + `1","mood":"glad","doc":{"a":[1]},"tags":["x,\"y\\",null,"NULL"],"sizes":[1,2],"who":{"name":"z"},"code":"abc","n":7,
		"price":1.256,"exact":0.5,"at_time":"2024-05-01 12:00:00Z","wall":"2024-05-01 12:00:00","address":"10.0.0.1"}`)
	f.Expect(`SELECT serial > 0, added, mood, doc, tags[1], tags[2] IS NULL, tags[3] IS NULL, sizes, who, code, n, twice, price, exact,
		at_time AT TIME ZONE 'UTC', wall AT TIME ZONE 'UTC', address FROM things`,
		`t|2000-01-01|glad|{"a":[1]}|x,"y\|t|f|{1,2}|{"name": "z"}|abc|7|14|1.26|0.5|2024-05-01 12:00:00|2024-05-01 10:00:00|10.0.0.1`)
	f.Expect("SELECT convert_from(payload, 'UTF8') FROM pgweir.dead_letters", bad...)
}

// Where a column rounds or has no equality, a correction must still find the row that was written.
func TestCorrectionsInAssignableColumns(t *testing.T) {
	const query = ` SELECT window_start, k, AVG(CAST(v AS DOUBLE)), JSON_OBJECT('n' VALUE COUNT(*)), ARRAY[MAX(v)]` + tumbling + `GROUP BY window_start, window_end, k;`
	const columns = "t TIMESTAMP(3), k STRING, mean DOUBLE, doc STRING, highest ARRAY<INT>"
	f := newFixture(t, eventColumns, table("keyless", columns)+table("keyed", columns+", PRIMARY KEY (t, k) NOT ENFORCED")+
		table("anonymous", "mean DOUBLE, doc STRING")+`INSERT INTO keyless`+query+`INSERT INTO keyed`+query+`
		INSERT INTO anonymous SELECT AVG(CAST(v AS DOUBLE)), JSON_OBJECT('n' VALUE COUNT(*))`+tumbling+`GROUP BY window_start, window_end, k`)
	f.Query(`CREATE TABLE keyless (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, t timestamptz(0), k char(3), mean numeric(4, 1), doc json, highest integer[]);
		CREATE TABLE keyed (t timestamptz(0), k char(3), mean numeric(4, 1), doc json, highest integer[], UNIQUE (k, t));
		CREATE TABLE anonymous (mean numeric(4, 1), doc json)`)
	f.run(event("a", 1, 0), event("a", 1, 1), event("a", 2, 2))
	f.run(event("a", 6, 3))
	f.Expect("SELECT k, mean, doc, highest FROM keyless", `a  |2.5|{"n":4}|{6}`)
	f.Expect("SELECT k, mean, doc, highest FROM keyed", `a  |2.5|{"n":4}|{6}`)
	f.Expect("TABLE anonymous", `2.5|{"n":4}`)
}

func TestMismatchIsRefusedWithItsRemedy(t *testing.T) {
	remedy := regexp.MustCompile(`ALTER TABLE [^;\n]+;`)
	for name, columns := range map[string]string{
		"missing column":    "t timestamp, k text, PRIMARY KEY (t, k)",
		"quoted column":     `t timestamp, k text, "N" bigint, PRIMARY KEY (t, k)`,
		"wrong type":        "t timestamp, k text, n boolean, PRIMARY KEY (t, k)",
		"wrong default":     "t timestamp, k text, n date DEFAULT '2000-01-01', PRIMARY KEY (t, k)",
		"wrong key type":    "t integer, k text, n bigint, PRIMARY KEY (t, k)",
		"no key":            "t timestamp, k text, n bigint",
		"other key":         "t timestamp PRIMARY KEY, k text, n bigint",
		"deferred key":      "t timestamp, k text, n bigint, PRIMARY KEY (t, k) DEFERRABLE",
		"unfilled column":   "t timestamp, k text, n bigint, extra text NOT NULL, PRIMARY KEY (t, k)",
		"unfilled key":      "id integer PRIMARY KEY, t timestamp, k text, n bigint",
		"generated column":  "t timestamp, k text, n bigint GENERATED ALWAYS AS (1) STORED, PRIMARY KEY (t, k)",
		"identity column":   "t timestamp, k text, n bigint GENERATED ALWAYS AS IDENTITY, PRIMARY KEY (t, k)",
		"all of it at once": "t bytea, extra text NOT NULL",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, eventColumns, table("counts", "t TIMESTAMP(3), k STRING, n BIGINT, PRIMARY KEY (t, k) NOT ENFORCED")+
				"INSERT INTO counts SELECT window_start, k, COUNT(*)"+tumbling+"GROUP BY window_start, k")
			f.Query("CREATE TABLE counts (" + columns + ")")
			f.send(event("a", 1, 0), event("a", 1, 1), event("b", 1, 2))
			statements := remedy.FindAllString(f.Start("--until-end").Exits(1).Log(), -1)
			require.NotEmpty(t, statements)
			f.Query(strings.Join(statements, "\n"))
			f.RunToEnd()
			f.Expect("SELECT k, n FROM counts", "a|2", "b|1")
		})
	}
}

func TestPartitionedTables(t *testing.T) {
	const query = " SELECT window_start, k, COUNT(*)" + tumbling + "GROUP BY window_start, window_end, k;"
	f := newFixture(t, eventColumns, table("keyed", "t TIMESTAMP(3), k STRING, n BIGINT, PRIMARY KEY (t, k) NOT ENFORCED")+
		table("keyless", "t TIMESTAMP(3), k STRING, n BIGINT")+table("anonymous", "k STRING, n BIGINT")+
		"INSERT INTO keyed"+query+"INSERT INTO keyless"+query+"INSERT INTO anonymous SELECT k, COUNT(*)"+tumbling+"GROUP BY window_start, window_end, k")
	for name, key := range map[string]string{"keyed": ", PRIMARY KEY (t, k)", "keyless": "", "anonymous": ""} {
		f.Query(strings.ReplaceAll(`CREATE TABLE @ (t timestamp, k text, n bigint`+key+`) PARTITION BY LIST (k);
			CREATE TABLE @_a PARTITION OF @ FOR VALUES IN ('a'); CREATE TABLE @_b PARTITION OF @ FOR VALUES IN ('b')`, "@", name))
	}
	// The first rows of two partitions have the same ctid.
	f.run(event("a", 1, 0), event("b", 1, 1), event("homeless", 1, 2))
	f.run(event("a", 1, 3))
	for _, name := range []string{"keyed", "keyless", "anonymous"} {
		f.Expect("SELECT k, n FROM "+name, "a|2", "b|1")
	}
	f.Expect("SELECT count(*) FROM pgweir.refused_rows", "3")
}

func TestOddCharactersInEveryName(t *testing.T) {
	// Below, ~ stands for a backtick and @ for the odd characters.
	const odd = `a"b'c $1 %s {{.}} \;--é`
	quoted := strings.ReplaceAll(odd, `"`, `""`)
	spell := strings.NewReplacer("~", "`", "@", odd, "#", strings.ReplaceAll(quoted, "'", "''")).Replace
	f := newFixture(t, spell("~k @~ STRING, ~select~ INT, ~t @~ TIMESTAMP(3), p AS PROCTIME(), WATERMARK FOR ~t @~ AS ~t @~"), spell(
		tableAs("~in @~", `"S #"."In #"`, "~k @~ STRING, ~user~ STRING")+
			tableAs("~keyed @~", `"S #"."Keyed #"`, "~k @~ STRING, ~end~ TIMESTAMP(3), ~n @~ BIGINT, PRIMARY KEY (~k @~, ~end~) NOT ENFORCED")+
			tableAs("~keyless @~", "order", "~user~ STRING, ~n @~ BIGINT")+`
		INSERT INTO ~keyed @~ SELECT ~k @~, window_end, COUNT(DISTINCT ~select~) AS ~c @~
		FROM SESSION(TABLE events PARTITION BY ~k @~, DESCRIPTOR(~t @~), INTERVAL '10' SECOND) GROUP BY ~k @~, window_start, window_end;
		INSERT INTO ~keyless @~ SELECT ~user~, SUM(~select~) AS ~window_start~
		FROM events e JOIN ~in @~ FOR SYSTEM_TIME AS OF p AS ~z @~ ON e.~k @~ = ~z @~.~k @~ GROUP BY ~user~, TUMBLE(~t @~, INTERVAL '1' HOUR)`))
	stored := strings.NewReplacer("@", quoted).Replace
	f.Query(stored(`CREATE SCHEMA "S @"; CREATE TABLE "S @"."In @" AS SELECT $$');$$ AS "k @", 'found' AS "user"`))
	name := strings.NewReplacer("@", strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(odd)).Replace
	for _, rest := range []string{`1,"t @":"2024-05-01 12:00:00"}`, `2,"t @":"2024-05-01 12:00:05"}`} {
		f.send(name(`{"k @":"');","select":` + rest))
		f.RunToEnd("--name", odd)
	}
	f.Expect(stored(`SELECT "k @", "end", "n @" FROM "S @"."Keyed @"`), "');|2024-05-01 12:00:15|2")
	f.Expect(`TABLE "order"`, "found|3")
	f.Command("reset", odd, "--truncate").Exits(0)
	f.Expect(`TABLE "order"`)
}

// Postgres refuses to upsert one row twice in a statement, and only it knows which keys are equal.
func TestKeysThatPostgresTakesForEqual(t *testing.T) {
	f := newFixture(t, "id STRING, ts TIMESTAMP(3), v INT",
		table("by_id", "id STRING PRIMARY KEY NOT ENFORCED, v INT")+table("by_day", "ts TIMESTAMP(3) PRIMARY KEY NOT ENFORCED, v INT")+
			"INSERT INTO by_id SELECT id, v FROM events; INSERT INTO by_day SELECT ts, v FROM events")
	f.Query("CREATE TABLE by_id (id uuid PRIMARY KEY, v integer); CREATE TABLE by_day (ts date PRIMARY KEY, v integer)")
	const id = `{"id":"00000000-0000-0000-0000-00000000000`
	f.run(id+`a","ts":"2024-05-01 01:00:00","v":1}`, id+`A","ts":"2024-05-01 23:00:00","v":2}`)
	f.Expect("SELECT v FROM by_id", "2")
	f.Expect("TABLE by_day", "2024-05-01|2")
	f.Expect("TABLE pgweir.dead_letters")
}

func TestConstraintsAndTriggersRefuseOnlyTheirRows(t *testing.T) {
	f := newFixture(t, eventColumns, table("copied", "k STRING, v INT")+"INSERT INTO copied SELECT k, v FROM events")
	f.Query(`CREATE TABLE known (k text PRIMARY KEY); INSERT INTO known VALUES ('a');
		CREATE TABLE copied (k text REFERENCES known DEFERRABLE INITIALLY DEFERRED, v integer UNIQUE);
		CREATE FUNCTION judge() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF NEW.v = 13 THEN RAISE 'unlucky'; END IF; RETURN NEW; END $$;
		CREATE TRIGGER judge BEFORE INSERT ON copied FOR EACH ROW EXECUTE FUNCTION judge()`)
	bad := []string{event("stranger", 2, 0), event("a", 13, 0), event("a", 1, 1)}
	f.send(event("a", 1, 0))
	f.send(bad...)
	f.run(event("a", 3, 0))
	f.Expect("TABLE copied", "a|1", "a|3")
	f.Expect(deadLetters, bad...)
}

func TestCorrectionLeavesOtherRowsAlone(t *testing.T) {
	f := newFixture(t, eventColumns, table("totals", "k STRING, total DOUBLE, note STRING")+
		"INSERT INTO totals (k, total) SELECT k, SUM(v) / 0e0"+tumbling+"GROUP BY window_start, window_end, k")
	f.Query("CREATE TABLE totals (k text, total double precision, note text); INSERT INTO totals VALUES ('a', 'NaN', NULL), ('a', 7, 'mine')")
	f.run(event("a", 0, 0), `{"v":0,"ts":"2024-05-01 12:00:00"}`)
	f.Expect("TABLE totals", "a|NaN|NULL", "a|NaN|NULL", "a|7|mine", "NULL|NaN|NULL")
	f.run(event("a", 1, 0), `{"v":-1,"ts":"2024-05-01 12:00:00"}`)
	f.Expect("TABLE totals", "a|NaN|NULL", "a|Infinity|NULL", "a|7|mine", "NULL|-Infinity|NULL")
}
