// Package kafkain reads Kafka topics as a [source.Reader].
//
// It speaks to brokers through sarama's Broker and keeps the loops above it:
// finding leaders, fetching, and group membership, which only decides who
// reads what. Every call ends with its context, and outages are waited out.
// Records are parsed in the buffer they arrived in, so reading allocates
// nothing for a record. bench/readers measures this beside sarama's consumer.
package kafkain

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/IBM/sarama"

	"pgweir/internal/kafkaconf"
	"pgweir/internal/source"
)

// Reader reads some topics of one cluster. It is safe for concurrent use, with
// one call of Share at a time.
type Reader struct {
	config   *sarama.Config
	seeds    []string
	topics   []string
	patterns source.Patterns // select further topics
	waits    waits

	open       context.Context // ends at Close
	cancelOpen context.CancelFunc
	answered   atomic.Bool // a broker has accepted the login

	mu              sync.Mutex
	idle            map[string]*brokerConn // by address
	brokers         []string               // where to ask for metadata besides the seeds, the last to answer first
	partitionCounts map[string]int         // the most partitions seen, by topic id
	awaited         map[string]bool        // topics that were missing at some time
	listing         listing
	member          memberState
	durable         map[source.Partition]int64 // as reported to Committed
	mirrored        map[source.Partition]int64 // as mirrored to the group
}

var _ source.Reader = (*Reader)(nil)

// Open returns a reader of topics, and of all that match the patterns at any time. It loads
// the key and trust stores, and connects only when asked for something.
func Open(config *kafkaconf.Config, topics []string, log *slog.Logger, patterns ...*source.Pattern) (*Reader, error) {
	settings, err := config.Sarama()
	if err != nil {
		return nil, err
	}
	if err := settings.Validate(); err != nil {
		return nil, fmt.Errorf("configure the Kafka client: %w", err)
	}
	r := &Reader{
		config:          settings,
		seeds:           slices.Clone(config.Brokers),
		topics:          slices.Compact(slices.Sorted(slices.Values(topics))),
		patterns:        patterns,
		waits:           waits{log: log},
		idle:            map[string]*brokerConn{},
		partitionCounts: map[string]int{},
		awaited:         map[string]bool{},
		durable:         map[source.Partition]int64{},
		mirrored:        map[source.Partition]int64{},
	}
	r.open, r.cancelOpen = context.WithCancel(context.Background())
	return r, nil
}

// Waiting says in a sentence what the reader is waiting for, or returns "".
func (r *Reader) Waiting() string { return r.waits.current() }

// Close ends the calls in progress, leaves the group and drops all connections.
func (r *Reader) Close() error {
	r.cancelOpen()
	r.leave()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.idle {
		c.close()
	}
	clear(r.idle)
	return nil
}

// whileOpen returns a context that also ends when the reader is closed.
func (r *Reader) whileOpen(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(r.open, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
