package web

import (
	"context"
	"sync"
	"time"

	"pgweir/pgstate"
)

const (
	historySeconds = 300
	// Even an idle job looks every second. After this long without a report, the charts have a gap.
	longestSilence = 3 * time.Second
	heartbeat      = longestSilence / 6
)

// sample sums up the commits of one second.
type sample struct {
	Second int64   `json:"second"` // since 1970
	Rate   float64 `json:"rate"`   // records a second, since the sample before
	Lag    int64   `json:"lag"`
	// CommitMillis is the time of the longest commit. It is nil if none had anything to do.
	CommitMillis *float64 `json:"commit_ms"`
	AfterGap     bool     `json:"after_gap"` // nothing is known of the time before it

	records int64
	since   time.Time // the last report of the sample before
}

// history keeps the last few minutes of this instance's commits for the charts.
type history struct {
	mutex      sync.Mutex
	ring       [historySeconds]sample
	lastReport time.Time
	lastBeat   time.Time
	wokeAt     time.Time // when the process last went on after being frozen
}

// listen notes until ctx ends whether the process is running, since the time for which it was
// frozen is no part of a commit's.
func (h *history) listen(ctx context.Context) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			h.mutex.Lock()
			h.beat(time.Now())
			h.mutex.Unlock()
		}
	}
}

// beat needs the mutex held.
func (h *history) beat(now time.Time) {
	if !h.lastBeat.IsZero() && now.Sub(h.lastBeat) > longestSilence {
		h.wokeAt = now
	}
	h.lastBeat = now
}

func (h *history) add(now time.Time, report *pgstate.Report) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.beat(now)
	if h.lastReport.IsZero() {
		h.lastReport = now.Add(-time.Second)
	}
	s := &h.ring[now.Unix()%historySeconds]
	if s.Second != now.Unix() {
		*s = sample{Second: now.Unix(), since: h.lastReport, AfterGap: now.Sub(h.lastReport) > longestSilence}
	}
	h.lastReport = now
	s.records += report.Records
	s.Rate = float64(s.records) / max(now.Sub(s.since), heartbeat).Seconds()
	s.Lag = report.Lag

	worked := report.Records+report.Published+report.Corrected > 0
	millis := float64(report.Took.Microseconds()) / 1000
	if worked && h.wokeAt.Before(now.Add(-report.Took)) && (s.CommitMillis == nil || millis > *s.CommitMillis) {
		s.CommitMillis = &millis
	}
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
