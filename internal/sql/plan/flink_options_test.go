package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/plan"
)

// Each of these is a job with a place for options.
const (
	setting     = "SET %s;" + copyAll
	onSource    = copyAll + " /*+ OPTIONS(%s) */"
	onChanges   = "CREATE TABLE money (d DECIMAL(20, 2)) LIKE changes; INSERT INTO keyed SELECT ts, k, v FROM money /*+ OPTIONS(%s) */"
	onTopicSink = topics + "INSERT INTO appended /*+ OPTIONS(%s) */ SELECT k, v FROM events"
	onLookup    = copyAll + " JOIN zones /*+ OPTIONS(%s) */ FOR SYSTEM_TIME AS OF proc z ON z.id = v"
)

func TestOptionsThatAskForOtherResultsAreRefusedByName(t *testing.T) {
	for _, c := range []struct{ job, refused, accepted string }{
		{setting, "'table.exec.sink.not-null-enforcer' = 'IGNORE'", "'table.exec.sink.not-null-enforcer' = 'drop'"},
		{setting, "'table.exec.sink.type-length-enforcer' = 'TRIM_PAD'", "'table.exec.sink.type-length-enforcer' = 'ignore'"},
		{setting, "'table.exec.sink.nested-constraint-enforcer' = 'ROWS'", "'table.exec.sink.nested-constraint-enforcer' = 'IGNORE'"},
		{setting, "'table.exec.legacy-cast-behaviour' = 'ENABLED'", "'table.exec.legacy-cast-behaviour' = 'DISABLED'"},
		{setting, "'table.column-expansion-strategy' = 'EXCLUDE_ALIASED_VIRTUAL_METADATA_COLUMNS'", "'table.column-expansion-strategy' = ''"},
		{setting, "'table.exec.emit.early-fire.enabled' = 'true'", "'table.exec.emit.early-fire.enabled' = 'true'; SET 'pgweir.emit' = 'on-update'"},
		{setting, "'table.exec.emit.allow-lateness' = '1 h'; SET 'table.exec.emit.late-fire.enabled' = 'true'", "'table.exec.emit.late-fire.enabled' = 'true'"},
		{setting, "'execution.savepoint.path' = '/s'", "'execution.checkpointing.interval' = '10 s'"},
		{setting, "'execution.state-recovery.path' = '/s'", "'state.savepoints.dir' = '/s'"},
		{setting, "'env.java.opts.all' = '-Duser.timezone=Asia/Tokyo'", "'env.java.opts.all' = '-Xmx1g'"},
		{onSource, "'properties.auto.offset.reset' = 'none'", "'properties.auto.offset.reset' = 'none', 'scan.startup.mode' = 'earliest-offset'"},
		{onSource, "'properties.interceptor.classes' = 'a.B'", "'properties.fetch.min.bytes' = '1'"},
		{onSource, "'topic-pattern' = 'e.*'", "'scan.watermark.emit.strategy' = 'on-event'"},
		{"SET 'table.exec.source.idle-timeout' = '1 s'; CREATE TABLE e2 LIKE events; " + into + "SELECT ts, k, v FROM e2;" + onSource,
			"'scan.watermark.idle-timeout' = '2 s'", "'scan.watermark.idle-timeout' = '1000 ms'"},
		{onChanges, "'debezium.decimal.handling.mode' = 'double'", "'debezium.decimal.handling.mode' = 'string'"},
		{onChanges, "'debezium.snapshot.mode' = 'always'", "'debezium.snapshot.mode' = 'no_data'"},
		{onChanges, "'changelog-mode' = 'append'", "'changelog-mode' = 'upsert'"},
		{onChanges, "'scan.read-changelog-as-append-only.enabled' = 'true'", "'decoding.plugin.name' = 'pgoutput'"},
		{onTopicSink, "'sink.partitioner' = 'com.example.Mine'", "'sink.partitioner' = 'round-robin'"},
		{onTopicSink, "'properties.partitioner.class' = 'com.example.Mine'", "'properties.linger.ms' = '5'"},
		{onTopicSink, "'sink.delivery-guarantee' = 'at-most-once'", "'sink.delivery-guarantee' = 'at-least-once'"},
		{onTopicSink, "'properties.value.serializer' = 'com.example.Mine'", "'properties.value.serializer' = 'org.apache.kafka.common.serialization.ByteArraySerializer'"},
	} {
		t.Run(c.refused, func(t *testing.T) {
			_, err := compileWith(plan.Options{}, tables, fmt.Sprintf(c.job, c.refused))
			key, _, _ := strings.Cut(c.refused, " ")
			require.ErrorContains(t, err, key)
			compile(t, fmt.Sprintf(c.job, c.accepted))
		})
	}
}

func TestOptionsReachThePlan(t *testing.T) {
	with := func(job, options string) *plan.Job { return compile(t, fmt.Sprintf(job, options)) }
	require.Equal(t, time.Minute, with(onSource, "'scan.watermark.idle-timeout' = '1 min'").Settings.IdleTimeout)
	require.Equal(t, "fixed", with(onTopicSink, "'sink.partitioner' = 'FIXED'").Sinks[0].Topic.Partitioner)
	require.Equal(t, "mine", with(onChanges, "'debezium.publication.name' = 'mine'").Sources[0].CDC.Publication)
}

func TestLookupCacheIsOptIn(t *testing.T) {
	const (
		partial = "'lookup.cache' = 'PARTIAL', "
		expiry  = "'lookup.partial-cache.expire-after-write' = '1 min'"
		older   = "'lookup.cache.max-rows' = '9', 'lookup.cache.ttl' = '1 min'"
	)
	for _, c := range []struct {
		options string
		ttl     time.Duration
		misses  bool
	}{
		{"'lookup.max-retries' = '3'", 0, false},
		{"'lookup.cache' = 'NONE', " + older, 0, false},
		{expiry, 0, false},
		{partial + expiry, time.Minute, true},
		{partial + expiry + ", 'lookup.partial-cache.expire-after-access' = '1 s'", time.Second, true},
		{partial + expiry + ", 'lookup.partial-cache.cache-missing-key' = 'false'", time.Minute, false},
		{partial + "'lookup.partial-cache.max-rows' = '9'", 100 * 365 * 24 * time.Hour, true},
		{older, time.Minute, true},
		{older + ", 'lookup.cache.caching-missing-key' = 'false'", time.Minute, false},
	} {
		lookup := compile(t, fmt.Sprintf(onLookup, c.options)).Lookups()[0]
		require.Equal(t, c.ttl, lookup.CacheTTL, c.options)
		require.Equal(t, c.misses, lookup.CacheMisses, c.options)
	}
}

func TestNotNullIsNoPartOfTheDefinition(t *testing.T) {
	job := func(constraint string) *plan.Job {
		return compile(t, fmt.Sprintf(`CREATE TABLE src (k STRING %[1]s, r ROW<a INT %[1]s>) WITH (`+kafka+`'topic' = 't', 'format' = 'json');
			CREATE TABLE dst (k STRING %[1]s, n BIGINT %[1]s) WITH (`+jdbc+`'table-name' = 'dst');
			INSERT INTO dst SELECT k, SUM(r.a) FROM src GROUP BY k`, constraint))
	}
	require.Equal(t, job("").Definition, job("NOT NULL").Definition)
}
