package pgstate_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"pgweir/internal/source"
)

// benchmarkWorld has a topic of rides with so many keys, ten for each in every window.
func benchmarkWorld(b *testing.B, keys, events int) *world {
	w, random := newWorld(b, 1), rand.New(rand.NewPCG(1, 1))
	w.plan(fmt.Sprintf(`CREATE TABLE events (zone INT, fare DOUBLE, ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts) `+fromTopic+`;
		CREATE TABLE results (ws TIMESTAMP(3), zone INT, trips BIGINT, revenue DOUBLE, PRIMARY KEY (ws, zone) NOT ENFORCED) `+toTable+`;
		INSERT INTO results SELECT window_start, zone, COUNT(*), SUM(fare)
		FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' HOUR) GROUP BY window_start, window_end, zone`, "json"))
	for i := range events {
		w.produce(0, fmt.Sprintf(`{"zone":%d,"to":%d,"miles":2.75,"fare":%.2f,"ms":%d}`,
			random.IntN(keys), random.IntN(265), 100*random.Float64(), epoch+3_600_000*i/(10*keys)))
	}
	return w
}

// BenchmarkFold is all that happens to a record before its commit.
func BenchmarkFold(b *testing.B) {
	const events = 1_000_000
	for _, keys := range []int{265, 100_000} {
		b.Run(fmt.Sprint(keys, " keys"), func(b *testing.B) {
			w := benchmarkWorld(b, keys, events)
			i, records := w.start(0), w.topic[0]
			b.ReportAllocs()
			for b.Loop() {
				for at := range records {
					records[at].Offset += events
				}
				chunk := &source.Chunk{Partition: partitionOf(0), Records: records, Next: records[events-1].Offset + 1}
				if err := i.lane(b.Context(), chunk); err != nil {
					b.Fatal(err)
				}
				i.collector.Cut()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*events), "ns/record")
		})
	}
}

// BenchmarkCommit stores and publishes groups that are new, and groups that a batch
// corrects.
func BenchmarkCommit(b *testing.B) {
	const keys = 100_000
	for _, name := range []string{"new", "corrected"} {
		b.Run(name, func(b *testing.B) {
			var rows int64
			for b.Loop() {
				b.StopTimer()
				w := benchmarkWorld(b, keys, 10*keys)
				i := w.start(0)
				if name == "corrected" {
					i.read(0, 5*keys)
					i.commit(true)
				}
				i.read(0, 10*keys)
				b.StartTimer()
				report := i.commit(true)
				rows += report.Published + report.Corrected
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(rows), "ns/row")
		})
	}
}

// BenchmarkClose is the commit that latency waits for: it stores a small window, and
// publishes the one before.
func BenchmarkClose(b *testing.B) {
	const keys = 265
	i := benchmarkWorld(b, keys, 10*keys*b.N).start(0)
	b.ResetTimer()
	for range b.N {
		b.StopTimer()
		i.read(0, 10*keys)
		b.StartTimer()
		i.commit(false)
	}
}
