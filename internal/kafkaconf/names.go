package kafkaconf

import (
	"maps"
	"slices"
	"strings"

	"pgweir/internal/suggest"
)

// understood are the properties that change what pgweir does.
var understood = strings.Fields(`
	bootstrap.servers client.id isolation.level session.timeout.ms group.id auto.offset.reset
	security.protocol sasl.mechanism sasl.jaas.config sasl.login.callback.handler.class sasl.client.callback.handler.class
	sasl.oauthbearer.token.endpoint.url sasl.oauthbearer.scope
	sasl.oauthbearer.client.credentials.client.id sasl.oauthbearer.client.credentials.client.secret
	ssl.protocol ssl.enabled.protocols ssl.endpoint.identification.algorithm ssl.key.password
	ssl.truststore.type ssl.truststore.location ssl.truststore.password ssl.truststore.certificates
	ssl.keystore.type ssl.keystore.location ssl.keystore.password ssl.keystore.key ssl.keystore.certificate.chain`)

// harmless are the properties that tune the Java client or Flink's connector
// and change neither results nor security.
var harmless = strings.Fields(`
	acks allow.auto.create.topics auto.commit.interval.ms auto.include.jmx.reporter batch.size buffer.memory
	check.crcs client.dns.lookup client.id.prefix client.rack commit.offsets.on.checkpoint
	compression.gzip.level compression.lz4.level compression.type compression.zstd.level
	connections.max.idle.ms default.api.timeout.ms delivery.timeout.ms
	enable.auto.commit enable.idempotence enable.metrics.push exclude.internal.topics
	fetch.max.bytes fetch.max.wait.ms fetch.min.bytes flink.partition-discovery.interval-millis
	group.instance.id group.protocol group.remote.assignor heartbeat.interval.ms
	key.deserializer key.serializer linger.ms max.block.ms max.in.flight.requests.per.connection
	max.partition.fetch.bytes max.poll.interval.ms max.poll.records max.request.size
	metadata.max.age.ms metadata.max.idle.ms metadata.recovery.rebootstrap.trigger.ms metadata.recovery.strategy
	metric.reporters metrics.num.samples metrics.recording.level metrics.sample.window.ms
	partition.assignment.strategy partition.discovery.interval.ms
	receive.buffer.bytes reconnect.backoff.max.ms reconnect.backoff.ms register.consumer.metrics
	request.timeout.ms retries retry.backoff.max.ms retry.backoff.ms send.buffer.bytes
	sasl.login.connect.timeout.ms sasl.login.read.timeout.ms sasl.login.retry.backoff.max.ms sasl.login.retry.backoff.ms
	sasl.login.refresh.buffer.seconds sasl.login.refresh.min.period.seconds sasl.login.refresh.window.factor sasl.login.refresh.window.jitter
	socket.connection.setup.timeout.max.ms socket.connection.setup.timeout.ms
	transaction.timeout.ms value.deserializer value.serializer zookeeper.connect`)

func checkNames(p properties) error {
	known := slices.Concat(understood, harmless)
	for _, key := range slices.Sorted(maps.Keys(p)) {
		if slices.Contains(known, key) {
			continue
		}
		problem := "is not a Kafka client property that pgweir knows"
		switch family, _, _ := strings.Cut(key, "."); family {
		case "ssl", "sasl", "security":
			problem = "is a security option that pgweir does not support, and ignoring it would not be safe"
		}
		if nearest := suggest.Nearest(key, known); nearest != "" {
			problem += "; did you mean 'properties." + nearest + "'?"
		}
		return refuse(key, "%s", problem)
	}
	return nil
}

// Secret reports whether a property's value must not be stored or shown. The
// key may carry a prefix such as "properties.".
func Secret(key string) bool {
	key = strings.ToLower(key)
	return slices.ContainsFunc([]string{"password", "secret", "token", "jaas", "keystore.key", "user.info", "user-info"},
		func(part string) bool { return strings.Contains(key, part) })
}
