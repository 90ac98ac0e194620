package plan_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/plan"
)

const given = "postgres://me@given/db"

func jdbcTable(name, url, stored string) string {
	return fmt.Sprintf(`CREATE TABLE %s (k STRING PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'jdbc', 'url' = '%s', 'table-name' = '%s');`, name, url, stored)
}

func cdcTable(name, host, stored string) string {
	return fmt.Sprintf(`CREATE TABLE %s (k STRING PRIMARY KEY NOT ENFORCED)
		WITH ('connector' = 'postgres-cdc', 'hostname' = '%s', 'database-name' = 'app', 'table-name' = '%s');`, name, host, stored)
}

func kafkaTable(name, brokers, topic string) string {
	return fmt.Sprintf(`CREATE TABLE %s (k STRING) WITH ('connector' = 'kafka', 'properties.bootstrap.servers' = '%s', 'topic' = '%s', 'format' = 'json');`, name, brokers, topic)
}

const (
	copyOver = "INSERT INTO dst SELECT k FROM src"
	lookUp   = "INSERT INTO dst SELECT z.k FROM src JOIN z FOR SYSTEM_TIME AS OF PROCTIME() ON z.k = src.k"
)

func TestPostgresOverrideReachesOnlyTheResultsDatabase(t *testing.T) {
	results := jdbcTable("dst", "jdbc:postgresql://localhost/app", "customers")
	stream := kafkaTable("src", "broker:9092", "in")
	topic := kafkaTable("dst", "broker:9092", "out")
	for name, c := range map[string]struct{ sql, reads string }{
		"a source elsewhere":         {results + cdcTable("src", "shop", "customers") + copyOver, "postgres://shop:5432/app"},
		"a source beside results":    {results + cdcTable("src", "127.0.0.1", "orders") + copyOver, given},
		"a source with no address":   {results + cdcTable("src", "", "orders") + copyOver, given},
		"a source for a topic":       {topic + "CREATE VIEW src AS SELECT * FROM c;" + cdcTable("c", "shop", "orders") + "INSERT INTO dst SELECT k FROM c /*+ OPTIONS('pgweir.append-only' = 'true') */", "postgres://shop:5432/app"},
		"one unset host":             {jdbcTable("dst", "jdbc:postgresql://${HOST}/app", "t") + cdcTable("src", "${HOST}", "orders") + copyOver, given},
		"a lookup elsewhere":         {results + stream + jdbcTable("z", "postgres://shop/app", "z") + lookUp, "postgres://shop/app"},
		"a lookup beside results":    {results + stream + jdbcTable("z", "postgres://LOCALHOST:5432/app", "z") + lookUp, given},
		"one unset URL":              {jdbcTable("dst", "${URL}", "t") + stream + jdbcTable("z", "${URL}", "z") + lookUp, given},
		"the job's only jdbc table":  {topic + stream + jdbcTable("z", "postgres://shop/app", "z") + lookUp, given},
		"a lookup beside unset ones": {jdbcTable("dst", "${URL}", "t") + stream + jdbcTable("z", "postgres://shop/app", "z") + lookUp, "postgres://shop/app"},
	} {
		t.Run(name, func(t *testing.T) {
			job, err := compileWith(plan.Options{Postgres: given}, c.sql)
			require.NoError(t, err)
			require.Equal(t, given, job.Postgres)
			if lookups := job.Lookups(); lookups != nil {
				require.Equal(t, c.reads, lookups[0].URL)
			} else {
				require.Equal(t, c.reads, job.Sources[0].CDC.URL)
			}
		})
	}

	elsewhere := results + stream + jdbcTable("z", "${SHOP}", "z") + lookUp
	_, err := compileWith(plan.Options{Postgres: given}, elsewhere)
	require.ErrorContains(t, err, "SHOP is not set")
	trial, err := compileWith(plan.Options{Postgres: given, Offline: true, PlainKafka: true}, elsewhere)
	require.NoError(t, err)
	require.Equal(t, given, trial.Lookups()[0].URL)
}

func TestKafkaOverrideStandsForOneCluster(t *testing.T) {
	for _, c := range []struct{ from, to, wantFrom, wantTo, refusal string }{
		{from: "a:1", to: "a:1,a2:1", wantFrom: "given:1", wantTo: "given:1"},
		{from: "${BROKERS}", to: "${BROKERS}", wantFrom: "given:1", wantTo: "given:1"},
		{from: "given:1,more:1", to: "b:1", wantFrom: "given:1", wantTo: "b:1"},
		{from: "a:1", to: "${BROKERS}", wantFrom: "a:1", wantTo: "given:1"},
		{from: "a:1", to: "b:1", refusal: "several Kafka clusters"},
		{from: "${FROM}", to: "${TO}", refusal: "FROM is not set"},
	} {
		job, err := compileWith(plan.Options{Kafka: []string{"given:1"}}, kafkaTable("src", c.from, "in")+kafkaTable("dst", c.to, "out")+copyOver)
		if c.refusal != "" {
			require.ErrorContains(t, err, c.refusal)
			continue
		}
		require.NoError(t, err)
		require.Equal(t, c.wantFrom, job.Sources[0].Kafka.String())
		require.Equal(t, c.wantTo, job.Sinks[0].Topic.Kafka.String())
	}
}

func TestJobMustNotReadWhatItWrites(t *testing.T) {
	mirror := cdcTable("src", "shop", "customers") + jdbcTable("dst", "postgres://copy/app", "Customers") + copyOver
	_, err := compileWith(plan.Options{}, mirror)
	require.NoError(t, err)
	_, err = compileWith(plan.Options{Postgres: "postgres://shop/app"}, mirror)
	require.ErrorContains(t, err, "reads its own result table")

	_, err = compileWith(plan.Options{}, kafkaTable("src", "a:1", "in")+jdbcTable("z", given, "public.t")+jdbcTable("dst", given, "t")+lookUp)
	require.ErrorContains(t, err, "reads its own result table")

	_, err = compileWith(plan.Options{}, kafkaTable("src", "a:1", "t;u")+kafkaTable("dst", "b:1", "t")+copyOver)
	require.NoError(t, err)
	_, err = compileWith(plan.Options{}, kafkaTable("src", "a:1", "t;u")+kafkaTable("dst", "b:1,a:1", "t")+copyOver)
	require.ErrorContains(t, err, "reads its own sink topic")
}

func TestReplacedSourceIsReportedAsThat(t *testing.T) {
	for _, sql := range []string{
		"CREATE OR REPLACE TABLE events (k STRING) WITH (" + jdbc + "'table-name' = 'e'); INSERT INTO events SELECT k FROM events",
		"CREATE OR REPLACE TABLE events WITH (" + jdbc + "'table-name' = 'e') AS SELECT k FROM events",
	} {
		_, err := compileWith(plan.Options{}, tables, sql)
		require.ErrorContains(t, err, "this CREATE OR REPLACE replaces the earlier table events")
	}
}
