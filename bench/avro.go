package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"

	"pgweir/internal/rides"
)

const rideSchema = `{"type": "record", "name": "Ride", "fields": [
	{"name": "PULocationID", "type": "int"}, {"name": "DOLocationID", "type": "int"}, {"name": "trip_distance", "type": "double"},
	{"name": "total_amount", "type": "double"}, {"name": "tpep_pickup_datetime", "type": "long"}]}`

// avroRides are taxiRides in Confluent's framing, with schema id 1.
var avroRides = encodedRides("avro", func(message []byte, ride rides.Ride) []byte {
	return appendAvro(append(message, 0, 0, 0, 0, 1), ride)
})

// startRegistry starts a schema registry that answers every question with rideSchema.
func startRegistry() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]string{"schema": rideSchema}) // an engine asks again after a failure
	}))
}

// avro runs the hourly job over the same rides in two formats.
func (b *bench) avro() ([]finding, error) {
	return contrast(
		workload{name: "JSON", job: "hourly", data: taxiRides, events: 10 * million},
		workload{name: "Avro", job: "hourly_avro", data: avroRides, events: 10 * million})(b)
}
