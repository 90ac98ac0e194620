package relay

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"pgweir/internal/kafkaconf"
	"pgweir/internal/replication"
	"pgweir/internal/retry"
)

// requestRetries repeats one request, for so long that a leader can move.
var requestRetries = retry.Loop{
	FirstPause:   time.Millisecond,
	LongestPause: 100 * time.Millisecond,
	Limit:        2 * time.Second,
	Permanent:    isFinal,
}

// transientCodes lists the answers by which a broker says "not now" or "not me".
var transientCodes = []sarama.KError{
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

// finalError marks the failure of a request that must not be sent again.
type finalError struct{ error }

func (f finalError) Unwrap() error { return f.error }

func isFinal(err error) bool {
	_, final := errors.AsType[finalError](err)
	return final
}

// repeatRequest repeats an attempt while its failure may pass. Before a repeat, locate
// looks up again which broker to ask.
func repeatRequest(attempt, locate func() error) error {
	var last error
	return requestRetries.Do(context.Background(), func() error {
		if last != nil && !errors.Is(last, sarama.ErrConcurrentTransactions) {
			if err := locate(); err != nil {
				return err
			}
		}
		last = attempt()
		if code, answered := errors.AsType[sarama.KError](last); answered && !slices.Contains(transientCodes, code) {
			return finalError{last}
		}
		return last
	})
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
	return repeatRequest(func() error {
		broker, err := c.find(c.id)
		if err != nil {
			return err
		}
		code, err := request(broker)
		if err != nil {
			_ = broker.Close() // it may be closed already
			return finalError{err}
		}
		return errorOf(code)
	}, func() error { return c.refresh(c.id) })
}

func errorOf(code sarama.KError) error {
	if code == sarama.ErrNoError {
		return nil
	}
	return code
}
