package web

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/examples"
	"pgweir/internal/dataflow"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
	"pgweir/pgstate"
	"pgweir/pgstate/status"
)

func TestWhatHoldsABacklogBack(t *testing.T) {
	text, err := examples.FS.ReadFile("live_revenue.sql")
	require.NoError(t, err)
	job, err := plan.Compile([]syntax.File{{Name: "job.sql", Text: text}}, plan.Options{})
	require.NoError(t, err)
	seen := &status.Job{State: "catching up", Partitions: []status.Partition{{Source: "rides", Topic: "rides", Unit: "records", Lag: 5000}}}
	for want, eachSecond := range map[string]dataflow.Work{
		"stage 1":           {Applying: 700 * time.Millisecond, Delivering: 200 * time.Millisecond},
		"sink live_revenue": {Applying: 200 * time.Millisecond, Delivering: 700 * time.Millisecond},
		"source rides":      {Applying: 100 * time.Millisecond, Delivering: 100 * time.Millisecond},
	} {
		var meter loadMeter
		now := time.Unix(1000, 0)
		for range 30 {
			now = now.Add(time.Second)
			meter.add(now, &pgstate.Report{Took: eachSecond.Applying + eachSecond.Delivering, Work: map[int]dataflow.Work{1: eachSecond}})
		}
		require.Equal(t, want, findHolder(job, seen, meter.recent(now)).Node)
	}
}
