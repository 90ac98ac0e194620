package produce

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/IBM/sarama"
)

// topicFacts is what a producer learns of its topic before it starts.
type topicFacts struct {
	created  bool
	maxBatch int // bytes
}

// ensureTopic creates the topic if it is missing. Unlike sending, it fails at once
// if the brokers can't be reached or refuse the login.
func ensureTopic(brokers []string, config *sarama.Config, topic string, partitions int32) (topicFacts, error) {
	admin, err := sarama.NewClusterAdmin(brokers, config)
	if err != nil {
		return topicFacts{}, fmt.Errorf("connect to Kafka: %w", err)
	}
	defer admin.Close()
	// Looking first lets a user who may only write use a topic that exists.
	found, err := admin.DescribeTopics([]string{topic})
	if err != nil {
		return topicFacts{}, fmt.Errorf("look for topic %s: %w", topic, err)
	}
	var facts topicFacts
	if len(found) != 1 || !errors.Is(found[0].Err, sarama.ErrNoError) {
		const brokersChoice = -1
		err := admin.CreateTopic(topic, &sarama.TopicDetail{NumPartitions: partitions, ReplicationFactor: brokersChoice}, false)
		if err != nil && !errors.Is(err, sarama.ErrTopicAlreadyExists) {
			return topicFacts{}, fmt.Errorf("create topic %s: %w", topic, err)
		}
		facts.created = err == nil
	}
	facts.maxBatch = maxBatch(admin, topic)
	return facts, nil
}

// maxBatch returns the size of the largest batch to send: the usual one, unless the
// topic is known to take less. Not every login may read a topic's settings.
func maxBatch(admin sarama.ClusterAdmin, topic string) int {
	const (
		setting  = "max.message.bytes"
		usual    = maxMessage + framing
		smallest = 512 // that the client can be set to
	)
	resource := &sarama.ConfigResource{Type: sarama.TopicResource, Name: topic, ConfigNames: []string{setting}}
	results, err := admin.DescribeConfigs([]*sarama.ConfigResource{resource}, sarama.DescribeConfigsOptions{})
	if err != nil || len(results) != 1 {
		return usual
	}
	for _, entry := range results[0].Configs {
		limit, err := strconv.Atoi(entry.Value)
		if entry.Name == setting && err == nil {
			return min(max(limit, smallest), usual)
		}
	}
	return usual
}
