package engine

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"pgweir/internal/retry"
	"pgweir/internal/trouble"
)

const (
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
	// An idle job commits every second, so this long without a commit is a hang.
	maxSilence = 30 * time.Second
	// How often to repeat in the log what goes on and on.
	repeatEvery = time.Minute
)

// health knows whether the job is committing, and logs an outage once.
type health struct {
	outage retry.Outage // of Postgres, or of a result table
	pauses retry.Pauses // between loads of the job, for as long as no commit makes progress

	mutex   sync.Mutex
	last    time.Time // the last commit
	failing []string  // as in the last commit's report
	waiting string    // a reader's, which it logs itself
	waited  bool      // there has been such a wait
	unsaid  bool      // Postgres may have missed the last news of it
}

func newHealth(log *slog.Logger) *health {
	return &health{
		outage: retry.Outage{
			Log:         log,
			Began:       "can't commit; nothing is lost, and the job keeps trying",
			Ended:       "committing again",
			RepeatEvery: repeatEvery,
		},
		pauses: retry.NewPauses(firstPause, longestPause),
	}
}

func (h *health) check() error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	outage := h.outage.Cause()
	silence := time.Since(h.last)
	switch {
	case outage != nil:
		return outage
	case h.waiting != "":
		return errors.New(h.waiting)
	case h.last.IsZero():
		return trouble.ErrStarting
	case silence > maxSilence:
		return fmt.Errorf("the job has not committed for %s", silence.Round(time.Second))
	case len(h.failing) > 0:
		return errors.New(strings.Join(h.failing, "\n"))
	default:
		return nil
	}
}

// judge notes which INSERTs set most of their records or rows aside.
func (h *health) judge(failing []string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.failing = failing
}

// committed notes a commit. One that had nothing to do, though there is work left,
// doesn't show that the trouble is over.
func (h *health) committed(progress bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.last = time.Now()
	if !progress {
		return
	}
	outageEnded := h.outage.Clear()
	if outageEnded {
		h.unsaid = h.waited
	}
	h.pauses.Reset()
}

// waitFor notes what the readers are waiting for, and reports whether that is news.
func (h *health) waitFor(what string) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	news := h.waiting != what || h.unsaid
	h.waiting = what
	h.waited = h.waited || news
	h.unsaid = false
	return news
}
