package kafkain

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/internal/kafkaconf"
	"pgweir/internal/source"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// patience only keeps a broken test from hanging.
const patience = 90 * time.Second

func eventually(t testing.TB, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, patience, 5*time.Millisecond)
}

func receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		require.FailNow(t, "nothing arrived")
	}
	return value
}

// journal is a log that a test can read while it is written.
type journal struct {
	mu   sync.Mutex
	text strings.Builder
}

func (j *journal) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(p)
}

func (j *journal) count(part string) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Count(j.text.String(), part)
}

type testReader struct {
	*Reader
	log *journal
}

func open(t testing.TB, brokers []string, topic string, properties ...map[string]string) testReader {
	t.Helper()
	all := map[string]string{"bootstrap.servers": strings.Join(brokers, ",")}
	for _, more := range properties {
		maps.Copy(all, more)
	}
	config, err := kafkaconf.Parse(all)
	require.NoError(t, err)
	log := &journal{}
	r, err := Open(config, []string{topic}, slog.New(slog.NewTextHandler(log, nil)))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	return testReader{r, log}
}

// fake starts an in-process cluster with the topic "t".
func fake(t testing.TB, partitions int32, options ...kfake.Opt) *kfake.Cluster {
	t.Helper()
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1), kfake.SeedTopics(partitions, "t")}, options...)...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

func client(t testing.TB, brokers []string, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	c, err := kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner())}, options...)...)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

func numbered(from, to int) []string {
	var values []string
	for i := from; i < to; i++ {
		values = append(values, fmt.Sprintf("message number %d", i))
	}
	return values
}

func send(t testing.TB, c *kgo.Client, topic string, partition int32, values ...string) {
	t.Helper()
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value)}
	}
	require.NoError(t, c.ProduceSync(t.Context(), records...).FirstErr())
}

// beginning returns positions at offset 0 of every partition.
func (r testReader) beginning(t testing.TB) []source.Position {
	t.Helper()
	extents, err := r.Extents(t.Context())
	require.NoError(t, err)
	from := make([]source.Position, len(extents))
	for i, extent := range extents {
		from[i] = source.Position{Partition: extent.Partition, TopicID: extent.TopicID, Until: source.NoLimit}
	}
	return from
}

// reading is a Read in progress on one topic. It checks the order of what it collects.
type reading struct {
	done chan error

	mu      sync.Mutex
	records map[int32][]source.Record
	last    map[int32]source.Chunk
	chunks  map[int32]int
}

func newReading() *reading {
	return &reading{done: make(chan error, 1), records: map[int32][]source.Record{}, last: map[int32]source.Chunk{}, chunks: map[int32]int{}}
}

func (r testReader) start(t testing.TB, from []source.Position) *reading {
	g := newReading()
	go func() { g.done <- r.Read(t.Context(), from, func() source.Lane { return g.take }) }()
	return g
}

func (g *reading) take(_ context.Context, chunk *source.Chunk) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	floor := g.last[chunk.Number].Next
	for _, record := range chunk.Records {
		if record.Offset < floor {
			return fmt.Errorf("offset %d comes after %d", record.Offset, floor-1)
		}
		floor = record.Offset + 1
		record.Key, record.Value, record.Headers = slices.Clone(record.Key), slices.Clone(record.Value), slices.Clone(record.Headers)
		for i, header := range record.Headers {
			record.Headers[i] = source.Header{Key: slices.Clone(header.Key), Value: slices.Clone(header.Value)}
		}
		g.records[chunk.Number] = append(g.records[chunk.Number], record)
	}
	if chunk.Next < floor || chunk.End < chunk.Next {
		return fmt.Errorf("next is %d, outside %d to %d", chunk.Next, floor, chunk.End)
	}
	g.last[chunk.Number] = *chunk
	g.chunks[chunk.Number]++
	return nil
}

// await returns a partition's records once its latest chunk meets the condition.
func (g *reading) await(t testing.TB, partition int32, condition func(source.Chunk) bool) (records []source.Record) {
	t.Helper()
	eventually(t, func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		records = g.records[partition]
		return len(g.done) > 0 || g.chunks[partition] > 0 && condition(g.last[partition])
	})
	if len(g.done) > 0 {
		require.NoError(t, <-g.done)
	}
	return records
}

func (g *reading) count(partition int32) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.chunks[partition]
}

func drainedAt(next int64) func(source.Chunk) bool {
	return func(c source.Chunk) bool { return c.Drained && c.Next == next && c.End == next }
}

func values(records []source.Record) (all []string) {
	for _, record := range records {
		all = append(all, string(record.Value))
	}
	return all
}
