package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
)

const secured = `
CREATE TABLE src (k STRING) WITH ('connector' = 'kafka', 'topic' = 'b;a', 'format' = 'json',
  'properties.bootstrap.servers' = '${BROKERS}', 'properties.security.protocol' = 'SASL_SSL', 'properties.sasl.mechanism' = 'PLAIN',
  'properties.sasl.jaas.config' = 'org.apache.kafka.common.security.plain.PlainLoginModule required
     username="me" password="hunter2";');
CREATE TABLE dst (k STRING) WITH ('connector' = 'jdbc', 'table-name' = 'Out',
  -- 'password' = 'old hunter2',
  'url' = 'jdbc:postgresql://db/app?currentSchema=Shop&sslpassword=hunter2', 'username' = 'me', 'password' = 'hunter2');
CREATE TABLE unused (k STRING) WITH ('connector' = 'other', 'credential' = 'hunter2', 'url' = 'x://me:hunter2@host/${UNSET}');
INSERT INTO dst SELECT CONCAT(k, '${SALT}') FROM src WHERE k <> UPPER('${SALT}');`

func env(name string) (string, bool) {
	text, ok := map[string]string{"BROKERS": "broker:9092", "SALT": "hunter2"}[name]
	return text, ok
}

func TestSecretsStayHidden(t *testing.T) {
	job, err := compileWith(plan.Options{LookupEnv: env}, secured)
	require.NoError(t, err)
	require.Equal(t, "postgres://me:hunter2@db/app?sslpassword=hunter2", job.Postgres)
	require.NotContains(t, strings.ToLower(fmt.Sprint(job.SQL, job.Definition, job.Explain(), job.Notes)), "hunter2")
	require.Contains(t, job.SQL, "'${BROKERS}'")

	// Whichever character is lost, the error must not show a password.
	for i := range len(secured) {
		broken := secured[:i] + secured[i+1:]
		if _, err := compileWith(plan.Options{LookupEnv: env}, broken); err != nil {
			require.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestOverrides(t *testing.T) {
	salt := func(name string) (string, bool) { return "x", name == "SALT" }
	_, err := compileWith(plan.Options{LookupEnv: salt}, secured)
	require.ErrorContains(t, err, "BROKERS is not set")
	_, err = compileWith(plan.Options{LookupEnv: salt, Offline: true}, secured)
	require.NoError(t, err)

	for _, plain := range []bool{false, true} {
		job, err := compileWith(plan.Options{LookupEnv: salt, Kafka: []string{"here:1"}, Postgres: "postgres://you@there/x", PlainKafka: plain}, secured)
		require.NoError(t, err)
		require.Equal(t, "postgres://you@there/x", job.Postgres)
		require.Equal(t, &plan.TableName{Schema: "shop", Name: "out"}, job.Sinks[0].Table)
		require.Equal(t, []string{"a", "b"}, job.Sources[0].Topics)
		require.Equal(t, []string{"here:1"}, job.Sources[0].Kafka.Brokers)
		config, err := job.Sources[0].Kafka.Sarama()
		require.NoError(t, err)
		require.Equal(t, !plain, config.Net.SASL.Enable)
	}
}

func TestSettings(t *testing.T) {
	job, err := compileWith(plan.Options{Set: map[string]string{"pgweir.allowed-lateness": "2min"}}, tables, `
		SET pipeline.name = My job; SET 'pgweir.allowed-lateness' = '1 s'; SET 'table.local-time-zone' = 'GMT-03:30';
		SET 'pgweir.on-data-loss' = 'skip'; RESET 'pgweir.on-data-loss'; SET 'table.exec.state.ttl' = '1 h';
		SET 'execution.checkpointing.unaligned.enabled' = 'true'; ADD JAR '/opt/connector.jar';`+copyAll)
	require.NoError(t, err)
	require.Equal(t, "My job", job.Name)
	require.Equal(t, plan.Settings{
		Zone: time.FixedZone("GMT-03:30", -12600), IdleTimeout: 10 * time.Second, Retention: 7 * 24 * time.Hour, StateTTL: time.Hour,
		MaxClockSkew: 24 * time.Hour, Strict: true, Lateness: 2 * time.Minute,
	}, job.Settings)
	require.Len(t, job.Notes, 1)
}

func TestStartAndEnd(t *testing.T) {
	s := compile(t, copyAll+` /*+ OPTIONS('scan.startup.mode' = 'specific-offsets', 'properties.group.id' = 'g',
		'scan.startup.specific-offsets' = 'partition:1,offset:42', 'scan.bounded.mode' = 'timestamp', 'scan.bounded.timestamp-millis' = '7') */`).Sources[0]
	require.Equal(t, source.Bound{Mode: source.FromOffsets, Group: "g", Offsets: map[source.Partition]int64{{Topic: "events", Number: 1}: 42}}, s.Start)
	require.Equal(t, &source.Bound{Mode: source.FromTimestamp, Timestamp: 7}, s.End)
}

func TestAppendOnlyAllowsAnyAggregate(t *testing.T) {
	job := compile(t, into+"(n) SELECT MAX(v) FROM changes /*+ OPTIONS('pgweir.append-only' = 'true') */")
	require.True(t, job.Sources[0].AppendOnly)
	require.False(t, job.Stages[0].Retracts)
	require.Equal(t, &plan.CDC{URL: "postgres://db:5432/app", Schema: "public", Table: "orders", Snapshot: true, Key: []string{"k"}}, job.Sources[0].CDC)
}

func TestNamesOfTables(t *testing.T) {
	job := compile(t, `CREATE DATABASE IF NOT EXISTS shop; USE shop;
		CREATE TABLE events WITH ('topic' = 'shop') LIKE default_catalog.default_database.events (OVERWRITING OPTIONS);
		CREATE TABLE again (N BIGINT, k STRING, t TIMESTAMP(3)) WITH (`+jdbc+`'table-name' = 'PLAIN');
		INSERT INTO again SELECT v, k, ts FROM events; INSERT INTO plain SELECT ts, k, v FROM default_database.events;
		DROP TABLE events;`)
	require.Len(t, job.Sinks, 1)
	require.Equal(t, []string{"plain", "plain#2"}, []string{job.Inserts[0].Name, job.Inserts[1].Name})
	require.Equal(t, [][]string{{"events"}, {"shop"}}, [][]string{job.Sources[0].Topics, job.Sources[1].Topics})
}
