package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"pgweir/internal/rides"
)

// A dataset is a seeded stream of messages. Its name is part of the topic's, so it must change
// whenever the messages do.
type dataset struct {
	name string
	zstd bool
	key  func(i int) []byte // nil if the messages have none
	open func() messages
}

// messages returns the i-th message, when called for consecutive i.
type messages func(i int) []byte

func (d dataset) compressed() dataset { return dataset{d.name + "-zstd", true, d.key, d.open} }

const (
	ridePace  = 4 * time.Millisecond // 20 M rides span 22 hours
	clickPace = time.Millisecond     // an hour holds 3.6 M clicks

	// disorder is under the jobs' watermark delay of 5 s, so that no engine drops an event.
	disorder = 2 * time.Second
)

var firstEvent = time.Date(2025, 10, 1, 0, 0, 0, 0, time.UTC)

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(2, 0)) }

func eventTime(random *rand.Rand, i int, pace time.Duration) time.Time {
	return firstEvent.Add(time.Duration(i)*pace + time.Duration(random.Int64N(int64(disorder))))
}

var (
	taxiRides     = rideData("rides", 0, 0)
	lateRides     = rideData("rides-late", 0.2, 0)
	veryLateRides = rideData("rides-very-late", 0.2, time.Hour)
)

// rideData makes a share of the rides late: by the generator's few seconds, and up to further beyond.
func rideData(name string, lateShare float64, further time.Duration) dataset {
	return dataset{name: name, open: func() messages {
		generator, random := rides.New(1, lateShare), newRandom()
		return func(i int) []byte {
			ride := generator.Next(eventTime(random, i, ridePace))
			if ride.Late {
				ride.Pickup = ride.Pickup.Add(-time.Duration(random.Float64() * float64(further)))
			}
			return ride.AppendJSON(make([]byte, 0, 128))
		}
	}}
}

// wideTrips are what a producer sends when it reads a CSV file of green-taxi trips and converts nothing.
var wideTrips = dataset{name: "wide", open: func() messages {
	generator, random := rides.New(1, 0), newRandom()
	return func(i int) []byte {
		ride := generator.Next(eventTime(random, i, ridePace))
		dropoff, fare := ride.Pickup.Add(time.Duration(ride.Miles*4*float64(time.Minute))), 3+3.5*ride.Miles
		return fmt.Appendf(make([]byte, 0, 512), `{"VendorID":"%d","lpep_pickup_datetime":"%s","lpep_dropoff_datetime":"%s",`+
			`"store_and_fwd_flag":"N","RatecodeID":"1","PULocationID":"%d","DOLocationID":"%d","passenger_count":"%d",`+
			`"trip_distance":"%.2f","fare_amount":"%.2f","extra":"1.0","mta_tax":"0.5","tip_amount":"%.2f","tolls_amount":"0.0",`+
			`"ehail_fee":null,"improvement_surcharge":"1.0","total_amount":"%.2f","payment_type":"%d","trip_type":"1",`+
			`"congestion_surcharge":"0.0"}`,
			1+random.IntN(2), ride.Pickup.Format(time.DateTime), dropoff.Format(time.DateTime), ride.PickupZone, ride.DropoffZone,
			1+random.IntN(4), ride.Miles, fare, max(0, ride.Total-fare-2.5), ride.Total, 1+random.IntN(2))
	}
}}

func uniformClicks(users int) dataset {
	return clickData(fmt.Sprint("clicks-uniform", users), clickPace, func(random *rand.Rand) func(int) int {
		return func(int) int { return random.IntN(users) }
	})
}

// skewedClicks follow Zipf's law over a million users; the busiest makes about one click in eight.
var skewedClicks = clickData("clicks-skewed", clickPace, func(random *rand.Rand) func(int) int {
	zipf := rand.NewZipf(random, 1.1, 1, million-1)
	return func(int) int { return int(zipf.Uint64()) * 7919 % million } // a prime scatters the busy ids
})

// sessionClicks come 50,000 a second from 100,000 users at a time, each of whom stays for about 20 clicks.
var sessionClicks = clickData("clicks-sessions", 20*time.Microsecond, func(random *rand.Rand) func(int) int {
	return func(i int) int { return i/20 + random.IntN(100_000) }
})

// newUserClicks each come from a user never seen before, so each leaves one row of state.
var newUserClicks = clickData("clicks-new", clickPace, func(*rand.Rand) func(int) int {
	return func(i int) int { return i }
})

// slowClicks come one in each second, from 10,000 users.
var slowClicks = dataset{name: "clicks-slow", open: func() messages {
	random := newRandom()
	return func(i int) []byte {
		user := random.IntN(10_000)
		return plainClick(i, user, user%sites, time.Duration(i)*time.Second)
	}
}}

const sites = 50

// plainClick is a click some time after the first event, with no page and nothing spent.
func plainClick(id, user, site int, after time.Duration) []byte {
	return fmt.Appendf(nil, `{"click_id":%d,"user_id":%d,"site":"site-%02d","clicked_at":%d}`, id, user, site, firstEvent.Add(after).UnixMilli())
}

func clickData(name string, pace time.Duration, users func(*rand.Rand) func(i int) int) dataset {
	return dataset{name: name, open: func() messages {
		random := newRandom()
		userOf := users(random)
		return func(i int) []byte {
			user := userOf(i)
			// A user keeps to two of the sites.
			return fmt.Appendf(make([]byte, 0, 128),
				`{"click_id":%d,"user_id":%d,"site":"site-%02d","page":"/item/%d","spent":%d.%02d,"clicked_at":%d}`,
				i, user, (user+random.IntN(2))%sites, random.IntN(100_000), random.IntN(20), random.IntN(100),
				eventTime(random, i, pace).UnixMilli())
		}
	}}
}
