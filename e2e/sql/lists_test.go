package sql_test

import (
	"testing"
)

func TestListsAndPercentilesTakeLateEventsInTheirPlace(t *testing.T) {
	f := newFixture(t, eventColumns, table("lists", `window_end TIMESTAMP(3) PRIMARY KEY NOT ENFORCED, names STRING, firsts STRING,
		numbers ARRAY<INT>, present STRING, counted MULTISET<STRING>, items STRING, members STRING, median DOUBLE, weighted STRING`)+`
		INSERT INTO lists SELECT window_end, LISTAGG(k), LISTAGG(DISTINCT k, '; ') FILTER (WHERE v > 1), ARRAY_AGG(NULLIF(v, 2)),
			CAST(ARRAY_AGG(NULLIF(v, 2) IGNORE NULLS) AS STRING), COLLECT(k), JSON_ARRAYAGG(NULLIF(v, 2) NULL ON NULL),
			JSON_OBJECTAGG(KEY k || v VALUE JSON_ARRAY(v)), PERCENTILE(v, 0.5), CAST(PERCENTILE(v, ARRAY[0, 0.25], v - 1) AS STRING)`+
		tumbling+"GROUP BY window_start, window_end")
	f.run(event("b", 10, 5), event("b", 9, 5), event("a", 2, 7))
	f.run(event("c", 1, 1))
	f.Expect("SELECT names, firsts, numbers, present, counted, items, members, median, weighted FROM lists",
		`c,b,b,a|b; a|{1,9,10,NULL}|[1, 9, 10]|{"a": 1, "b": 2, "c": 1}|[1,9,10,null]|{"a2":[2],"b10":[10],"b9":[9],"c1":[1]}|5.5|[2.0, 9.0]`)
}

func TestAListWithoutEventTimeFollowsTheMessages(t *testing.T) {
	f := newFixture(t, "k STRING", table("lists", "names STRING")+"INSERT INTO lists SELECT LISTAGG(k, '') FROM events")
	f.run(`{"k":"c"}`, `{"k":"a"}`)
	f.run(`{"k":"b"}`, `{"k":"a"}`)
	f.Expect("TABLE lists", "caba")
}

func TestARepeatedKeyOfAJSONObjectRefusesItsRow(t *testing.T) {
	f := newFixture(t, eventColumns, table("objects", "members STRING")+
		"INSERT INTO objects SELECT JSON_OBJECTAGG(k VALUE v)"+sessions+"GROUP BY k, window_start, window_end")
	f.run(event("a", 1, 1), event("b", 2, 1), event("b", 3, 2))
	f.Expect("TABLE objects", `{"a":1}`)
	f.Expect("SELECT reason LIKE '%the key \"b\" occurs twice%' FROM pgweir.refused_rows", "t")
}

func TestNestedValuesAreKeysAndPassBetweenStages(t *testing.T) {
	f := newFixture(t, "tags MAP<STRING, DOUBLE>, v INT", table("sizes", "numbers STRING, tags STRING")+`
		INSERT INTO sizes SELECT CAST(numbers AS STRING), CAST(ARRAY_AGG(tags) AS STRING)
		FROM (SELECT tags, ARRAY_AGG(DISTINCT v) AS numbers FROM events GROUP BY tags) GROUP BY numbers`)
	f.run(`{"tags":{"a":1.5,"b":null},"v":1}`, `{"tags":{},"v":1}`, `{"tags":{"c":2},"v":1}`)
	f.run(`{"tags":{"b":null,"a":1.5},"v":2}`)
	f.Expect("TABLE sizes", "[1]|[{}, {c=2.0}]", "[1, 2]|[{a=1.5, b=NULL}]")
}

func TestTopNKeepsTheSignOfZero(t *testing.T) {
	f := newFixture(t, "d DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts", table("zeros", "d STRING")+`
		INSERT INTO zeros SELECT CAST(d AS STRING) FROM (
			SELECT d, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY ts) AS place`+tumbling+") WHERE place <= 3")
	f.run(`{"d":-0.0,"ts":"2024-05-01 12:00:01"}`)
	f.run(`{"d":0.0,"ts":"2024-05-01 12:00:01"}`)
	f.Expect("TABLE zeros", "0.0", "-0.0")
}
