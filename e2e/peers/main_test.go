//go:build peers

package peers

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

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	eventsTable = `CREATE TABLE events (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH (
		'connector' = 'kafka', 'topic' = '${EVENTS}', 'properties.bootstrap.servers' = 'kafka:9092',
		'scan.startup.mode' = 'earliest-offset', 'format' = 'json');
	`
	countPerMinute = ` SELECT window_start, k, COUNT(*) FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
		GROUP BY window_start, window_end, k;
	`
	countColumns = "window_start TIMESTAMP(3), k STRING, n BIGINT, PRIMARY KEY (window_start, k) NOT ENFORCED"
	// countsToKafka gives the topic FEED records such as a=2.
	countsToKafka = `CREATE TABLE feed (k STRING, n BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH (
		'connector' = 'upsert-kafka', 'topic' = '${FEED}', 'properties.bootstrap.servers' = 'kafka:9092',
		'key.format' = 'raw', 'value.format' = 'csv', 'value.fields-include' = 'EXCEPT_KEY');
		INSERT INTO feed SELECT k, COUNT(*) FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
		GROUP BY window_start, window_end, k;
	`
)

var countsToTable = jdbcTable("counts", countColumns) + "INSERT INTO counts" + countPerMinute

func jdbcTable(name, columns string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = '%[1]s');\n", name, columns)
}

// event is a message for eventsTable. All fall in one window.
func event(key string) string { return `{"k": "` + key + `", "ts": "2024-01-01 00:00:10"}` }

func newClient(t *testing.T, brokers []string, options ...kgo.Opt) *kgo.Client {
	options = append(options, kgo.SeedBrokers(brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	client, err := kgo.NewClient(options...)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

// committedRecords reads a topic of one partition, up to an end mark that it adds.
func committedRecords(t *testing.T, brokers []string, topic string) (records []*kgo.Record) {
	const markPrefix = "end mark "
	mark := markPrefix + rand.Text()
	client := newClient(t, brokers, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	require.NoError(t, client.ProduceSync(ctx, &kgo.Record{Topic: topic, Value: []byte(mark)}).FirstErr())
	for {
		fetches := client.PollFetches(ctx)
		require.NoError(t, fetches.Err())
		for _, record := range fetches.Records() {
			if string(record.Value) == mark {
				return records
			}
			if !strings.HasPrefix(string(record.Value), markPrefix) {
				records = append(records, record)
			}
		}
	}
}

// keysAndValues spells records as KEY=VALUE.
func keysAndValues(records []*kgo.Record) (pairs []string) {
	for _, record := range records {
		pairs = append(pairs, string(record.Key)+"="+string(record.Value))
	}
	return pairs
}
