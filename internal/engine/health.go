package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	firstPause = 50 * time.Millisecond
	lastPause  = 2 * time.Second
	// An idle job commits every second, so this long without a commit is a hang.
	maxSilence = 30 * time.Second
	// How often to repeat in the log what goes on and on.
	repeatEvery = time.Minute
)

// health knows whether the job is committing, and logs an outage once.
type health struct {
	log     *slog.Logger
	backoff *backoff.ExponentialBackOff
	logged  time.Time

	mutex   sync.Mutex
	last    time.Time // the last commit
	trouble error
	failing []string // as in the last commit's report
	waiting string   // a reader's, which it logs itself
	waited  bool     // there has been such a wait
	unsaid  bool     // Postgres may have missed the last news of it
}

func newHealth(log *slog.Logger) *health {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = firstPause, lastPause
	return &health{log: log, backoff: pauses}
}

func (h *health) check() error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	switch silence := time.Since(h.last); {
	case h.trouble != nil:
		return h.trouble
	case h.waiting != "":
		return errors.New(h.waiting)
	case h.last.IsZero():
		return errors.New("the job is starting")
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

func (h *health) failed(trouble error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.trouble == nil || time.Since(h.logged) >= repeatEvery {
		h.log.Warn("can't commit; nothing is lost, and the job keeps trying", "cause", trouble)
		h.logged = time.Now()
	}
	h.trouble = trouble
}

// committed notes a commit. One that had nothing to do, though there is work left,
// doesn't show that the trouble is over.
func (h *health) committed(progress bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.last = time.Now(); !progress {
		return
	}
	if h.trouble != nil {
		h.log.Info("committing again")
		h.unsaid = h.waited
	}
	h.trouble = nil
	h.backoff.Reset()
}

// waitFor notes what the readers are waiting for, and reports whether that is news.
func (h *health) waitFor(what string) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	news := h.waiting != what || h.unsaid
	h.waiting, h.waited, h.unsaid = what, h.waited || news, false
	return news
}

// wait sleeps for longer after each failure in a row.
func (h *health) wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(h.backoff.NextBackOff()):
		return nil
	}
}
