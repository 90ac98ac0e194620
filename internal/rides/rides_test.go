package rides_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/rides"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestMessagesHoldTheRide(t *testing.T) {
	generator, zones := rides.New(1, 0.5), map[int]bool{}
	for range 10_000 {
		ride := generator.Next(noon)
		var message map[string]float64
		require.NoError(t, json.Unmarshal(ride.AppendJSON(nil), &message))
		require.Equal(t, map[string]float64{
			"PULocationID": float64(ride.PickupZone), "DOLocationID": float64(ride.DropoffZone),
			"trip_distance": ride.Miles, "total_amount": ride.Total,
			"tpep_pickup_datetime": float64(ride.Pickup.UnixMilli()),
		}, message)
		zones[ride.PickupZone] = true
	}
	require.Len(t, zones, 265)
	require.True(t, zones[1] && zones[265])
}

func TestTheSeedDecidesTheRides(t *testing.T) {
	require.Equal(t, rides.New(7, 0.2).Next(noon), rides.New(7, 0.2).Next(noon))
	require.NotEqual(t, rides.New(7, 0.2).Next(noon), rides.New(8, 0.2).Next(noon))
}

func TestTheLateShareIsThreeToTenSecondsLate(t *testing.T) {
	for _, share := range []float64{0, 0.2, 1} {
		generator, late := rides.New(1, share), 0
		for range 10_000 {
			ride := generator.Next(noon)
			require.Equal(t, ride.Late, !ride.Pickup.Equal(noon))
			if ride.Late {
				late++
				require.WithinRange(t, ride.Pickup, noon.Add(-10*time.Second), noon.Add(-3*time.Second))
			}
		}
		require.InDelta(t, share, float64(late)/10_000, 0.02)
	}
}
