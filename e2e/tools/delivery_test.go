package tools

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"net/http/httptest"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

// ownBroker starts a broker that a test may set up, stop or make misbehave.
func ownBroker(t *testing.T, options ...kfake.Opt) *kfake.Cluster {
	broker, err := kfake.NewCluster(append(options, kfake.NumBrokers(1))...)
	require.NoError(t, err)
	t.Cleanup(broker.Close)
	return broker
}

// numbered returns JSON Lines that count from first up to end.
func numbered(first, end int) string {
	var lines strings.Builder
	for n := first; n < end; n++ {
		fmt.Fprintf(&lines, `{"n":%d}`+"\n", n)
	}
	return lines.String()
}

// requireNumbered checks that a topic's partitions have taken turns with the lines of numbered(0, end).
func requireNumbered(t *testing.T, brokers []string, topic string, partitions, end int) {
	for _, record := range consumeFrom(t, brokers, topic, end) {
		n := int(record.Offset)*partitions + int(record.Partition)
		require.Equal(t, numbered(n, n+1), string(record.Value)+"\n")
	}
}

// startPiped starts produce on standard input, and returns the other end of that.
func (d *desk) startPiped(topic, broker string) (*process, io.WriteCloser) {
	p := &process{desk: d, running: d.command("produce", topic, "-", "--kafka", broker)}
	p.running.Stdout, p.running.Stderr = p, p
	in, err := p.running.StdinPipe()
	require.NoError(d, err)
	require.NoError(d, p.running.Start())
	d.Cleanup(func() { _ = p.running.Process.Kill() }) // it has usually ended
	return p, in
}

func feed(t *testing.T, in io.Writer, text string) {
	_, err := io.WriteString(in, text)
	require.NoError(t, err)
}

// refuseNextProduce has the broker answer the next produce request with an error.
func refuseNextProduce(broker *kfake.Cluster, refusal *kerr.Error) {
	broker.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		for _, topic := range request.(*kmsg.ProduceRequest).Topics {
			answer := kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
			for _, partition := range topic.Partitions {
				block := kmsg.NewProduceResponseTopicPartition()
				block.Partition = partition.Partition
				block.ErrorCode = refusal.Code
				answer.Partitions = append(answer.Partitions, block)
			}
			response.Topics = append(response.Topics, answer)
		}
		return response, nil, true
	})
}

func TestProduceLosesNoLineAtItsEnd(t *testing.T) {
	d, broker := newDesk(t), ownBroker(t)
	for run := range 40 {
		topic, lines := "new-"+strconv.Itoa(run), 20+4*run
		if run%10 == 0 {
			refuseNextProduce(broker, kerr.NotLeaderForPartition) // as a real broker does for a new topic
		}
		d.write("rows.jsonl", numbered(0, lines))
		got := d.run("produce", topic, "rows.jsonl", "--kafka", broker.ListenAddrs()[0])
		require.Equal(t, fmt.Sprintf("sent %d messages to %s\n", lines, topic), got.stdout)
		requireNumbered(t, broker.ListenAddrs(), topic, 3, lines)
	}
}

func TestProduceWaitsOutARestart(t *testing.T) {
	d, data := newDesk(t), kfake.DataDir(t.TempDir())
	broker := ownBroker(t, data, kfake.SeedTopics(3, "rows"))
	brokers := broker.ListenAddrs()
	p, in := d.startPiped("rows", brokers[0])
	feed(t, in, numbered(0, 1000))
	requireNumbered(t, brokers, "rows", 3, 1000)

	broker.Close()
	feed(t, in, numbered(1000, 2000))
	require.NoError(t, in.Close())
	p.await("waiting for Kafka")
	ownBroker(t, data, kfake.Ports(int(netip.MustParseAddrPort(brokers[0]).Port())))
	require.NoError(t, p.running.Wait(), p.printed())
	require.Contains(t, p.printed(), "sent 2000 messages")
	requireNumbered(t, brokers, "rows", 3, 2000)
}

func TestProduceDoublesNoLineWhoseAcknowledgementIsLost(t *testing.T) {
	d, broker := newDesk(t), ownBroker(t, kfake.SeedTopics(1, "rows"))
	proxy := harness.KafkaProxy(t, broker.ListenAddrs()[0])
	broker.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
		broker.DropControl()
		proxy.Cut()
		proxy.Resume()
		return nil, nil, false // the broker stores the batch
	})
	d.write("rows.jsonl", numbered(0, 100))
	d.run("produce", "rows", "rows.jsonl", "--kafka", proxy.Addr())
	require.EqualValues(t, 100, broker.PartitionInfo("rows", 0).HighWatermark)
	requireNumbered(t, broker.ListenAddrs(), "rows", 1, 100)
}

func TestProduceCanBeInterruptedInAnOutage(t *testing.T) {
	d, broker := newDesk(t), ownBroker(t, kfake.SeedTopics(1, "rows"))
	p, in := d.startPiped("rows", broker.ListenAddrs()[0])
	feed(t, in, numbered(0, 10))
	requireNumbered(t, broker.ListenAddrs(), "rows", 1, 10)
	broker.Close()
	feed(t, in, numbered(10, 15))
	p.await("waiting for Kafka")
	require.NoError(t, p.running.Process.Signal(os.Interrupt))
	require.Error(t, p.running.Wait())
	require.Regexp(t, `interrupted \(\d+ messages had been sent, and the broker has not confirmed \d+ more\)`, p.printed())
}

func TestProduceStopsAtARefusal(t *testing.T) {
	d, broker := newDesk(t), ownBroker(t, kfake.SeedTopics(1, "rows"))
	refuseNextProduce(broker, kerr.TopicAuthorizationFailed)
	d.write("rows.jsonl", numbered(0, 1))
	got := d.attempt("produce", "rows", "rows.jsonl", "--kafka", broker.ListenAddrs()[0])
	require.Equal(t, 1, got.code)
	require.Contains(t, got.stderr, "send line 1 to topic rows: TOPIC_AUTHORIZATION_FAILED")
}

func TestProduceKeepsToTheTopicsBatchSize(t *testing.T) {
	d, broker := newDesk(t), ownBroker(t)
	require.NoError(t, broker.CreateTopic("rows", 1, map[string]string{"max.message.bytes": "2000"}))
	d.write("rows.jsonl", numbered(0, 5000))
	d.run("produce", "rows", "rows.jsonl", "--kafka", broker.ListenAddrs()[0])
	requireNumbered(t, broker.ListenAddrs(), "rows", 1, 5000)
}

func TestProduceCompressesOnlyWhenAsked(t *testing.T) {
	for flag, codec := range map[string]uint8{"": 0, "--compression gzip": 1, "--compression snappy": 2, "--compression lz4": 3, "--compression zstd": 4} {
		t.Run(flag, func(t *testing.T) {
			d, topic := newDesk(t), testenv.Topic(t, 1)
			d.write("rows.jsonl", `{"k":"`+strings.Repeat("a", 1000)+`"}`)
			d.run(append([]string{"produce", topic, "rows.jsonl"}, strings.Fields(flag)...)...)
			require.Equal(t, codec, consume(t, topic, 1)[0].Attrs.CompressionType())
		})
	}
}

func TestProduceLogsInOverTLS(t *testing.T) {
	server := httptest.NewTLSServer(nil) // only for its certificate, which names 127.0.0.1
	server.Close()
	trusted := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			d := newDesk(t)
			broker := ownBroker(t, kfake.TLS(&tls.Config{Certificates: server.TLS.Certificates}), kfake.EnableSASL(), kfake.Superuser(mechanism, "job", "s3cret"))
			produce := func(password string) outcome {
				return d.attempt("produce", "rides", "--count", "3", "--kafka", broker.ListenAddrs()[0],
					"--property", "security.protocol=SASL_SSL", "--property", "ssl.truststore.certificates="+trusted,
					"--property", "sasl.mechanism="+mechanism,
					"--property", `sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username="job" password="`+password+`";`)
			}
			got := produce("s3cret")
			require.Equal(t, "sent 3 messages to rides\n", got.stdout, got.stderr)
			got = produce("s3cret!")
			require.Equal(t, 1, got.code)
			require.NotContains(t, got.stderr, "s3cret")
		})
	}
}
