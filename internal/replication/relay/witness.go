package relay

import (
	"errors"
	"fmt"
	"slices"

	"github.com/IBM/sarama"

	"pgweir/internal/replication/outbox"
	"pgweir/pgstate/slotstore"
)

// resume moves the producer past what Postgres knows to be in the topic. If Kafka has no
// position, the last transaction's witness decides whether that one is in the topic too.
func (p *producer) resume(stored slotstore.Relayed, witness slotstore.Witness) error {
	hasPosition := p.sent > 0
	p.sent = max(p.sent, stored.Sent, witness.Before)
	if !hasPosition && witness.After > p.sent {
		committed, err := p.isCommitted(witness)
		if err != nil {
			return fmt.Errorf("read offset %d of partition %d, to see whether the last transaction committed: %w", witness.Offset, witness.Partition, err)
		}
		if committed {
			p.sent = witness.After
		}
	}
	p.committed = p.sent
	return nil
}

// openWitness returns the witness of the open transaction.
func (p *producer) openWitness() slotstore.Witness {
	return slotstore.Witness{
		Partition: p.lastPartition, Offset: p.lastOffset, Producer: p.producer, Epoch: p.epoch,
		Before: p.committed, After: p.sent,
	}
}

// isCommitted reports whether the topic holds a witness as a committed record. One that
// Kafka has deleted counts as aborted, since the other guess could lose records.
func (p *producer) isCommitted(witness slotstore.Witness) (bool, error) {
	block, err := p.fetchCommitted(witness.Partition, witness.Offset)
	switch {
	case errors.Is(err, sarama.ErrOffsetOutOfRange), errors.Is(err, sarama.ErrUnknownTopicOrPartition):
		return false, nil
	case err != nil:
		return false, err
	case block.LastStableOffset <= witness.Offset && witness.Offset < block.HighWaterMarkOffset:
		return false, errors.New("a transaction before it is still open")
	}
	// The broker lists only the aborted transactions that end at the fetched offset or later.
	isAborted := slices.ContainsFunc(block.AbortedTransactions, func(aborted *sarama.AbortedTransaction) bool {
		return aborted.ProducerID == witness.Producer && aborted.FirstOffset <= witness.Offset
	})
	isPresent := slices.ContainsFunc(block.RecordsSet, func(records *sarama.Records) bool {
		found := records.RecordBatch
		return found != nil && len(found.Records) > 0 && found.FirstOffset == witness.Offset &&
			found.ProducerID == witness.Producer && found.ProducerEpoch == witness.Epoch
	})
	return isPresent && !isAborted, nil
}

// fetchCommitted reads from an offset as a read_committed consumer does.
func (p *producer) fetchCommitted(partition int32, offset int64) (*sarama.FetchResponseBlock, error) {
	const (
		noSession     = -1
		noLeaderEpoch = -1
		maxBytes      = 2 * outbox.MaxRecord
		maxWaitMillis = 5000 // it is also how long a read from tiered storage may take
	)
	leader, err := p.client.Leader(p.topic, partition)
	if err != nil {
		return nil, err
	}
	request := &sarama.FetchRequest{
		Version: 10, Isolation: sarama.ReadCommitted, SessionEpoch: noSession, MaxWaitTime: maxWaitMillis, MinBytes: 1, MaxBytes: maxBytes,
	}
	request.AddBlock(p.topic, partition, offset, maxBytes, noLeaderEpoch)
	response, err := leader.Fetch(request)
	if err != nil {
		return nil, err
	}
	block := response.GetBlock(p.topic, partition)
	if block == nil {
		return nil, sarama.ErrIncompleteResponse
	}
	return block, errorOf(block.Err)
}
