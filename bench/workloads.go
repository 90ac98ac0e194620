package main

import "time"

const million = 1_000_000

// A workload is a job over a preloaded topic.
type workload struct {
	name       string
	job        string // bench/jobs/JOB.sql; it writes the table results
	tables     string // bench/jobs/TABLES.sql declares the job's sources, if the job doesn't
	functions  string // bench/jobs/FUNCTIONS.ENGINE.sql declares its functions, if it has any
	script     string // bench/jobs/SCRIPT.py declares its Python functions, if it has any
	data       dataset
	events     int
	partitions int           // 4 if zero
	setup      string        // SQL to run first
	roundTrip  time.Duration // added between the engine and Postgres
	flink      []string      // settings on top of flinkDefaults
	tunings    []tuning      // Flink runs once with each, and the fastest counts
	heap       string        // the most that a peer's heap may take, if the -jvm flag gives too little
	pgweirOnly bool          // Flink can't run the job
	rowsVary   bool          // the rows depend on the clock or, in Flink, on the order of arrival
	streams    bool          // Kafka Streams has this job too
}

// The zones that the lookup join reads.
const zonesTable = `
CREATE TABLE zones (zone_id int PRIMARY KEY, borough text);
INSERT INTO zones SELECT id, 'borough ' || id % 6 FROM generate_series(1, 265) id`

// With this cache Flink asks Postgres once for each zone, not for each ride.
var lookupCache = []string{"jdbc:lookup.cache=PARTIAL", "jdbc:lookup.partial-cache.max-rows=10000"}

// A window's keys hardly repeat within one buffer, so a local phase would only add work.
var onePhase = []string{"table.optimizer.agg-phase-strategy=ONE_PHASE"}

// Window aggregates have buffers of their own; mini-batches help where rows update, and with DISTINCT.
var miniBatch = []string{"table.exec.mini-batch.enabled=true"}

// workloads are run on every engine. Each has enough events to keep Flink busy for a quarter of a minute or so.
var workloads = []workload{
	{name: "hourly", job: "hourly", data: taxiRides, events: 20 * million, streams: true},
	{name: "hourly-updating", job: "hourly_updating", data: taxiRides, events: 20 * million, flink: miniBatch},
	{name: "hop-15m", job: "hop_15m", data: taxiRides, events: 20 * million},
	{name: "hop-10s", job: "hop_10s", data: taxiRides, events: 2 * million},
	{name: "wide", job: "wide", data: wideTrips, events: 8 * million},
	{name: "wide-zstd", job: "wide", data: wideTrips.compressed(), events: 8 * million},
	{name: "keys-uniform", job: "per_user", data: uniformClicks(million), events: 7 * million, flink: onePhase},
	{name: "keys-skewed", job: "per_user", data: skewedClicks, events: 10 * million, flink: onePhase},
	{name: "sessions", job: "sessions", data: sessionClicks, events: 5 * million},
	{name: "distinct", job: "distinct", data: skewedClicks, events: 10 * million, flink: miniBatch},
	{name: "top-n", job: "top_n", data: taxiRides, events: 20 * million},
	{name: "lookup", job: "lookup", data: taxiRides, events: 20 * million, setup: zonesTable, flink: lookupCache},
	{name: "copy-keyless", job: "copy_keyless", data: uniformClicks(million), events: 5 * million},
	{name: "copy-keyed", job: "copy_keyed", data: uniformClicks(million), events: 5 * million},
}

// A measurement is any other question; it answers with lines of the second table.
type measurement struct {
	name string
	take func(*bench) ([]finding, error)
}

// A finding is one line of the second table.
type finding struct{ what, result string }

var measurements = []measurement{
	{"latency", (*bench).latency},
	{"partitions", contrast(
		workload{name: "4 partitions", job: "hourly", data: taxiRides, events: 20 * million},
		workload{name: "200 partitions", job: "hourly", data: taxiRides, events: 20 * million, partitions: 200})},
	{"late-keyed", lateEvents("ten_seconds")},
	{"late-keyless", lateEvents("ten_seconds_keyless")},
	{"more-events", contrast(
		workload{name: "a tenth of the events", job: "hourly", data: taxiRides, events: 2 * million},
		workload{name: "all the events", job: "hourly", data: taxiRides, events: 20 * million})},
	// Both have three events for each key, so both write as many rows for each event.
	{"more-keys", contrast(
		workload{name: "100 k keys", job: "per_user", data: uniformClicks(million / 10), events: 3 * million / 10},
		workload{name: "1 M keys", job: "per_user", data: uniformClicks(million), events: 3 * million})},
	{"more-windows", contrast(
		workload{name: "a tenth of the one-second windows", job: "one_second", data: slowClicks, events: million / 10},
		workload{name: "all the one-second windows", job: "one_second", data: slowClicks, events: million})},
	{"fine-hop", contrast(
		workload{name: "DISTINCT over a day, by 10 minutes", job: "day_by_ten_minutes", data: slowClicks, events: 200_000},
		workload{name: "DISTINCT over a day, by 1 minute", job: "day_by_minute", data: slowClicks, events: 200_000})},
	{"distance", (*bench).distance},
	{"refusals", (*bench).refusals},
	{"state", (*bench).retainedState},
	{"join-state", (*bench).joinState},
	{"sizing", (*bench).sizing},
	{"idle", (*bench).idle},
	{"instances", (*bench).instances},
	{"rebuild", (*bench).rebuild},
}

// Under a backlog one commit covers many minutes of rides, so a ride that is seconds late seldom
// meets a published window. One that is up to an hour late does.
func lateEvents(job string) func(*bench) ([]finding, error) {
	return contrast(
		workload{name: "in order", job: job, data: taxiRides, events: 10 * million},
		workload{name: "a fifth 3-10 s late", job: job, data: lateRides, events: 10 * million},
		workload{name: "a fifth up to 1 h late", job: job, data: veryLateRides, events: 10 * million})
}
