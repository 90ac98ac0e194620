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

	"pgweir/internal/outbox"
	"pgweir/internal/plan"
	"pgweir/internal/replication"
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
	partitioner sarama.Partitioner
	sequences   map[int32]int32 // the next, for each partition
	sent        replication.LSN
	used        time.Time
	records     []sarama.Record
}

func newProducer(sink *plan.TopicSink, id string) (_ *producer, err error) {
	p := &producer{partitioner: sarama.NewMurmur2Partitioner(sink.Topic), sequences: map[int32]int32{}, used: time.Now()}
	if p.client, err = connect(sink.Kafka); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = p.client.Close() // the first error says more
		}
	}()
	if _, err = p.client.Partitions(sink.Topic); errors.Is(err, sarama.ErrUnknownTopicOrPartition) {
		return nil, errors.New("the topic doesn't exist and the broker hasn't created it; create it")
	} else if err != nil {
		return nil, err
	}
	// After this, the position is final.
	if p.transactor, err = takeOver(p.client, id, sink.Topic); err != nil {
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
	if time.Since(p.used) > longIdle {
		for _, broker := range p.client.Brokers() {
			_ = broker.Close() // it may be closed already
		}
	}
	for rest := p.records; len(rest) > 0; {
		n := fitting(rest)
		if err := p.produce(rest[:n]); err != nil {
			return p.blame(err)
		}
		rest = rest[n:]
	}
	p.sent, p.used = position, time.Now()
	return nil
}

// fitting returns how many of the records a broker would take in one batch.
func fitting(records []sarama.Record) int {
	size := 0
	for i := range records {
		if size += len(records[i].Key) + len(records[i].Value) + recordFraming; size > outbox.MaxRecord && i > 0 {
			return i
		}
	}
	return len(records)
}

// produce writes records as one batch for each of their partitions. A batch may be
// repeated, since its leader knows it again by its sequence number.
func (p *producer) produce(records []sarama.Record) error {
	batches, err := p.deal(records)
	if err != nil {
		return err
	}
	if err := p.enlist(slices.Collect(maps.Keys(batches))); err != nil {
		return err
	}
	return persist(func() error { return p.deliver(batches) }, func() error { return p.client.RefreshMetadata(p.topic) })
}

// deal places keys as Java clients do, and other records on any partition that has a leader.
func (p *producer) deal(records []sarama.Record) (map[int32]*sarama.RecordBatch, error) {
	all, err := p.client.Partitions(p.topic)
	if err != nil {
		return nil, err
	}
	led, err := p.client.WritablePartitions(p.topic)
	if err != nil {
		return nil, err
	}
	var (
		key            sarama.ByteEncoder
		keyed, unkeyed = &sarama.ProducerMessage{Key: &key}, &sarama.ProducerMessage{}
		batches, now   = map[int32]*sarama.RecordBatch{}, time.Now()
	)
	for i := range records {
		message, choices := keyed, all
		if key = records[i].Key; key == nil {
			if message = unkeyed; len(led) > 0 {
				choices = led
			}
		}
		choice, err := p.partitioner.Partition(message, int32(len(choices)))
		if err != nil {
			return nil, err
		}
		partition := choices[choice]
		batch := batches[partition]
		if batch == nil {
			batch = &sarama.RecordBatch{
				Version: 2, FirstTimestamp: now, MaxTimestamp: now, LastOffsetDelta: -1,
				IsTransactional: true, ProducerID: p.producer, ProducerEpoch: p.epoch, FirstSequence: p.sequences[partition],
			}
			batches[partition] = batch
		}
		batch.LastOffsetDelta++
		records[i].OffsetDelta = int64(batch.LastOffsetDelta)
		batch.Records = append(batch.Records, &records[i])
	}
	for partition, batch := range batches {
		p.sequences[partition] = (batch.FirstSequence + int32(len(batch.Records))) & math.MaxInt32
	}
	return batches, nil
}

// deliver sends batches to all their leaders at once.
func (p *producer) deliver(batches map[int32]*sarama.RecordBatch) error {
	shares := map[*sarama.Broker][]int32{}
	for partition := range batches {
		leader, err := p.client.Leader(p.topic, partition)
		if err != nil {
			return err
		}
		shares[leader] = append(shares[leader], partition)
	}
	var sending errgroup.Group
	for leader, partitions := range shares {
		request := &sarama.ProduceRequest{
			Version: 9, TransactionalID: &p.id, RequiredAcks: sarama.WaitForAll, Timeout: int32(writeTimeout.Milliseconds()),
		}
		for _, partition := range partitions {
			request.AddBatch(p.topic, partition, batches[partition])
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
				case block.Err != sarama.ErrNoError:
					return fmt.Errorf("partition %d: %w", partition, block.Err)
				}
			}
			return nil
		})
	}
	return sending.Wait()
}

// commit ends the open transaction, if there is one.
func (p *producer) commit() error {
	if !p.open() {
		return nil
	}
	return p.blame(p.transactor.commit(int64(p.sent)))
}

func (p *producer) blame(err error) error {
	if err != nil {
		return fmt.Errorf("topic %s: %w", p.topic, err)
	}
	return nil
}

// close ignores errors: the next producer, or the broker's timeout, ends whatever is left.
func (p *producer) close() {
	if p.open() {
		_ = p.end(false) // consumers can't read past an open transaction
	}
	_ = p.client.Close()
}
