package pgstate

import (
	"time"

	"pgweir/internal/batch"
	"pgweir/windows"
)

// Report says what a commit did.
type Report struct {
	batch.Counts
	Published, Corrected int64 // result rows
	Refused              int64
	Reason               string // of one record or row that was set aside

	Watermark int64            // the job's, on the wall clock; windows.Dawn if it has none
	Lag       int64            // offsets left to read, in all the job's partitions
	Progress  []batch.Progress // for the collector
	Started   bool             // the job's startup modes have been applied
	Finished  bool             // the job is at its end, and every window is published
	Took      time.Duration
}

// queueProgress queues nothing if nothing has changed, so that an idle job writes
// no WAL.
func (s *Store) queueProgress(c *commit) {
	name, report := s.job.Name, c.report
	for _, column := range c.batch.Columns.Filled {
		c.final.Queue(fixed("fill column"), name, column.Source, column.Name)
	}
	for _, st := range s.stages {
		if st.times != st.stored {
			c.final.Queue(fixed("advance stage"), name, st.Stage.Number, mark(st.watermark), mark(st.published), mark(st.lastEnd), st.longest)
		}
	}
	var timed []string
	for _, source := range s.job.Sources {
		if source.Time != nil {
			timed = append(timed, source.Name)
		}
	}
	report.Watermark, _ = windows.Advance(c.watermark, c.partitions(timed))
	report.Started, report.Lag = c.started, c.lag()
	report.Add(c.batch.Counts)
	if c.final.Len() > 0 || c.republish || c.troubled && len(c.batch.Cursors) > 0 ||
		report.Counts != (batch.Counts{}) || report.Published+report.Corrected > 0 {
		c.final.Queue(fixed("advance job"), name, mark(report.Watermark), report.Records, report.Counted, report.Filtered,
			report.Late, report.Rejected-int64(len(c.batch.Replayed)), report.Published, report.Corrected)
	}
}
