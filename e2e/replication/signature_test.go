package replication

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/replication/outbox"
	"pgweir/internal/testenv"
)

// eavesdrop reads the whole log from now on, as Debezium does by default, and returns a
// query for what it has seen. That has the columns data, prefix and content.
func eavesdrop(job *harness.Job) string {
	slot := job.Value(`SELECT current_database() || '_everything'`)
	job.Query(`CREATE PUBLICATION everything FOR ALL TABLES`)
	job.Query(`SELECT pg_create_logical_replication_slot('` + slot + `', 'pgoutput')`)
	// A message is 'M', a flag, a position, the prefix, a zero, a length and the content.
	return `(SELECT data,
			CASE WHEN get_byte(data, 0) = ascii('M') THEN convert_from(substr(data, 11, length), 'UTF8') END AS prefix,
			substr(data, 16 + length) AS content
		FROM pg_logical_slot_peek_binary_changes('` + slot + `', NULL, NULL, 'proto_version', '1', 'publication_names', 'everything', 'messages', 'true'),
		LATERAL (SELECT greatest(position('\x00'::bytea IN substr(data, 11)) - 1, 0) AS length) AS of_prefix) AS seen`
}

func TestReaderOfTheLogCanNeitherReplayNorForge(t *testing.T) {
	t.Parallel()
	topic := testenv.Topic(t, 1)
	job := newJob(t, orders, appendJob, "TOPIC="+topic)
	job.RunToEnd()
	seen := eavesdrop(job)
	tail := job.Command("tail", harness.Name, "--format", "jsonl")
	tail.AwaitLog("following from now on")
	job.Query(`INSERT INTO orders VALUES (4, 'a')`)
	job.RunToEnd()

	job.Query(`CREATE TABLE copied AS SELECT prefix, content FROM ` + seen + ` WHERE prefix ~ ' (topic|tail)'`)
	job.Expect(`SELECT count(*) FROM copied`, "2")
	job.Query(`SELECT pg_logical_emit_message(true, prefix, content) FROM copied`)
	job.Query(`SELECT pg_logical_emit_message(true, prefix, overlay(content PLACING '9' FROM length(content))) FROM copied WHERE prefix ~ ' topic'`)
	job.Query(`INSERT INTO orders VALUES (5, 'last')`)
	job.RunToEnd()

	require.Equal(t, map[string][]string{"a": {"1", "2", "4"}, "b": {"3"}, "last": {"5"}}, history(readAll(t, topic, 1)))
	harness.Eventually(t, "the last row", func() bool { return strings.Contains(tail.Output(), "last") })
	require.Equal(t, 2, strings.Count(tail.Output(), "\n"))
	tail.Stop()
}

func TestSecretIsNotInTheLogAndOutlastsARefresh(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders, appendJob, "TOPIC="+testenv.Topic(t, 1))
	seen := eavesdrop(job)
	job.RunToEnd()
	secret := job.Value(`SELECT encode(secret, 'hex') FROM pgweir.message_secret`)
	job.Query(`REFRESH MATERIALIZED VIEW pgweir.message_secret`)
	job.Expect(`SELECT encode(secret, 'hex') FROM pgweir.message_secret`, secret)
	job.Expect(`SELECT count(prefix) > 0, bool_or(position(secret IN data) + position(encode(secret, 'hex')::bytea IN data) > 0)
		FROM pgweir.message_secret, `+seen, "t|f")
}

func TestUnsignedMessagesAreRelayedOnlyFromBeforeTheUpgrade(t *testing.T) {
	t.Parallel()
	const key = "6f1d1a52-0d0c-4c55-9d0b-0f6a2f6c7e11"
	topic := testenv.Topic(t, 1)
	job := newJob(t, orders, appendJob, "TOPIC="+topic)
	job.RunToEnd()
	prefix := outbox.Job(job.Value(`SELECT uuid FROM pgweir.jobs`)).TopicPrefix(topic)
	emit := func(prefix string, digit int) {
		job.Query(fmt.Sprintf(`SELECT pg_logical_emit_message(true, '%s', '\x0000000161000000013%d'::bytea)`, prefix, digit))
	}
	emit(key+prefix, 7)
	emit(prefix, 8)
	job.Query(`UPDATE pgweir.replication_slots SET unsigned_key = '` + key + `', unsigned_until = pg_current_wal_insert_lsn() WHERE purpose = 'Kafka sinks'`)
	emit(key+prefix, 9)
	job.RunToEnd()
	require.Equal(t, map[string][]string{"a": {"1", "2", "7"}, "b": {"3"}}, history(readAll(t, topic, 1)))
}
