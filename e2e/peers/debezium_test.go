//go:build peers

package peers

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

// Debezium's publication takes in pgweir's own tables, and Postgres refuses to update or
// delete a published table's rows unless it has a replica identity.
func TestWindowsRunBesideDebezium(t *testing.T) {
	events, feed := testenv.Topic(t, 1), testenv.Topic(t, 1)
	job := harness.NewJob(t, eventsTable+countsToTable+countsToKafka, "EVENTS="+events, "FEED="+feed)
	debezium := StartDebezium(t, job.DB)
	job.Expect(`SELECT puballtables FROM pg_publication`, "t")

	testenv.Produce(t, events, 0, event("a"), "broken")
	job.RunToEnd()
	testenv.Produce(t, events, 0, event("a"))
	job.RunToEnd()
	job.Expect(`SELECT k, n FROM counts`, "a|2")
	require.Equal(t, []string{"a=1", "a=2"}, keysAndValues(committedRecords(t, testenv.Kafka(t), feed)))

	job.Command("reset", harness.Name, "--truncate").Exits(0)
	job.Expect(`SELECT name FROM pgweir.jobs`)
	job.RunToEnd()
	job.Expect(`SELECT k, n FROM counts`, "a|2")
	debezium.CatchUp() // it has read all of that, and still runs
}

func TestDebeziumNeverSendsTheSecret(t *testing.T) {
	const copying = eventsTable + `CREATE TABLE feed (k STRING) WITH (
		'connector' = 'kafka', 'topic' = '${FEED}', 'properties.bootstrap.servers' = 'kafka:9092', 'format' = 'raw');
		INSERT INTO feed SELECT k FROM events`
	events, feed := testenv.Topic(t, 1), testenv.Topic(t, 1)
	job := harness.NewJob(t, copying, "EVENTS="+events, "FEED="+feed)
	job.RunToEnd()
	debezium := StartDebezium(t, job.DB)
	snapshot := len(debezium.Events())
	testenv.Produce(t, events, 0, event("in the outbox"))
	job.RunToEnd()
	debezium.CatchUp()

	sent := debezium.Events()
	isJobRow := func(e Event) bool { return e.Topic == debezium.Topic("pgweir.jobs") }
	require.True(t, slices.ContainsFunc(sent[:snapshot], isJobRow), "the snapshot has the job's row")
	require.True(t, slices.ContainsFunc(sent[snapshot:], isJobRow), "the changes have the job's row")
	require.Equal(t, []string{debezium.Topic("message")}, topicsThatHold(sent, "in the outbox"))
	for _, secret := range secrets(t, job.DB) {
		require.Empty(t, topicsThatHold(sent, secret), "topics with the secret")
	}
}

// secrets returns what a forger of the job's messages would need, from wherever the program keeps it.
func secrets(t *testing.T, db *harness.DB) (found []string) {
	if db.Value(`SELECT to_regclass('pgweir.message_secret') IS NULL`) == "t" {
		return []string{db.Value(`SELECT message_key FROM pgweir.jobs`)}
	}
	for _, digits := range db.Query(`SELECT encode(part, 'hex') FROM pgweir.message_secret, unnest(ARRAY[secret, inner_pad, outer_pad]) AS part`) {
		raw, err := hex.DecodeString(digits)
		require.NoError(t, err)
		found = append(found, digits, string(raw[:16])) // a part of it would be bad enough
	}
	require.NotEmpty(t, found)
	return found
}

// topicsThatHold lists the topics with an event that has the text, as it is or among bytes, which Debezium spells in Base64.
func topicsThatHold(events []Event, text string) (topics []string) {
	for _, event := range events {
		for field := range strings.SplitSeq(event.Key+event.Value, `"`) {
			decoded, _ := base64.StdEncoding.DecodeString(field) // most fields aren't Base64
			holds := strings.Contains(field, text) || strings.Contains(string(decoded), text)
			if holds && !slices.Contains(topics, event.Topic) {
				topics = append(topics, event.Topic)
			}
		}
	}
	return topics
}

func TestDebeziumsEventsAreMirroredAndAggregated(t *testing.T) {
	const columns = "id BIGINT, shop STRING, amount DECIMAL(10, 2), paid BOOLEAN, due DATE, placed TIMESTAMP(6), shipped TIMESTAMP_LTZ(6)"
	shop := harness.NewDB(t)
	shop.Query(`CREATE TABLE orders (id bigint PRIMARY KEY, shop text, amount numeric(10, 2), paid boolean, due date, placed timestamp, shipped timestamptz);
		ALTER TABLE orders REPLICA IDENTITY FULL;
		INSERT INTO orders
		SELECT i, 'shöp ' || i % 3, nullif(i % 7, 0) * 1.25 - 3, i % 2 = 0, date '2024-02-27' + i,
		       timestamp '2024-01-01' + i * interval '20 min 0.000001 s', timestamptz '2024-01-02 00:00+02' + i * interval '1.5 s'
		FROM generate_series(1, 30) AS i`)
	debezium := StartDebezium(t, shop)
	job := harness.NewJob(t, `CREATE TABLE orders (`+columns+`, WATERMARK FOR placed AS placed) WITH (
			'connector' = 'kafka', 'topic' = '${ORDERS}', 'properties.bootstrap.servers' = 'kafka:9092',
			'scan.startup.mode' = 'earliest-offset', 'format' = 'debezium-json');`+
		jdbcTable("mirror", columns+", PRIMARY KEY (id) NOT ENFORCED")+
		jdbcTable("hours", "window_start TIMESTAMP(3), shop STRING, n BIGINT, total DECIMAL(20, 2), PRIMARY KEY (window_start, shop) NOT ENFORCED")+`
		INSERT INTO mirror SELECT * FROM orders;
		INSERT INTO hours SELECT window_start, shop, COUNT(*), SUM(amount) FROM TUMBLE(TABLE orders, DESCRIPTOR(placed), INTERVAL '1' HOUR)
		GROUP BY window_start, window_end, shop`, "ORDERS="+debezium.Topic("public.orders"))

	for _, change := range []string{
		`SELECT 'the snapshot alone'`,
		`INSERT INTO orders (id, shop, placed) VALUES (31, 'new', '2024-01-01 00:30')`,
		`UPDATE orders SET shop = 'moved', amount = amount * 100, placed = placed - interval '2 h' WHERE id % 4 = 0`,
		`DELETE FROM orders WHERE id % 5 = 0`,
		`UPDATE orders SET id = id + 100 WHERE id % 3 = 0`,
	} {
		shop.Query(change)
		debezium.CatchUp()
		job.RunToEnd()
		job.Expect(`SELECT reason FROM pgweir.dead_letters`)
		job.Expect(`TABLE mirror`, shop.Query(`TABLE orders`)...)
		job.Expect(`TABLE hours`, shop.Query(`SELECT date_trunc('hour', placed), shop, count(*), sum(amount) FROM orders GROUP BY 1, 2`)...)
	}
	require.True(t, slices.ContainsFunc(debezium.Events(), func(e Event) bool { return e.Value == "null" }), "the input had tombstones")
}
