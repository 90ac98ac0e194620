package sql_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

const zoneRows = `CREATE TABLE zones (id integer, name text, size integer);
	INSERT INTO zones VALUES (1, 'north', 10), (2, 'south', 20), (3, 'east', 30), (3, 'far east', 1), (NULL, 'nowhere', 0)`

var zones = table("zones", "id INT, name STRING, size INT")

func TestLookupJoinsOfRows(t *testing.T) {
	const join = " JOIN zones FOR SYSTEM_TIME AS OF e.proc AS z ON z.id = e.v"
	f := newFixture(t, eventColumns, zones+table("joined", "form STRING, k STRING, name STRING")+`
		INSERT INTO joined SELECT 'inner', k, name FROM events e`+join+`;
		INSERT INTO joined SELECT 'left', k, name FROM events e LEFT`+join+`;
		INSERT INTO joined SELECT 'on', k, name FROM events e LEFT`+join+` AND z.size > e.v * 5 AND e.k <> 'a';
		INSERT INTO joined SELECT 'where', k, name FROM events e LEFT`+join+` WHERE z.name IS NULL;
		INSERT INTO joined SELECT 'twice', k, z.name || '>' || y.name FROM events e`+join+`
		JOIN zones FOR SYSTEM_TIME AS OF e.proc AS y ON y.size = z.size + 10 AND y.name = 'south'`)
	f.Query(zoneRows)
	f.run(event("a", 1, 0), event("c", 3, 1), event("x", 9, 2), `{"k":"n","ts":"2024-05-01 12:00:03"}`)
	const rows = "SELECT k, name FROM joined WHERE form = "
	f.Expect(rows+"'inner'", "a|north", "c|east", "c|far east")
	f.Expect(rows+"'left'", "a|north", "c|east", "c|far east", "x|NULL", "n|NULL")
	f.Expect(rows+"'on'", "a|NULL", "c|east", "x|NULL", "n|NULL")
	f.Expect(rows+"'where'", "x|NULL", "n|NULL")
	f.Expect(rows+"'twice'", "a|north>south")
}

func TestLookupJoinsAroundGroupBy(t *testing.T) {
	f := newFixture(t, eventColumns, zones+table("early", "name STRING, n BIGINT")+table("later", "name STRING, n BIGINT")+`
		CREATE VIEW named AS SELECT ts, name FROM events LEFT JOIN zones FOR SYSTEM_TIME AS OF proc ON id = v;
		INSERT INTO early SELECT name, COUNT(*) FROM named GROUP BY name, TUMBLE(ts, INTERVAL '10' SECOND);
		INSERT INTO later SELECT name, n
		FROM (SELECT v, COUNT(*) AS n`+tumbling+`GROUP BY window_start, window_end, v) AS c
		JOIN zones FOR SYSTEM_TIME AS OF PROCTIME() AS z ON z.id = c.v`)
	f.Query(zoneRows)
	f.run(event("a", 1, 0), event("a", 1, 1), event("a", 3, 2), event("a", 9, 3), event("a", 2, 15))
	f.Expect("TABLE early", "north|2", "east|1", "far east|1", "NULL|1", "south|1")
	f.Expect("TABLE later", "north|2", "east|1", "far east|1", "south|1")

	// A correction replaces what was written, though the table now gives something else.
	f.Query("UPDATE zones SET name = 'top' WHERE id = 1; DELETE FROM zones WHERE name = 'far east'")
	f.run(event("a", 1, 4), event("a", 3, 5))
	f.Expect("TABLE early", "north|2", "top|1", "east|2", "far east|1", "NULL|1", "south|1")
	f.Expect("TABLE later", "top|3", "east|2", "south|1")
}

func TestLookupConvertsTypes(t *testing.T) {
	f := newFixture(t, "id BIGINT, code STRING, token STRING, proc AS PROCTIME()",
		tableAs("items", "shop.items", "id INT, code STRING, token STRING, price DOUBLE, tax DECIMAL(4, 1), mood STRING, since TIMESTAMP(3)")+
			table("joined", "id BIGINT, price DOUBLE, tax DECIMAL(4, 1), mood STRING, since TIMESTAMP(3)")+`
		INSERT INTO joined SELECT e.id, price, tax, mood, since FROM events e
		LEFT JOIN items FOR SYSTEM_TIME AS OF e.proc i ON i.id = e.id AND e.code = i.code AND i.token = e.token`)
	const token = "00000000-0000-0000-0000-00000000000a"
	f.Query(`CREATE SCHEMA shop; CREATE TYPE shop.mood AS ENUM ('glad');
		CREATE TABLE shop.items (id smallint, code varchar(2), token uuid, price numeric, tax numeric(5, 2), mood shop.mood, since timestamptz);
		INSERT INTO shop.items VALUES (1, 'ab', '` + token + `', 1.25, 7.25, 'glad', '2024-05-01 12:00+00')`)
	f.run(`{"id":1,"code":"ab","token":"`+token+`"}`,
		`{"id":65537,"code":"ab","token":"`+token+`"}`, `{"id":4294967297,"code":"ab","token":"`+token+`"}`,
		`{"id":1,"code":"abc","token":"`+token+`"}`, `{"id":1,"code":"ab","token":"no uuid"}`)
	f.Expect("SELECT * FROM joined WHERE price IS NOT NULL", "1|1.25|7.3|glad|2024-05-01 12:00:00")
	f.Expect("SELECT id FROM joined WHERE price IS NULL", "65537", "4294967297", "1", "1")
}

func TestLookupsAreBatchedAndCached(t *testing.T) {
	f := newFixture(t, eventColumns, table("zones", "id INT, name STRING", "'lookup.cache.ttl' = '1 h',")+table("joined", "name STRING")+`
		INSERT INTO joined SELECT name FROM events LEFT JOIN zones FOR SYSTEM_TIME AS OF proc ON id = v`)
	// The view counts the statements that read it: its subquery runs once for each.
	f.Query(`CREATE SEQUENCE reads; SELECT nextval('reads');
		CREATE VIEW zones AS SELECT id, 'zone ' || id AS name FROM generate_series(0, 399) id WHERE (SELECT nextval('reads')) > 0`)
	messages := make([]string, 2000)
	for i := range messages {
		messages[i] = event("a", i%500, 0)
	}
	f.send(messages...)
	f.Start()
	f.Await("SELECT count(*), count(name) FROM joined", "2000|1600")
	reads := f.Value("SELECT last_value - 1 FROM reads")
	n, err := strconv.Atoi(reads)
	require.NoError(t, err)
	require.Positive(t, n)
	require.Less(t, n, 20)

	f.feed(messages...)
	f.Expect("SELECT count(*), count(name) FROM joined", "4000|3200")
	f.Expect("SELECT last_value - 1 FROM reads", reads)
}

func TestLookupWithoutCacheSeesChanges(t *testing.T) {
	f := newFixture(t, eventColumns, table("zones", "id INT, name STRING", "'lookup.cache' = 'NONE',")+table("joined", "k STRING, name STRING")+`
		INSERT INTO joined SELECT k, name FROM events JOIN zones FOR SYSTEM_TIME AS OF proc ON id = v`)
	f.Start().Exits(1, "zones", "doesn't exist")
	f.Query(zoneRows)
	f.Start()
	f.feed(event("a", 1, 0))
	f.Query("UPDATE zones SET name = 'top' WHERE id = 1")
	f.feed(event("b", 1, 0))
	f.Expect("TABLE joined", "a|north", "b|top")
}

func TestLookupOfValuesThatTheJobCannotHold(t *testing.T) {
	f := newFixture(t, eventColumns, table("items", "id INT, size INT, price DECIMAL(4, 1), until TIMESTAMP(3)")+
		table("joined", "k STRING, size BIGINT, price STRING, until STRING")+`
		INSERT INTO joined SELECT k, size, CAST(price AS STRING), CAST(until AS STRING) FROM events JOIN items FOR SYSTEM_TIME AS OF proc ON id = v`)
	f.Query(`CREATE TABLE items (id integer, size bigint, price numeric, until timestamp);
		INSERT INTO items VALUES (1, 1, 1, '2024-05-01'), (2, 5000000000, 1, NULL), (3, 1, 12345, NULL), (4, 1, 'NaN', NULL), (5, 1, 1, 'infinity')`)
	bad := []string{event("wide", 2, 0), event("dear", 3, 0), event("nan", 4, 0), event("forever", 5, 0)}
	f.send(bad...)
	f.run(event("fine", 1, 0))
	f.Expect("TABLE joined", "fine|1|1.0|2024-05-01 00:00:00.000")
	f.Expect(deadLetters, bad...)
}
