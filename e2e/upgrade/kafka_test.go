package upgrade

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

// produce writes a round's messages to the source topic. Each gets the same offset in every run.
func (r *run) produce(round int) {
	var records []*kgo.Record
	for partition := range int32(2) {
		query := fmt.Sprintf(`SELECT key, value FROM test.messages WHERE round = %d AND id %% 2 = %d ORDER BY id`, round, partition)
		for _, row := range r.Query(query) {
			key, value, _ := strings.Cut(row, "|")
			records = append(records, &kgo.Record{Topic: r.topics["EVENTS"], Partition: partition, Key: []byte(key), Value: []byte(value)})
		}
	}
	testenv.ProduceRecords(r.t, records...)
}

func (r *run) newClient(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(testenv.Kafka(r.t)...))...)
	require.NoError(r.t, err)
	r.t.Cleanup(client.Close)
	return client
}

func (r *run) topicID(topic string) [16]byte {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	response, err := request.RequestWith(r.t.Context(), r.newClient())
	require.NoError(r.t, err)
	return response.Topics[0].TopicID
}

// sourceTopicID returns the source topic's id as version 1 spells it, which is empty if the broker has no ids.
func (r *run) sourceTopicID() string {
	id := r.topicID(r.topics["EVENTS"])
	if id == [16]byte{} {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(id[:])
}

// readSinks copies the committed records of the Kafka sinks into the table test.sent.
func readSinks(r *run) {
	for _, variable := range r.sinks {
		var rows []string
		for _, record := range r.committedRecords(r.topics[variable]) {
			rows = append(rows, fmt.Sprintf("('%s', %d, %s, %s)", variable, record.Offset, jsonLiteral(record.Key), jsonLiteral(record.Value)))
		}
		require.NotEmpty(r.t, rows, variable)
		r.Query(`INSERT INTO test.sent VALUES ` + strings.Join(rows, ", "))
	}
}

func jsonLiteral(text []byte) string {
	if text == nil {
		return "NULL"
	}
	return "$json$" + string(text) + "$json$"
}

// committedRecords reads a topic of one partition, up to an end mark that it adds.
func (r *run) committedRecords(topic string) (records []*kgo.Record) {
	const endMark = "the end"
	testenv.Produce(r.t, topic, 0, endMark)
	client := r.newClient(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	ctx, cancel := context.WithTimeout(r.t.Context(), harness.Patience)
	defer cancel()
	for {
		fetches := client.PollFetches(ctx)
		require.NoError(r.t, fetches.Err())
		for _, record := range fetches.Records() {
			if string(record.Value) == endMark {
				return records
			}
			records = append(records, record)
		}
	}
}
