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

const unsignedMessages = `SELECT number, prefix, ''::bytea AS header, content FROM test.outbox`

// signedMessages gives the recorded messages new headers of version 2, since a signature holds
// only for its transaction and its database's secret.
const signedMessages = `SELECT number, prefix, records AS content,
		here || sha256(outer_pad || sha256(inner_pad || here || xidsend(pg_current_xact_id()::xid) || digest)) AS header
	FROM test.outbox, pgweir.message_secret,
		substr(content, 41) AS records,
		sha256(convert_to(prefix, 'UTF8') || '\x00'::bytea || records) AS digest,
		int8send((pg_current_wal_insert_lsn() - '0/0')::bigint) AS here`

// restoreOutbox puts the job's messages back in its slot, as if the released program had crashed
// after it sent each topic's first message and before it let the slot move on.
func (r *run) restoreOutbox(uuid string) {
	messages := unsignedMessages
	if r.from.signs {
		messages = signedMessages
	}
	sent := map[string]bool{}
	for _, number := range r.Query(`SELECT number FROM test.outbox ORDER BY number`) {
		row := r.Value(`SELECT split_part(prefix, ' topic ', 2), pg_logical_emit_message(true, prefix, header || content) - '0/0', encode(content, 'hex')
			FROM (` + messages + `) AS messages WHERE number = ` + number)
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

// recordsOf reads a message's content: keys and values in turn, each after its length, which is -1 for null.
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
