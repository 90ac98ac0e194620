package pgstate

import (
	"slices"
	"time"

	"pgweir/internal/ingest"
	"pgweir/windows"
)

// Report says what a commit did.
type Report struct {
	ingest.Counts
	Published, Corrected int64 // result rows
	Refused              int64
	Reason               string // of one record or row that was set aside; it may quote a value

	// These hold for the whole job, and last from commit to commit.
	Failing []string // a sentence for each INSERT that sets most of its records or rows aside
	Lapsed  []string // a sentence for each source column that has stopped having values

	Watermark int64             // the job's, on the wall clock; windows.Dawn if it has none
	Lag       int64             // offsets left to read, in all the job's partitions
	Progress  []ingest.Progress // for the collector
	Started   bool              // the job's startup modes have been applied
	Finished  bool              // the job is at its end, and every window is published
	Took      time.Duration
}

// queueProgress queues nothing if nothing has changed, so that an idle job writes
// no WAL.
func (s *Store) queueProgress(c *commit) {
	name, report := s.job.Name, c.report
	s.followColumns(c)
	s.queueTimelines(&c.final)
	var timed []string
	for _, source := range s.job.Sources {
		if source.Time != nil {
			timed = append(timed, source.Name)
		}
	}
	report.Watermark, _ = windows.Advance(c.watermark, c.partitions(timed))
	report.Started, report.Lag = c.started, c.lag()
	report.Add(c.batch.Counts)
	s.followOutcomes(c)
	report.Failing, report.Lapsed = c.trends.warnings(s.job)
	if c.final.Len() > 0 || c.republish || c.troubled && len(c.batch.Cursors) > 0 ||
		report.Counts != (ingest.Counts{}) || report.Published+report.Corrected+report.Refused > 0 {
		c.final.Queue(fixed("advance job"), name, mark(report.Watermark), report.Records, report.Counted, report.Filtered,
			report.Late, report.Rejected-int64(len(c.batch.Replayed)), report.Published, report.Corrected,
			report.Overdue, c.trends, slices.Concat(report.Failing, report.Lapsed))
	}
}
