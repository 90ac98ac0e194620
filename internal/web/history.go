package web

import (
	"sync"
	"time"

	"pgweir/pgstate"
)

const historySeconds = 300

// sample sums up the commits of one second.
type sample struct {
	Second       int64   `json:"second"` // since 1970
	Records      int64   `json:"records"`
	Lag          int64   `json:"lag"`
	CommitMillis float64 `json:"commit_ms"` // the longest
}

// history keeps the last few minutes of this instance's commits for the charts.
type history struct {
	mutex sync.Mutex
	ring  [historySeconds]sample
}

func (h *history) add(now time.Time, report *pgstate.Report) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	s := &h.ring[now.Unix()%historySeconds]
	if s.Second != now.Unix() {
		*s = sample{Second: now.Unix()}
	}
	s.Records += report.Records
	s.Lag = report.Lag
	s.CommitMillis = max(s.CommitMillis, float64(report.Took.Microseconds())/1000)
}

// samples returns the whole seconds that had commits, oldest first.
func (h *history) samples(now time.Time) []sample {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	list := []sample{}
	for second := now.Unix() - historySeconds + 1; second < now.Unix(); second++ {
		if s := h.ring[second%historySeconds]; s.Second == second {
			list = append(list, s)
		}
	}
	return list
}
