//go:build peers

package peers

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

//go:embed DebeziumToKafka.java
var debeziumToKafka string

// Debezium is Debezium's Postgres connector, which sends a database's changes to the tests' Kafka.
// Its settings are the defaults: a publication FOR ALL TABLES, a snapshot, JSON keys and values
// with their schemas, and a tombstone after each delete. Each topic has one partition.
type Debezium struct {
	process *jvm
	db      *harness.DB
	name    string // of its slot; it also begins the names of its topics
}

// Event is a record that Debezium has sent. A key or value that is missing is "null".
type Event struct{ Topic, Key, Value string }

// StartDebezium returns once the snapshot is in Kafka. Each setting, NAME=VALUE, overrides a default.
func StartDebezium(t testing.TB, db *harness.DB, settings ...string) *Debezium {
	t.Helper()
	server, err := pgconn.ParseConfig(db.URL)
	require.NoError(t, err)
	d := &Debezium{db: db, name: "debezium_" + strings.ToLower(rand.Text())}
	properties := fmt.Sprintf(`
		name=%[1]s
		topic.prefix=%[1]s
		slot.name=%[1]s
		connector.class=io.debezium.connector.postgresql.PostgresConnector
		plugin.name=pgoutput
		offset.storage.file.filename=offsets
		database.hostname=%s
		database.port=%d
		database.user=%s
		database.password=%s
		database.dbname=%s
	`, d.name, server.Host, server.Port, server.User, server.Password, server.Database) + strings.Join(settings, "\n")

	d.process = startJVM(t, "Debezium", "-cp", classpath(t, "debezium"), writeFile(t, "DebeziumToKafka.java", debeziumToKafka),
		writeFile(t, "connector.properties", properties), strings.Join(testenv.Kafka(t), ","))
	t.Cleanup(func() { d.deleteTopics(t) })
	d.process.await("Debezium's slot", func() bool {
		return len(db.Query(`SELECT 1 FROM pg_replication_slots WHERE confirmed_flush_lsn IS NOT NULL AND slot_name = '`+d.name+`'`)) == 1
	})
	d.process.await("the end of Debezium's snapshot", func() bool { return strings.Contains(d.process.read("log"), "Processing messages") })
	d.CatchUp()
	return d
}

// Topic returns the topic of a table, which is named with its schema. Its first event makes the topic.
func (d *Debezium) Topic(table string) string { return d.name + "." + table }

// CatchUp waits until every change that has been committed so far is in Kafka.
func (d *Debezium) CatchUp() {
	mark := rand.Text()
	d.db.Query(`SELECT pg_logical_emit_message(true, '` + mark + `', '')`)
	d.process.await("Debezium's catching up", func() bool { return strings.Contains(d.process.read("output"), mark) })
}

// Events returns all that Debezium has sent, in order.
func (d *Debezium) Events() (events []Event) {
	for line := range strings.Lines(d.process.read("output")) {
		line, whole := strings.CutSuffix(line, "\n")
		if whole {
			fields := strings.SplitN(line, "\t", 3)
			events = append(events, Event{Topic: fields[0], Key: fields[1], Value: fields[2]})
		}
	}
	return events
}

func (d *Debezium) deleteTopics(t testing.TB) {
	request := kmsg.NewPtrDeleteTopicsRequest()
	for _, event := range d.Events() {
		if !slices.Contains(request.TopicNames, event.Topic) {
			request.TopicNames = append(request.TopicNames, event.Topic)
			request.Topics = append(request.Topics, kmsg.DeleteTopicsRequestTopic{Topic: &event.Topic})
		}
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(testenv.Kafka(t)...))
	require.NoError(t, err)
	defer client.Close()
	_, err = request.RequestWith(context.Background(), client)
	require.NoError(t, err)
}
