// Package readers measures pgweir's own Kafka, JSON and Avro readers, each beside the
// library that could replace it:
//
//	go test ./bench/readers -run - -bench .
//
// Both sides read the same taxi rides in turns, and must arrive at the same checksum.
// times-faster is the library's time over pgweir's.
package readers

import (
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// ride has the five fields of the rides in `make bench`.
type ride struct {
	Pickup   int32   `json:"PULocationID" avro:"PULocationID"`
	Dropoff  int32   `json:"DOLocationID" avro:"DOLocationID"`
	Distance float64 `json:"trip_distance" avro:"trip_distance"`
	Amount   float64 `json:"total_amount" avro:"total_amount"`
	Time     int64   `json:"tpep_pickup_datetime" avro:"tpep_pickup_datetime"`
}

func makeRides(count int) []ride {
	random := rand.New(rand.NewPCG(1, 2))
	rides := make([]ride, count)
	for i := range rides {
		rides[i] = ride{
			Pickup:   1 + random.Int32N(265),
			Dropoff:  1 + random.Int32N(265),
			Distance: float64(random.IntN(2000)) / 100,
			Amount:   float64(random.IntN(9000)) / 100,
			Time:     1_760_000_000_000 + int64(i),
		}
	}
	return rides
}

// pass reads all the messages once, and returns a checksum of what it has read.
type pass func() int64

// compare times two passes over so many messages. They take turns, so that a busy
// machine slows both.
func compare(b *testing.B, messages int, want int64, ours, library pass) {
	timed := func(read pass) time.Duration {
		runtime.GC() // so that neither side collects the other's garbage
		start := time.Now()
		got := read()
		took := time.Since(start)
		require.Equal(b, want, got)
		return took
	}
	timed(ours) // to warm the caches, and fetch the Avro schema
	timed(library)
	var ourTime, libraryTime time.Duration
	for b.Loop() {
		ourTime += timed(ours)
		libraryTime += timed(library)
	}
	total := float64(b.N * messages)
	b.ReportMetric(0, "ns/op") // leaves it out: it is the sum of both sides
	b.ReportMetric(float64(ourTime)/total, "pgweir-ns/message")
	b.ReportMetric(float64(libraryTime)/total, "library-ns/message")
	b.ReportMetric(float64(libraryTime)/float64(ourTime), "times-faster")
}
