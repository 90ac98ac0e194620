//go:build unix

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/e2e/harness"
)

func init() {
	scenarios["postgres-source"] = postgresSource
	scenarios["kafka-sink"] = kafkaSink
}

const fromOrders = `
SET 'pgweir.emit' = 'on-update';
CREATE TABLE orders (id BIGINT, k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
WITH ('connector' = 'postgres-cdc', 'table-name' = 'orders');
CREATE TABLE totals (window_start TIMESTAMP(3), k STRING, n BIGINT, total BIGINT)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'totals');
CREATE TABLE mirror (id BIGINT, k STRING, v INT, PRIMARY KEY (id) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'mirror');
INSERT INTO totals SELECT window_start, k, COUNT(*), SUM(v)
FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) WHERE v > 0 GROUP BY window_start, window_end, k;
INSERT INTO mirror SELECT id, k, v FROM orders WHERE v > 0;
`

// postgresSource aggregates and mirrors a table that several sessions change at once,
// from before the snapshot on. Some of their transactions are rolled back, and some are
// too large for one chunk.
func postgresSource(t *testing.T, _ *cluster, db *harness.DB, random *rand.Rand) workload {
	const sessions, rows = 3, 5000
	db.Query(fmt.Sprintf(`CREATE TABLE orders (id bigint PRIMARY KEY, k text, v int, ts timestamp); ALTER TABLE orders REPLICA IDENTITY FULL;
		INSERT INTO orders SELECT i, 'k' || i %% 20, i %% 9, timestamp '2024-01-01' + i %% 600 * interval '1 s' FROM generate_series(0, %d) AS i`, rows))
	change := func(random *rand.Rand) string {
		id, key, v, second := random.IntN(rows), random.IntN(20), random.IntN(9), random.IntN(600)
		switch n := random.IntN(200); {
		case n == 0:
			return fmt.Sprintf(`UPDATE orders SET v = (v + 1) %% 9 WHERE id %% 2 = %d`, id%2)
		case n < 70:
			return fmt.Sprintf(`INSERT INTO orders VALUES (%d, 'k%d', %d, timestamp '2024-01-01' + interval '%d s') ON CONFLICT DO NOTHING`, id, key, v, second)
		case n < 140:
			return fmt.Sprintf(`UPDATE orders SET k = 'k%d', v = %d, ts = timestamp '2024-01-01' + interval '%d s' WHERE id = %d`, key, v, second, id)
		case n < 160:
			return fmt.Sprintf(`UPDATE orders SET id = %d WHERE id = %d AND NOT EXISTS (SELECT FROM orders WHERE id = %[1]d)`, random.IntN(rows), id)
		default:
			return fmt.Sprintf(`DELETE FROM orders WHERE id = %d`, id)
		}
	}
	return workload{
		sql: fromOrders, writes: "totals",
		spared: []string{"Kafka link cut", "Kafka link black-holed briefly", "Kafka link black-holed until taken over", "both links black-holed until taken over"},
		feed: func(ctx context.Context) {
			var writers sync.WaitGroup
			for range sessions {
				session, random := harness.Open(t, db.URL), rand.New(rand.NewPCG(random.Uint64(), 0))
				writers.Go(func() {
					for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
						transaction := change(random) + "; " + change(random)
						if random.IntN(10) == 0 {
							transaction += "; SELECT 1 / 0"
						}
						_, _ = session.Try(transaction) // whatever has committed is in the table, which is the answer
					}
				})
			}
			writers.Wait()
		},
		check: func() {
			db.Await(difference("TABLE totals", `SELECT date_trunc('minute', ts), k, count(*), sum(v) FROM orders WHERE v > 0 GROUP BY 1, 2`))
			db.Await(difference("TABLE mirror", `SELECT id, k, v FROM orders WHERE v > 0`))
			db.Expect(`SELECT reason FROM pgweir.dead_letters UNION ALL SELECT reason FROM pgweir.late_events`)
		},
	}
}

// A key's count only grows, so its records show their order. It is deleted from the
// topic whenever the count is a multiple of three.
const toTopics = `
CREATE TABLE copies (id BIGINT) WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'copies');
CREATE TABLE appended (id BIGINT)
WITH ('connector' = 'kafka', 'topic' = '${APPENDED}', 'properties.bootstrap.servers' = 'kafka:9092', 'format' = 'json');
CREATE TABLE upserted (k STRING, n BIGINT, PRIMARY KEY (k) NOT ENFORCED)
WITH ('connector' = 'upsert-kafka', 'topic' = '${UPSERTED}', 'properties.bootstrap.servers' = 'kafka:9092', 'key.format' = 'raw', 'value.format' = 'json');
INSERT INTO copies SELECT id FROM events WHERE v > 0;
INSERT INTO appended SELECT id FROM events WHERE v > 0;
INSERT INTO upserted SELECT k, COUNT(*) FROM events WHERE v > 0 GROUP BY k HAVING MOD(COUNT(*), 3) <> 0;
`

// kafkaSink writes two topics beside a table. One must hold each row once, and the other,
// compacted, the batch answer.
func kafkaSink(t *testing.T, on *cluster, db *harness.DB, random *rand.Rand) workload {
	input, appended, upserted := newEvents(t, on, random), on.newTopic(3), on.newTopic(3)
	return workload{
		sql: eventsTable + toTopics, writes: "copies", feed: input.feed,
		variables: []string{"TOPIC=" + input.topic, "APPENDED=" + appended, "UPSERTED=" + upserted},
		check: func() {
			var wantIDs []string
			wantCounts := map[string]int{}
			for id, e := range input.sent {
				if !e.broken && e.value > 0 {
					wantIDs = append(wantIDs, strconv.Itoa(id))
					wantCounts[e.key]++
				}
			}
			maps.DeleteFunc(wantCounts, func(_ string, n int) bool { return n%3 == 0 })
			db.Await(`SELECT records FROM pgweir.jobs`, strconv.Itoa(len(input.sent)))
			mark := db.Value(`SELECT pg_logical_emit_message(true, 'test', '')`)
			db.Await(`SELECT confirmed_flush_lsn >= '`+mark+`' FROM pg_replication_slots WHERE database = current_database()`, "t")

			var ids []string
			highest, deleted := map[string]int{}, map[string]bool{}
			for _, record := range readCommitted(t, on, 3, appended, upserted) {
				var row struct{ ID, N int }
				key := string(record.Key)
				if record.Value != nil {
					require.NoError(t, json.Unmarshal(record.Value, &row))
				}
				switch {
				case record.Topic == appended:
					ids = append(ids, strconv.Itoa(row.ID))
				case record.Value == nil:
					require.False(t, deleted[key], "%s is deleted twice in a row", key)
					deleted[key] = true
				default:
					require.Greater(t, row.N, highest[key], "the counts of %s repeat or go back", key)
					highest[key], deleted[key] = row.N, false
				}
			}
			maps.DeleteFunc(highest, func(key string, _ int) bool { return deleted[key] })
			require.Equal(t, wantCounts, highest)
			require.Equal(t, slices.Sorted(slices.Values(wantIDs)), slices.Sorted(slices.Values(ids)))
		},
	}
}

// readCommitted returns the topics' records, up to a mark that it adds to each partition.
func readCommitted(t *testing.T, on *cluster, partitions int32, topics ...string) (records []*kgo.Record) {
	client, marks := on.client(t, kgo.ConsumeTopics(topics...), kgo.FetchIsolationLevel(kgo.ReadCommitted())), 0
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	for _, topic := range topics {
		for partition := range partitions {
			require.NoError(t, client.ProduceSync(ctx, &kgo.Record{Topic: topic, Partition: partition, Value: []byte("end")}).FirstErr())
			marks++
		}
	}
	for marks > 0 {
		client.PollFetches(ctx).EachRecord(func(record *kgo.Record) {
			if string(record.Value) == "end" {
				marks--
			} else {
				records = append(records, record)
			}
		})
		require.NoError(t, ctx.Err())
	}
	return records
}
