package tools

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/internal/testenv"
)

// consume reads a topic's n messages.
func consume(t *testing.T, topic string, n int) []*kgo.Record {
	return consumeFrom(t, testenv.Kafka(t), topic, n)
}

func consumeFrom(t *testing.T, brokers []string, topic string, n int) (records []*kgo.Record) {
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.ConsumeTopics(topic))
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

	java := sarama.NewMurmur2Partitioner(topic) // which shares no code with the producer
	last := map[int32]int{}
	for _, record := range consume(t, topic, rows) {
		var row struct {
			User string
			N    int
		}
		require.NoError(t, json.Unmarshal(record.Value, &row))
		require.Equal(t, row.User, string(record.Key))
		partition, err := java.Partition(&sarama.ProducerMessage{Key: sarama.ByteEncoder(record.Key)}, partitions)
		require.NoError(t, err)
		require.Equal(t, partition, record.Partition)
		require.GreaterOrEqual(t, row.N, last[record.Partition])
		last[record.Partition] = row.N + 1
	}
}

func TestProduceSaysWhatItRespelt(t *testing.T) {
	d, topic := newDesk(t), testenv.Topic(t, 1)
	d.write("rows.csv", "id;day;fare\n7;31.10.2025;1,5\n")
	got := d.run("produce", topic, "rows.csv")
	require.JSONEq(t, `{"id":7,"day":"2025-10-31","fare":1.5}`, string(consume(t, topic, 1)[0].Value))
	require.Contains(t, got.stderr, `the column "day" got "31.10.2025" as "2025-10-31"`)
	require.Contains(t, got.stderr, `the column "fare" got "1,5" as "1.5"`)
	require.NotContains(t, got.stderr, `"id"`)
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
		"produce":                                {2, "", "produce needs a topic"},
		"produce rows.jsonl --count 1":           {2, "", "the topic comes first"},
		"produce TOPIC --late 20":                {2, "", "from 0 to 1"},
		"produce TOPIC rows.jsonl --late 0":      {2, "", "not for a file"},
		"produce TOPIC --property ssl.key=x":     {2, "", "ssl.key"},
		"produce TOPIC rows.jsonl --key user":    {1, "", `line 1: there is no field "user"`},
		"produce TOPIC huge.jsonl":               {1, "", "line 2 makes a message of"},
		"produce TOPIC --property a=${UNSET_X}":  {2, "", "is not set"},
		"produce TOPIC --compression zip":        {2, "", "gzip, lz4, none, snappy, zstd"},
		"produce TOPIC --lines":                  {2, "", "is for a file"},
		"produce TOPIC nothing.csv":              {1, "", "nothing.csv"},
		"try":                                    {2, "", "needs a job file and a file of rows"},
		"try rows.jsonl job.sql":                 {2, "", "comes last"},
		"try job.sql rows.jsonl --format xml":    {2, "", "table, jsonl or csv"},
		"try job.sql rows.jsonl --sink copie":    {2, "", "did you mean copies"},
		"run job.sql --http nonsense":            {2, "", "give a port or HOST:PORT"},
		"try job.sql rows.jsonl --input event=x": {2, "", "did you mean events"},
		"status --postgres localhost":            {2, "", "must start with"},
	} {
		got := d.attempt(strings.Fields(strings.ReplaceAll(line, "TOPIC", topic))...)
		require.Equal(t, want.code, got.code, line)
		require.Contains(t, got.stderr, want.stderr, line)
	}
}

func TestPasswordInTheWrongPlaceIsNotShown(t *testing.T) {
	const url = "postgres://me:hunter2@127.0.0.1/taxi"
	d := newDesk(t)
	d.job("events", "", copyRows)
	for _, line := range []string{
		url, "run job.sql " + url, "run job.sql -postgres=" + url, "status " + url, "reset " + url, "try job.sql " + url,
		"run job.sql --http " + url, "demo jdbc:postgresql://127.0.0.1/taxi?password=hunter2",
	} {
		got := d.attempt(strings.Fields(line)...)
		require.NotZero(t, got.code, line)
		require.Contains(t, got.stderr, "127.0.0.1/taxi", line)
		require.NotContains(t, got.stderr, "hunter2", line)
	}
}

func TestEveryCommandTakesTheSameAddresses(t *testing.T) {
	d, topic := newDesk(t), testenv.Topic(t, 1)
	d.job(topic, "", copyRows)
	d.write("rows.jsonl", event("14:00:00"))
	url := "jdbc:" + strings.Replace(d.postgres, "postgres:", "postgresql:", 1) + "&reWriteBatchedInserts=true&currentSchema=public"
	for _, line := range []string{
		"check job.sql", "try job.sql rows.jsonl", "produce " + topic + " rows.jsonl", "run job.sql --until-end", "status job", "replay job.sql", "reset job --truncate",
	} {
		d.run(append([]string{"--postgres", url, "--kafka", testenv.Kafka(t)[0]}, strings.Fields(line)...)...)
	}
}

func TestPortWithoutHostIsOnLoopback(t *testing.T) {
	d := newDesk(t)
	d.job(testenv.Topic(t, 1), "", copyRows)
	url := d.start("run", "job.sql", "--http", ":0").await(`url=(\S+)`)
	// Only on loopback does /healthz refuse a foreign name.
	response, _ := get(t, url+"/healthz", "example.com")
	require.Equal(t, http.StatusForbidden, response.StatusCode)
}

func TestInterruptWhileTheBrokerIsSilent(t *testing.T) {
	for line, want := range map[string]outcome{
		"produce rides":           {1, "", "pgweir: interrupted"},
		"run job.sql --until-end": {0, "", "stopped before the end"},
	} {
		t.Run(line, func(t *testing.T) {
			d := newDesk(t)
			d.job("events", "", copyRows)
			silent, err := net.Listen("tcp", "127.0.0.1:0")
			require.NoError(t, err)
			defer silent.Close()
			p := d.start(append(strings.Fields(line), "--kafka", silent.Addr().String())...)
			conn, err := silent.Accept()
			require.NoError(t, err)
			defer conn.Close()
			require.NoError(t, p.running.Process.Signal(os.Interrupt))
			p.await(want.stderr)
			_ = p.running.Wait()
			require.Equal(t, want.code, p.running.ProcessState.ExitCode())
		})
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
