package edits_test

import (
	"strings"
	"testing"

	"pgweir/internal/testenv"
)

func TestTopicsComeAndGo(t *testing.T) {
	count := allTime("ever", "COUNT(*)")
	f := newFixture(t, count)
	f.run(event("a", 1, 0))
	other := testenv.Topic(t, 1)
	testenv.Produce(t, other, 0, event("earlier", 1, 0))
	both := strings.Replace(events(f.topic, other), "'format'", "'scan.startup.mode' = 'latest-offset', 'format'", 1) + count
	f.Write(both)
	f.RunToEnd()
	testenv.Produce(t, other, 0, event("b", 1, 0))
	f.RunToEnd()

	f.edit(count)
	testenv.Produce(t, other, 0, event("b", 1, 0))
	f.run(event("a", 1, 1))
	f.Expect("SELECT * FROM ever", "a|2", "b|1")

	f.Write(both)
	f.RunToEnd()
	f.Expect("SELECT * FROM ever", "a|2", "b|2")
}

func TestAggregatesAreTakenAway(t *testing.T) {
	job := func(columns, aggregates string) string {
		return strings.Replace(windowed("hops", columns, aggregates, ""), "TUMBLE(TABLE events, DESCRIPTOR(ts), ", "HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '30' SECOND, ", 1) +
			table("nested", "w TIMESTAMP(3), "+columns) + "INSERT INTO nested SELECT window_start, " + aggregates +
			" FROM (SELECT window_start, window_end, k, SUM(v) AS v, SUM(v) % 2 AS odd" + minutes + byMinute + ") GROUP BY window_start, window_end;"
	}
	f := newFixture(t, job("a INT, b BIGINT, c BIGINT, d INT", "AVG(v), COUNT(DISTINCT v % 2), COUNT(DISTINCT v), MAX(v)"))
	f.run(event("a", 1, 0), event("a", 3, 1), event("b", 5, 2))
	f.edit(job("c BIGINT, d INT", "COUNT(DISTINCT v), MAX(v)"))
	f.run(event("a", 3, 3), event("a", 2, 4))
	f.Expect("SELECT k, c, d FROM hops", "a|3|3", "a|3|3", "b|1|5", "b|1|5")
	f.Expect("SELECT c, d FROM nested", "2|9")
	f.Expect("SELECT count(*) FROM pg_tables WHERE tablename ~ '^job_q.*_distinct'", "2")
}

func TestAnInsertIsTakenAwayAndPutBack(t *testing.T) {
	first := allTime("a_first", "COUNT(*)")
	top := table("top", "w TIMESTAMP(3), k STRING") + "INSERT INTO top SELECT window_start, k FROM (SELECT window_start, window_end, k, SUM(v) AS total" +
		minutes + byMinute + ") QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC) = 1;"
	f := newFixture(t, first+top)
	f.run(event("a", 2, 0), event("b", 1, 1), "not JSON")
	f.edit(top)
	f.run(event("b", 2, 2))
	f.Expect("SELECT k FROM top", "b")
	f.Expect("SELECT * FROM a_first", "a|1", "b|1")
	f.Expect("SELECT insert_name FROM pgweir.dead_letters_by_insert", "top")

	f.edit(strings.Replace(first, "GROUP BY", "WHERE k = 'b' GROUP BY", 1) + top)
	f.send(event("a", 2, 3))
	f.RunToEnd("--rebuild")
	f.Expect("SELECT k FROM top", "a")
	f.Expect("SELECT * FROM a_first", "b|2")
}

func TestTablesAreRenamed(t *testing.T) {
	job := func(name string) string {
		return table(name, "w TIMESTAMP(3), k STRING, total BIGINT") + "INSERT INTO " + name + " SELECT window_start, k, SUM(v)" + minutes + byMinute
	}
	f := newFixture(t, job("first"))
	f.run(event("a", 1, 0), event("a", 1, 60), "not JSON")

	f.Write(strings.ReplaceAll(events(f.topic)+job("second"), "TABLE events", "TABLE clicks"))
	f.run(event("a", 1, 1))
	f.Expect(perMinute+"total FROM second", "0|a|2", "1|a|1")
	f.Expect(perMinute+"total FROM first", "0|a|1", "1|a|1")
	f.Expect("SELECT source, insert_name FROM pgweir.dead_letters", "clicks|second")

	f.Query("ALTER TABLE second RENAME TO third")
	f.edit(job("third"))
	f.run(event("a", 1, 2))
	f.Expect(perMinute+"total FROM third", "0|a|3", "1|a|1")
}

func TestAKeyIsChanged(t *testing.T) {
	keyedBy := func(key string) string { return strings.Replace(sums, "KEY (w, k)", "KEY ("+key+")", 1) }
	f := newFixture(t, keyedBy("k"))
	f.run(event("a", 1, 0), event("a", 2, 60))
	f.edit(keyedBy("w, k"))
	f.run(event("a", 1, 1))
	f.Expect(perMinute+"total FROM totals", "0|a|2", "1|a|2")

	f.edit(keyedBy("k"))
	f.refuses("--until-end", "the same in some rows", "--rebuild")
	f.RunToEnd("--rebuild")
	f.Expect(perMinute+"total FROM totals", "1|a|2")
}

func TestAMissingColumnIsAdded(t *testing.T) {
	f := newFixture(t, sums)
	f.run(event("a", 2, 0))
	f.edit(windowed("totals", "total BIGINT, twice BIGINT", "SUM(v), 2 * SUM(v)", ""))
	f.RunToEnd()
	f.Expect("SELECT total, twice FROM totals", "2|4")
}
