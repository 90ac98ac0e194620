package relay

import (
	"slices"
	"time"

	"github.com/IBM/sarama"
)

// transactionTimeout is how long the broker lets a transaction stay open, and so how
// long a producer that has died can hold consumers up.
const transactionTimeout = 30 * time.Second

// transactor speaks Kafka's transaction protocol for one topic, in the versions of
// Kafka 2.8, which sarama lowers to an older broker's. Its id is the transactional id, and
// also the group whose offset in partition 0 is the position that the transactions have come to.
type transactor struct {
	id, topic           string
	transactions, group coordinator
	producer            int64
	epoch               int16
	enlisted            []int32 // the partitions in the open transaction
}

// takeOver fences the earlier producers with this id, and ends their transaction.
func takeOver(client sarama.Client, id, topic string) (*transactor, error) {
	t := &transactor{
		id: id, topic: topic,
		transactions: coordinator{id, client.TransactionCoordinator, client.RefreshTransactionCoordinator},
		group:        coordinator{id, client.Coordinator, client.RefreshCoordinator},
	}
	return t, t.transactions.ask(func(broker *sarama.Broker) (sarama.KError, error) {
		response, err := broker.InitProducerID(&sarama.InitProducerIDRequest{
			Version: 4, TransactionalID: &id, TransactionTimeout: transactionTimeout, ProducerID: -1, ProducerEpoch: -1,
		})
		if err != nil {
			return 0, err
		}
		t.producer = response.ProducerID
		t.epoch = response.ProducerEpoch
		return response.Err, nil
	})
}

// position returns what the last committed transaction stored, or 0.
func (t *transactor) position() (position int64, err error) {
	err = t.group.ask(func(broker *sarama.Broker) (sarama.KError, error) {
		request := sarama.NewOffsetFetchRequest(sarama.V2_8_0_0, t.id, map[string][]int32{t.topic: {0}})
		request.RequireStable = true
		response, err := broker.FetchOffset(request)
		switch {
		case err != nil, response.Err == sarama.ErrGroupIDNotFound:
			return sarama.ErrNoError, err
		case response.Err != sarama.ErrNoError:
			return response.Err, nil
		}
		block := response.GetBlock(t.topic, 0)
		if block == nil {
			return 0, sarama.ErrIncompleteResponse
		}
		position = max(block.Offset, 0)
		return block.Err, nil
	})
	return position, err
}

func (t *transactor) inTransaction() bool { return len(t.enlisted) > 0 }

// enlist adds partitions to the open transaction, or opens one with them.
func (t *transactor) enlist(partitions []int32) error {
	partitions = slices.DeleteFunc(slices.Clone(partitions), func(p int32) bool { return slices.Contains(t.enlisted, p) })
	if len(partitions) == 0 {
		return nil
	}
	t.enlisted = append(t.enlisted, partitions...)
	return t.transactions.ask(func(broker *sarama.Broker) (sarama.KError, error) {
		response, err := broker.AddPartitionsToTxn(&sarama.AddPartitionsToTxnRequest{
			Version: 3, TransactionalID: t.id, ProducerID: t.producer, ProducerEpoch: t.epoch,
			TopicPartitions: map[string][]int32{t.topic: partitions},
		})
		if err != nil {
			return 0, err
		}
		return summarizeErrors(response.Errors[t.topic], len(partitions))
	})
}

// commit ends the open transaction, with a position that commits together with it.
func (t *transactor) commit(position int64) error {
	err := t.transactions.ask(func(broker *sarama.Broker) (sarama.KError, error) {
		response, err := broker.AddOffsetsToTxn(&sarama.AddOffsetsToTxnRequest{
			Version: 3, TransactionalID: t.id, ProducerID: t.producer, ProducerEpoch: t.epoch, GroupID: t.id,
		})
		if err != nil {
			return 0, err
		}
		return response.Err, nil
	})
	if err != nil {
		return err
	}
	err = t.group.ask(func(broker *sarama.Broker) (sarama.KError, error) {
		response, err := broker.TxnOffsetCommit(&sarama.TxnOffsetCommitRequest{
			Version: 3, TransactionalID: t.id, ProducerID: t.producer, ProducerEpoch: t.epoch, GroupID: t.id,
			GenerationID: sarama.GroupGenerationUndefined,
			Topics:       map[string][]*sarama.PartitionOffsetMetadata{t.topic: {{Offset: position, LeaderEpoch: -1}}},
		})
		if err != nil {
			return 0, err
		}
		return summarizeErrors(response.Topics[t.topic], 1)
	})
	if err != nil {
		return err
	}
	return t.end(true)
}

func (t *transactor) end(commit bool) error {
	t.enlisted = nil
	return t.transactions.ask(func(broker *sarama.Broker) (sarama.KError, error) {
		response, err := broker.EndTxn(&sarama.EndTxnRequest{
			Version: 3, TransactionalID: t.id, ProducerID: t.producer, ProducerEpoch: t.epoch, TransactionResult: commit,
		})
		if err != nil {
			return 0, err
		}
		return response.Err, nil
	})
}

// summarizeErrors sums up an answer about some partitions in one error code. "Not attempted"
// only says that another partition failed, so that partition's code is preferred.
func summarizeErrors(results []*sarama.PartitionError, asked int) (code sarama.KError, err error) {
	if len(results) != asked {
		return 0, sarama.ErrIncompleteResponse
	}
	for _, result := range results {
		if result.Err != sarama.ErrNoError && (code == sarama.ErrNoError || code == sarama.ErrOperationNotAttempted) {
			code = result.Err
		}
	}
	return code, nil
}
