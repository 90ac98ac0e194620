package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"

	"google.golang.org/protobuf/encoding/protowire"

	"pgweir/internal/rides"
)

// features are the operators, sources and formats that Nexmark leaves out.
var features = []workload{
	overAuctions(workload{name: "interval-join", job: "features/interval_join"}),
	// Flink's view loses a version that arrives, from another partition, after a later one.
	overAuctions(workload{name: "temporal-join", job: "features/temporal_join", rowsVary: true}),
	overAuctions(workload{name: "over", job: "features/over"}),
	overAuctions(workload{name: "pattern", job: "features/pattern"}),
	overAuctions(workload{name: "unnest", job: "features/unnest"}),
	overAuctions(workload{name: "percentile", job: "features/percentile"}),
	{name: "upserts", tables: "features/accounts_upsert", job: "features/balances", data: accountUpserts, events: 5 * million, flink: miniBatch},
	{name: "debezium-json", tables: "features/accounts_debezium", job: "features/balances", data: accountChanges, events: 5 * million, flink: miniBatch},
	{name: "csv", tables: "formats/csv", job: "formats/hourly", data: encodedRides("csv", appendCSV), events: 10 * million},
	{name: "raw", job: "formats/raw", data: taxiRides, events: 10 * million, flink: miniBatch},
	{name: "avro-plain", tables: "formats/avro", job: "formats/hourly", data: encodedRides("avro-plain", appendAvro), events: 10 * million},
	// Flink would need PyFlink.
	{name: "python-function", script: "features/doubled", job: "features/doubled", data: taxiRides, events: 10 * million, pgweirOnly: true},
	// Flink's format needs jars that aren't on Maven Central.
	{name: "avro-confluent", job: "hourly_avro", data: avroRides, events: 10 * million, pgweirOnly: true},
	// Flink would need a class from protoc.
	{name: "protobuf", tables: "formats/protobuf", job: "formats/hourly", data: encodedRides("protobuf", appendProtobuf), events: 10 * million, pgweirOnly: true},
}

// encodedRides are taxiRides in another format.
func encodedRides(format string, appendRide func([]byte, rides.Ride) []byte) dataset {
	return dataset{name: "rides-" + format, open: func() messages {
		generator := rides.New(1, 0)
		random := newRandom()
		return func(i int) []byte {
			return appendRide(make([]byte, 0, 48), generator.Next(eventTime(random, i, ridePace)))
		}
	}}
}

func appendCSV(message []byte, ride rides.Ride) []byte {
	return fmt.Appendf(message, "%d,%d,%.2f,%.2f,%d", ride.PickupZone, ride.DropoffZone, ride.Miles, ride.Total, ride.Pickup.UnixMilli())
}

// appendAvro relies on Avro's integers being Go's varints.
func appendAvro(message []byte, ride rides.Ride) []byte {
	message = binary.AppendVarint(message, int64(ride.PickupZone))
	message = binary.AppendVarint(message, int64(ride.DropoffZone))
	message = binary.LittleEndian.AppendUint64(message, math.Float64bits(ride.Miles))
	message = binary.LittleEndian.AppendUint64(message, math.Float64bits(ride.Total))
	return binary.AppendVarint(message, ride.Pickup.UnixMilli())
}

// appendProtobuf follows bench/jobs/formats/ride.proto.
func appendProtobuf(message []byte, ride rides.Ride) []byte {
	integer := func(field protowire.Number, n int64) {
		message = protowire.AppendVarint(protowire.AppendTag(message, field, protowire.VarintType), uint64(n))
	}
	double := func(field protowire.Number, x float64) {
		message = protowire.AppendFixed64(protowire.AppendTag(message, field, protowire.Fixed64Type), math.Float64bits(x))
	}
	integer(1, int64(ride.PickupZone))
	integer(2, int64(ride.DropoffZone))
	double(3, ride.Miles)
	double(4, ride.Total)
	integer(5, ride.Pickup.UnixMilli())
	return message
}

const (
	accounts = million
	branches = 1000
)

// changedAccount picks the account that the i-th message changes. An account keeps to one partition.
func changedAccount(i int) int {
	pick := rand.NewPCG(uint64(i), uint64(i)).Uint64() % (accounts / defaultPartitions)
	return int(pick)*defaultPartitions + i%defaultPartitions
}

func accountKey(i int) []byte { return fmt.Appendf(nil, `{"id":%d}`, changedAccount(i)) }

func accountRow(id, balance int) string {
	return fmt.Sprintf(`{"id":%d,"branch":%d,"balance":%d}`, id, id%branches, balance)
}

// accountUpserts give random accounts new balances.
var accountUpserts = dataset{name: "accounts-upsert", key: accountKey, open: func() messages {
	random := newRandom()
	return func(i int) []byte { return []byte(accountRow(changedAccount(i), 1+random.IntN(million))) }
}}

// accountChanges are accountUpserts as Debezium sends them, without a schema.
var accountChanges = dataset{name: "accounts-debezium", key: accountKey, open: func() messages {
	random := newRandom()
	balances := make([]int, accounts) // zero until the account is opened
	return func(i int) []byte {
		id := changedAccount(i)
		op := "c"
		before := "null"
		if balances[id] != 0 {
			op = "u"
			before = accountRow(id, balances[id])
		}
		balances[id] = 1 + random.IntN(million)
		return fmt.Appendf(nil, `{"before":%s,"after":%s,"op":"%s","ts_ms":%d}`, before, accountRow(id, balances[id]), op, firstEvent.UnixMilli()+int64(i))
	}
}}
