package upgrade

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

// restoreOutbox puts the job's messages back in its slot, as if the released program had crashed
// after it sent each topic's first message and before it let the slot move on.
func (r *run) restoreOutbox(uuid string) {
	sent := map[string]bool{}
	for _, number := range r.Query(`SELECT number FROM test.outbox ORDER BY number`) {
		row := r.Value(`SELECT split_part(prefix, ' topic ', 2), pg_logical_emit_message(true, prefix, content) - '0/0', encode(content, 'hex')
			FROM test.outbox WHERE number = ` + number)
		fields := strings.Split(row, "|")
		topic := fields[0]
		if topic == "" || sent[topic] { // a message for no topic only marks a position
			continue
		}
		sent[topic] = true
		position, err := strconv.ParseInt(fields[1], 10, 64)
		require.NoError(r.t, err)
		content, err := hex.DecodeString(fields[2])
		require.NoError(r.t, err)
		testenv.ProduceRecords(r.t, recordsOf(topic, content)...)
		r.storePosition("pgweir-"+harness.Name+"-"+uuid+"-"+topic, topic, position)
	}
	require.Len(r.t, sent, len(r.sinks))
}

// recordsOf reads a message of version 1: keys and values in turn, each after its length, which is -1 for null.
func recordsOf(topic string, content []byte) (records []*kgo.Record) {
	next := func() []byte {
		length := int32(binary.BigEndian.Uint32(content))
		content = content[4:]
		if length < 0 {
			return nil
		}
		field := content[:length]
		content = content[length:]
		return field
	}
	for len(content) > 0 {
		key := next()
		value := next()
		records = append(records, &kgo.Record{Topic: topic, Key: key, Value: value})
	}
	return records
}

// storePosition records how far a topic's messages have been sent, as a group's offset in partition 0.
func (r *run) storePosition(group, topic string, position int64) {
	partition := kmsg.NewOffsetCommitRequestTopicPartition()
	partition.Offset = position
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group = group
	request.Topics = []kmsg.OffsetCommitRequestTopic{{Topic: topic, TopicID: r.topicID(topic), Partitions: []kmsg.OffsetCommitRequestTopicPartition{partition}}}
	client := r.newClient(kgo.MetadataMinAge(50 * time.Millisecond))
	// A new broker refuses until it has made its topic of offsets.
	harness.Eventually(r.t, "the offset's commit", func() bool {
		response, err := request.RequestWith(r.t.Context(), client)
		return err == nil && response.Topics[0].Partitions[0].ErrorCode == 0
	})
}
