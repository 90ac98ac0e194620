package relay

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"github.com/cenkalti/backoff/v5"

	"pgweir/internal/kafkaconf"
	"pgweir/internal/replication"
)

// patience is how long a request is repeated before the producer gives up.
const patience = 2 * time.Second

// passing lists the answers by which a broker says "not now" or "not me".
var passing = []sarama.KError{
	sarama.ErrConcurrentTransactions, sarama.ErrUnstableOffsetCommit, sarama.ErrOffsetsLoadInProgress,
	sarama.ErrConsumerCoordinatorNotAvailable, sarama.ErrNotCoordinatorForConsumer,
	sarama.ErrLeaderNotAvailable, sarama.ErrNotLeaderForPartition, sarama.ErrUnknownTopicOrPartition,
	sarama.ErrNotEnoughReplicas, sarama.ErrNotEnoughReplicasAfterAppend, sarama.ErrKafkaStorageError,
	sarama.ErrRequestTimedOut, sarama.ErrNetworkException,
}

func connect(kafka *kafkaconf.Config) (sarama.Client, error) {
	config, err := kafka.Sarama()
	if err != nil {
		return nil, replication.Stop("%w", err)
	}
	config.Metadata.AllowAutoTopicCreation = true // as for Flink, the broker decides
	config.Metadata.RefreshFrequency = 30 * time.Second
	config.Net.DialTimeout = 5 * time.Second
	config.Net.ReadTimeout = 15 * time.Second
	config.Net.WriteTimeout = 15 * time.Second
	return sarama.NewClient(kafka.Brokers, config)
}

// persist repeats an attempt while its fault may pass. Before a repeat, locate looks
// up again which broker to ask.
func persist(attempt, locate func() error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: time.Millisecond, Multiplier: 2, MaxInterval: 100 * time.Millisecond}
	var last error
	_, err := backoff.Retry(context.Background(), func() (struct{}, error) {
		if last != nil && !errors.Is(last, sarama.ErrConcurrentTransactions) {
			if err := locate(); err != nil {
				return struct{}{}, err
			}
		}
		last = attempt()
		if code, answered := errors.AsType[sarama.KError](last); answered && !slices.Contains(passing, code) {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(patience))
	return err
}

// coordinator is the broker in charge of a transactional id, or of a group.
type coordinator struct {
	id      string
	find    func(id string) (*sarama.Broker, error)
	refresh func(id string) error
}

// ask sends a request until it is granted. It never repeats one that got no answer:
// the first might still arrive, and act on a later transaction.
func (c coordinator) ask(request func(*sarama.Broker) (sarama.KError, error)) error {
	return persist(func() error {
		broker, err := c.find(c.id)
		if err != nil {
			return err
		}
		code, err := request(broker)
		if err != nil {
			_ = broker.Close() // it may be closed already
			return backoff.Permanent(err)
		}
		return fault(code)
	}, func() error { return c.refresh(c.id) })
}

func fault(code sarama.KError) error {
	if code == sarama.ErrNoError {
		return nil
	}
	return code
}
