package ingest

import (
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/sql/plan"
)

// Memory for batches.
const (
	batchBudget = budget.Batches
	copyBudget  = batchBudget / 3 // rows that aren't aggregated, which gain nothing by waiting
)

// copyLimit is the most that a batch holds of rows that aren't aggregated. A job that writes
// to Kafka gets half: its relay holds the same rows again, and the heap must have room for both.
func copyLimit(job *plan.Job) int {
	if slices.ContainsFunc(job.Sinks, (*plan.Sink).WritesKafka) {
		return copyBudget / 2
	}
	return copyBudget
}

// reservedBytes is what a commit takes for the buffers of the stages that other stages feed, and
// for the output of tables of changes. Running totals also need room to merge: no closing
// window cuts their batches short, so under backlog each commit is of a full one.
func reservedBytes(job *plan.Job) (bytes int) {
	for _, stage := range job.Stages {
		if slices.ContainsFunc(stage.Inputs, func(input *plan.Flow) bool { return input.Stage != nil }) {
			bytes += budget.Buffer
		}
		if stage.Changes != nil {
			bytes += budget.Working
		}
	}
	if slices.ContainsFunc(job.Stages, (*plan.Stage).KeepsRunningTotals) {
		bytes = max(bytes, budget.Working)
	}
	return min(bytes, batchBudget/2)
}

// limits says when a job's batches are full, in bytes.
type limits struct {
	both   int // for the batch that fills and the one that commits, together
	one    int
	copied int // for one batch's rows that aren't aggregated
}

// limitsOf lets one batch take all the room as a rule, since a larger one writes each row of
// state fewer times. But a Postgres table is read by a single lane, which takes as long as
// storing the rows does. With half each, the two go on side by side.
func limitsOf(job *plan.Job) limits {
	room := batchBudget - reservedBytes(job)
	l := limits{both: room, one: room, copied: copyLimit(job)}
	if onlyFollowsTables(job) {
		l.one = room / 2
	}
	return l
}

// onlyFollowsTables reports whether a job's sources are all Postgres tables whose rows it stores.
func onlyFollowsTables(job *plan.Job) bool {
	isOther := func(s *plan.Source) bool { return s.CDC == nil || !s.Retracts }
	return len(job.Sources) > 0 && !slices.ContainsFunc(job.Sources, isOther)
}

func full(b *Batch, inFlight int) bool {
	bytes := b.Bytes()
	if b.Counts.Overdue >= budget.ChunkRows {
		bytes += budget.Working // to read in the published groups that it corrects
	}
	return bytes+inFlight >= b.limits.both || bytes >= b.limits.one || b.copiedBytes() >= b.limits.copied
}
