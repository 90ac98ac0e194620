package edits_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

// feed is a sink's topic, of one partition.
type feed struct {
	t      *testing.T
	topic  string
	client *kgo.Client
}

func newFeed(t *testing.T) feed {
	topic := testenv.Topic(t, 1)
	return feed{t, topic, newClient(t, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))}
}

// The kinds of topic.
const (
	upserts = `PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'upsert-kafka', 'key.format' = 'raw', 'value.format' = 'csv', 'value.fields-include' = 'EXCEPT_KEY'`
	changes = `unused AS 1) WITH ('connector' = 'kafka', 'format' = 'debezium-json'`
	appends = `unused AS 1) WITH ('connector' = 'kafka', 'format' = 'csv'`
)

// insert declares the topic as a table of k and n, and an INSERT into it.
func (f feed) insert(name, kind, query string) string {
	return fmt.Sprintf("CREATE TABLE %s (k STRING, n BIGINT, %s, 'topic' = '%s', %s); INSERT INTO %[1]s %[5]s;\n", name, kind, f.topic, brokers, query)
}

// expect checks the records that have come since the last call, each as "key=value". It ends them
// with a tombstone of its own, which takes no row back.
func (f feed) expect(want ...string) {
	f.t.Helper()
	end := "end " + rand.Text()
	testenv.ProduceRecords(f.t, &kgo.Record{Topic: f.topic, Key: []byte(end)})
	ctx, cancel := context.WithTimeout(f.t.Context(), harness.Patience)
	defer cancel()
	var got []string
	for ended := false; !ended; {
		fetches := f.client.PollFetches(ctx)
		require.NoError(f.t, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) {
			if string(r.Key) == end {
				ended = true
			} else {
				got = append(got, string(r.Key)+"="+string(r.Value))
			}
		})
	}
	require.ElementsMatch(f.t, want, got)
}

func added(k string, n int) string {
	return fmt.Sprintf(`={"before":null,"after":{"k":%q,"n":%d},"op":"c"}`, k, n)
}

func deleted(k string, n int) string {
	return fmt.Sprintf(`={"before":{"k":%q,"n":%d},"after":null,"op":"d"}`, k, n)
}

func TestTopicsAreSentTheDifference(t *testing.T) {
	f := newFixture(t, "")
	totals, changed, copies, closed, fresh := newFeed(t), newFeed(t), newFeed(t), newFeed(t), newFeed(t)
	job := func(where string) string {
		total := "SELECT k, SUM(v) FROM events " + where + " GROUP BY k"
		return totals.insert("totals", upserts, total) + changed.insert("changed", changes, total) +
			copies.insert("copies", upserts, "SELECT k, v FROM events "+where) + closed.insert("closed", appends, "SELECT k, SUM(v)"+minutes+where+byMinute)
	}
	f.edit(job(""))
	f.run(event("a", 1, 0), event("a", 5, 1), event("b", 7, 2), event("c", 1, 3))
	totals.expect("a=6", "b=7", "c=1")
	changed.expect(added("a", 6), added("b", 7), added("c", 1))
	copies.expect("a=1", "a=5", "b=7", "c=1")
	closed.expect("=a,6", "=b,7", "=c,1")

	f.edit(job("WHERE v > 1") + fresh.insert("fresh", appends, "SELECT k, v FROM events WHERE v > 5"))
	f.RunToEnd("--rebuild")
	totals.expect("a=5", "c=")
	changed.expect(deleted("a", 6), deleted("c", 1), added("a", 5))
	copies.expect("c=")
	closed.expect()
	fresh.expect("=b,7")
	expectTidy(f.DB)

	f.run(event("a", 1, 60), event("a", 2, 61))
	totals.expect("a=7")
	changed.expect(deleted("a", 5), added("a", 7))
	closed.expect("=a,2")

	f.edit(sums)
	f.RunToEnd("--rebuild")
	f.Expect(slots, "0")
}

func TestARankingsTopicsAreSentTheDifference(t *testing.T) {
	f := newFixture(t, "")
	best, changed := newFeed(t), newFeed(t)
	job := func(where string) string {
		query := "SELECT k, v FROM events " + where + " QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY v) = 1"
		return best.insert("best", upserts, query) + changed.insert("changed", changes, query)
	}
	f.edit(job(""))
	f.run(event("a", 1, 0), event("a", 5, 1), event("b", 7, 2), event("c", 1, 3))
	best.expect("a=1", "b=7", "c=1")
	changed.expect(added("a", 1), added("b", 7), added("c", 1))

	f.edit(job("WHERE v > 1"))
	f.RunToEnd("--rebuild")
	best.expect("a=5", "c=")
	changed.expect(deleted("a", 1), deleted("c", 1), added("a", 5))
}

const slots = "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()"

func TestAPostgresSourceTakesANewSnapshot(t *testing.T) {
	t.Parallel()
	mirror := newFeed(t)
	sql := func(aggregate, where string) string {
		return "CREATE TABLE events (id INT, k STRING, v INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'postgres-cdc', 'table-name' = 'events');" +
			allTime("ever", aggregate) + mirror.insert("mirror", changes, "SELECT k, v FROM events "+where)
	}
	job := harness.NewJob(t, sql("COUNT(*)", ""))
	job.Query("CREATE TABLE events (id int PRIMARY KEY, k text, v int); INSERT INTO events VALUES (1, 'a', 1), (2, 'a', 5), (3, 'b', 7)")
	old := job.Start()
	job.Await("SELECT * FROM ever", "a|2", "b|1")
	job.Query("UPDATE events SET v = 8 WHERE id = 3")

	job.Write(sql("SUM(v)", "WHERE v > 1"))
	job.RunToEnd("--rebuild")
	old.Exits(1, "edited version")
	job.Expect("SELECT * FROM ever", "a|6", "b|8")
	mirror.expect(added("a", 1), added("a", 5), added("b", 7), deleted("b", 7), added("b", 8), deleted("a", 1))
	job.Expect(slots, "2")

	job.Query("DELETE FROM events WHERE id = 2")
	log := job.RunToEnd().Log()
	require.False(t, strings.Contains(log, "snapshot"), log)
	job.Expect("SELECT * FROM ever", "a|1", "b|8")
	mirror.expect(deleted("a", 5))
	job.Command("reset", harness.Name, "--truncate").Exits(0)
	job.Expect(slots, "0")
}
