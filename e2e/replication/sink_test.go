package replication

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/e2e/harness"
	"pgweir/internal/replication/outbox"
	"pgweir/internal/testenv"
)

const toKafka = `'topic' = '${TOPIC}', 'properties.bootstrap.servers' = 'kafka:9092'`

var (
	upsertTable = "CREATE TABLE feed (" + totalColumns + ") WITH ('connector' = 'upsert-kafka', " + toKafka +
		", 'key.format' = 'raw', 'value.format' = 'csv', 'value.fields-include' = 'EXCEPT_KEY', 'value.csv.write-bigdecimal-in-scientific-notation' = 'false');\n"
	upsertJob = cdcTable("orders", orderColumns, "") + upsertTable + "INSERT INTO feed " + sumByShop
)

// readAll returns a topic's committed records, up to an end mark that it adds to each partition.
func readAll(t *testing.T, topic string, partitions int32) (records []*kgo.Record) {
	t.Helper()
	end := "end " + rand.Text()
	for partition := range partitions {
		testenv.Produce(t, topic, partition, end)
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(testenv.Kafka(t)...), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	require.NoError(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	for partitions > 0 {
		fetches := client.PollFetches(ctx)
		require.NoError(t, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) {
			if string(r.Value) == end {
				partitions--
			} else if !strings.HasPrefix(string(r.Value), "end ") {
				records = append(records, r)
			}
		})
	}
	return records
}

// history lists each key's values in order.
func history(records []*kgo.Record) map[string][]string {
	values := map[string][]string{}
	for _, r := range records {
		text := string(r.Value)
		if r.Value == nil {
			text = "tombstone"
		}
		values[string(r.Key)] = append(values[string(r.Key)], text)
	}
	return values
}

func TestUpsertsAndTombstonesBesideATable(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 3)
	job := newJob(t, orders, totalsJob+";\n"+upsertTable+"INSERT INTO feed "+sumByShop, "TOPIC="+topic)
	job.RunToEnd()
	job.Query(`UPDATE orders SET shop = 'c' WHERE id IN (2, 3)`)
	job.RunToEnd()
	job.RunToEnd()
	require.Equal(t, map[string][]string{"a": {"2,15.50", "1,10.00"}, "b": {"1,1.00", "tombstone"}, "c": {"2,6.50"}}, history(readAll(t, topic, 3)))
	job.Expect(`TABLE totals`, "a|1|10.00", "c|2|6.50")
}

var appendJob = cdcTable("orders", orderColumns, ", 'pgweir.append-only' = 'true'") +
	"CREATE TABLE feed (id BIGINT, shop STRING) WITH ('connector' = 'kafka', " + toKafka +
	", 'key.format' = 'raw', 'key.fields' = 'shop', 'value.format' = 'csv', 'value.fields-include' = 'EXCEPT_KEY');\n" +
	"INSERT INTO feed SELECT id, shop FROM orders"

func TestLargeCommitKeepsOrderAndJavasPartitions(t *testing.T) {
	t.Parallel()
	const rows, partitions = 60000, 5
	topic := testenv.Topic(t, partitions)
	job := newJob(t, orders+`INSERT INTO orders SELECT i, 'shop ' || i % 50 FROM generate_series(4, `+strconv.Itoa(rows)+`) AS i`, appendJob, "TOPIC="+topic)
	job.RunToEnd()
	records, last := readAll(t, topic, partitions), map[string]int{}
	require.Len(t, records, rows)
	java := kgo.StickyKeyPartitioner(nil).ForTopic(topic)
	for _, r := range records {
		id, err := strconv.Atoi(string(r.Value))
		require.NoError(t, err)
		require.Greater(t, id, last[string(r.Key)])
		require.EqualValues(t, java.Partition(r, partitions), r.Partition)
		last[string(r.Key)] = id
	}
}

// A crash between Kafka's commit and the acknowledgement leaves the slot behind the
// topic. Putting back an earlier copy of the slot does the same.
func TestRedeliveryIsNotSentAgain(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	job := newJob(t, orders, appendJob, "TOPIC="+topic)
	job.RunToEnd()
	job.Await(streaming, "0")
	slot := job.Value(`SELECT slot_name FROM pgweir.replication_slots WHERE purpose = 'Kafka sinks'`)
	job.Query(`SELECT pg_copy_logical_replication_slot('` + slot + `', '` + slot + `_old')`)
	job.Query(`INSERT INTO orders VALUES (4, 'a')`)
	job.RunToEnd()
	job.Await(streaming, "0")
	job.Query(`SELECT pg_drop_replication_slot('` + slot + `'), pg_copy_logical_replication_slot('` + slot + `_old', '` + slot + `')`)
	job.Query(`INSERT INTO orders VALUES (5, 'a')`)
	job.RunToEnd()
	require.Equal(t, map[string][]string{"a": {"1", "2", "4", "5"}, "b": {"3"}}, history(readAll(t, topic, 1)))

	job.Await(streaming, "0")
	job.Query(`SELECT pg_drop_replication_slot('` + slot + `')`)
	job.Start().Exits(1, slot, "has been dropped")
}

func TestUntilEndWaitsForKafka(t *testing.T) {
	t.Parallel()
	topic, link := testenv.Topic(t, 1), harness.KafkaProxy(t, testenv.Kafka(t)[0])
	job := newJob(t, orders, appendJob, "TOPIC="+topic, "PGWEIR_KAFKA="+link.Addr())
	link.BlackHole()
	run := job.Start("--until-end")
	job.Await(`SELECT records FROM pgweir.jobs`, "3")
	require.Empty(t, readAll(t, topic, 1))
	require.True(t, run.Running())
	link.Resume()
	run.Exits(0)
	require.Len(t, readAll(t, topic, 1), 3)
}

func TestMissingTopicIsWaitedFor(t *testing.T) {
	t.Parallel()
	broker, err := kfake.NewCluster(kfake.NumBrokers(1))
	require.NoError(t, err)
	t.Cleanup(broker.Close)
	job := newJob(t, orders, appendJob, "TOPIC=late", "PGWEIR_KAFKA="+broker.ListenAddrs()[0])
	run := job.Start("--until-end")
	run.AwaitLog("the topic doesn't exist")
	job.Await(`SELECT awaiting LIKE '%topic late%' FROM pgweir.jobs`, "t")
	require.NoError(t, broker.CreateTopic("late", 1, nil))
	run.Exits(0)
	require.EqualValues(t, 3+1, broker.PartitionInfo("late", 0).LastStableOffset) // with the transaction's marker
}

func TestMessagesWithoutASignatureAreNotRelayed(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	job := newJob(t, orders, appendJob, "TOPIC="+topic)
	job.RunToEnd()
	prefix := outbox.Job(job.Value(`SELECT uuid FROM pgweir.jobs`)).TopicPrefix(topic)
	job.Query(`SELECT pg_logical_emit_message(true, '` + prefix + `', '\x00000001610000000139'::bytea)`)
	job.RunToEnd()
	require.Equal(t, map[string][]string{"a": {"1", "2"}, "b": {"3"}}, history(readAll(t, topic, 1)))
}

func TestTail(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders, totalsJob)
	job.RunToEnd()
	lines, table := job.Command("tail", harness.Name, "--format", "jsonl"), job.Command("tail", harness.Name)
	lines.AwaitLog("following from now on")
	table.AwaitLog("following from now on")
	job.Query(`DELETE FROM orders WHERE id > 1; INSERT INTO orders VALUES (4, E'\u001b[2J\u009b', NULL)`)
	job.RunToEnd()
	harness.Eventually(t, "three changes", func() bool {
		return strings.Count(lines.Output(), "\n") == 3 && strings.Contains(table.Output(), "2J")
	})
	lines.Stop()
	table.Stop()
	require.ElementsMatch(t, []string{
		`{"change":"deleted","table":"totals","row":{"shop":"b","n":1,"total":1.00}}`,
		`{"change":"corrected","table":"totals","row":{"shop":"a","n":1,"total":10.00}}`,
		`{"change":"published","table":"totals","row":{"shop":"\u001B[2J\u009b","n":1,"total":null}}`,
	}, strings.Fields(lines.Output()))
	require.Regexp(t, `\ntotals +shop +n  total\ndeleted +b +1  1.00\n`, table.Output())
	require.Contains(t, table.Output(), `published  \u001b[2J\u009b  1  NULL`)
	job.Await(slots, "1")
}
