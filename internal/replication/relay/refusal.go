package relay

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"

	"github.com/IBM/sarama"

	"pgweir/internal/replication"
)

const needsNewerKafka = "a Kafka sink needs Kafka 2.5 or later, with transactions"

// permanentRemedies lists the answers that a broker would give at every attempt, with their remedies.
var permanentRemedies = map[sarama.KError]string{
	sarama.ErrUnsupportedVersion:          needsNewerKafka,
	sarama.ErrUnsupportedForMessageFormat: "transactions need a message.format.version of 0.11 or later",
	sarama.ErrInvalidTopic:                "check the sink's 'topic'",
	sarama.ErrInvalidRecord:               "a compacted topic takes only records with a key, so change its cleanup.policy",
	sarama.ErrInvalidTimestamp:            "set this machine's clock, or widen the topic's limits on message.timestamp",
	sarama.ErrInvalidTransactionTimeout:   fmt.Sprintf("raise the broker's transaction.max.timeout.ms to %d", transactionTimeout.Milliseconds()),
	sarama.ErrPolicyViolation:             "ask whoever runs the broker",
}

// denialRemedies lists the answers that keep a client out, with their remedies.
var denialRemedies = map[sarama.KError]string{
	sarama.ErrSASLAuthenticationFailed:           "check the sink's login",
	sarama.ErrUnsupportedSASLMechanism:           "check 'properties.sasl.mechanism'",
	sarama.ErrIllegalSASLState:                   "check 'properties.security.protocol'",
	sarama.ErrTopicAuthorizationFailed:           "allow the login to write and read the topic",
	sarama.ErrGroupAuthorizationFailed:           "allow the login to read groups that begin with pgweir-",
	sarama.ErrTransactionalIDAuthorizationFailed: "allow the login to write transactional ids that begin with pgweir-",
	sarama.ErrClusterAuthorizationFailed:         "allow the login IdempotentWrite on the cluster",
}

// explainKafka makes a Stop of an error that trying again won't mend. A denial is one
// only until Kafka has admitted the relay: after that, someone is changing its access,
// and the job waits for them.
func explainKafka(err error, admitted bool) error {
	code, _ := errors.AsType[sarama.KError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case replication.IsStop(err):
		return err
	case permanentRemedies[code] != "":
		return replication.Stop("%w; %s", err, permanentRemedies[code])
	case denialRemedies[code] != "" && !admitted:
		return replication.Stop("%w; %s", err, denialRemedies[code])
	case untrusted && !admitted:
		return replication.Stop("%w; check the sink's 'properties.ssl.truststore' options", err)
	case code == sarama.ErrConsumerCoordinatorNotAvailable:
		return fmt.Errorf("%w; if this lasts, the cluster may have fewer brokers than its transaction.state.log.replication.factor", err)
	}
	return err
}

// checkVersion refuses a cluster that can't tell a committed position from one that is
// still in a transaction, or that has no transactions.
func checkVersion(client sarama.Client) error {
	const (
		offsetFetch    = 9
		initProducerID = 22
		stableOffsets  = 7 // the version of OffsetFetch in Kafka 2.5
	)
	broker := client.LeastLoadedBroker()
	if broker == nil {
		return sarama.ErrOutOfBrokers
	}
	response, err := broker.ApiVersions(&sarama.ApiVersionsRequest{})
	if err != nil {
		return err
	}
	speaks := func(key, version int16) bool {
		return slices.ContainsFunc(response.ApiKeys, func(api sarama.ApiVersionsResponseKey) bool {
			return api.ApiKey == key && api.MaxVersion >= version
		})
	}
	if !speaks(offsetFetch, stableOffsets) || !speaks(initProducerID, 0) {
		return replication.Stop("the broker is too old: %s", needsNewerKafka)
	}
	return nil
}
