package kafkain

import (
	"errors"
	"fmt"

	"github.com/IBM/sarama"
)

// fatal marks an error that waiting won't cure.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

func isFatal(err error) bool {
	_, is := errors.AsType[fatal](err)
	return is || errors.Is(err, sarama.ErrUnsupportedVersion)
}

// missingTopic names a topic that doesn't exist.
type missingTopic string

func (m missingTopic) Error() string { return fmt.Sprintf("topic %s does not exist yet", string(m)) }

// topicError explains a broker's error code for a topic, or for the partition named by subject.
func topicError(topic, subject string, code sarama.KError) error {
	switch code {
	case sarama.ErrNoError:
		return nil
	case sarama.ErrTopicAuthorizationFailed:
		return fatal{fmt.Errorf("access to Kafka topic %s is denied; allow this user to Read and Describe it", topic)}
	case sarama.ErrInvalidTopic:
		return fatal{fmt.Errorf("%q is not a valid name for a Kafka topic", topic)}
	case sarama.ErrClusterAuthorizationFailed:
		return fatal{fmt.Errorf("the Kafka cluster denies this user access to %s; allow the user to Read and Describe the topic", subject)}
	case sarama.ErrUnsupportedCompressionType:
		return fatal{fmt.Errorf("the Kafka broker won't send %s, which is compressed with zstd; "+
			"that takes Kafka 2.1, with an inter.broker.protocol.version to match", subject)}
	case sarama.ErrUnsupportedForMessageFormat:
		return fatal{fmt.Errorf("%s is stored in a format without timestamps; "+
			"choose a 'scan.startup.mode' and 'scan.bounded.mode' other than 'timestamp'", subject)}
	case sarama.ErrUnsupportedVersion, sarama.ErrInvalidRequest:
		return fatal{fmt.Errorf("the Kafka broker doesn't understand a request for %s; pgweir needs the protocol of Kafka 0.11 or later: %w", subject, code)}
	}
	return fmt.Errorf("%s is unavailable: %w", subject, code)
}

// groupError explains a broker's error code for a group.
func groupError(group string, code sarama.KError) error {
	switch code {
	case sarama.ErrNoError:
		return nil
	case sarama.ErrGroupAuthorizationFailed:
		return fatal{fmt.Errorf("access to Kafka group %s is denied; allow this user to Read it", group)}
	case sarama.ErrInvalidSessionTimeout:
		return fatal{errors.New("the Kafka broker refuses the session timeout; set 'properties.session.timeout.ms' " +
			"between its group.min.session.timeout.ms and group.max.session.timeout.ms")}
	case sarama.ErrGroupMaxSizeReached:
		return fatal{fmt.Errorf("the Kafka group %s is full; run fewer instances, or raise the broker's group.max.size", group)}
	case sarama.ErrInconsistentGroupProtocol:
		return fatal{fmt.Errorf("another program has joined the job's Kafka group %s; give that program a group.id of its own", group)}
	case sarama.ErrInvalidGroupId, sarama.ErrInvalidRequest, sarama.ErrUnsupportedVersion:
		return fatal{fmt.Errorf("cannot use Kafka group %s: %w", group, code)}
	}
	return fmt.Errorf("the Kafka group %s is unavailable: %w", group, code)
}
