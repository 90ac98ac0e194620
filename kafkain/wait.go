package kafkain

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/cenkalti/backoff/v5"
)

// grace is how long a fault may last unreported: leaders move, and brokers drop
// idle connections, as a matter of course.
const grace = time.Second

// fatal marks an error that waiting won't cure.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

func isFatal(err error) bool {
	_, is := errors.AsType[fatal](err)
	return is || errors.Is(err, sarama.ErrUnsupportedVersion)
}

// missingTopic names a topic that doesn't exist.
type missingTopic string

func (m missingTopic) Error() string { return fmt.Sprintf("topic %s does not exist yet", string(m)) }

// topicError explains a broker's error code for a topic, or for the partition named by subject.
func topicError(topic, subject string, code sarama.KError) error {
	switch code {
	case sarama.ErrNoError:
		return nil
	case sarama.ErrTopicAuthorizationFailed:
		return fatal{fmt.Errorf("access to Kafka topic %s is denied; allow this user to Read and Describe it", topic)}
	case sarama.ErrInvalidTopic:
		return fatal{fmt.Errorf("%q is not a valid name for a Kafka topic", topic)}
	case sarama.ErrClusterAuthorizationFailed:
		return fatal{fmt.Errorf("the Kafka cluster denies this user access to %s; allow the user to Read and Describe the topic", subject)}
	case sarama.ErrUnsupportedCompressionType:
		return fatal{fmt.Errorf("the Kafka broker won't send %s, which is compressed with zstd; "+
			"that takes Kafka 2.1, with an inter.broker.protocol.version to match", subject)}
	case sarama.ErrUnsupportedForMessageFormat:
		return fatal{fmt.Errorf("%s is stored in a format without timestamps; "+
			"choose a 'scan.startup.mode' and 'scan.bounded.mode' other than 'timestamp'", subject)}
	case sarama.ErrUnsupportedVersion, sarama.ErrInvalidRequest:
		return fatal{fmt.Errorf("the Kafka broker doesn't understand a request for %s; pgweir needs the protocol of Kafka 0.11 or later: %w", subject, code)}
	}
	return fmt.Errorf("%s is unavailable: %w", subject, code)
}

// groupError explains a broker's error code for a group.
func groupError(group string, code sarama.KError) error {
	switch code {
	case sarama.ErrNoError:
		return nil
	case sarama.ErrGroupAuthorizationFailed:
		return fatal{fmt.Errorf("access to Kafka group %s is denied; allow this user to Read it", group)}
	case sarama.ErrInvalidSessionTimeout:
		return fatal{errors.New("the Kafka broker refuses the session timeout; set 'properties.session.timeout.ms' " +
			"between its group.min.session.timeout.ms and group.max.session.timeout.ms")}
	case sarama.ErrGroupMaxSizeReached:
		return fatal{fmt.Errorf("the Kafka group %s is full; run fewer instances, or raise the broker's group.max.size", group)}
	case sarama.ErrInconsistentGroupProtocol:
		return fatal{fmt.Errorf("another program has joined the job's Kafka group %s; give that program a group.id of its own", group)}
	case sarama.ErrInvalidGroupId, sarama.ErrInvalidRequest, sarama.ErrUnsupportedVersion:
		return fatal{fmt.Errorf("cannot use Kafka group %s: %w", group, code)}
	}
	return fmt.Errorf("the Kafka group %s is unavailable: %w", group, code)
}

// waits lists the loops that are held up. An outage holds up several at once,
// and is logged when the first meets it and when the last gets past it.
type waits struct {
	log *slog.Logger

	mu   sync.Mutex
	held []*waiter
}

// waiter paces one loop's attempts and reports what holds it up.
type waiter struct {
	all    *waits
	pause  *backoff.ExponentialBackOff
	since  time.Time // of the first failure in a row
	topic  missingTopic
	reason string
}

func (w *waits) current() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.held) == 0 {
		return ""
	}
	return w.held[0].reason
}

func (w *waits) newWaiter() *waiter {
	return &waiter{all: w, pause: &backoff.ExponentialBackOff{
		InitialInterval: 20 * time.Millisecond, Multiplier: 1.6, RandomizationFactor: 0.2, MaxInterval: time.Second,
	}}
}

// failed records a failure and returns the pause before the next attempt.
func (w *waiter) failed(err error) time.Duration {
	if w.since.IsZero() {
		w.since = time.Now()
		w.pause.Reset()
	}
	topic, _ := errors.AsType[missingTopic](err)
	if topic != "" || time.Since(w.since) >= grace {
		w.all.mu.Lock()
		defer w.all.mu.Unlock()
		known := w.all.holds(topic)
		w.topic, w.reason = topic, err.Error()
		if !known {
			w.all.log.Warn("waiting for Kafka", "reason", w.reason)
		}
		if !slices.Contains(w.all.held, w) {
			w.all.held = append(w.all.held, w)
		}
	}
	return w.pause.NextBackOff()
}

// holds reports whether a loop waits for the topic or, given "", for anything else.
func (w *waits) holds(topic missingTopic) bool {
	return slices.ContainsFunc(w.held, func(other *waiter) bool { return other.topic == topic })
}

// over ends a run of failures, by recovery or because the loop is ending.
func (w *waiter) over(recovered bool) {
	if w.since.IsZero() {
		return
	}
	waited := time.Since(w.since).Round(time.Millisecond)
	w.since = time.Time{}
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	if at := slices.Index(w.all.held, w); at >= 0 {
		w.all.held = slices.Delete(w.all.held, at, at+1)
		if recovered && !w.all.holds(w.topic) {
			w.all.log.Info("no longer waiting for Kafka", "waited", waited)
		}
	}
}

// retry repeats attempt until it succeeds, fails for good or ctx ends.
func retry[T any](ctx context.Context, r *Reader, attempt func(context.Context) (T, error)) (T, error) {
	ctx, cancel := r.whileOpen(ctx)
	defer cancel()
	wait := r.waits.newWaiter()
	for {
		result, err := attempt(ctx)
		if err != nil && ctx.Err() != nil {
			err = ctx.Err()
		} else if err != nil && !isFatal(err) {
			if err = sleep(ctx, wait.failed(err)); err == nil {
				continue
			}
		}
		wait.over(err == nil)
		return result, err
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
