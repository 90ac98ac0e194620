package relay

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"golang.org/x/sync/errgroup"

	"pgweir/internal/replication"
	"pgweir/internal/replication/outbox"
	"pgweir/internal/sql/plan"
)

const (
	// recordFraming is at least what a batch adds to a record's key and value.
	recordFraming = 20
	// longIdle is less than the time after which brokers and balancers drop a connection.
	longIdle     = time.Minute
	writeTimeout = 10 * time.Second
)

// producer writes one topic in transactions. After any error it is closed and a new one
// is made, which aborts what was open and learns from Kafka what got through.
//
// It makes its own requests because sarama 1.62's transactional producer has a data
// race when a link fails.
type producer struct {
	*transactor
	client      sarama.Client
	partitioner *partitioner
	maxBatch    int             // in bytes; it shrinks until the topic takes a batch
	sequences   map[int32]int32 // the next sequence number, for each partition
	sent        replication.LSN // of the last message whose records the brokers have
	committed   replication.LSN // of the last message whose records are committed
	lastUsed    time.Time
	records     []sarama.Record

	// Where the last batch that a broker took begins.
	lastPartition int32
	lastOffset    int64
}

func newProducer(sink *plan.TopicSink, id string) (_ *producer, err error) {
	p := &producer{partitioner: newPartitioner(sink), maxBatch: outbox.MaxRecord, sequences: map[int32]int32{}, lastUsed: time.Now()}
	p.client, err = connect(sink.Kafka)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = p.client.Close() // the first error says more
		}
	}()
	_, err = p.client.Partitions(sink.Topic)
	if errors.Is(err, sarama.ErrUnknownTopicOrPartition) {
		return nil, errors.New("the topic doesn't exist and the broker hasn't created it; create it")
	} else if err != nil {
		return nil, err
	}
	err = checkVersion(p.client)
	if err != nil {
		return nil, err
	}
	// Once the earlier producers are fenced, none can move the position that is read next.
	p.transactor, err = takeOver(p.client, id, sink.Topic)
	if err != nil {
		return nil, err
	}
	position, err := p.position()
	if err != nil {
		return nil, fmt.Errorf("read the offset of group %s: %w", id, err)
	}
	p.sent = replication.LSN(position)
	return p, nil
}

// send produces a message's records, unless that has been done before, and waits
// until the brokers have them.
func (p *producer) send(position replication.LSN, content []byte) error {
	if position <= p.sent {
		return nil
	}
	p.records = p.records[:0]
	err := outbox.Records(content, func(key, value []byte) { p.records = append(p.records, sarama.Record{Key: key, Value: value}) })
	if err != nil {
		return replication.Stop("something other than the job has written to Postgres' log in its name, at %s: %w", position, err)
	}
	if time.Since(p.lastUsed) > longIdle {
		for _, broker := range p.client.Brokers() {
			_ = broker.Close() // it may be closed already
		}
	}
	if err := p.produce(p.records); err != nil {
		return p.withTopic(err)
	}
	p.sent = position
	p.lastUsed = time.Now()
	return nil
}

// produce writes records in rounds, of one batch for each partition that has some left.
func (p *producer) produce(records []sarama.Record) error {
	queues, err := p.partitioner.assign(p.client, records)
	if err != nil {
		return err
	}
	if err := p.enlist(slices.Collect(maps.Keys(queues))); err != nil {
		return err
	}
	for len(queues) > 0 {
		batches := make(map[int32]*batch, len(queues))
		for partition, queue := range queues {
			batches[partition] = p.newBatch(partition, queue)
		}
		// A batch may be repeated, since its leader knows it again by its sequence number.
		err := repeatRequest(func() error { return p.deliver(batches) }, func() error { return p.client.RefreshMetadata(p.topic) })
		if err != nil {
			return err
		}
		for partition, b := range batches {
			count := len(b.Records)
			switch {
			case b.tooLarge && count == 1:
				return p.refuseRecord(b.Records[0])
			case b.tooLarge:
				p.maxBatch = min(p.maxBatch, b.bytes/2)
				continue
			case count == len(queues[partition]):
				delete(queues, partition)
			default:
				queues[partition] = queues[partition][count:]
			}
			p.lastPartition = partition
			p.lastOffset = b.offset
			p.sequences[partition] = (b.FirstSequence + int32(count)) & math.MaxInt32
		}
	}
	return nil
}

func (p *producer) refuseRecord(record *sarama.Record) error {
	const batchFraming = 100
	size := len(record.Key) + len(record.Value)
	return replication.Stop("a record of %d bytes is larger than the topic takes; it stays in the replication slot with those behind it, "+
		"so raise the topic's max.message.bytes to %d or more, and run the job again", size, size+recordFraming+batchFraming)
}

// batch is some records for one partition.
type batch struct {
	sarama.RecordBatch
	bytes    int
	offset   int64 // that the leader gave its first record
	tooLarge bool  // the leader has refused it, and so expects its sequence numbers again
}

// newBatch takes as many of a queue's first records as fit, and at least one.
func (p *producer) newBatch(partition int32, queue []*sarama.Record) *batch {
	count := 0
	bytes := 0
	for _, record := range queue {
		size := len(record.Key) + len(record.Value) + recordFraming
		if count > 0 && bytes+size > p.maxBatch {
			break
		}
		record.OffsetDelta = int64(count)
		count++
		bytes += size
	}
	now := time.Now()
	return &batch{bytes: bytes, RecordBatch: sarama.RecordBatch{
		Version: 2, FirstTimestamp: now, MaxTimestamp: now, LastOffsetDelta: int32(count - 1), Records: queue[:count],
		IsTransactional: true, ProducerID: p.producer, ProducerEpoch: p.epoch, FirstSequence: p.sequences[partition],
	}}
}

// deliver sends batches to all their leaders at once.
func (p *producer) deliver(batches map[int32]*batch) error {
	partitionsByLeader := map[*sarama.Broker][]int32{}
	for partition := range batches {
		leader, err := p.client.Leader(p.topic, partition)
		if err != nil {
			return err
		}
		partitionsByLeader[leader] = append(partitionsByLeader[leader], partition)
	}
	var sending errgroup.Group
	for leader, partitions := range partitionsByLeader {
		request := &sarama.ProduceRequest{
			Version: 9, TransactionalID: &p.id, RequiredAcks: sarama.WaitForAll, Timeout: int32(writeTimeout.Milliseconds()),
		}
		for _, partition := range partitions {
			request.AddBatch(p.topic, partition, &batches[partition].RecordBatch)
		}
		sending.Go(func() error {
			response, err := leader.Produce(request)
			if err != nil {
				_ = leader.Close() // it may be closed already
				return err
			}
			for _, partition := range partitions {
				switch block := response.GetBlock(p.topic, partition); {
				case block == nil:
					return sarama.ErrIncompleteResponse
				case block.Err == sarama.ErrMessageSizeTooLarge, block.Err == sarama.ErrMessageSetSizeTooLarge:
					batches[partition].tooLarge = true
				case block.Err != sarama.ErrNoError:
					return fmt.Errorf("partition %d: %w", partition, block.Err)
				default:
					batches[partition].tooLarge = false // an earlier attempt may have met a lower limit
					batches[partition].offset = block.Offset
				}
			}
			return nil
		})
	}
	return sending.Wait()
}

// commit ends the open transaction, if there is one.
func (p *producer) commit() error {
	if !p.inTransaction() {
		return nil
	}
	if err := p.transactor.commit(int64(p.sent)); err != nil {
		return p.withTopic(err)
	}
	p.committed = p.sent
	return nil
}

func (p *producer) withTopic(err error) error {
	if err != nil {
		return fmt.Errorf("topic %s: %w", p.topic, err)
	}
	return nil
}

// close ignores errors: the next producer, or the broker's timeout, ends whatever is left.
func (p *producer) close() {
	if p.inTransaction() {
		_ = p.end(false) // consumers can't read past an open transaction
	}
	_ = p.client.Close()
}
