package sql_test

import (
	"testing"
)

func TestOnConflictChoosesTheSameRowInAnyOrder(t *testing.T) {
	const columns = "k STRING PRIMARY KEY NOT ENFORCED, v BIGINT"
	f := newFixture(t, eventColumns, table("firsts", columns)+table("lasts", columns)+table("checked", columns)+table("newest", columns)+`
		INSERT INTO firsts SELECT k, v FROM events ON CONFLICT DO NOTHING;
		INSERT INTO lasts SELECT k, v FROM events ON CONFLICT DO DEDUPLICATE;
		INSERT INTO checked SELECT k, v FROM events WHERE v <> 3 ON CONFLICT DO ERROR;
		INSERT INTO newest SELECT k, SUM(v)`+tumbling+"GROUP BY k, window_start, window_end ON CONFLICT DO DEDUPLICATE")
	f.run(event("a", 2, 15), event("b", 4, 1))
	f.run(event("a", 3, 16), event("a", 9, 2))
	f.Expect("TABLE firsts", "a|9", "b|4")
	f.Expect("TABLE lasts", "a|3", "b|4")
	f.Expect("TABLE checked", "a|9", "b|4")
	f.Expect("TABLE newest", "a|5", "b|4")
	f.Expect("SELECT reason LIKE '%ON CONFLICT DO ERROR%' FROM pgweir.refused_rows", "t")
}

func TestOnConflictGivesAKeyToTheNextRowWhenItsRowIsTakenBack(t *testing.T) {
	const columns = "n BIGINT PRIMARY KEY NOT ENFORCED, k STRING"
	const counts = " SELECT COUNT(*), k FROM events GROUP BY k ON CONFLICT DO "
	f := newFixture(t, eventColumns, table("lasts", columns)+table("checked", columns)+
		"INSERT INTO lasts"+counts+"DEDUPLICATE; INSERT INTO checked"+counts+"ERROR")
	f.run(event("a", 0, 1), event("b", 0, 1))
	f.Expect("TABLE lasts", "1|b")
	f.Expect("SELECT count(*) FROM pgweir.refused_rows", "1")
	f.run(event("b", 0, 2))
	f.Expect("TABLE lasts", "1|a", "2|b")
	f.Expect("TABLE checked", "1|a", "2|b")
	f.Expect("SELECT count(*) FROM pgweir.refused_rows", "0")
}
