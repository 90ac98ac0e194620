package pgstate

import (
	"slices"
	"time"

	"pgweir/internal/dataflow"
	"pgweir/internal/ingest"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/sink"
	"pgweir/windows"
)

// Report says what a commit did.
type Report struct {
	sink.Outcome

	// These hold for the whole job, and last from commit to commit.
	Failing []string // a sentence for each INSERT that sets most of its records or rows aside
	Lapsed  []string // a sentence for each source column that has no values

	Watermark int64                 // the job's, on the wall clock; windows.MinTime if it has none
	Lag       int64                 // offsets left to read, in all the job's partitions
	Progress  []ingest.Progress     // for the collector
	Started   bool                  // the job's startup modes have been applied
	Finished  bool                  // the job is at its end, and every window is published
	Work      map[int]dataflow.Work // by the stage's number
	Took      time.Duration
}

// queueProgress completes the report, and queues the job's new watermark, counts and trends.
// It queues nothing if nothing has changed, so that an idle job writes no WAL.
func (s *Store) queueProgress(commit *openCommit) {
	name := s.job.Name
	report := commit.report
	commit.trends.FollowColumns(s.job, commit.batch, commit.nullColumns, func(table, column string) {
		commit.final.Queue(fillColumnSQL, name, table, column)
	})
	s.queueTimelines(&commit.final)
	var timed []string
	for _, source := range s.job.Sources {
		if source.Time != nil {
			timed = append(timed, source.Name)
		}
	}
	report.Watermark, _ = windows.Advance(commit.watermark, commit.partitions(timed))
	report.Started = commit.started
	report.Lag = commit.lag()
	report.Add(commit.batch.Counts)
	commit.trends.FollowOutcomes(s.job, commit.batch)
	moved := s.addToTotals(commit)
	report.Failing, report.Lapsed = commit.trends.Warnings(s.job)
	warnings := slices.Concat(report.Failing, report.Lapsed)
	if commit.final.Len() > 0 || moved || commit.republish || commit.troubled && len(commit.batch.Cursors) > 0 || !slices.Equal(warnings, commit.warnings) ||
		report.Counts != (ingest.Counts{}) || report.Published+report.Corrected+report.Refused > 0 {
		commit.final.Queue(advanceJobSQL, name, db.ReachedTime(report.Watermark), report.Records, report.Counted, report.Filtered,
			report.Late, report.Rejected-int64(len(commit.batch.Replayed)), report.Published, report.Corrected,
			report.Overdue, commit.trends, warnings, commit.totals)
	}
}

// followRows adds to an INSERT's trend and total the result rows that the commit has reported since before.
// With again, they had been tried before.
func (c *openCommit) followRows(insert *plan.Insert, before *Report, again bool) {
	written := c.report.Published + c.report.Corrected - before.Published - before.Corrected
	c.trends.FollowRows(insert, c.batch, written, c.report.Refused-before.Refused, again)
	c.credit(insert, before)
}
