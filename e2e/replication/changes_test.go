package replication

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func kafkaTable(columns, options string) string {
	return "CREATE TABLE feed (" + columns + ") WITH ('connector' = 'kafka', " + toKafka + ", " + options + ");\n"
}

func insertion(row string) string { return `{"before":null,"after":` + row + `,"op":"c"}` }
func deletion(row string) string  { return `{"before":` + row + `,"after":null,"op":"d"}` }

func TestCorrectionsAsChangeEvents(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 3)
	job := newJob(t, orders, cdcTable("orders", orderColumns, "")+
		kafkaTable("shop STRING, n BIGINT", "'value.format' = 'debezium-json', 'key.format' = 'raw', 'key.fields' = 'shop'")+
		"INSERT INTO feed SELECT shop, COUNT(*) FROM orders GROUP BY shop", "TOPIC="+topic)
	job.RunToEnd()
	job.Query(`UPDATE orders SET shop = 'c' WHERE id IN (2, 3)`)
	job.RunToEnd()
	require.Equal(t, map[string][]string{
		"a": {insertion(`{"shop":"a","n":2}`), deletion(`{"shop":"a","n":2}`), insertion(`{"shop":"a","n":1}`)},
		"b": {insertion(`{"shop":"b","n":1}`), deletion(`{"shop":"b","n":1}`)},
		"c": {insertion(`{"shop":"c","n":2}`)},
	}, history(readAll(t, topic, 3)))
}

func TestChangesPassThroughInOrderWithoutAKey(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 3)
	job := newJob(t, orders+`DELETE FROM orders`, cdcTable("orders", orderColumns, "")+
		kafkaTable("id BIGINT, shop STRING", "'format' = 'debezium-json'")+"INSERT INTO feed SELECT id, shop FROM orders", "TOPIC="+topic)
	job.RunToEnd()
	job.Query(`INSERT INTO orders VALUES (1, 'a'); UPDATE orders SET shop = NULL; DELETE FROM orders; INSERT INTO orders VALUES (1, 'a')`)
	job.RunToEnd()
	const first, second = `{"id":1,"shop":"a"}`, `{"id":1,"shop":null}`
	records := readAll(t, topic, 3)
	require.Equal(t, map[string][]string{
		"": {insertion(first), deletion(first), insertion(second), deletion(second), insertion(first)},
	}, history(records))
	for _, record := range records {
		require.Zero(t, record.Partition)
	}
}

func TestUpdatingQueryIntoAPlainTopicIsRefused(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	job := newJob(t, orders, cdcTable("orders", orderColumns, ", 'pgweir.append-only' = 'true'")+kafkaTable("shop STRING, n BIGINT", "'format' = 'csv'")+
		"INSERT INTO feed SELECT shop, COUNT(*) FROM orders GROUP BY shop", "TOPIC="+topic)
	refused := job.Start("--until-end")
	require.NotZero(t, refused.Wait())
	require.Contains(t, refused.Log(), "upsert-kafka")

	job.RunToEnd("--set", "pgweir.emit=on-update")
	require.ElementsMatch(t, []string{"a,2", "b,1"}, history(readAll(t, topic, 1))[""])
}

func TestWindowReachesAPlainTopicOnce(t *testing.T) {
	t.Parallel()
	const idle = 200 * time.Millisecond
	events, topic := testenv.Topic(t, 1), testenv.Topic(t, 1)
	job := harness.NewJob(t, fmt.Sprintf("SET 'table.exec.source.idle-timeout' = '%d ms';\n", idle.Milliseconds())+
		"CREATE TABLE events (ts TIMESTAMP(3), n INT, WATERMARK FOR ts AS ts) WITH ('connector' = 'kafka', 'topic' = '${EVENTS}', "+
		"'properties.bootstrap.servers' = 'kafka:9092', 'scan.startup.mode' = 'earliest-offset', 'format' = 'csv');\n"+
		kafkaTable("total INT", "'format' = 'csv'")+
		"INSERT INTO feed SELECT SUM(n) FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY window_start, window_end",
		"TOPIC="+topic, "EVENTS="+events)
	run := job.Start()
	for i, event := range []string{"2026-01-01 10:00:01,100", "2026-01-01 10:00:02,1", "2026-01-01 10:01:00,5", "2026-01-01 10:00:03,1000"} {
		testenv.Produce(t, events, 0, event)
		job.Await(`SELECT records, idle FROM pgweir.jobs, pgweir.offsets`, fmt.Sprintf("%d|t", i+1))
	}
	job.Expect(`SELECT count(*) FROM pgweir.late_events`, "1")
	run.Stop()
	job.RunToEnd()
	require.Equal(t, map[string][]string{"": {"101", "5"}}, history(readAll(t, topic, 1)))
}
