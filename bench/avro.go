package main

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"os"

	"pgweir/internal/rides"
)

const rideSchema = `{"type": "record", "name": "Ride", "fields": [
	{"name": "PULocationID", "type": "int"}, {"name": "DOLocationID", "type": "int"}, {"name": "trip_distance", "type": "double"},
	{"name": "total_amount", "type": "double"}, {"name": "tpep_pickup_datetime", "type": "long"}]}`

// avroRides are taxiRides in Confluent's framing, with schema id 1. Avro's integers are Go's varints.
var avroRides = dataset{name: "rides-avro", open: func() messages {
	generator, random := rides.New(1, 0), newRandom()
	return func(i int) []byte {
		ride := generator.Next(eventTime(random, i, ridePace))
		message := append(make([]byte, 0, 40), 0, 0, 0, 0, 1)
		message = binary.AppendVarint(binary.AppendVarint(message, int64(ride.PickupZone)), int64(ride.DropoffZone))
		message = binary.LittleEndian.AppendUint64(message, math.Float64bits(ride.Miles))
		message = binary.LittleEndian.AppendUint64(message, math.Float64bits(ride.Total))
		return binary.AppendVarint(message, ride.Pickup.UnixMilli())
	}
}}

// avro runs the hourly job over the same rides in two formats.
func (b *bench) avro() ([]finding, error) {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]string{"schema": rideSchema}) // pgweir asks again after a failure
	}))
	defer registry.Close()
	if err := os.Setenv("REGISTRY_URL", registry.URL); err != nil {
		return nil, err
	}
	return contrast(
		workload{name: "JSON", job: "hourly", data: taxiRides, events: 10 * million},
		workload{name: "Avro", job: "hourly_avro", data: avroRides, events: 10 * million})(b)
}
