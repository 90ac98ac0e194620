package engine

import (
	"context"
	"time"

	"pgweir/internal/retry"
)

// explainLocks logs what status says of a commit that waits for another session's lock. The
// commit itself hears nothing until its time is up, and then not which lock it was.
func (e *Engine) explainLocks(ctx context.Context) {
	const lookAfter = 3 * time.Second
	said := ""
	for retry.Sleep(ctx, lookAfter) == nil {
		if e.health.silence() < lookAfter {
			said = ""
			continue
		}
		status, err := e.readStatus(ctx)
		if err == nil && status.LockedTable != nil && status.WaitingFor != said {
			said = status.WaitingFor
			warn(e.log, said)
		}
	}
}

// silence returns the time since the last commit, or 0 while the readers have nothing to commit.
func (h *health) silence() time.Duration {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.waiting != "" {
		return 0
	}
	return time.Since(h.last)
}
