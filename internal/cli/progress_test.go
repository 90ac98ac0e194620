package cli

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/ingest"
	"pgweir/pgstate"
	"pgweir/pgstate/sink"
)

func TestCatchUpLogsSparingly(t *testing.T) {
	var log strings.Builder
	progress, now := newCatchUp(&log), time.Now()
	commit := func(records, lag int64) {
		now = now.Add(time.Second)
		progress.committed(&pgstate.Report{Outcome: sink.Outcome{Counts: ingest.Counts{Records: records}}, Lag: lag}, now)
	}
	commit(5, 0)
	for lag := int64(250_000); lag >= 0; lag -= 10_000 {
		commit(5_000, lag) // another instance reads the other half
	}
	commit(0, 50_000) // a burst soon after is no news
	commit(50_000, 0)
	require.Equal(t, `"catching up" lag=250000
"catching up" lag=150000 rate=10000 left=15s
"catching up" lag=50000 rate=10000 left=5s
"caught up" took=25s
`, regexp.MustCompile(`time=.* msg=`).ReplaceAllString(log.String(), ""))
}
