package edits_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
)

func TestRebuildWritesOnlyTheDifferenceInPlace(t *testing.T) {
	others := allTime("ever", "COUNT(*)")
	f := newFixture(t, sums+others)
	f.run(event("a", 1, 0), event("a", 5, 1), event("b", 7, 2), event("c", 1, 61), "not JSON")
	f.Query("CREATE VIEW board AS SELECT k, total FROM totals; CREATE TABLE notes (w timestamp, k text, FOREIGN KEY (w, k) REFERENCES totals);" +
		"INSERT INTO notes SELECT w, k FROM totals WHERE k = 'b'")
	const untouched = "SELECT xmin FROM totals WHERE k = 'b' UNION ALL SELECT xmin FROM ever UNION ALL SELECT xmin FROM pgweir.job_q1_state"
	before := f.Query(untouched)

	f.edit(windowed("totals", "total BIGINT", "SUM(v)", "WHERE v > 1") + others)
	f.refuses("--until-end", "--rebuild", "--accept-change")
	require.Contains(t, f.check(0), "The rebuild would compute: totals\n  table totals: the new meaning applies to all its rows")
	require.Contains(t, f.RunToEnd("--rebuild").Log(), "inserted=0 updated=1 deleted=1")
	f.Expect("SELECT * FROM board", "a|5", "b|7")
	f.Expect(untouched, before...)
	f.Expect("SELECT insert_name FROM pgweir.dead_letters_by_insert", "ever", "totals")
	expectTidy(f.DB)

	require.Contains(t, f.check(0), "would resume")
	f.run(event("a", 2, 3), event("a", 1, 4))
	f.Expect("SELECT * FROM board", "a|7", "b|7")
	f.Expect("SELECT * FROM ever", "a|4", "b|1", "c|1")
}

func TestRebuildBesideARunningJob(t *testing.T) {
	f := newFixture(t, sums)
	old := f.Start()
	f.send(event("a", 1, 0), event("a", 2, 1), event("a", 3, 70))
	f.Await("SELECT total FROM totals", "3")

	f.edit(sumsAndCounts + allTime("ever", "COUNT(*)"))
	f.refuses("--until-end", "--rebuild")
	edited := f.Start("--rebuild")
	old.Exits(1, "edited version")
	f.Expect(perMinute+"total, n FROM totals", "0|a|3|2") // the open window is still open
	f.Expect("SELECT * FROM ever", "a|3")
	f.send(event("a", 4, 71), event("a", 5, 130))
	f.Await(perMinute+"total, n FROM totals", "0|a|3|2", "1|a|7|2")
	edited.Stop()
}

// sixMinutes has the values 1 to 6 in each of six minutes.
func sixMinutes() (messages []string) {
	for i := range 36 {
		messages = append(messages, event("a", i%6+1, 10*i))
	}
	return messages
}

func TestWindowsWithDeletedRecordsKeepTheirRows(t *testing.T) {
	f := newFixture(t, sums)
	f.run(sixMinutes()...)
	trim(t, f.topic, 0, 8)

	f.edit(sums + allTime("ever", "COUNT(*)"))
	require.Contains(t, f.check(1), "has no window")
	f.refuses("--rebuild", "INSERT INTO ever can't be rebuilt", "Kafka has deleted offsets 0-7")
	expectTidy(f.DB)

	f.edit(sumsAndCounts)
	const reach = "the new meaning applies from 2024-05-01 12:02:00"
	require.Contains(t, f.check(0), reach)
	require.Contains(t, f.RunToEnd("--rebuild").Log(), reach)
	rows := []string{"0|a|21|NULL", "1|a|21|NULL", "2|a|21|6", "3|a|21|6", "4|a|21|6", "5|a|21|6"}
	f.Expect(perMinute+"total, n FROM totals", rows...)

	// Neither a late record nor an edit publishes what is left of a window.
	f.edit(windowed("totals", "total BIGINT, n BIGINT", "SUM(v), COUNT(*) + 0", ""))
	f.run(event("a", 9, 90))
	f.Expect(perMinute+"total, n FROM totals", rows...)
	f.Expect("SELECT count(*) FROM pgweir.late_events", "1")
}

func TestDeletedRecordsThatWereAheadOfTheRest(t *testing.T) {
	for name, c := range map[string]struct {
		lost, left []string
		edited     string
		from       string
	}{
		"the old state counts one more": {[]string{event("a", 1, 200)}, sixMinutes(), sumsAndCounts, "12:04:00"},
		"the latest event is gone":      {[]string{event("a", 1, 355)}, sixMinutes(), windowed("totals", "total BIGINT", "SUM(v)", "WHERE v > 0"), "12:06:00"},
		"the events left are in no order": {
			[]string{event("a", 1, 200)},
			[]string{event("a", 1, 0), event("a", 1, 1), event("a", 1, 2), event("a", 1, 250), event("a", 1, 3), event("a", 1, 4), event("a", 1, 350)},
			windowed("totals", "total BIGINT", "SUM(v)", "WHERE v > 0"), "12:05:00",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, sums)
			f.run(append(c.lost, c.left...)...)
			const totals = perMinute + "total FROM totals"
			whole := f.Query(totals)
			trim(t, f.topic, 0, int64(len(c.lost)))
			f.edit(c.edited)
			require.Contains(t, f.RunToEnd("--rebuild").Log(), "applies from 2024-05-01 "+c.from)
			f.Expect(totals, whole...)
		})
	}
}

func TestOtherWindowsMeetTheOldOnesAtAnEdge(t *testing.T) {
	f := newFixture(t, strings.Replace(sums, "'1' MINUTE", "'2' MINUTE", 1))
	f.run(sixMinutes()...)
	trim(t, f.topic, 0, 1)
	f.edit(sums)
	f.RunToEnd("--rebuild")
	f.Expect(perMinute+"total FROM totals", "0|a|42", "2|a|21", "3|a|21", "4|a|21", "5|a|21")
}

func TestAnOpenWindowWithDeletedRecordsIsRefused(t *testing.T) {
	onUpdate := "SET 'pgweir.emit' = 'on-update';"
	f := newFixture(t, onUpdate+sums)
	f.run(sixMinutes()...)
	trim(t, f.topic, 0, 32)
	f.edit(onUpdate + sumsAndCounts)
	f.refuses("--rebuild", "is open until 2024-05-01 12:06:00")
}

func TestUsersTablesAreNotAltered(t *testing.T) {
	f := newFixture(t, sums)
	f.Query("CREATE TABLE totals (w timestamp, k text, total int CHECK (total < 100), note text, PRIMARY KEY (w, k))")
	f.run(event("a", 1, 0), event("b", 100, 0))
	f.Query("UPDATE totals SET note = 'mine'")
	f.edit(sumsAndCounts)
	const advice = `ALTER TABLE "public"."totals" ADD COLUMN "n" bigint;`
	f.refuses("--rebuild", advice)
	f.Query(advice)
	f.RunToEnd("--rebuild")
	f.Expect("SELECT k, total, n, note FROM totals", "a|1|1|mine")
	f.Expect("SELECT job, key FROM pgweir.refused_rows", `job|k="b"`)
}

func TestRebuildChangesKeysAndTypes(t *testing.T) {
	f := newFixture(t, sums)
	f.run(event("a", 1, 0), event("b", 2, 1), event("a", 4, 60))
	f.edit(table("totals", "w TIMESTAMP(3), total DOUBLE, PRIMARY KEY (w) NOT ENFORCED") +
		"INSERT INTO totals SELECT window_start, AVG(CAST(v AS DOUBLE))" + minutes + "GROUP BY window_start, window_end")
	f.RunToEnd("--rebuild")
	f.run(event("c", 5, 61))
	f.Expect("SELECT total FROM totals", "1.5", "4.5")
}

// holdSwap keeps a rebuild from ending, until release is called.
func holdSwap(f fixture) (release func()) {
	holder := harness.Open(f.t, f.URL)
	holder.Query("BEGIN; LOCK TABLE totals IN ACCESS SHARE MODE")
	return func() { holder.Query("COMMIT") }
}

const swapWaits = "SELECT count(*) > 0 FROM pg_locks WHERE relation = 'totals'::regclass AND NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"

func TestRebuildResumesAfterAKill(t *testing.T) {
	f := newFixture(t, sums)
	f.run(sixMinutes()...)
	release := holdSwap(f)
	f.edit(sumsAndCounts)
	killed := f.Start("--rebuild")
	f.Await(swapWaits, "t")
	killed.Kill()
	release()
	f.Expect("SELECT inserts, done, total FROM pgweir.rebuild_status", "{totals}|36|36")

	// It has read the records, and doesn't need them again.
	trim(t, f.topic, 0, 36)
	f.RunToEnd("--rebuild")
	f.Expect("SELECT count(*), sum(n) FROM totals", "6|36")
	expectTidy(f.DB)
}

func TestAbandonLeavesTheOldJob(t *testing.T) {
	f := newFixture(t, sums)
	f.run(event("a", 1, 0))
	f.Query("CREATE UNIQUE INDEX ON totals (total)")
	f.edit(windowed("totals", "total BIGINT, n BIGINT", "COUNT(*), COUNT(*)", "") + newFeed(t).insert("copies", appends, "SELECT k, v FROM events"))
	f.send(event("b", 2, 1))
	f.refuses("--rebuild", "a result table refuses the new answer", "pgweir abandon job")
	require.Contains(t, f.Command("abandon", harness.Name).Exits(0).Output(), "given up")
	f.Expect(slots, "0")
	expectTidy(f.DB)
	f.edit(sums)
	f.RunToEnd()
	f.Expect("SELECT * FROM totals", "2024-05-01 12:00:00|a|1", "2024-05-01 12:00:00|b|2")
}

func TestAReaderSeesTheOldTablesOrTheNew(t *testing.T) {
	keyless := func(aggregate string) string {
		return table("plain", "w TIMESTAMP(3), k STRING, n BIGINT") + "INSERT INTO plain SELECT window_start, k, " + aggregate + minutes + byMinute + ";"
	}
	f := newFixture(t, sums+keyless("SUM(v)"))
	const count = 3000
	var messages []string
	for i := range count {
		messages = append(messages, event(fmt.Sprint(i), 3, i))
	}
	f.run(messages...)
	f.edit(windowed("totals", "total BIGINT", "COUNT(*)", "WHERE k < '2'") + keyless("COUNT(*)"))
	const look = "SELECT * FROM (SELECT count(*), sum(total) FROM totals) AS a, (SELECT count(*), sum(n) FROM plain) AS b"
	seen := map[string]bool{f.Value(look): true}
	rebuilding := f.Start("--rebuild", "--until-end")
	harness.Eventually(t, "the end of the rebuild", func() bool {
		for range 20 {
			seen[f.Value(look)] = true
		}
		return !rebuilding.Running()
	})
	rebuilding.Exits(0)
	seen[f.Value(look)] = true
	require.Equal(t, map[string]bool{"3000|9000|3000|9000": true, "1112|1112|3000|3000": true}, seen)
}
