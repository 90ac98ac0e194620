package relay

import (
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"pgweir/internal/outbox"
	"pgweir/internal/plan"
	"pgweir/internal/replication"
)

// producer writes one topic in transactions. After any error it is closed and a new one
// is made, which aborts what was open and learns from Kafka what got through.
type producer struct {
	sarama.SyncProducer
	client sarama.Client
	topic  string
	// id is the transactional id, and the group whose offset in partition 0 is the
	// position of the last message that was sent.
	id      string
	sent    replication.LSN
	open    bool
	records []sarama.ProducerMessage
	batch   []*sarama.ProducerMessage
}

func newProducer(sink *plan.TopicSink, id string) (_ *producer, err error) {
	config, err := sink.Kafka.Sarama()
	if err != nil {
		return nil, replication.Stop("%w", err)
	}
	config.Metadata.AllowAutoTopicCreation = true // as for Flink, the broker decides
	config.Metadata.RefreshFrequency = 30 * time.Second
	config.Net.DialTimeout, config.Net.MaxOpenRequests = 5*time.Second, 1
	config.Net.ReadTimeout, config.Net.WriteTimeout = 15*time.Second, 15*time.Second
	config.Producer.Idempotent, config.Producer.RequiredAcks, config.Producer.Return.Successes = true, sarama.WaitForAll, true
	config.Producer.Partitioner = sarama.NewMurmur2Partitioner
	config.Producer.Transaction.ID, config.Producer.Transaction.Timeout = id, 30*time.Second
	config.Producer.Transaction.Retry.Backoff, config.Producer.Transaction.Retry.Max = 10*time.Millisecond, 200

	p := &producer{topic: sink.Topic, id: id}
	if p.client, err = sarama.NewClient(sink.Kafka.Brokers, config); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	if _, err = p.client.Partitions(p.topic); errors.Is(err, sarama.ErrUnknownTopicOrPartition) {
		return nil, errors.New("the topic doesn't exist and the broker hasn't created it; create it")
	} else if err != nil {
		return nil, err
	}
	// This fences earlier producers and ends their transaction, so the position is final.
	if p.SyncProducer, err = sarama.NewSyncProducerFromClient(p.client); err != nil {
		return nil, err
	}
	if p.sent, err = p.position(); err != nil {
		return nil, fmt.Errorf("read the offset of group %s: %w", id, err)
	}
	return p, nil
}

func (p *producer) position() (replication.LSN, error) {
	coordinator, err := p.client.Coordinator(p.id)
	if err != nil {
		return 0, err
	}
	request := sarama.NewOffsetFetchRequest(p.client.Config().Version, p.id, map[string][]int32{p.topic: {0}})
	request.RequireStable = true
	response, err := coordinator.FetchOffset(request)
	if err != nil {
		return 0, err
	}
	switch block := response.GetBlock(p.topic, 0); {
	case errors.Is(response.Err, sarama.ErrGroupIDNotFound):
		return 0, nil
	case !errors.Is(response.Err, sarama.ErrNoError):
		return 0, response.Err
	case block == nil:
		return 0, sarama.ErrIncompleteResponse
	case !errors.Is(block.Err, sarama.ErrNoError):
		return 0, block.Err
	default:
		return replication.LSN(max(block.Offset, 0)), nil
	}
}

// send produces a message's records, unless that has been done before, and waits
// until the brokers have them.
func (p *producer) send(position replication.LSN, content []byte) error {
	if position <= p.sent {
		return nil
	}
	p.records, p.batch = p.records[:0], p.batch[:0]
	err := outbox.Records(content, func(key, value []byte) {
		p.records = append(p.records, sarama.ProducerMessage{Topic: p.topic, Key: encoder(key), Value: encoder(value)})
	})
	if err != nil {
		return replication.Stop("something other than the job has written to Postgres' log in its name, at %s: %w", position, err)
	}
	for i := range p.records {
		p.batch = append(p.batch, &p.records[i])
	}
	if !p.open {
		if err := p.BeginTxn(); err != nil {
			return p.blame(err)
		}
	}
	p.open, p.sent = true, position
	return p.blame(p.SendMessages(p.batch))
}

// encoder keeps an absent key or value apart from an empty one.
func encoder(b []byte) sarama.Encoder {
	if b == nil {
		return nil
	}
	return sarama.ByteEncoder(b)
}

// commit ends the open transaction, if there is one.
func (p *producer) commit() error {
	if !p.open {
		return nil
	}
	err := p.AddOffsetsToTxn(map[string][]*sarama.PartitionOffsetMetadata{p.topic: {{Offset: int64(p.sent), LeaderEpoch: -1}}}, p.id)
	if err == nil {
		err = p.CommitTxn()
	}
	p.open = err != nil
	return p.blame(err)
}

func (p *producer) blame(err error) error {
	if each, ok := errors.AsType[sarama.ProducerErrors](err); ok {
		err = each[0].Err
	}
	if err != nil {
		return fmt.Errorf("topic %s: %w", p.topic, err)
	}
	return nil
}

// close ignores errors: the next producer, or the broker's timeout, ends whatever is left.
func (p *producer) close() {
	if p.open {
		_ = p.AbortTxn() // consumers can't read past an open transaction
	}
	if p.SyncProducer != nil {
		_ = p.Close()
	}
	_ = p.client.Close()
}
