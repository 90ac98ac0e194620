//go:build peers

package peers

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

// broker is a Kafka node that belongs to one test.
type broker struct {
	t       *testing.T
	process *jvm
	address string
	dataDir string
}

func newBroker(t *testing.T) *broker {
	return &broker{t: t, address: freeAddress(t), dataDir: t.TempDir()}
}

func freeAddress(t *testing.T) string { return fmt.Sprint("127.0.0.1:", testenv.FreePort(t)) }

// configure writes the node's settings, and returns the file's path.
func (b *broker) configure(settings string) string {
	return writeFile(b.t, "server.properties", `
		log.dirs=`+b.dataDir+`
		listeners=PLAINTEXT://`+b.address+`
		advertised.listeners=PLAINTEXT://`+b.address+`
		auto.create.topics.enable=false
		log.cleaner.enable=false
		offsets.topic.num.partitions=1
		offsets.topic.replication.factor=1
		transaction.state.log.num.partitions=1
		transaction.state.log.replication.factor=1
		transaction.state.log.min.isr=1
		group.initial.rebalance.delay.ms=0
	`+settings)
}

// start returns once the log has the text started.
func (b *broker) start(jars, settingsPath, started string) {
	b.process = startJVM(b.t, "Kafka", "-cp", jars, "kafka.Kafka", settingsPath)
	b.process.await("Kafka's start", func() bool { return strings.Contains(b.process.read("log"), started) })
}

// startKafka28 starts Kafka 2.8.2, with a ZooKeeper.
func startKafka28(t *testing.T, settings string) *broker {
	jars := classpath(t, "kafka-2.8")
	port := testenv.FreePort(t)
	zookeeper := startJVM(t, "ZooKeeper", "-cp", jars, "-Dzookeeper.jmx.log4j.disable=true", "org.apache.zookeeper.server.ZooKeeperServerMain",
		writeFile(t, "zookeeper.properties", fmt.Sprintf("dataDir=%s\nclientPortAddress=127.0.0.1\nclientPort=%d\nadmin.enableServer=false", t.TempDir(), port)))
	zookeeper.await("ZooKeeper's start", func() bool { return strings.Contains(zookeeper.read("log"), "binding to port") })

	b := newBroker(t)
	b.start(jars, b.configure(fmt.Sprintf("zookeeper.connect=127.0.0.1:%d\n%s", port, settings)), "] started")
	return b
}

// startTieredKafka starts Kafka 3.7.2, with a folder as its remote storage.
func startTieredKafka(t *testing.T) *broker {
	jars := classpath(t, "kafka-3.7")
	b := newBroker(t)
	controller := freeAddress(t)
	settingsPath := b.configure(`
		process.roles=broker,controller
		node.id=1
		controller.quorum.voters=1@` + controller + `
		controller.listener.names=CONTROLLER
		listeners=PLAINTEXT://` + b.address + `,CONTROLLER://` + controller + `
		log.retention.check.interval.ms=500
		remote.log.storage.system.enable=true
		remote.log.manager.task.interval.ms=500
		remote.log.storage.manager.class.name=org.apache.kafka.server.log.remote.storage.LocalTieredStorage
		rsm.config.dir=` + t.TempDir() + `
		remote.log.metadata.manager.listener.name=PLAINTEXT
		rlmm.config.remote.log.metadata.topic.num.partitions=1
		rlmm.config.remote.log.metadata.topic.replication.factor=1`)
	output, err := java("-cp", jars, "kafka.tools.StorageTool", "format", "--cluster-id", "cGd3ZWlyLXRlc3Qta2Fma2E", "--config", settingsPath).CombinedOutput()
	require.NoError(t, err, "%s", output)
	b.start(jars, settingsPath, "Kafka Server started")
	return b
}

// client returns a new client, which remembers no earlier topic.
func (b *broker) client(options ...kgo.Opt) *kgo.Client {
	return newClient(b.t, []string{b.address}, options...)
}

func (b *broker) newJob(sql string, variables ...string) *harness.Job {
	return harness.NewJobOn(harness.NewDB(b.t), []string{b.address}, sql, variables...)
}

// createTopic makes a topic with settings of the form NAME=VALUE. It waits for one of that name to be deleted.
func (b *broker) createTopic(name string, partitions int32, settings ...string) {
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: partitions, ReplicationFactor: 1}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, topic)
	client := b.client()
	var refusal error
	b.process.await("a new topic "+name, func() bool {
		response, err := request.RequestWith(b.t.Context(), client)
		require.NoError(b.t, err)
		refusal = kerr.ErrorForCode(response.Topics[0].ErrorCode)
		return response.Topics[0].ErrorCode != kerr.TopicAlreadyExists.Code
	})
	require.NoError(b.t, refusal)
}

func (b *broker) deleteTopic(name string) {
	request := kmsg.NewPtrDeleteTopicsRequest()
	request.TopicNames = []string{name}
	request.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}
	response, err := request.RequestWith(b.t.Context(), b.client())
	require.NoError(b.t, err)
	require.NoError(b.t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
}

// produce sends count events of one key to a partition, in small batches that aren't compressed.
func (b *broker) produce(topic string, partition int32, key string, count int) {
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Value: []byte(event(key))}
	}
	client := b.client(kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(32<<10))
	ctx, cancel := context.WithTimeout(b.t.Context(), harness.Patience)
	defer cancel()
	require.NoError(b.t, client.ProduceSync(ctx, records...).FirstErr())
}
