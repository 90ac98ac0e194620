//go:build unix

package chaos

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/internal/testenv"
)

// cluster is the Kafka and Postgres that a run uses.
type cluster struct {
	brokers     []string
	newDatabase func() (url string)
	newTopic    func(partitions int) (name string)
}

// sharedCluster is the servers that other tests use too, and that must stay up.
func sharedCluster(t *testing.T) *cluster {
	return &cluster{
		brokers:     testenv.Kafka(t),
		newDatabase: func() string { return testenv.Postgres(t) },
		newTopic:    func(partitions int) string { return testenv.Topic(t, partitions) },
	}
}

// client returns a Kafka client that waits out a broker's restart. It writes each
// record once, to the partition that the record names.
func (c *cluster) client(t *testing.T, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(c.brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(100*time.Millisecond), kgo.UnknownTopicRetries(-1), kgo.AlwaysRetryEOF(),
		kgo.RetryBackoffFn(func(int) time.Duration { return 200 * time.Millisecond }))...)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}
