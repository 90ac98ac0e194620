package pgstate

import (
	"pgweir/internal/dataflow"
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

// addToTotals adds what the lanes and the operators have counted. It reports whether any
// operator has been given a row or has emitted one.
func (s *Store) addToTotals(commit *openCommit) (moved bool) {
	batch := commit.batch
	for table, records := range batch.BySource {
		commit.totals.AddToSource(table, records)
	}
	commit.report.Work = map[int]dataflow.Work{}
	for _, node := range s.graph.Nodes {
		number := node.Stage.Number
		work := node.TakeWork()
		work.In += batch.ByStage[number]
		commit.report.Work[number] = work
		commit.totals.AddToStage(number, trend.StageTotal{In: work.In, Out: work.Out})
		moved = moved || work.In+work.Out > 0
	}
	replayed := commit.replayed.CountTried(batch.Replayed)
	for i, counts := range batch.ByInsert {
		name := s.job.Inserts[i].Name
		counts.Rejected -= replayed[name]
		commit.totals.AddToInsert(name, trend.OutcomesOf(counts))
	}
	return moved
}
