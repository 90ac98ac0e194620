package python_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPostgresFunctionFailsOnlyItsOwnRows(t *testing.T) {
	f := newSQL(t, declarations+`
		SET 'pgweir.function-timeout' = '1 s';
		CREATE FUNCTION label(BIGINT, STRING) RETURNS STRING AS 'shop.label' LANGUAGE POSTGRES;
		INSERT INTO results SELECT id, CASE WHEN k <> 'guarded' THEN label(id, k) END FROM events;`)
	f.Query(`CREATE SCHEMA shop;
		CREATE FUNCTION shop.label(id integer, k text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN
			IF k IN ('bad', 'guarded') THEN RAISE 'no label for %', id; END IF;
			IF k = 'slow' THEN PERFORM pg_sleep(1000); END IF;
			RETURN k || id;
		END $$`)
	keys := slices.Repeat([]string{"k"}, 700)
	keys[1] = "bad"
	keys[2] = "guarded"
	keys[399] = "bad"
	keys[599] = "slow"
	f.send(keys...)
	f.RunToEnd()
	f.Expect("SELECT count(*), count(*) FILTER (WHERE v = 'k' || id) FROM results", "697|696")
	require.Equal(t, []string{
		"2|function label: no label for 2",
		"400|function label: no label for 400",
		"600|function label: canceling statement due to statement timeout",
	}, f.reasons())
}

func TestPostgresFunctionsTypes(t *testing.T) {
	f := newSQL(t, declarations+`
		SET 'table.local-time-zone' = 'GMT+08:00';
		CREATE FUNCTION kind(STRING) RETURNS STRING AS 'jsonb_typeof' LANGUAGE POSTGRES;
		CREATE FUNCTION joined(ARRAY<STRING>, STRING) RETURNS STRING AS 'array_to_string' LANGUAGE POSTGRES;
		CREATE FUNCTION wall(DOUBLE) RETURNS TIMESTAMP(0) AS 'pg_catalog.to_timestamp' LANGUAGE POSTGRES;
		CREATE FUNCTION tau() RETURNS DECIMAL(3, 2) AS 'pi' LANGUAGE POSTGRES;
		CREATE FUNCTION members(STRING) RETURNS TABLE (name STRING, n INT) AS 'jsonb_each_text' LANGUAGE POSTGRES;
		INSERT INTO results
		SELECT n, CONCAT_WS(' ', name, kind(k), joined(ARRAY[name, '"'], '+'), CAST(wall(0.5) AS STRING), CAST(tau() AS STRING))
		FROM events, LATERAL TABLE(members(k));`)
	f.send(`{"a":1,"b":2}`, `{}`, `not JSON`)
	f.RunToEnd()
	f.Expect("TABLE results", `1|a object a+" 1970-01-01 08:00:00 3.14`, `2|b object b+" 1970-01-01 08:00:00 3.14`)
	require.Equal(t, []string{"3|function members: invalid input syntax for type json"}, f.reasons())
}

const callingF = declarations + `
	CREATE FUNCTION f(STRING) RETURNS STRING AS 'f' LANGUAGE POSTGRES;
	INSERT INTO results SELECT id, f(k) FROM events;`

func TestPostgresFunctionMustExistAndOnlyRead(t *testing.T) {
	f := newSQL(t, callingF)
	f.send("a")
	f.Start("--until-end").Exits(1, "function f can't be called in Postgres")
	f.Query(`CREATE TABLE log (k text); CREATE FUNCTION f(k text) RETURNS text LANGUAGE sql AS 'INSERT INTO log VALUES (k) RETURNING k'`)
	f.Start("--until-end").Exits(1, "function f writes to the database")
	f.Expect("TABLE log")
	require.Empty(t, f.reasons())
}

func TestPostgresFunctionThatGoesMissingIsWaitedFor(t *testing.T) {
	const create = `CREATE FUNCTION f(k text) RETURNS text LANGUAGE sql AS 'SELECT upper(k)'`
	f := newSQL(t, callingF)
	f.Query(create)
	f.send("a")
	process := f.Start()
	f.Await("SELECT v FROM results", "A")
	f.Query("DROP FUNCTION f")
	f.send("b")
	process.AwaitLog("does not exist")
	f.Query(create)
	f.Await("SELECT v FROM results", "A", "B")
	require.Empty(t, f.reasons())
}
