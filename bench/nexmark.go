package main

import "slices"

// A suite is a set of workloads that one name runs, and that ends with a summary of their ratios.
type suite struct {
	name      string
	workloads []workload
}

var suites = []suite{{"nexmark", nexmark}, {"features", features}}

// overAuctions completes a workload whose job reads the tables of Nexmark.
func overAuctions(w workload) workload {
	w.tables = "nexmark/tables"
	w.data = auctionEvents
	w.events = 10 * million
	// A join keeps every bid on Flink's heap. Copying that every 10 s would take most of the time,
	// so checkpoints are as far apart as in Nexmark's own setup.
	w.heap = "12g"
	w.flink = slices.Concat([]string{"execution.checkpointing.interval=3min"}, w.flink)
	return w
}

// query completes the workload of the Nexmark query with that name.
func query(name string, w workload) workload {
	w.name = name
	w.job = "nexmark/" + name
	return overAuctions(w)
}

// A tuning is a choice of Flink settings that helps some jobs and slows others.
type tuning struct {
	name     string
	settings []string
}

var (
	rowByRow      = tuning{name: "row by row"}
	miniBatches   = tuning{"mini-batches", slices.Concat(miniBatch, []string{"table.exec.deduplicate.mini-batch.compact-changes-enabled=true"})}
	splitDistinct = tuning{"split DISTINCT", slices.Concat(miniBatch, []string{"table.optimizer.distinct-agg.split.enabled=true"})}
)

const (
	labelsTable = `
CREATE TABLE labels (id bigint PRIMARY KEY, label text);
INSERT INTO labels SELECT id, 'label ' || id FROM generate_series(0, 9999) id`

	countCharFunction = `
CREATE FUNCTION count_char(text, text) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN octet_length($1) - octet_length(replace($1, $2, ''))`
)

var nexmark = []workload{
	query("q0", workload{}),
	query("q1", workload{}),
	query("q2", workload{}),
	query("q3", workload{}),
	query("q4", workload{tunings: []tuning{rowByRow, miniBatches}}),
	query("q5", workload{}),
	query("q6", workload{pgweirOnly: true}), // Flink has no OVER after a Top-N
	query("q7", workload{}),
	query("q8", workload{}),
	query("q9", workload{tunings: []tuning{rowByRow, miniBatches}}),
	query("q10", workload{}),
	query("q11", workload{}),
	query("q12", workload{rowsVary: true}),
	query("q13", workload{setup: labelsTable, flink: lookupCache}),
	query("q14", workload{setup: countCharFunction, functions: "nexmark/count_char"}),
	query("q15", workload{tunings: []tuning{miniBatches, splitDistinct}}),
	query("q16", workload{tunings: []tuning{miniBatches, splitDistinct}}),
	query("q17", workload{flink: miniBatch}),
	query("q18", workload{tunings: []tuning{rowByRow, miniBatches}}),
	query("q19", workload{}),
	query("q20", workload{}),
	query("q21", workload{}),
	query("q22", workload{}),
}
