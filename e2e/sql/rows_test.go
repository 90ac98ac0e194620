package sql_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
)

func TestAJobOfConstantsWritesThemOnceAndEnds(t *testing.T) {
	t.Parallel()
	tables := table("sizes", "n DECIMAL(4, 1), name STRING") + table("totals", "n BIGINT")
	job := harness.NewJob(t, tables+`
		INSERT INTO sizes VALUES (1, 'one'), (2.5, NULL), (1, 'one');
		INSERT INTO totals SELECT SUM(n) FROM UNNEST(ARRAY[1, 2]) AS t (n) UNION ALL SELECT 7`)
	first, second := job.Start(), job.Start()
	first.Exits(0)
	second.Exits(0)
	job.Start().Exits(0)
	job.Expect("TABLE sizes", "1.0|one", "1.0|one", "2.5|NULL")
	job.Expect("TABLE totals", "3", "7")
}

func TestConstantsBesideATopicAreWrittenOnce(t *testing.T) {
	f := newFixture(t, eventColumns, table("keys", "k STRING")+"INSERT INTO keys SELECT k FROM events UNION ALL VALUES ('header')")
	running := f.Start()
	f.Await("TABLE keys", "header")
	f.send(event("a", 1, 0))
	f.Await("TABLE keys", "header", "a")
	running.Stop()
	f.run(event("b", 1, 0))
	f.Expect("TABLE keys", "header", "a", "b")
}

func TestUnnestTakesMapsMultisetsAndArraysWithNulls(t *testing.T) {
	f := newFixture(t, "id INT, m MAP<STRING, INT>, bag MULTISET<STRING>, grid ARRAY<ARRAY<INT>>, points ARRAY<ROW<x INT, y INT>>",
		table("parts", "what STRING, id INT, a STRING, b INT")+`
		INSERT INTO parts
		SELECT 'map', id, k, v FROM events, UNNEST(m) AS e (k, v)
		UNION ALL SELECT 'bag', id, word, place FROM events CROSS JOIN UNNEST(bag) WITH ORDINALITY AS e (word, place)
		UNION ALL SELECT 'grid', id, NULL, cell FROM events, UNNEST(grid) AS g (line), UNNEST(line) AS cell
		UNION ALL SELECT 'points', id, CAST(x AS STRING), 6 / y FROM events LEFT JOIN UNNEST(points) ON TRUE`)
	f.run(`{"id":1,"m":{"a":1,"b":null},"bag":{"w":2},"grid":[[1,2],[],null,[3]],"points":[{"x":1,"y":2},null]}`, `{"id":2}`,
		`{"id":3,"m":{"c":3},"points":[{"x":1,"y":1},{"x":1,"y":0}]}`)
	f.Expect("TABLE parts", "map|1|a|1", "map|1|b|NULL", "bag|1|w|1", "bag|1|w|2", "grid|1|NULL|1", "grid|1|NULL|2", "grid|1|NULL|3",
		"points|1|1|3", "points|1|NULL|NULL", "points|2|NULL|NULL")
	require.Contains(t, f.Value("SELECT reason FROM pgweir.dead_letters"), "zero", "a record counts whole or not at all")
}
