package sql_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

const (
	setAside    = "SELECT reason FROM pgweir.dead_letters UNION ALL SELECT reason FROM pgweir.refused_rows"
	keyAndValue = "k STRING PRIMARY KEY NOT ENFORCED, v INT"
)

// newMirror is newFixture with a table of changes, whose columns are k, v and other.
func newMirror(t *testing.T, sql string) fixture {
	t.Helper()
	t.Parallel()
	topic := testenv.Topic(t, 1)
	changes := fmt.Sprintf(`CREATE TABLE events (k STRING, v INT, other STRING) WITH ('connector' = 'kafka', 'topic' = '%s',
		'format' = 'debezium-json', 'scan.startup.mode' = 'earliest-offset', 'properties.bootstrap.servers' = 'localhost:9092');`, topic)
	return fixture{harness.NewJob(t, changes+sql), t, topic}
}

func row(k string, v int, other string) string {
	return fmt.Sprintf(`{"k":%q,"v":%d,"other":%q}`, k, v, other)
}
func created(row string) string { return `{"op":"c","after":` + row + `}` }
func deleted(row string) string { return `{"op":"d","before":` + row + `}` }
func updated(before, after string) string {
	return `{"op":"u","before":` + before + `,"after":` + after + `}`
}

func TestParentsAreWrittenFirst(t *testing.T) {
	f := newFixture(t, eventColumns, table("users", "k STRING PRIMARY KEY NOT ENFORCED, n BIGINT")+table("clicks", "k STRING, v INT")+
		"INSERT INTO users SELECT k, COUNT(*) FROM events GROUP BY k; INSERT INTO clicks SELECT k, v FROM events")
	f.Query("CREATE TABLE users (k text PRIMARY KEY, n bigint); CREATE TABLE clicks (k text REFERENCES users, v integer)")
	f.run(event("a", 1, 0), event("b", 2, 1))
	f.Expect("TABLE clicks", "a|1", "b|2")
	f.Expect("SELECT is_called FROM pgweir.dead_letters_id_seq", "f")
}

func TestParentsAreDeletedLast(t *testing.T) {
	for _, action := range []string{"NO ACTION", "CASCADE"} {
		t.Run(action, func(t *testing.T) {
			f := newMirror(t, table("accounts", keyAndValue)+table("orders", "k STRING PRIMARY KEY NOT ENFORCED, other STRING")+`
				INSERT INTO accounts SELECT k, v FROM events WHERE other = ''; INSERT INTO orders SELECT k, other FROM events WHERE other <> ''`)
			f.Query(`CREATE TABLE accounts (k text PRIMARY KEY, v integer CHECK (v > 0));
				CREATE TABLE orders (k text PRIMARY KEY, other text REFERENCES accounts ON DELETE ` + action + `, note text)`)
			f.run(created(row("a", 1, "")), created(row("b", 1, "")), created(row("o", 1, "a")))
			f.Query("UPDATE orders SET note = 'mine'")
			// The refused row has b's update written apart from the rest.
			f.run(updated(row("o", 1, "a"), row("o", 1, "b")), deleted(row("a", 1, "")), created(row("bad", 0, "")), updated(row("b", 1, ""), row("b", 2, "")))
			f.Expect("TABLE accounts", "b|2")
			f.Expect("TABLE orders", "o|b|mine")
			f.Expect(deadLetters, created(row("bad", 0, "")))
		})
	}
}

func TestRowsThatReferToEachOther(t *testing.T) {
	const columns = "k STRING PRIMARY KEY NOT ENFORCED, other STRING"
	f := newMirror(t, table("teams", columns)+table("people", columns)+table("nodes", columns)+`
		INSERT INTO teams SELECT k, other FROM events WHERE v = 1; INSERT INTO people SELECT k, other FROM events WHERE v = 2;
		INSERT INTO nodes SELECT k, other FROM events WHERE v = 3`)
	f.Query(`CREATE TABLE teams (k text PRIMARY KEY, other text); CREATE TABLE people (k text PRIMARY KEY, other text REFERENCES teams);
		ALTER TABLE teams ADD FOREIGN KEY (other) REFERENCES people DEFERRABLE INITIALLY DEFERRED;
		CREATE TABLE nodes (k text PRIMARY KEY, other text REFERENCES nodes)`)
	orphans := []string{created(row("stray", 2, "nowhere")), created(row("led", 1, "stray")), created(row("lost", 3, "nowhere"))}
	f.send(created(row("red", 1, "ann")), created(row("leaf", 3, "twig")))
	f.send(orphans...)
	f.run(created(row("ann", 2, "red")), created(row("twig", 3, "root")), created(row("root", 3, "root")))
	f.Expect("TABLE teams", "red|ann")
	f.Expect("TABLE people", "ann|red")
	f.Expect("SELECT k FROM nodes", "leaf", "twig", "root")
	f.Expect(deadLetters, orphans...)
}

func TestRanksSwapUnderAFurtherConstraint(t *testing.T) {
	for name, constraint := range map[string]string{
		"unique":     "UNIQUE (t, place)",
		"deferrable": "UNIQUE (t, place) DEFERRABLE",
		"exclusion":  "EXCLUDE (t WITH =, place WITH =)",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, eventColumns, table("top", "t TIMESTAMP(3), k STRING, place BIGINT, PRIMARY KEY (t, k) NOT ENFORCED")+`
				INSERT INTO top SELECT window_start, k, place FROM (
					SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC) AS place
					FROM (SELECT window_start, window_end, k, SUM(v) AS total`+tumbling+`GROUP BY window_start, window_end, k)) WHERE place <= 3`)
			f.Query("CREATE TABLE top (id integer GENERATED ALWAYS AS IDENTITY, t timestamp, k text, place bigint, PRIMARY KEY (t, k), " + constraint + ")")
			f.run(event("a", 30, 0), event("b", 20, 1), event("c", 10, 2))
			ids := f.Query("SELECT k, id FROM top")
			f.run(event("c", 90, 3))
			f.Expect("SELECT k, place FROM top", "c|1", "a|2", "b|3")
			f.Expect("SELECT k, id FROM top", ids...)
			f.run(event("d", 50, 4))
			f.Expect("SELECT k, place FROM top", "c|1", "d|2", "a|3")
			f.Expect(setAside)
		})
	}
}

func TestCopiedRowsSwapBesideARealConflict(t *testing.T) {
	f := newFixture(t, eventColumns, table("seats", keyAndValue)+"INSERT INTO seats SELECT k, v FROM events")
	f.Query("CREATE TABLE seats (k text PRIMARY KEY, v integer UNIQUE)")
	f.run(event("a", 1, 0), event("b", 2, 0), event("c", 3, 0), event("d", 4, 0))
	f.run(event("a", 2, 0), event("c", 4, 0), event("b", 1, 0))
	f.Expect("TABLE seats", "a|2", "b|1", "c|3", "d|4")
	f.Expect(deadLetters, event("c", 4, 0))
}

func TestGroupsCompeteForAKeyThatPostgresTakesForEqual(t *testing.T) {
	const uuid = "00000000-0000-0000-0000-00000000000"
	for name, c := range map[string]struct{ declared, stored, one, other string }{
		"uuid":      {"STRING", "uuid", uuid + "a", uuid + "A"},
		"citext":    {"STRING", "citext", "ann", "Ann"},
		"char":      {"STRING", "char(3)", "a", "a "},
		"collation": {"STRING", "text COLLATE caseless", "ann", "Ann"},
		"numeric":   {"DECIMAL(6, 3)", "numeric(5, 1)", "1.01", "1.02"},
		"timestamp": {"TIMESTAMP(3)", "timestamp(0)", "2024-05-01 12:00:00.1", "2024-05-01 12:00:00.2"},
	} {
		t.Run(name, func(t *testing.T) {
			const totals = "INSERT INTO %s SELECT CAST(k AS %s), SUM(v) FROM events WHERE MOD(v, 2) = %d GROUP BY CAST(k AS %[2]s) HAVING SUM(v) < 100;"
			columns := "k " + c.declared + " PRIMARY KEY NOT ENFORCED, total INT"
			f := newFixture(t, eventColumns, table("even", columns)+table("odd", columns)+
				fmt.Sprintf(totals, "even", c.declared, 0)+fmt.Sprintf(totals, "odd", c.declared, 1))
			f.Query(`CREATE EXTENSION citext; CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
				CREATE TABLE even (k ` + c.stored + ` PRIMARY KEY, total integer); CREATE TABLE odd (LIKE even INCLUDING ALL)`)
			// The two tables get the two spellings in opposite orders.
			f.run(event(c.one, 10, 0), event(c.other, 21, 0))
			f.run(event(c.other, 20, 0), event(c.one, 11, 0))
			winner := f.Value("SELECT k, total FROM even")
			require.Equal(t, winner, f.Value("SELECT k, total - 1 FROM odd"))
			f.Expect("SELECT insert_name FROM pgweir.refused_rows", "even", "odd")

			won, left := c.one, "20"
			if f.Value("SELECT total FROM even") == "20" {
				won, left = c.other, "10"
			}
			f.run(event(won, 100, 0))
			f.Expect("SELECT total FROM even", left)
			f.Expect("SELECT insert_name FROM pgweir.refused_rows", "odd")
		})
	}
}

func TestLooseKeyGetsALedgerInAJobThatHadNone(t *testing.T) {
	const uuid = "00000000-0000-0000-0000-00000000000"
	f := newFixture(t, eventColumns, table("totals", keyAndValue)+"INSERT INTO totals SELECT k, SUM(v) FROM events GROUP BY k HAVING SUM(v) < 100")
	f.Query("CREATE TABLE totals (k uuid PRIMARY KEY, v integer)")
	f.run(event(uuid+"a", 1, 0), event(uuid+"A", 1, 0), event(uuid+"b", 2, 0), event("no uuid", 3, 0))
	f.Query("DROP TABLE IF EXISTS pgweir.job_r1_written; DELETE FROM pgweir.refused_rows")
	f.run(event(uuid+"b", 100, 0))
	f.Expect("TABLE totals", uuid+"a|1")
	f.Expect("SELECT count(*) FROM pgweir.refused_rows", "2")
}

func TestMirrorFollowsAKeyToAnotherSpelling(t *testing.T) {
	f := newMirror(t, table("names", keyAndValue)+"INSERT INTO names SELECT k, v FROM events")
	f.Query("CREATE EXTENSION citext; CREATE TABLE names (k citext PRIMARY KEY, v integer)")
	f.run(created(row("Ann", 1, "")), deleted(row("Ann", 1, "")), created(row("bob", 1, "")), updated(row("bob", 1, ""), row("Bob", 2, "")))
	f.Expect("TABLE names", "Bob|2")
}

func TestCorrectionFindsARowThatATriggerChanged(t *testing.T) {
	f := newFixture(t, eventColumns, table("totals", "k STRING, total BIGINT")+
		"INSERT INTO totals SELECT k, SUM(v)"+tumbling+"GROUP BY window_start, window_end, k")
	f.Query(`CREATE TABLE totals (k text, total bigint CHECK (total > 0));
		CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF NEW.k = 'dropped' THEN RETURN NULL; END IF; NEW.k := upper(NEW.k); RETURN NEW; END $$;
		CREATE TRIGGER shout BEFORE INSERT ON totals FOR EACH ROW EXECUTE FUNCTION shout()`)
	f.run(event("a", 1, 0), event("dropped", 1, 0), event("bad", -1, 0), event("b", 2, 0))
	f.run(event("a", 10, 1), event("dropped", 1, 1), event("b", 10, 1))
	f.Expect("TABLE totals", "A|11", "B|12")
	f.Expect("SELECT key FROM pgweir.refused_rows", `k="bad"`)
}

func TestPublishedResultTables(t *testing.T) {
	const query = " SELECT k, SUM(v)" + tumbling + "GROUP BY window_start, window_end, k;"
	f := newFixture(t, eventColumns, table("made", "k STRING, total BIGINT")+table("older", "k STRING, total BIGINT")+table("own", "k STRING, total BIGINT")+
		"INSERT INTO made"+query+"INSERT INTO older"+query+"INSERT INTO own"+query)
	f.Query("CREATE TABLE own (k text, total bigint)")
	f.run(event("a", 1, 0))
	f.Query("ALTER TABLE older REPLICA IDENTITY DEFAULT; CREATE PUBLICATION results FOR TABLE made, older, own")
	const remedy = `ALTER TABLE "public"."own" REPLICA IDENTITY FULL;`
	f.Start("--until-end").Exits(1, remedy)
	f.Query(remedy)
	f.run(event("a", 2, 1))
	f.Expect("TABLE made UNION ALL TABLE older UNION ALL TABLE own", "a|3", "a|3", "a|3")
}

func TestReasonsQuoteValuesAndNotNames(t *testing.T) {
	f := newFixture(t, "id STRING, code STRING, v INT", table("things", "id STRING, code STRING, v INT")+"INSERT INTO things SELECT * FROM events")
	f.Query(`CREATE TABLE things (id uuid, code varchar(3), v integer NOT NULL CONSTRAINT positive CHECK (v > 0));
		CREATE FUNCTION judge() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF NEW.v = 13 THEN RAISE 'secret % is "unlucky"', NEW.v; END IF; RETURN NEW; END $$;
		CREATE TRIGGER judge BEFORE INSERT ON things FOR EACH ROW EXECUTE FUNCTION judge()`)
	f.run(`{"id":"se\"cret","v":1}`, `{"code":"secret","v":1}`, `{"v":-7}`, `{}`, `{"v":13}`)
	f.Expect(`SELECT regexp_replace(reason, '"([^"\\]|\\.)*"', '_', 'g') FROM pgweir.dead_letters`,
		"column id of table things can't hold a value that is invalid for its type: _",
		"column code of table things can't hold a value that is too long: _",
		"the row for table things violates check constraint positive",
		"column v of table things is NOT NULL, and the row has no value for it",
		"a trigger of table things refused the row: _")
}
