package trend

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/ingest"
)

// Whatever the size of its commits, a job fails under 90% of bad records, and not under 20%.
func TestOutcomeTrendFollowsTheLatestRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, commitSize := range []int{1, 7, 150, 5000} {
		var trend outcomeTrend
		for _, bad := range []float64{0.2, 0.9, 0.2, 0.9, 0} {
			changes := 0
			for read := 0; read < 5000; read += commitSize {
				var latest outcomeTrend
				for range commitSize {
					if random.Float64() < bad {
						latest.Faulty++
					} else {
						latest.Taken++
					}
				}
				before := trend.Failing
				trend.add(latest)
				if trend.Failing != before {
					changes++
				}
			}
			require.Equal(t, bad > 0.5, trend.Failing, "commits of %d", commitSize)
			require.LessOrEqual(t, changes, 1, "commits of %d", commitSize)
		}
	}
}

func TestSparseColumnsDoNotFlap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, oneIn := range []int{1, 10, 100, 1000, 5000} {
		trend, lapses := nullsTrend{Awaited: minValues}, 0
		for range 500_000 {
			row := ingest.Nulls{Rows: 1, Trailing: 1}
			if random.IntN(oneIn) == 0 {
				row = ingest.Nulls{Rows: 1, Values: 1}
			}
			before := trend.lapsed()
			trend.add(row)
			if trend.lapsed() && !before {
				lapses++
			}
		}
		require.Zero(t, lapses, "a value in one row of %d", oneIn)
		trend.add(ingest.Nulls{Rows: 1000 * int64(oneIn), Trailing: 1000 * int64(oneIn)})
		require.True(t, trend.lapsed(), "a value in one row of %d", oneIn)
	}
}
