package kafkain

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/internal/source"
	"pgweir/internal/testenv"
)

// BenchmarkMerge reads in step partitions that take turns after every run of records.
func BenchmarkMerge(b *testing.B) {
	const total = 500_000
	for _, c := range []struct{ partitions, run int }{{4, 250}, {4, 1}, {200, 1}} {
		b.Run(fmt.Sprintf("partitions=%d/run=%d", c.partitions, c.run), func(b *testing.B) {
			brokers, topic := testenv.Kafka(b), testenv.Topic(b, c.partitions)
			producer := client(b, brokers, kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(128<<10), kgo.MaxBufferedRecords(total))
			sent := kgo.AbortingFirstErrPromise(producer)
			first := time.Now().Add(-time.Hour)
			for i := range total {
				turn := i / c.run
				stamp := first.Add(time.Duration(turn) * time.Millisecond)
				producer.Produce(b.Context(), &kgo.Record{Topic: topic, Partition: int32(turn % c.partitions), Value: make([]byte, 110), Timestamp: stamp}, sent.Promise())
			}
			require.NoError(b, producer.Flush(b.Context()))
			require.NoError(b, sent.Err())
			producer.Close()
			r := open(b, brokers, topic)
			measureRead(b, r, inStep(r.beginning(b)), total)
		})
	}
}

// BenchmarkRead reads a million rides from a broker, connecting anew each time.
func BenchmarkRead(b *testing.B) {
	const total = 1_000_000
	for _, c := range []struct {
		codec             string
		partitions, batch int32
	}{{"none", 1, 1_000_000}, {"none", 4, 16_384}, {"none", 200, 16_384}, {"zstd", 4, 16_384}, {"zstd", 4, 5_000_000}, {"zstd", 200, 1_000_000}} {
		b.Run(fmt.Sprintf("%s/partitions=%d/batch=%d", c.codec, c.partitions, c.batch), func(b *testing.B) {
			brokers, topic := testenv.Kafka(b), testenv.Topic(b, int(c.partitions))
			producer := client(b, brokers, kgo.ProducerBatchCompression(codecs[c.codec]), kgo.ProducerBatchMaxBytes(c.batch), kgo.MaxBufferedRecords(100_000))
			random := rand.New(rand.NewPCG(1, 2))
			for i := range int32(total) {
				ride := fmt.Appendf(nil, `{"PULocationID":%d,"DOLocationID":%d,"trip_distance":%.2f,"total_amount":%.2f,"tpep_pickup_datetime":%d}`,
					random.IntN(265), random.IntN(265), 20*random.Float64(), 90*random.Float64(), 1_760_000_000_000+int64(i))
				producer.Produce(b.Context(), &kgo.Record{Topic: topic, Partition: i / (total / c.partitions), Value: ride}, nil)
			}
			require.NoError(b, producer.Flush(b.Context()))
			producer.Close()
			r := open(b, brokers, topic)
			measureRead(b, r, r.beginning(b), total)
		})
	}
}

func measureRead(b *testing.B, r testReader, from []source.Position, total int64) {
	runtime.GC()
	b.ReportAllocs()
	for b.Loop() {
		ctx, cancel := context.WithCancel(b.Context())
		var seen atomic.Int64
		err := r.Read(ctx, from, func() source.Lane {
			return func(_ context.Context, chunk *source.Chunk) error {
				if seen.Add(int64(len(chunk.Records))) == total {
					cancel()
				}
				return nil
			}
		})
		cancel()
		require.ErrorIs(b, err, context.Canceled)
	}
	b.ReportMetric(float64(b.N)*float64(total)/1e6/b.Elapsed().Seconds(), "Mrecords/s")
}
