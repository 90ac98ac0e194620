package option

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"pgweir/internal/format/decode"
	"pgweir/internal/kafkaconf"
)

// The options of each connector, apart from properties.* and those of formats.
// Most only tune Flink, and are here so that a misspelt one can be told from them.
var (
	Kafka = strings.Fields(`connector topic topic-pattern format pgweir.append-only properties.bootstrap.servers properties.group.id
		scan.startup.mode scan.startup.specific-offsets scan.startup.timestamp-millis
		scan.bounded.mode scan.bounded.specific-offsets scan.bounded.timestamp-millis
		scan.topic-partition-discovery.interval scan.parallelism scan.watermark.emit.strategy scan.watermark.idle-timeout
		scan.watermark.alignment.group scan.watermark.alignment.max-drift scan.watermark.alignment.update-interval
		sink.partitioner sink.semantic sink.delivery-guarantee sink.transactional-id-prefix sink.transaction-naming-strategy
		sink.parallelism sink.buffer-flush.max-rows sink.buffer-flush.interval`)

	JDBC = strings.Fields(`connector url table-name username password driver compatible-mode connection.max-retry-timeout
		scan.partition.column scan.partition.num scan.partition.lower-bound scan.partition.upper-bound
		scan.fetch-size scan.auto-commit filter.handling.policy
		lookup.cache lookup.max-retries lookup.cache.max-rows lookup.cache.ttl lookup.cache.caching-missing-key
		lookup.partial-cache.max-rows lookup.partial-cache.expire-after-write lookup.partial-cache.expire-after-access
		lookup.partial-cache.cache-missing-key
		sink.buffer-flush.max-rows sink.buffer-flush.interval sink.max-retries sink.parallelism`)

	CDC = strings.Fields(`connector hostname port username password database-name schema-name table-name slot.name
		scan.startup.mode pgweir.append-only decoding.plugin.name changelog-mode heartbeat.interval.ms
		connect.timeout connect.max-retries connection.pool.size scan.snapshot.fetch.size
		scan.incremental.snapshot.enabled scan.incremental.snapshot.chunk.size scan.incremental.snapshot.chunk.key-column
		scan.incremental.snapshot.backfill.skip scan.incremental.snapshot.unbounded-chunk-first.enabled
		scan.incremental.close-idle-reader.enabled scan.lsn-commit.checkpoints-num-delay scan.read-changelog-as-append-only.enabled
		chunk-meta.group.size chunk-key.even-distribution.factor.lower-bound chunk-key.even-distribution.factor.upper-bound
		debezium.slot.name debezium.snapshot.mode debezium.plugin.name debezium.publication.name debezium.publication.autocreate.mode
		debezium.slot.drop.on.stop debezium.heartbeat.interval.ms debezium.decimal.handling.mode
		debezium.database.sslmode debezium.database.sslrootcert debezium.database.sslcert debezium.database.sslkey debezium.database.sslpassword`)
)

// Local has the options of each connector that needs no server, apart from fields.* and those of formats.
var Local = map[string][]string{
	"filesystem": strings.Fields(`connector path format source.monitor-interval source.report-statistics`),
	"datagen":    strings.Fields(`connector rows-per-second number-of-rows scan.parallelism`),
	"print":      strings.Fields(`connector print-identifier standard-error sink.parallelism`),
	"blackhole":  strings.Fields(`connector`),
}

// Settings are the SET options that are known by their whole name.
var Settings = strings.Fields(`pipeline.name table.local-time-zone table.exec.source.idle-timeout
	pgweir.emit pgweir.allowed-lateness pgweir.state-retention pgweir.max-clock-skew pgweir.on-data-loss pgweir.function-timeout
	parallelism.default restart-strategy restart-strategy.type
	execution.runtime-mode execution.checkpointing.interval execution.checkpointing.mode execution.checkpointing.timeout
	execution.checkpointing.min-pause execution.checkpointing.dir execution.checkpointing.storage
	state.backend state.backend.type state.backend.incremental state.checkpoints.dir state.savepoints.dir
	pipeline.jars pipeline.classpaths pipeline.object-reuse pipeline.auto-watermark-interval pipeline.max-parallelism
	table.planner table.dml-sync table.sql-dialect table.dynamic-table-options.enabled table.builtin-catalog-name table.builtin-database-name
	table.column-expansion-strategy table.display.max-column-width table.generated-code.max-length table.generated-code.max-members
	table.resources.download-dir table.rtas-ctas.atomicity-enabled table.catalog-modification.listeners
	table.exec.state.ttl table.exec.mini-batch.enabled table.exec.mini-batch.allow-latency table.exec.mini-batch.size
	table.exec.emit.early-fire.enabled table.exec.emit.early-fire.delay
	table.exec.emit.late-fire.enabled table.exec.emit.late-fire.delay table.exec.emit.allow-lateness
	table.exec.sink.not-null-enforcer table.exec.sink.type-length-enforcer table.exec.sink.upsert-materialize
	table.exec.sink.keyed-shuffle table.exec.sink.rowtime-inserter table.exec.sink.nested-constraint-enforcer
	table.exec.source.cdc-events-duplicate table.exec.legacy-cast-behaviour table.exec.disabled-operators
	table.exec.simplify-operator-name-enabled table.exec.operator-fusion-codegen.enabled table.exec.window-agg.buffer-size-limit
	table.exec.rank.topn-cache-size table.exec.uid.generation table.exec.uid.format table.exec.shuffle-mode`)

// runtimePrefixes are the beginnings of settings that only concern Flink's runtime.
var runtimePrefixes = strings.Fields(`execution. state. pipeline. restart-strategy. jobmanager. taskmanager. python. sql-client. sql-gateway.
	rest. web. env. metrics. high-availability cluster. classloader. heartbeat. akka. pekko. blob. io. fs. s3. kubernetes. yarn.
	slot. slotmanager. resourcemanager. client. table.optimizer. table.plan. table.exec.resource. table.exec.async- table.exec.sort.
	table.exec.spill- table.exec.deduplicate. table.exec.local-hash-agg. table.exec.interval-join. table.exec.hive.`)

// TunesFlink reports whether a key is among the hundreds of settings of
// Flink's runtime, and not a slip of the hand for one of Settings.
func TunesFlink(key string) bool {
	const typoDistance = 2
	return slices.ContainsFunc(runtimePrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) &&
		!slices.ContainsFunc(Settings, func(known string) bool {
			return len(key) <= len(known)+typoDistance && levenshtein.ComputeDistance(key, known) <= typoDistance
		})
}

// plainProperties are the Kafka properties that are worth showing.
var plainProperties = strings.Fields(`bootstrap.servers group.id client.id auto.offset.reset isolation.level security.protocol sasl.mechanism`)

// Public reports whether an option's value may be shown. An unknown option's
// may not: it could be a password under a misspelt key.
func Public(key string) bool {
	if property, ok := strings.CutPrefix(key, "properties."); ok {
		return slices.Contains(plainProperties, property)
	}
	if kafkaconf.Secret(key) || decode.Secret(key) || strings.Contains(key, "-confluent.") {
		return false
	}
	lists := append(slices.Collect(maps.Values(Local)), Kafka, JDBC, CDC, Settings)
	return decode.Owns(key) || strings.HasPrefix(key, "fields.") || slices.ContainsFunc(lists, func(names []string) bool {
		return slices.Contains(names, key)
	})
}
