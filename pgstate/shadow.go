package pgstate

import (
	"pgweir/internal/dataflow"
	"pgweir/internal/sql/plan"
	"pgweir/windows"
)

// Shadow marks a job that computes a rebuild beside the job that it is to replace. Its state
// doesn't expire, and reaching its end publishes no open window unless Flush says so.
type Shadow struct {
	// Flush has the windows that wait published at the end, but for those that would then be final.
	Flush bool
	// Watermarks has, by INSERT, a time that the job to be replaced has passed. It counts at the
	// end, where partitions that were idle for that job would hold this one back.
	Watermarks map[string]int64
}

// momentFor returns a commit's moment as a stage of a shadow job is to see it.
func (s *Shadow) momentFor(stage *plan.Stage, commit *openCommit, moment dataflow.Moment) dataflow.Moment {
	if !commit.report.Finished {
		return moment
	}
	moment.Finished = s.Flush && !stage.Final
	passed, known := s.Watermarks[stage.Insert.Name]
	moment.Partitions = func(sources []string) []windows.Partition {
		partitions := commit.partitions(sources)
		for i := 0; known && i < len(partitions); i++ {
			partitions[i].Watermark = max(partitions[i].Watermark, passed)
		}
		return partitions
	}
	return moment
}
