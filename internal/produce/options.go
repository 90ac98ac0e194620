package produce

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

var codecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

// Compressions lists the names that Compression knows.
func Compressions() []string { return slices.Sorted(maps.Keys(codecs)) }

// Compression returns the option for Open that compresses with the named codec.
func Compression(name string) (option kgo.Opt, known bool) {
	codec, known := codecs[name]
	return kgo.ProducerBatchCompression(codec), known
}

// securityOptions carries TLS and the login over from the configuration that kafkaconf makes.
func securityOptions(config *sarama.Config) ([]kgo.Opt, error) {
	var options []kgo.Opt
	if config.Net.TLS.Enable {
		options = append(options, kgo.DialTLSConfig(config.Net.TLS.Config))
	}
	login := config.Net.SASL
	if !login.Enable {
		return options, nil
	}
	switch login.Mechanism {
	case sarama.SASLTypePlaintext:
		return append(options, kgo.SASL(plain.Auth{User: login.User, Pass: login.Password}.AsMechanism())), nil
	case sarama.SASLTypeSCRAMSHA256:
		return append(options, kgo.SASL(scram.Auth{User: login.User, Pass: login.Password}.AsSha256Mechanism())), nil
	case sarama.SASLTypeSCRAMSHA512:
		return append(options, kgo.SASL(scram.Auth{User: login.User, Pass: login.Password}.AsSha512Mechanism())), nil
	case sarama.SASLTypeOAuth:
		return append(options, kgo.SASL(oauth.Oauth(func(context.Context) (oauth.Auth, error) {
			token, err := login.TokenProvider.Token()
			if err != nil {
				return oauth.Auth{}, err
			}
			return oauth.Auth{Token: token.Token, Extensions: token.Extensions}, nil
		}))), nil
	}
	return nil, fmt.Errorf("produce can't log in with %s", login.Mechanism)
}

// newPartitioner places keys as Java clients do, and deals the other messages out in turn.
func newPartitioner(topic string) func(record *kgo.Record, partitions int) int {
	keyed := kgo.StickyKeyPartitioner(nil).ForTopic(topic)
	unkeyed := kgo.RoundRobinPartitioner().ForTopic(topic)
	return func(record *kgo.Record, partitions int) int {
		if record.Key == nil {
			return unkeyed.Partition(record, partitions)
		}
		return keyed.Partition(record, partitions)
	}
}
