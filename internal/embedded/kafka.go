package embedded

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Kafka is a broker inside this process. It speaks Kafka's protocol over TCP and keeps its records in memory.
type Kafka struct{ cluster *kfake.Cluster }

// StartKafka starts a broker with no topics.
func StartKafka() (*Kafka, error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		return nil, fmt.Errorf("start a throwaway Kafka broker: %w", err)
	}
	return &Kafka{cluster}, nil
}

// Brokers returns the addresses to connect to.
func (k *Kafka) Brokers() []string { return k.cluster.ListenAddrs() }

// CreateTopic adds an empty topic.
func (k *Kafka) CreateTopic(name string, partitions int) error {
	if err := k.cluster.CreateTopic(name, int32(partitions), nil); err != nil {
		return fmt.Errorf("create topic %s: %w", name, err)
	}
	return nil
}

// Close ends the broker and forgets its records.
func (k *Kafka) Close() { k.cluster.Close() }
