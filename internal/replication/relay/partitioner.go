package relay

import (
	"github.com/IBM/sarama"

	"pgweir/internal/sql/plan"
)

// partitioner chooses each record's partition, as a sink's 'sink.partitioner' says.
type partitioner struct {
	topic        string
	fixed        bool // every record goes to the first partition
	unkeyedFixed bool // every record without a key goes to the first partition
	keyed        sarama.Partitioner
	unkeyed      sarama.Partitioner
}

func newPartitioner(sink *plan.TopicSink) *partitioner {
	p := &partitioner{topic: sink.Topic, keyed: sarama.NewMurmur2Partitioner(sink.Topic), unkeyed: sarama.NewRandomPartitioner(sink.Topic)}
	switch sink.Partitioner {
	case "fixed": // Flink gives each writer one partition, and a job has one writer
		p.fixed = true
	case "round-robin":
		p.unkeyed = sarama.NewRoundRobinPartitioner(sink.Topic)
	default:
		p.unkeyedFixed = sink.Changes // or a deletion could be read before the insertion that it undoes
	}
	return p
}

// assign sorts records into a queue for each partition. Keys go where Java clients put
// them, and other records to a partition that has a leader.
func (p *partitioner) assign(client sarama.Client, records []sarama.Record) (map[int32][]*sarama.Record, error) {
	all, err := client.Partitions(p.topic)
	if err != nil {
		return nil, err
	}
	led, err := client.WritablePartitions(p.topic)
	if err != nil {
		return nil, err
	}
	if len(led) == 0 {
		led = all
	}
	var key sarama.ByteEncoder
	message := &sarama.ProducerMessage{Key: &key}
	queues := map[int32][]*sarama.Record{}
	for i := range records {
		var partition int32
		key = records[i].Key
		switch {
		case p.fixed, p.unkeyedFixed && key == nil:
		case key == nil:
			partition, err = choose(p.unkeyed, message, led)
		default:
			partition, err = choose(p.keyed, message, all)
		}
		if err != nil {
			return nil, err
		}
		queues[partition] = append(queues[partition], &records[i])
	}
	return queues, nil
}

func choose(by sarama.Partitioner, message *sarama.ProducerMessage, partitions []int32) (int32, error) {
	choice, err := by.Partition(message, int32(len(partitions)))
	if err != nil {
		return 0, err
	}
	return partitions[choice], nil
}
