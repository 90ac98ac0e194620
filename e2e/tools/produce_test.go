package tools

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/internal/testenv"
)

// consume reads n messages with a client that shares no code with the producer.
func consume(t *testing.T, topic string, n int) (records []*kgo.Record) {
	client, err := kgo.NewClient(kgo.SeedBrokers(testenv.Kafka(t)...), kgo.ConsumeTopics(topic))
	require.NoError(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for len(records) < n {
		fetches := client.PollFetches(ctx)
		require.NoError(t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	require.Len(t, records, n)
	return records
}

func TestProduceKeepsOrderAndKeys(t *testing.T) {
	const rows, partitions = 30_000, 4
	d, topic := newDesk(t), "new-"+rand.Text()
	var file strings.Builder
	for i := range rows {
		fmt.Fprintf(&file, `{"user":"u%d","n":%d}`+"\n", i%17, i)
	}
	d.write("rows.jsonl", file.String())
	got := d.run("produce", topic, "rows.jsonl", "--key", "user", "--partitions", fmt.Sprint(partitions))
	require.Equal(t, "sent 30000 messages to "+topic+"\n", got.stdout)

	java, last := kgo.StickyKeyPartitioner(nil).ForTopic(topic), map[int32]int{}
	for _, record := range consume(t, topic, rows) {
		var row struct {
			User string
			N    int
		}
		require.NoError(t, json.Unmarshal(record.Value, &row))
		require.Equal(t, row.User, string(record.Key))
		require.EqualValues(t, java.Partition(record, partitions), record.Partition)
		require.GreaterOrEqual(t, row.N, last[record.Partition])
		last[record.Partition] = row.N + 1
	}
}

func TestProduceRides(t *testing.T) {
	for late, wantLate := range map[string]bool{"0": false, "1": true} {
		t.Run(late, func(t *testing.T) {
			d, topic := newDesk(t), testenv.Topic(t, 2)
			d.run("produce", topic, "--count", "20", "--late", late, "--rate", "0")
			var newest, backwards int64
			for _, record := range consume(t, topic, 20) {
				var ride struct {
					Pickup int64 `json:"tpep_pickup_datetime"`
				}
				require.NoError(t, json.Unmarshal(record.Value, &ride))
				if record.Partition == 0 {
					newest, backwards = max(newest, ride.Pickup), max(backwards, newest-ride.Pickup)
				}
			}
			require.Equal(t, wantLate, backwards > 0)
		})
	}
}

func TestBadUse(t *testing.T) {
	d, topic := newDesk(t), testenv.Topic(t, 1)
	d.job(topic, "", copyRows)
	d.write("rows.jsonl", event("14:00:00"))
	d.write("huge.jsonl", event("14:00:00")+"\n"+`{"k":"`+strings.Repeat("x", 1<<20)+`"}`)
	for line, want := range map[string]outcome{
		"produce":                               {2, "", "produce needs a topic"},
		"produce TOPIC --late 20":               {2, "", "from 0 to 1"},
		"produce TOPIC rows.jsonl --late 0":     {2, "", "not for a file"},
		"produce TOPIC --property ssl.key=x":    {2, "", "ssl.key"},
		"produce TOPIC rows.jsonl --key user":   {1, "", `line 1: there is no field "user"`},
		"produce TOPIC huge.jsonl":              {1, "", "line 2 makes a message of"},
		"produce TOPIC --property a=${UNSET_X}": {2, "", "is not set"},
		"produce TOPIC nothing.csv":             {1, "", "nothing.csv"},
		"try job.sql":                           {2, "", "needs a job file and a file of rows"},
		"try rows.jsonl job.sql":                {2, "", "comes last"},
		"try job.sql rows.jsonl --format xml":   {2, "", "table, jsonl or csv"},
		"try job.sql rows.jsonl --sink copie":   {2, "", "did you mean copies"},
		"run job.sql --http nonsense":           {1, "", "serve HTTP"},
	} {
		got := d.attempt(strings.Fields(strings.ReplaceAll(line, "TOPIC", topic))...)
		require.Equal(t, want.code, got.code, line)
		require.Contains(t, got.stderr, want.stderr, line)
	}
}

func TestHelp(t *testing.T) {
	d := newDesk(t)
	for _, command := range strings.Fields("check demo produce replay reset run status tail try") {
		help := d.run(command, "--help").stdout
		require.Contains(t, help, "Examples:\n  pgweir "+command)
		require.NotContains(t, help, d.postgres)
	}
	require.Contains(t, d.run("--version").stdout, "pgweir version ")
	require.Contains(t, d.run("completion", "bash").stdout, "__start_pgweir")
}
