package pgstate

import (
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/trend"
)

// outcomes returns what the commit has reported so far, in all INSERTs together.
func (r *Report) outcomes() trend.InsertTotal {
	total := trend.OutcomesOf(r.Counts)
	total.Published = r.Published
	total.Corrected = r.Corrected
	return total
}

// credit adds to an INSERT's total what the commit has reported since before.
func (c *openCommit) credit(insert *plan.Insert, before *Report) {
	c.totals.AddToInsert(insert.Name, c.report.outcomes().Since(before.outcomes()))
}

// addToTotals adds what the lanes have counted of the commit's batch.
func (s *Store) addToTotals(commit *openCommit) {
	batch := commit.batch
	for table, records := range batch.BySource {
		commit.totals.AddToSource(table, records)
	}
	for number, rows := range batch.ByStage {
		commit.totals.AddToStage(number, trend.StageTotal{In: rows})
	}
	replayed := commit.replayed.CountTried(batch.Replayed)
	for i, counts := range batch.ByInsert {
		name := s.job.Inserts[i].Name
		counts.Rejected -= replayed[name]
		commit.totals.AddToInsert(name, trend.OutcomesOf(counts))
	}
}
