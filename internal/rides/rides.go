// Package rides makes up taxi rides as JSON messages, the same ones for the same seed. The field
// names are those of New York's published trip records:
//
//	{"PULocationID":74,"DOLocationID":236,"trip_distance":2.41,"total_amount":17.85,"tpep_pickup_datetime":1767225600000}
package rides

import (
	"math"
	"math/rand/v2"
	"strconv"
	"time"
)

// Zones is the number of taxi zones, which are numbered from 1.
const Zones = 265

// A late ride is dated between MinLateness and MaxLateness before it is sent.
const (
	MinLateness = 3 * time.Second
	MaxLateness = 10 * time.Second
)

// Ride is one taxi trip.
type Ride struct {
	PickupZone  int
	DropoffZone int
	Miles       float64
	Total       float64 // dollars, in whole cents
	Pickup      time.Time
	Late        bool // not part of the message
}

// Generator draws rides. It is not for concurrent use.
type Generator struct {
	random    *rand.Rand
	lateShare float64
}

// New returns a generator of which lateShare (0 to 1) of the rides are late.
func New(seed uint64, lateShare float64) *Generator {
	return &Generator{rand.New(rand.NewPCG(seed, 0)), lateShare}
}

// Next draws a ride that is sent at now, which is also its pickup time unless it is late.
func (g *Generator) Next(now time.Time) Ride {
	miles := 0.3 + min(g.random.ExpFloat64()*2.7, 40)
	tip := 1 + g.random.Float64()/4
	ride := Ride{
		PickupZone:  1 + g.random.IntN(Zones),
		DropoffZone: 1 + g.random.IntN(Zones),
		Miles:       hundredths(miles),
		Total:       hundredths((5.5 + 3.5*miles) * tip),
		Pickup:      now,
		Late:        g.random.Float64() < g.lateShare,
	}
	if ride.Late {
		ride.Pickup = now.Add(-MinLateness - time.Duration(g.random.Int64N(int64(MaxLateness-MinLateness))))
	}
	return ride
}

func hundredths(x float64) float64 { return math.Round(x*100) / 100 }

// AppendJSON appends the ride's message to b.
func (r Ride) AppendJSON(b []byte) []byte {
	b = strconv.AppendInt(append(b, `{"PULocationID":`...), int64(r.PickupZone), 10)
	b = strconv.AppendInt(append(b, `,"DOLocationID":`...), int64(r.DropoffZone), 10)
	b = strconv.AppendFloat(append(b, `,"trip_distance":`...), r.Miles, 'f', -1, 64)
	b = strconv.AppendFloat(append(b, `,"total_amount":`...), r.Total, 'f', -1, 64)
	b = strconv.AppendInt(append(b, `,"tpep_pickup_datetime":`...), r.Pickup.UnixMilli(), 10)
	return append(b, '}')
}
