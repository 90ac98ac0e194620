package web

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/pgstate"
)

func commitOf(records int64, took time.Duration) *pgstate.Report {
	report := &pgstate.Report{Took: took}
	report.Records = records
	return report
}

// A commit that waited for a minute took a minute. One in a process that was frozen for that long did not.
func TestHistoryOfALongCommit(t *testing.T) {
	for _, frozen := range []bool{false, true} {
		var h history
		start := time.Unix(1000, 0)
		h.add(start, commitOf(20, time.Millisecond))
		end := start.Add(time.Minute)
		for at := start; !frozen && at.Before(end); at = at.Add(heartbeat) {
			h.beat(at)
		}
		h.add(end, commitOf(1200, time.Minute))
		h.add(end.Add(time.Second), commitOf(0, time.Millisecond))

		samples := h.samples(end.Add(2 * time.Second))
		require.Len(t, samples, 3)
		require.Equal(t, []bool{false, true, false}, []bool{samples[0].AfterGap, samples[1].AfterGap, samples[2].AfterGap})
		require.InDelta(t, 20, samples[1].Rate, 0.01)
		require.Equal(t, frozen, samples[1].CommitMillis == nil)
		require.Nil(t, samples[2].CommitMillis, "an idle job's look is no commit")
	}
}
