package retry

import (
	"log/slog"
	"sync"
	"time"

	"pgweir/internal/trouble"
)

// Outage knows why some work is held up, if it is. It logs when an outage begins and
// when it ends, and not each failure in between. It is safe for concurrent use.
type Outage struct {
	Log *slog.Logger
	// Began and Ended are the two messages, such as "waiting for Kafka" and "Kafka is back".
	Began, Ended string
	// RepeatEvery is how often to log Began again while the outage lasts. Zero means never.
	RepeatEvery time.Duration

	mutex    sync.Mutex
	cause    error // the latest failure, or nil between outages
	beganAt  time.Time
	loggedAt time.Time
}

// Note records a failure, which begins an outage or continues one.
func (o *Outage) Note(cause error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	now := time.Now()
	begins := o.cause == nil
	if begins {
		o.beganAt = now
	}
	if begins || o.RepeatEvery > 0 && now.Sub(o.loggedAt) >= o.RepeatEvery {
		o.Log.With("cause", cause).Warn(o.Began, trouble.LogArgs(o.Began+": "+cause.Error())...)
		o.loggedAt = now
	}
	o.cause = cause
}

// Clear records that the work goes on, and reports whether that ends an outage.
func (o *Outage) Clear() (ended bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.cause == nil {
		return false
	}
	o.Log.Info(o.Ended, "waited", time.Since(o.beganAt).Round(time.Millisecond))
	o.cause = nil
	return true
}

// Cause returns the latest failure, or nil if there is no outage.
func (o *Outage) Cause() error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.cause
}
